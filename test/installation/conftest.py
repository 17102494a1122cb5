"""These tests install the package as users do. They need the network, so only ./dev runs them."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def checkout(tmp_path):
    """A copy of the sources as they are now, without anything that git ignores."""
    copy = tmp_path / 'src' / 'grid_astar_planner'
    listing = ['git', 'ls-files', '--cached', '--others', '--exclude-standard']
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    return copy
