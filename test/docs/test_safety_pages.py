"""The pages on the watchdog keep up with the code."""

import re
from pathlib import Path

import pytest
import yaml

from grid_astar_planner.model.status import Cause
from grid_astar_planner.settings.watchdog import WatchdogConfig

ROOT = Path(__file__).parents[2]
ROBOT_PAGE = (ROOT / 'docs/robot.md').read_text(encoding='utf-8')
TROUBLESHOOTING = (ROOT / 'docs/troubleshooting.md').read_text(encoding='utf-8')


def test_troubleshooting_lists_exactly_the_causes_that_the_watchdog_gives():
    files = [
        *ROOT.glob('grid_astar_planner/safety/*.py'),
        ROOT / 'grid_astar_planner/sensing/scan.py',
        ROOT / 'grid_astar_planner/sensing/cloud.py',
        ROOT / 'grid_astar_planner/sensing/range.py',
        ROOT / 'grid_astar_planner/nodes/watchdog.py',
    ]
    source = ''.join(file.read_text(encoding='utf-8') for file in files)
    given = [Cause[name] for name in re.findall(r'Cause\.(?!UNKNOWN\b)([A-Z_]+)', source)]
    listed = re.findall(r'^\| `([a-z ]+)` \| (?:OK|WARN|ERROR) \|', TROUBLESHOOTING, re.MULTILINE)
    assert set(listed) == set(given)
    assert 'obstacle' in listed


def test_the_example_robot_is_accepted():
    (example,) = re.findall(r'```yaml\n(.*?)```', ROBOT_PAGE, re.DOTALL)
    assert (
        len(
            WatchdogConfig()
            .changed(**yaml.safe_load(example)['/**']['ros__parameters'])
            .robot.lidars
        )
        == 2
    )


@pytest.mark.parametrize('number', range(1, 13))
def test_each_requirement_has_a_test_that_names_it(number):
    sources = (file.read_text(encoding='utf-8') for file in ROOT.glob('test/**/test_*.py'))
    assert any(re.search(rf'def test_(s\d+_)*s{number}_', source) for source in sources)
