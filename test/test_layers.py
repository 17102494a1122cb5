"""Each part of the package imports only the parts below it."""

import ast
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / 'grid_astar_planner'
BASE = {'geometry', 'settings', 'numpy'}
PLANNING = BASE | {'planning', 'scipy'}
MAPS = PLANNING | {'maps', 'files', 'PIL', 'yaml'}
NAVIGATION = PLANNING | {'navigation', 'safety'}
SIM = MAPS | NAVIGATION | {'sim'}
REPLAY = BASE | {'replay', 'messages', 'safety', 'scipy', 'rosbags'}
MAY_IMPORT = {
    'settings': BASE | {'files', 'yaml'},
    'safety': BASE | {'safety'},
    'checkup': BASE | {'safety', 'checkup'},
    'planning': PLANNING,
    'maps': MAPS,
    'navigation': NAVIGATION,
    'sim': SIM,
    'messages.py': BASE | {'safety'},
    'replay': REPLAY,
    'cli': SIM | {'cli', 'replay', 'matplotlib', 'tqdm'},
}


def imports_of(part):
    names = set()
    path = PACKAGE / part
    for file in path.rglob('*.py') if path.is_dir() else [path]:
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names |= {f'{node.module}.{alias.name}' for alias in node.names}
    roots = {name.removeprefix(f'{PACKAGE.name}.').split('.')[0] for name in names}
    return roots - sys.stdlib_module_names


@pytest.mark.parametrize('part', MAY_IMPORT)
def test_the_parts_without_ros(part):
    assert imports_of(part) - MAY_IMPORT[part] == set()


def test_nothing_imports_the_nodes_or_the_command_line():
    assert (imports_of('ros') | imports_of('nodes')) & {'nodes', 'cli'} == set()
