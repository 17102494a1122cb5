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
    # Generated from Nav2 1.3.13's own definitions.
    'nav2_msgs/msg/CostmapMetaData': (
        'RIHS01_1a41ec8428d50c3b4cd3f9055e1adb0eaec72fb39ae11686b59218f6e0884cbd'
    ),
    'nav2_msgs/action/Spin': (
        'RIHS01_9fc4653cfb2982465e9ca4e2710f0532de8f6dce77d6a6eada55e4e22273b55c'
    ),
    'nav2_msgs/action/BackUp': (
        'RIHS01_28d3ef6f5c43fdb860f960f4be61825e80d3c6fd54a12af77005eb477ad60d50'
    ),
    'nav2_msgs/action/DriveOnHeading': (
        'RIHS01_9eca8a3505f973b994ac18f4aaf76c0c4563cc7cde1ce7384be2f70e53479c11'
    ),
    'nav2_msgs/srv/ClearCostmapAroundPose': (
        'RIHS01_cd006590d0a7b5a357138518c1ac6f733782a0317f5d8fc92f46158e5438138c'
    ),
    'nav2_msgs/srv/ClearCostmapAroundRobot': (
        'RIHS01_24973b6e8b3e7ec70c37d6b411f1e32cef44051dfe7f34ad0ee7d6d9055cd6ea'
    ),
    'nav2_msgs/srv/ClearCostmapExceptRegion': (
        'RIHS01_66032323269ef923ab356273a7b7fc1c5acd9ccd46cd14bdcd265642a4012b05'
    ),
    'nav2_msgs/srv/ManageLifecycleNodes': (
        'RIHS01_1850f4f677251bb8f7744e3c0a87ef4f66c205e2f8740a8330251af7d1804460'
    ),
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
