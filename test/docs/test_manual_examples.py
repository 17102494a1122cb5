import doctest
import math
import re
from pathlib import Path

import pytest
from command_line import run
from shared_data import shared_file

DOCS = Path(__file__).parents[2] / 'docs'


def page(name):
    return (DOCS / name).read_text(encoding='utf-8')


def test_the_python_examples():
    failed, tried = doctest.testfile(str(DOCS / 'python.md'), module_relative=False)
    assert (failed, tried > 20) == (0, True)


def test_the_table_of_heuristics():
    rows = re.findall(r'^\| `(.+)` \| ([\d,. |]+) \|$', page('heuristics.md'), re.MULTILINE)
    assert len(rows) >= 4
    for arguments, figures in rows:
        searches = run('compare', arguments, '--json').data['searches']
        expansions = [f'{search["expansions"]:,}' for search in searches]
        costs = [f'{search["cost"]:.2f}' for search in searches[1:]]
        assert figures.split(' | ') == expansions + costs, arguments


SESSIONS = re.findall(
    r'^\$ grid_astar_planner (.+)\n((?:[^$`\n].*\n|\n)*)',
    page('cli.md') + page('replay.md') + page('site.md'),
    re.M,
)


@pytest.mark.parametrize(('command', 'shown'), SESSIONS, ids=[command for command, _ in SESSIONS])
@pytest.mark.slow(keep=3)
def test_the_commands_print_what_is_shown(command, shown, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / 'site.yaml').write_text(re.search(r'```yaml\n(.*?)```', page('site.md'), re.S)[1])
    if command.startswith('replay '):
        pytest.importorskip('rosbags')
        name = command.split()[1]
        (tmp_path / name).symlink_to(shared_file(f'recordings/{name}'))
    # Lines of progress depend on the machine's speed.
    monkeypatch.setattr('grid_astar_planner.cli.simulate._LINE_PERIOD', math.inf)
    outcome = run(command)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(shown, outcome.err + outcome.out, flags), outcome
