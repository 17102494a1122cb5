"""What every test run needs: compiled modules, a private network, and reasons for skips."""

import os
from importlib.util import find_spec
from pathlib import Path

import pytest
from devenv.extensions import build_extensions
from devenv.network import isolate
from shared_data import skip_or_fail

pytest_plugins = ['pinned_skips', 'pytester', 'quick_run']

TESTS = Path(__file__).parent
MODULES_NEEDED = {'ros': ['rclpy'], 'nodes': ['rclpy'], 'gazebo': ['rclpy', 'gz.transport14']}


def pytest_configure():
    if can_import('rclpy'):
        isolate()
        os.environ['ROS_PYTHON_CHECK_FIELDS'] = '1'  # a wrongly typed field raises, as on Humble
    build_extensions()


def can_import(module):
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False


@pytest.hookimpl(tryfirst=True)
def pytest_make_collect_report(collector):
    """Skip a test file, without importing it, where its folder's needs are not met."""
    if not isinstance(collector, pytest.Module):
        return
    folder = collector.path.relative_to(TESTS).parts[0]
    if missing := [name for name in MODULES_NEEDED.get(folder, []) if not can_import(name)]:
        reason = f'test/{folder} needs {" and ".join(missing)}; ./dev test sets that up'
        collector.collect = lambda: skip_or_fail(reason)


@pytest.fixture
def ros():
    """A probe node in a fresh namespace. pytest shows the nodes' output if the test fails."""
    from harness.probe import Ros

    with Ros() as probe:
        yield probe
        print(probe.output())
