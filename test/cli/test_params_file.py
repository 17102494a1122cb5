import re
from pathlib import Path

import pytest
from command_line import assert_bad_input, run
from fuzzing import fuzz
from shared_data import shared_file

from grid_astar_planner.files import errors_prefixed, read_yaml
from grid_astar_planner.settings.catalog import declarations
from grid_astar_planner.settings.params_file import ParamsFile


def read_params_file(path, node):
    return ParamsFile(read_yaml(path)).our_settings(node)


def section(node, *lines):
    return f'{node}:\n  ros__parameters:\n' + ''.join(f'    {line}\n' for line in lines)


@pytest.fixture
def write(tmp_path):
    def write(text):
        path = tmp_path / 'mes paramètres.yaml'
        path.write_bytes(text.encode())
        return path

    return write


CLEAN = section('/**', 'robot_radius: 1.0', 'smooth: false', 'connectivity: 4')
SAVED_AS = {
    'clean': CLEAN,
    'windows': '\ufeff' + CLEAN.replace('\n', '  # a note\r\n'),
    'whole number': CLEAN.replace('1.0', '1'),
    'exponent': CLEAN.replace('1.0', '10e-1'),
    'capital': CLEAN.replace('false', 'False'),
    'by name': CLEAN.replace('/**', 'planner'),
    'in any namespace': CLEAN.replace('/**', '/**/planner'),
    'nested namespace': 'robot1:\n  ' + CLEAN.replace('/**', 'planner').replace('\n', '\n  '),
    'under nav2': CLEAN.replace('/**', 'planner_server'),
    'with ros names': CLEAN + '    use_sim_time: true\n    qos_overrides: {/map: {depth: 1}}\n',
    'with other programs': CLEAN + section('amcl', 'robot_radius: 7', 'alpha1: 0.2'),
    'with other nodes': CLEAN + section('watchdog', 'robot_radius: 7') + section('follower'),
    'own section first': section('planner', 'robot_radius: 1') + CLEAN.replace('1.0', '7'),
}


@pytest.mark.parametrize('text', SAVED_AS.values(), ids=SAVED_AS)
def test_each_way_of_writing_a_file_gives_the_same_settings(write, text):
    settings = read_params_file(write(text), 'planner')
    assert settings == {'robot_radius': 1.0, 'smooth': False, 'connectivity': 4}
    assert type(settings['robot_radius']) is float


def test_the_shipped_file_shows_the_defaults(write):
    text = (Path(__file__).parents[2] / 'config/params.yaml').read_text()
    uncommented = re.sub(r'# (\w+: \S+)$', r'\1', text, flags=re.MULTILINE)
    settings = read_params_file(write(uncommented), 'watchdog')
    assert {'robot_radius', 'scan_topics', 'scan_timeout'} <= set(settings)
    assert settings == {name: declarations()[name].default for name in settings}


def test_a_flag_overrides_the_file(write):
    command = 'plan textbook --json --params-file', write(section('/**', 'connectivity: 4'))
    assert run(*command).data['cost'] == 18
    assert run(*command, '--connectivity 8').data['cost'] == pytest.approx(8 + 5 * 2**0.5)


def test_a_footprint_is_planned_for_and_a_radius_on_the_command_line_replaces_it(write):
    footprint = "footprint: '[[0.6, 0.8], [-0.6, 0.8], [-0.6, -0.8], [0.6, -0.8]]'"
    command = 'plan rooms --start 4 2 --goal 9 2.5 --params-file', write(section('/**', footprint))
    assert 'narrower than the 1.70 m that the footprint needs' in run(*command).out
    assert run(*command, '--robot-radius 0.3').status == 0
    simulate = 'simulate rooms --start 5 2 --goal 7 2 --time-limit 30 --params-file', command[1]
    assert run(*simulate, '--robot-radius 0.3').status == 0


@pytest.mark.parametrize(
    ('text', 'cause'),
    [
        (
            section('/**', 'robot_raduis: 1'),
            "unknown setting 'robot_raduis'; did you mean robot_r",
        ),
        (section('watchdog', 'scan_timeout: 9'), 'scan_timeout must be from'),
        (section('/**', 'robot_radius: 0,3'), "robot_radius must be a number, not '0,3'; write"),
        (section('/**', 'smooth: maybe'), 'smooth must be true or false'),
        (section('/**', 'footprint: [[1, 1], [0, 1], [1, 0]]'), 'footprint must be quoted text'),
        (section('/**', 'scan_topics: scan'), 'scan_topics must be a list'),
        (section('/**', 'heuristic: manhattan'), 'heuristic manhattan overestimates'),
        (section('amcl', 'smooth: false'), 'no section is for /**'),
        (CLEAN + section('planer', 'smooth: true'), "unknown node 'planer'; did you mean planner"),
        ('robot_radius: 1\n', "'robot_radius' must be under a node name"),
        (CLEAN.replace('__', '_'), "'robot_radius' must be under a node name"),
        (CLEAN.replace('    smooth', '  smooth').replace('    conn', '  conn'), 'the settings of'),
        (
            section('/a/planner', 'smooth: true') + section('/b/planner', 'smooth: false'),
            'two sections for planner disagree on smooth',
        ),
    ],
)
def test_bad_files_get_one_line(write, text, cause):
    path = write(text)
    assert_bad_input(run('plan textbook --params-file', path), f'{path}: {cause}')


def test_a_damaged_file_is_read_or_refused_cleanly(write):
    path = write('')

    def read():
        with errors_prefixed(path):
            read_params_file(path, 'planner')

    fuzz(read, path, (CLEAN + section('watchdog', "scan_topics: [a, 'b']")).encode())


@pytest.mark.parametrize(('radius', 'they_agree'), [(0.4, True), (0.57, False)])
def test_plan_says_when_the_nodes_would_find_no_path(write, radius, they_agree):
    file = write(section('/**', f'robot_radius: {radius}', 'route_timeout: 1.0'))
    query = 'rooms --start 4 2 --goal 8 2 --params-file'
    planned = run(f'plan {query}', file)
    assert planned.status == 0
    assert ('the nodes and simulate keep more room' not in planned.out) == they_agree
    assert (run(f'simulate {query}', file).status == 0) == they_agree


@pytest.mark.parametrize(
    'more',
    [
        'planner_server: {ros__parameters: {expected_planner_frequency: 5.0}}',
        'watchdog: {ros__parameters: {max_linear_speed: 0.5}}',
    ],
)
def test_the_robot_radius_in_a_nav2_file_is_used(tmp_path, more):
    file = tmp_path / 'nav2.yaml'
    file.write_text(
        f'global_costmap: {{global_costmap: {{ros__parameters: {{robot_radius: 0.7}}}}}}\n{more}'
    )
    plan = 'plan rooms --start 1.5 1.5 --goal 10 2 --params-file'
    assert (run(plan, file).status, run(plan, file, '--robot-radius 0.2').status) == (1, 0)


@pytest.mark.slow(keep=1)
@pytest.mark.parametrize(
    'maker', ['turtlebot3_burger', 'turtlebot3_waffle_pi', 'turtlebot4', 'jackal', 'linorobot2']
)
def test_plan_and_simulate_accept_the_makers_nav2_files(maker):
    file = shared_file(f'robots/{maker}_nav2.yaml')
    for command in ('plan', 'simulate'):
        assert run(command, 'rooms --start 3 2 --goal 4 2 --params-file', file).status == 0
