"""Put compiled Cython modules beside their sources, so that the checkout can be imported.

Several Pythons and Cythons share a checkout. A module's name tells only its Python, so each
Cython keeps its own modules in build/, and no generated C file is kept or used again.
"""

import fcntl
import filecmp
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib.metadata import version
from pathlib import Path

from devenv import ROOT


def build_extensions(root: Path = ROOT) -> None:
    """Build with this interpreter and its Cython, unless nothing has changed."""
    built = root / 'build' / f'cython-{version("Cython")}'
    with (root / 'setup.py').open() as script:
        fcntl.flock(script, fcntl.LOCK_EX)
        shared = [root / 'setup.py', *root.glob('grid_astar_planner/*/*.px[di]')]
        modules = {
            source: source.relative_to(root).with_suffix(sysconfig.get_config_var('EXT_SUFFIX'))
            for source in root.glob('grid_astar_planner/*/*.pyx')
        }
        if stale := [it for it in modules if _is_older(built / modules[it], _inputs(it, shared))]:
            _compile(
                root, [*stale, *shared, *root.glob('grid_astar_planner/**/__init__.py')], built
            )
        for module in modules.values():
            if not ((root / module).exists() and filecmp.cmp(built / module, root / module)):
                # A process that has loaded the old file would crash if that were overwritten.
                os.replace(shutil.copy2(built / module, built / 'new'), root / module)


def _inputs(source: Path, shared: list[Path]) -> list[Path]:
    """Return the source, and those of the shared files that it may depend on."""
    text = source.read_text()
    return [source, *(it for it in shared if it.suffix != '.pxi' or it.name in text)]


def _is_older(module: Path, sources: list[Path]) -> bool:
    return not module.exists() or any(
        module.stat().st_mtime < source.stat().st_mtime for source in sources
    )


def _compile(root: Path, files: list[Path], built: Path) -> None:
    """Run setup.py on a copy of `files`. It compiles the Cython sources that it finds."""
    print('Compiling the Cython modules', file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        for file in files:
            copy = scratch / file.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
        build = ['setup.py', '-q', 'build_ext', '-b', str(built), '-j', str(os.cpu_count() or 1)]
        subprocess.run([sys.executable, *build], cwd=scratch, stdout=sys.stderr, check=True)


if __name__ == '__main__':
    build_extensions()
