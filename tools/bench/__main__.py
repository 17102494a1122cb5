"""Measure speed and memory. Only ratios within one run mean anything."""

import argparse
import warnings
from importlib import import_module
from pathlib import Path

from workloads import DATA

NATIVE = ['peers', 'replanning', 'memory', 'quality', 'bodies', 'watchdog', 'clouds']

parser = argparse.ArgumentParser(prog='./dev bench', description=__doc__)
parser.add_argument('parts', nargs='*', help=f'of {", ".join(NATIVE)} (the default) and messages')
parser.add_argument('--chart', type=Path, metavar='FILE', help='draw the comparison with peers')
options = parser.parse_args()
parts = options.parts or NATIVE
if unknown := set(parts) - {*NATIVE, 'messages'}:
    parser.error(f'there is no part {unknown.pop()!r}')
if set(parts) - {'watchdog', 'clouds', 'messages'} and not DATA.is_dir():
    parser.error(f'the public maps are not in {DATA}; docs/performance.md lists them')

warnings.filterwarnings('ignore', '.*free_thresh')
for part in parts:
    results = import_module(part).main()
    if part == 'peers' and options.chart:
        import_module('chart').save(results, options.chart)
    print(flush=True)
