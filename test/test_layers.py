"""Each part of the package imports only the parts that it builds on."""

import ast
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / 'grid_astar_planner'
MODEL = {'model', 'numpy'}
SETTINGS = MODEL | {'settings'}
SENSING = SETTINGS | {'sensing'}
PEOPLE = SENSING | {'people'}
SAFETY = PEOPLE | {'safety'}
PLANNING = SETTINGS | {'planning', 'scipy'}
MAPS = MODEL | {'maps', 'files', 'PIL', 'yaml'}
NAVIGATION = PLANNING | PEOPLE | {'costmap', 'navigation'}
WIRING = NAVIGATION | SAFETY | {'control', 'nav2', 'wiring'}
SIM = MAPS | WIRING | {'sim'}
MAY_IMPORT = {
    'model': MODEL,
    'settings': SETTINGS | {'files'},
    'sensing': SENSING,
    'people': PEOPLE,
    'safety': SAFETY,
    'control': SENSING | {'control'},
    'doctor': SAFETY | {'doctor'},
    'replay': SAFETY | {'replay', 'scipy', 'rosbags'},
    'planning': PLANNING,
    'maps': MAPS,
    'costmap': PLANNING | PEOPLE | {'costmap'},
    'navigation': NAVIGATION,
    'nav2': NAVIGATION | {'control', 'nav2'},
    'bringup': SETTINGS | {'bringup', 'nav2', 'files'},
    'wiring': WIRING,
    'sim': SIM,
    'cli': SIM | {'cli', 'nav2', 'replay', 'matplotlib', 'tqdm'},
}


def names_imported_by(file):
    names = set()
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f'{node.module}.{alias.name}' for alias in node.names)}
    return names - {PACKAGE.name}


def imports_of(folder):
    names = set().union(*map(names_imported_by, (PACKAGE / folder).rglob('*.py')))
    roots = {name.removeprefix(f'{PACKAGE.name}.').split('.')[0] for name in names}
    return roots - sys.stdlib_module_names


@pytest.mark.parametrize('part', MAY_IMPORT)
def test_the_parts_without_ros(part):
    assert imports_of(part) - MAY_IMPORT[part] == set()


def test_nothing_imports_the_nodes_or_the_command_line():
    assert (imports_of('ros') | imports_of('nodes')) & {'nodes', 'cli'} == set()


def test_no_modules_import_each_other_even_inside_a_function():
    files = {
        '.'.join(f.relative_to(PACKAGE.parent).with_suffix('').parts): f
        for f in PACKAGE.rglob('*.py')
    }
    graph = {name: names_imported_by(file) & files.keys() for name, file in files.items()}
    assert set(TopologicalSorter(graph).static_order()) == files.keys()


def test_the_demos_import_nothing_from_the_tests():
    support = {file.stem for file in (PACKAGE.parent / 'test/support').glob('*.py')}
    assert imports_of('../tools') & support == set()
