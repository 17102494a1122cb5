"""Compile the Cython modules beside their sources, so that the checkout can be imported."""

import fcntl
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def build_extensions(
    python: str | Path = sys.executable,
    suffix: str = sysconfig.get_config_var('EXT_SUFFIX'),
    variables: Mapping[str, str] | None = None,
) -> None:
    """Build for `python`, whose modules end in `suffix`, unless nothing has changed."""
    with (ROOT / 'setup.py').open() as script:
        fcntl.flock(script, fcntl.LOCK_EX)
        if _up_to_date(suffix):
            return
        print('Compiling the Cython modules', file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(
                [python, 'setup.py', '-q', 'build_ext', '--inplace', '-b', scratch, '-t', scratch],
                cwd=ROOT,
                env=variables,
                stdout=sys.stderr,
                check=True,
            )


def _up_to_date(suffix: str) -> bool:
    sources = list(ROOT.glob('grid_astar_planner/*/*.px[di]')) + [ROOT / 'setup.py']
    for source in ROOT.glob('grid_astar_planner/*/*.pyx'):
        module = source.with_suffix(suffix)
        changed = max(path.stat().st_mtime for path in [source, *sources])
        if not module.exists() or module.stat().st_mtime < changed:
            return False
    return True
