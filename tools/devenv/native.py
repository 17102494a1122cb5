"""Python environments that run at full speed, without ROS."""

import sys
from pathlib import Path

from devenv.cache import cached
from devenv.environment import HOST, Environment

LIBRARIES = ('Cython', 'matplotlib', 'numpy<2.5', 'Pillow', 'PyYAML', 'scipy<1.18', 'tqdm')
TEST_RUNNER = ('hypothesis', 'pytest>=7')
COLCON = ('colcon-core', 'colcon-ros', 'colcon-test-result', 'setuptools<80')
# Pinned, as their verdicts change from one version to the next.
CHECKERS = ('mypy==2.5.0', 'ruff==0.17.8', 'scipy-stubs<1.18', 'types-PyYAML', 'types-tqdm')
PEERS = ('pyastar2d==1.1.4', 'w9-pathfinding==0.1.3')
INSTALLERS = ('cmake~=3.31.0', 'py-rattler==0.30.0', 'uv==0.14.0')

WITHOUT_ROS = HOST.setting(PYTHONPATH='', AMENT_PREFIX_PATH='')


def virtual_environment(name: str, requirements: tuple[str, ...], *options: str) -> Path:
    """Return the `bin` folder of a venv, made with `options`, that holds `requirements`."""

    def build(folder: Path) -> None:
        WITHOUT_ROS.prepare(sys.executable, '-m', 'venv', *options, folder)
        WITHOUT_ROS.prepare(folder / 'bin' / 'python', '-m', 'pip', 'install', *requirements)

    return cached(name, (sys.base_prefix, sys.version, requirements, options), build) / 'bin'


def installers() -> Path:
    return virtual_environment('installers', INSTALLERS)


def for_tests() -> Environment:
    plugins = ('pytest-cov', 'pytest-xdist>=3.2')
    requirements = (
        *LIBRARIES,
        *TEST_RUNNER,
        *plugins,
        'rosbags',
        'shapely>=2',
        *COLCON,
        *CHECKERS,
    )
    return WITHOUT_ROS.searching('PATH', virtual_environment('test-tools', requirements))


def for_benchmarks() -> Environment:
    requirements = (*LIBRARIES, *PEERS, 'setuptools')
    return WITHOUT_ROS.searching('PATH', virtual_environment('bench-tools', requirements))
