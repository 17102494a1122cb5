"""Every way of installing gives a package that plans, away from the checkout."""

import json
import os
import re
import subprocess
import sys

import pytest

PACKAGE = 'grid_astar_planner'


def run(*command, cwd):
    """Return the output of a command that must succeed without help from the checkout."""
    variables = {name: value for name, value in os.environ.items() if name != 'PYTHONPATH'}
    done = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_plans(*program, cwd):
    query = ['plan', 'textbook', '--start', '0', '0', '--goal', '9', '9', '--connectivity', '4']
    plan = json.loads(run(*program, *query, '--json', cwd=cwd))
    assert (plan['cost'], plan['expansions']) == (pytest.approx(18), 19)


def test_a_wheel_built_from_the_source_distribution_installs_and_plans(checkout, tmp_path):
    run(sys.executable, 'setup.py', 'sdist', '--dist-dir', tmp_path, cwd=checkout)
    [sources] = tmp_path.glob('*.tar.gz')
    run(sys.executable, '-m', 'pip', 'wheel', '--no-deps', '--no-cache-dir', sources, cwd=tmp_path)
    [wheel] = tmp_path.glob('*.whl')
    run(sys.executable, '-m', 'venv', 'venv', cwd=tmp_path)
    run('venv/bin/pip', 'install', '--no-compile', wheel, cwd=tmp_path)
    assert_plans('venv/bin/python', '-m', PACKAGE, cwd=tmp_path)
    assert_plans(f'venv/bin/{PACKAGE}', cwd=tmp_path)
    run(f'venv/bin/{PACKAGE}', 'world', 'rooms', '--output', 'rooms.sdf', cwd=tmp_path)


@pytest.mark.parametrize('options', [[], ['--symlink-install']], ids=['copied', 'linked'])
def test_colcon_builds_and_tests_it(options, checkout, tmp_path):
    run('colcon', 'build', *options, cwd=tmp_path)

    sourced = ['sh', '-c', '. install/setup.sh && exec "$@"', 'sh']
    prefix = tmp_path / 'install' / PACKAGE
    assert_plans(*sourced, 'python3', '-m', PACKAGE, cwd=tmp_path)
    assert_plans(*sourced, prefix / 'lib' / PACKAGE / PACKAGE, cwd=tmp_path)  # as ros2 run does
    assert (prefix / 'share/ament_index/resource_index/packages' / PACKAGE).exists()
    for file in [*checkout.glob('launch/*'), *checkout.glob('config/*')]:
        assert (prefix / 'share' / PACKAGE / file.relative_to(checkout)).is_file()
    for node in checkout.glob(f'{PACKAGE}/nodes/[!_]*.py'):
        assert (prefix / 'lib' / PACKAGE / node.stem).is_file()
    if options:  # `colcon test` runs in the sources, however they were installed
        return
    # All tests are collected, as for a user without the public data, but only a few are run.
    testing = [
        'colcon',
        'test',
        '--event-handlers',
        'console_direct+',
        '--return-code-on-test-failure',
    ]
    run('env', '-u', 'CI', *testing, '--pytest-args', '-k', 'textbook', cwd=tmp_path)
    results = run('colcon', 'test-result', cwd=tmp_path)
    tests, skipped = re.search(
        r'(\d+) tests?, 0 errors, 0 failures, (\d+) skipped', results
    ).groups()
    assert int(tests) > int(skipped)
