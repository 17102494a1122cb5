"""Measure speed and memory. Only ratios within one run mean anything."""

import argparse
import warnings
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from workloads import DATA

NATIVE = ['peers', 'replanning', 'memory', 'quality', 'bodies', 'watchdog', 'clouds']
WITH_NAV2 = ['nav2', 'smac', 'driving']
WITH_ROS = [*WITH_NAV2, 'messages']

parser = argparse.ArgumentParser(prog='./dev bench', description=__doc__)
parser.add_argument(
    'parts',
    nargs='*',
    help=f'of {", ".join(NATIVE)} (the default), or one of {", ".join(WITH_ROS)}',
)
parser.add_argument('--chart', type=Path, metavar='FILE', help='draw the comparison with peers')
options = parser.parse_args()
parts = options.parts or NATIVE
if unknown := set(parts) - {*NATIVE, *WITH_ROS}:
    parser.error(f'there is no part {unknown.pop()!r}')
if set(parts) - {'watchdog', 'clouds', 'messages'} and not DATA.is_dir():
    parser.error(f'the public maps are not in {DATA}; docs/performance.md lists them')
if set(parts) & set(WITH_NAV2) and not find_spec('nav2_simple_commander'):
    parser.error('that part needs Nav2; source a ROS 2 that has it')

warnings.filterwarnings('ignore', '.*free_thresh')
for part in parts:
    results = import_module(part).main()
    if part == 'peers' and options.chart:
        import_module('chart').save(results, options.chart)
    print(flush=True)
