"""Findings about one depth camera."""

import math
from collections.abc import Iterator

import numpy as np

from grid_astar_planner.doctor.survey import Finding, Survey, names
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.status import Level
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.settings.watchdog import WatchdogConfig

_ANKLE = 0.15  # m above min_obstacle_height
_CARPET = 300  # cells of low obstacles, which is about a square metre
_SYSCTL = 'sudo sysctl -w net.core.rmem_max=33554432 net.core.rmem_default=33554432'


def check_cloud_delivery(survey: Survey, config: WatchdogConfig) -> Iterator[Finding]:
    """Advise on each camera that is there, but whose clouds stay away for over `scan_timeout`."""
    for camera in config.robot.cameras:
        publishers = survey.topic(camera.topic).publishers
        arrivals = [cloud.arrival for cloud in survey.clouds.get(camera.topic, ())]
        longest_gap = np.diff([*arrivals, survey.now]).max() if arrivals else math.inf
        if publishers and longest_gap > config.scan_timeout:
            text = (
                f"if {names(publishers)} sends more on '{camera.topic}' than arrives, its clouds "
                f"overflow the socket's buffer: run '{_SYSCTL}' and restart the nodes"
            )
            if not all(each.reliable for each in publishers):
                text += ', or make its publisher reliable in place of best effort'
            yield Finding(Level.WARN, 'lost clouds', f'{text}, or lower its resolution')


def check_camera(cloud: Observation, robot: Robot) -> Iterator[Finding]:
    assert cloud.cloud_data
    topic, (x, y, z) = f"'{cloud.source}'", cloud.cloud_data.transform.translation
    seen = cloud.directions[cloud.in_view]
    text = (
        f'{topic} is at x {x:.2f} m, y {y:.2f} m, z {z:.2f} m, and sees {len(seen)} deg '
        f'round a bearing of {math.degrees(np.angle(seen.sum())):.0f} deg'
    )
    yield Finding(Level.OK, 'mounting', text)

    is_low = cloud.cloud_data.hits.heights + z < robot.min_obstacle_height + _ANKLE
    if is_low.sum() > _CARPET:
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
