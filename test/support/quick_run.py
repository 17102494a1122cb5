"""A pytest plugin: `--quick` runs only a few cases of each seeded or slow test."""

import zlib
from collections import defaultdict

import pytest

QUICK_SEEDS = 3


def pytest_addoption(parser):
    parser.addoption('--quick', action='store_true', help='thin out the seeded and slow tests')


def pytest_configure(config):
    config.addinivalue_line('markers', 'slow(keep=0): --quick runs only that many of its cases')


@pytest.hookimpl(trylast=True)  # after -k, so that it thins what was asked for
def pytest_collection_modifyitems(config, items):
    if config.getoption('quick'):
        spare = spare_cases(items)
        config.hook.pytest_deselected(items=list(spare))
        items[:] = [item for item in items if item not in spare]


def spare_cases(items):
    """Return the cases to leave out. A hash picks the same ones each time, from all parameters."""
    tests = defaultdict(list)
    for item in items:
        tests[item.nodeid.partition('[')[0]].append(item)
    spare = set()
    for cases in tests.values():
        cases.sort(key=lambda case: zlib.crc32(case.name.encode()))
        if slow := cases[0].get_closest_marker('slow'):
            spare.update(cases[slow.kwargs.get('keep', 0) :])
        elif 'seed' in cases[0].fixturenames:
            spare.update(cases[QUICK_SEEDS:])
    return spare
