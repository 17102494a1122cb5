"""Things that are built once, kept outside the checkout and named after their recipe."""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

CACHE = Path(os.getenv('XDG_CACHE_HOME') or Path.home() / '.cache') / 'grid_astar_planner'


class SetUpError(Exception):
    """An environment cannot be had on this machine. The message says why."""


def announce(step: str) -> None:
    print(f'==> {step}', file=sys.stderr, flush=True)


@contextmanager
def locked_folder(name: str, recipe: object) -> Iterator[Path]:
    """Yield the folder for `recipe`, once no other run is working on it."""
    folder = CACHE / f'{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:10]}'
    CACHE.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix('.lock').open('w') as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            announce(f'Waiting for another run to set up {name}')
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


def cached(name: str, recipe: object, build: Callable[[Path], object]) -> Path:
    """Return the folder that `build` fills from `recipe`. An interrupted build starts afresh."""
    with locked_folder(name, recipe) as folder:
        if not (folder / '.complete').exists():
            announce(f'Setting up {name}, once, in {folder}')
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            (folder / '.complete').touch()
    return folder
