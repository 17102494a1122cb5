"""Compile the Cython modules beside their sources, so that the checkout can be imported."""

import fcntl
import subprocess
import sys
import sysconfig
import tempfile

from devenv import ROOT


def build_extensions() -> None:
    """Build for this interpreter, unless nothing has changed."""
    with (ROOT / 'setup.py').open() as script:
        fcntl.flock(script, fcntl.LOCK_EX)
        if _up_to_date():
            return
        print('Compiling the Cython modules', file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            build = ['setup.py', '-q', 'build_ext', '--inplace', '-b', scratch, '-t', scratch]
            subprocess.run([sys.executable, *build], cwd=ROOT, stdout=sys.stderr, check=True)


def _up_to_date() -> bool:
    sources = [*ROOT.glob('grid_astar_planner/*/*.px[di]'), ROOT / 'setup.py']
    for source in ROOT.glob('grid_astar_planner/*/*.pyx'):
        module = source.with_suffix(sysconfig.get_config_var('EXT_SUFFIX'))
        changed = max(path.stat().st_mtime for path in [source, *sources])
        if not module.exists() or module.stat().st_mtime < changed:
            return False
    return True


if __name__ == '__main__':
    build_extensions()
