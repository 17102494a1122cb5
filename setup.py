"""Build script for colcon and pip. colcon parses its output, so it must print nothing."""

from glob import glob
from pathlib import Path

from setuptools import Extension, find_packages, setup

PACKAGE = 'grid_astar_planner'
NODES = [Path(file).stem for file in glob(f'{PACKAGE}/nodes/[!_]*.py')]

setup(
    name=PACKAGE,
    version='0.12.0',
    description='An exact, fast A* global planner for ROS 2, behind a watchdog.',
    maintainer='grid_astar_planner maintainers',
    maintainer_email='maintainers@example.com',
    license='Apache-2.0',
    python_requires='>=3.10',
    packages=find_packages(include=[PACKAGE, f'{PACKAGE}.*']),
    package_data={'': ['py.typed', '*.pyi', '*.sdf', 'examples/*']},
    ext_modules=[
        Extension(source[:-4].replace('/', '.'), [source], extra_compile_args=['-O3', '-g0'])
        for source in sorted(glob(f'{PACKAGE}/*/*.pyx'))
    ],
    data_files=[
        ('share/ament_index/resource_index/packages', [f'resource/{PACKAGE}']),
        (f'share/{PACKAGE}', ['package.xml']),
        (f'share/{PACKAGE}/launch', glob('launch/*.launch.py')),
        (f'share/{PACKAGE}/config', glob('config/*.*')),
    ],
    install_requires=['matplotlib', 'numpy', 'Pillow', 'PyYAML', 'scipy', 'tqdm'],
    extras_require={'replay': ['rosbags>=0.11'], 'test': ['pytest']},
    entry_points={
        'console_scripts': [
            f'{PACKAGE} = {PACKAGE}.cli.main:main',
            *(f'{node} = {PACKAGE}.nodes.{node}:main' for node in NODES),
        ],
    },
)
