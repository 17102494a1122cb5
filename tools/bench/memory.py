"""How load time and memory grow with the map, and whether memory grows with use."""

import os
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import trange
from workloads import DATA, MAPS, report, time_each

from grid_astar_planner import Planner, load_map
from grid_astar_planner.model.grid import OBSTACLE

_REPLANS = 100_000


def _load(path: Path) -> tuple[float, int, int]:
    """Return the ms to load and inflate a map, and the bytes that it holds and needs at most."""
    times = time_each(lambda _: Planner(load_map(path)), range(7))
    tracemalloc.start()
    planner = Planner(load_map(path))
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    cells = planner.grid.data.size
    print(f'  {cells:>11,} cells {np.median(times):7.0f} ms {held / cells:5.1f} bytes a cell')
    return float(np.median(times)), peak, cells


def scaling() -> None:
    print('loading and inflating warehouse, and ten of it side by side')
    source = DATA / MAPS['warehouse']
    pixels, results = np.asarray(Image.open(source.with_suffix('.pgm'))), []
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, source.name)
        copy.write_text(source.read_text())
        for tiles in ((1, 1), (2, 5)):
            Image.fromarray(np.tile(pixels, tiles)).save(copy.with_suffix('.pgm'))
            results.append(_load(copy))
    (time, peak, _), (big_time, big_peak, cells) = results
    report('ten times the cells: times the load time', big_time / time, at_most=12)
    report('ten times the cells: times the peak memory', big_peak / peak, at_most=12)
    report('bytes a cell at the peak, without fields', big_peak / cells, at_most=20)


def _resident_mib() -> float:
    return int(Path('/proc/self/statm').read_text().split()[1]) * os.sysconf('SC_PAGESIZE') / 2**20


def growth() -> None:
    planner, start, goal = Planner(load_map('rooms')), (3.0, 2.0), (9.0, 2.0)
    planner.prepare(goal)
    sizes = []
    for count in trange(_REPLANS, desc='re-plans', leave=False, disable=None):
        planner.patch(80 + count // 2 % 10, 38, np.full((6, 6), 0 if count % 2 else OBSTACLE))
        planner.plan(start, goal)
        if count % 1000 == 999:
            sizes.append(_resident_mib())
    report(f'MiB of growth over {_REPLANS:,} re-plans', max(sizes[-1] - sizes[0], 0), at_most=0.1)


def main() -> None:
    scaling()
    growth()
