"""Python environments that run at full speed, without ROS."""

import platform
import sys
from pathlib import Path

from devenv.cache import cached
from devenv.environment import HOST, Environment

LIBRARIES = ('Cython', 'matplotlib', 'numpy<2.5', 'Pillow', 'PyYAML', 'scipy<1.18', 'tqdm')
TEST_RUNNER = ('hypothesis', 'pytest>=7')
TEST_EXTRAS = ('pytest-xdist>=3.2', 'rosbags', 'rsplan', 'shapely>=2')
COLCON = ('colcon-core', 'colcon-ros', 'colcon-test-result', 'setuptools<80')
# Pinned, as their verdicts change from one version to the next.
CHECKERS = ('mypy==2.5.0', 'ruff==0.17.8', 'scipy-stubs<1.18', 'types-PyYAML', 'types-tqdm')
PEERS = ('pyastar2d==1.1.4', 'w9-pathfinding==0.1.3')
INSTALLERS = ('cmake~=3.31.0', 'py-rattler==0.30.0', 'uv==0.14.0')

# Ubuntu 22.04's, which Humble runs on, and the oldest pytest that the tests allow.
OLDEST = (
    'Cython==0.29.28',
    'matplotlib==3.5.1',
    'numpy==1.21.5',
    'Pillow==9.0.1',
    'pyparsing==2.4.7',
    'pytest==7.0.1',
    'PyYAML==5.4.1',
    'scipy==1.8.0',
    'setuptools==59.6.0',
    'tqdm==4.57.0',
)
NEWEST = ('Cython', 'matplotlib', 'numpy', 'Pillow', 'PyYAML', 'scipy', 'setuptools', 'tqdm')

WITHOUT_ROS = HOST.setting(PYTHONPATH='', AMENT_PREFIX_PATH='')


def virtual_environment(name: str, requirements: tuple[str, ...], *options: str) -> Path:
    """Return the `bin` folder of a venv, made with `options`, that holds `requirements`."""

    def build(folder: Path) -> None:
        WITHOUT_ROS.prepare(sys.executable, '-m', 'venv', *options, folder)
        WITHOUT_ROS.download(folder / 'bin' / 'python', '-m', 'pip', 'install', *requirements)

    return cached(name, (sys.base_prefix, sys.version, requirements, options), build) / 'bin'


def installers() -> Path:
    return virtual_environment('installers', INSTALLERS)


def conda(name: str, specs: tuple[str, ...], subdir: str) -> Path:
    """Return a prefix with `specs` from conda-forge. Each platform `subdir` needs its `name`."""

    def build(prefix: Path) -> None:
        script = Path(__file__).with_name('conda_install.py')
        WITHOUT_ROS.download(installers() / 'python', script, subdir, prefix, *specs)

    return cached(name, specs, build)


def for_tests() -> Environment:
    requirements = (*LIBRARIES, *TEST_RUNNER, 'pytest-cov', *TEST_EXTRAS, *COLCON, *CHECKERS)
    return WITHOUT_ROS.searching('PATH', virtual_environment('test-tools', requirements))


def for_oldest() -> Environment:
    # This PyYAML has no wheel for this Python, and its source needs the Cython of its day.
    return _with_python('3.10', OLDEST, build_with='Cython<3')


def for_newest() -> Environment:
    return _with_python('3.14', NEWEST)


def _with_python(version: str, libraries: tuple[str, ...], build_with: str = '') -> Environment:
    """Return that Python from conda-forge, with `libraries` and the tests' needs from PyPI."""
    subdir = {'x86_64': 'linux-64'}.get(platform.machine(), f'linux-{platform.machine()}')
    python = conda(f'python{version.replace(".", "")}-{subdir}', (f'python={version}',), subdir)
    requirements = (*libraries, *TEST_RUNNER, *TEST_EXTRAS)

    def build(folder: Path) -> None:
        WITHOUT_ROS.prepare(python / 'bin' / 'python3', '-m', 'venv', '--without-pip', folder)
        (constraints := folder / 'build-constraints.txt').write_text(build_with)
        install = ['pip', 'install', '--compile-bytecode', '--build-constraints', str(constraints)]
        WITHOUT_ROS.download(installers() / 'uv', *install, '--python', folder, *requirements)

    libraries_folder = cached('libraries', (python, requirements, build_with), build)
    return WITHOUT_ROS.searching('PATH', libraries_folder / 'bin')


def for_benchmarks() -> Environment:
    requirements = (*LIBRARIES, *PEERS, 'setuptools')
    return WITHOUT_ROS.searching('PATH', virtual_environment('bench-tools', requirements))
