"""What decides which tests run, tried on small test files in a pytest of their own."""

import pytest
from devenv.checks import NODES_CORE, TESTS
from pinned_skips import MAY_SKIP

SKIPS = {
    'in a test': "def test_it(): pytest.skip('no luck')",
    'by a mark': "@pytest.mark.skipif(True, reason='no luck')\ndef test_it(): pass",
    'in a fixture': "@pytest.fixture\ndef it(): pytest.skip('no luck')\ndef test_it(it): pass",
    'a whole file': "pytest.importorskip('no_such_module', reason='no luck')",
    'an expected failure': "@pytest.mark.xfail(reason='no luck')\ndef test_it(): assert False",
}
SWEEPS = """
@pytest.mark.parametrize('seed', range(20))
def test_seeded(seed): pass

@pytest.mark.parametrize('row', range(20))
def test_table(row): pass

@pytest.mark.slow(keep=2)
@pytest.mark.parametrize('seed', range(20))
def test_thinned(seed): pass

@pytest.mark.slow
def test_long(): pass
"""


@pytest.fixture
def run(pytester, monkeypatch):
    """Run pytest as CI does, on a passing test and on the given source."""
    monkeypatch.setenv('CI', 'true')
    monkeypatch.setenv('PYTEST_DISABLE_PLUGIN_AUTOLOAD', '1')

    def run(source, *options, file='test_new'):
        pytester.makepyfile(test_sound='def test_it(): pass', **{file: f'import pytest\n{source}'})
        return pytester.runpytest('-p', 'pinned_skips', '-p', 'quick_run', *options)

    return run


def test_this_run_is_guarded(pytestconfig):
    assert pytestconfig.pluginmanager.hasplugin('pinned_skips')


@pytest.mark.parametrize('how', SKIPS)
def test_an_unlisted_skip_fails_the_run_only_under_ci(run, how, monkeypatch):
    result = run(SKIPS[how])
    assert result.ret != pytest.ExitCode.OK
    result.stdout.fnmatch_lines(['*not listed in pinned_skips.py: *no luck'])
    monkeypatch.delenv('CI')
    assert run(SKIPS[how]).ret == pytest.ExitCode.OK


@pytest.mark.parametrize(
    ('source', 'allowed'),
    [
        ("pytest.skip('needs Nav2', allow_module_level=True)", True),
        ("pytest.skip('flaky', allow_module_level=True)", False),
        ("def test_it(): pytest.skip('needs Nav2')", False),
    ],
)
def test_a_listed_file_may_skip_as_a_whole_and_for_its_reason(run, source, allowed):
    assert (run(source, file='test_nav2').ret == pytest.ExitCode.OK) == allowed


@pytest.mark.parametrize('listed', [*MAY_SKIP, *NODES_CORE])
def test_each_listed_test_exists(listed):
    name, _, test = listed.partition('::')
    assert any(not test or f'def {test}(' in path.read_text() for path in TESTS.rglob(name))


@pytest.mark.parametrize(
    ('test', 'every', 'quick'),
    [('seeded', 20, 3), ('table', 20, 20), ('thinned', 20, 2), ('long', 1, 0)],
)
def test_only_a_quick_run_leaves_cases_out(run, test, every, quick):
    run(SWEEPS, '-k', test).assert_outcomes(passed=every)
    run(SWEEPS, '-k', test, '--quick').assert_outcomes(passed=quick)
