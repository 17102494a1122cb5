"""Findings about one depth camera."""

import math
from collections.abc import Iterator

import numpy as np

from grid_astar_planner.doctor.snapshot import Finding, Snapshot, node_names
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.status import Level
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.settings.watchdog import WatchdogConfig

_LOW_BAND = 0.15  # m above min_obstacle_height, within which an obstacle may really be floor
_MAX_LOW_CELLS = 300  # about a square metre; more low obstacles than this are taken for floor
_SYSCTL = 'sudo sysctl -w net.core.rmem_max=33554432 net.core.rmem_default=33554432'


def check_cloud_delivery(snapshot: Snapshot, config: WatchdogConfig) -> Iterator[Finding]:
    """Warn of each camera that has a publisher, but a gap in its clouds over `scan_timeout`."""
    for camera in config.robot.cameras:
        publishers = snapshot.topic(camera.topic).publishers
        arrivals = [cloud.arrival for cloud in snapshot.readings.get(camera.topic, ())]
        longest_gap = np.diff([*arrivals, snapshot.now]).max() if arrivals else math.inf
        if publishers and longest_gap > config.scan_timeout:
            text = (
                f"if {node_names(publishers)} sends more on '{camera.topic}' than arrives, its "
                f"clouds overflow the socket's buffer: run '{_SYSCTL}' and restart the nodes"
            )
            if not all(publisher.reliable for publisher in publishers):
                text += ', or make its publisher reliable in place of best effort'
            yield Finding(Level.WARN, 'lost clouds', f'{text}, or lower its resolution')


def check_camera(cloud: Observation, robot: Robot) -> Iterator[Finding]:
    assert cloud.cloud_data
    topic = f"'{cloud.source}'"
    x, y, z = cloud.cloud_data.transform.translation
    in_view = cloud.directions[cloud.in_view]  # one for each degree
    text = (
        f'{topic} is at x {x:.2f} m, y {y:.2f} m, z {z:.2f} m, and sees {len(in_view)} deg '
        f'round a bearing of {math.degrees(np.angle(in_view.sum())):.0f} deg'
    )
    yield Finding(Level.OK, 'mounting', text)

    is_low = cloud.cloud_data.hits.heights + z < robot.min_obstacle_height + _LOW_BAND
    if is_low.sum() > _MAX_LOW_CELLS:
        text = (
            f'{topic} seems to take the floor for an obstacle; check its height and tilt, '
            'or raise min_obstacle_height'
        )
        yield Finding(Level.ERROR, 'floor', text)
    else:
        text = (
            f'{topic} has no floor among its obstacles, which count up to {robot.robot_height:g} m'
        )
        yield Finding(Level.OK, 'floor', text)
