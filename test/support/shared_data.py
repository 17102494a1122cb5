"""Public maps and reference outputs, which lie beside the checkout and not in it."""

import os
from pathlib import Path
from typing import NoReturn

import pytest

DATA = Path(__file__).resolve().parents[3] / 'shared' / 'data'


def skip_or_fail(reason: str) -> NoReturn:
    """Skip for want of something that a user may lack, but that CI must have."""
    if os.getenv('CI') == 'true':
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)


def shared_file(name: str) -> Path:
    """Return the file or folder `name` of the public data, such as 'ros/nav2/depot.yaml'."""
    if not DATA.is_dir():
        skip_or_fail(f'the public test data is not in {DATA}')
    path = DATA / name
    assert path.exists(), f'the public test data has no {name}'
    return path
