import importlib
import pkgutil

import pytest

from grid_astar_planner import settings
from grid_astar_planner.model.declare import Settings
from grid_astar_planner.settings.catalog import GROUPS, check_names, declarations


def test_every_declared_setting_is_in_the_catalog():
    declared = set()
    for found in pkgutil.iter_modules(settings.__path__, f'{settings.__name__}.'):
        for value in vars(importlib.import_module(found.name)).values():
            if isinstance(value, type) and Settings in value.__mro__:
                declared |= set(value.declarations())
    assert declared == set(declarations())


def test_a_name_means_the_same_in_every_group():
    for group in GROUPS:
        for name, declaration in group.declarations().items():
            assert declaration is declarations()[name], name


@pytest.mark.parametrize(
    ('name', 'message'),
    [
        ('robot_raduis', "'robot_raduis'; did you mean robot_radius\\?$"),
        ('SCAN_TIMEOUT', 'did you mean scan_timeout'),
        ('use_simtime', 'did you mean use_sim_time'),
        ('xyzzy', "unknown setting 'xyzzy'$"),
    ],
)
def test_only_the_unknown_name_is_refused(name, message):
    with pytest.raises(ValueError, match=message):
        check_names([*declarations(), 'use_sim_time', 'qos_overrides./map.depth', name])
