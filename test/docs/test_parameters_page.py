import re

from parameters_page import PAGE, refreshed

from grid_astar_planner.settings.catalog import declarations

TEXT = PAGE.read_text(encoding='utf-8')


def test_every_setting_is_listed_once():
    listed = re.findall(r'^\| `(\w+)` \| `.*` \| .* \| .* \|$', TEXT, re.MULTILINE)
    assert sorted(listed) == sorted(declarations())


def test_the_tables_say_what_is_declared():
    assert refreshed(TEXT) == TEXT, 'run: ./dev run python tools/parameters_page.py'
