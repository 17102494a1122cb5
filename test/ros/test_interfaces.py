"""The message packages that ./dev generates are Jazzy's own types on the wire."""

import json
import os
from pathlib import Path

import pytest
from ament_index_python import get_package_share_directory, get_packages_with_prefixes
from shared_data import shared_file, skip_or_fail

SOURCES = Path(__file__).resolve().parents[2] / 'tools' / 'interfaces'
TYPES = sorted(str(file.relative_to(SOURCES).with_suffix('')) for file in SOURCES.glob('*/*/*'))
# As they appear in public code that was generated from the real package.
OTHER_HASHES = {
    'ackermann_msgs/msg/AckermannDrive': (
        'RIHS01_acf287a224a947dd1b0b87d6d76cdb73f497b0237b8fc73be2173b2ebbb82c99'
    ),
    'ackermann_msgs/msg/AckermannDriveStamped': (
        'RIHS01_48ca7612a08d3bb72744fd98b71b7cf2ea24c6ad50fa4e1aa0bbad963c90d8cf'
    ),
    # From a build of Nav2's jazzy branch.
    'nav2_msgs/action/FollowWaypoints': (
        'RIHS01_09e36a19e0374ab692e78b877e3345daa223ca4186b8af90f77939b78c6e6d7b'
    ),
    'nav2_msgs/msg/MissedWaypoint': (
        'RIHS01_cc79d1e3a1b86cd6a80788b16c844c396932462560936293011f062c21b82ed1'
    ),
}


def jazzy_hashes():
    first, more = (shared_file(f'nav2/{name}type_hashes.json') for name in ('', 'more_'))
    return json.loads(first.read_text()) | json.loads(more.read_text()) | OTHER_HASHES


def test_every_generated_type_has_a_known_hash():
    assert 'nav2_msgs/action/NavigateToPose' in TYPES
    assert set(TYPES) <= set(jazzy_hashes())


@pytest.mark.skipif(os.getenv('ROS_DISTRO') != 'jazzy', reason="the known hashes are Jazzy's")
@pytest.mark.parametrize('name', TYPES)
def test_the_type_hash_equals_that_of_jazzy(name):
    package, _, path = name.partition('/')
    if package not in get_packages_with_prefixes():
        skip_or_fail(f'{package} is not installed')
    description = json.loads(
        Path(get_package_share_directory(package), f'{path}.json').read_text()
    )
    hashes = {each['type_name']: each['hash_string'] for each in description['type_hashes']}
    assert hashes[name] == jazzy_hashes()[name]
