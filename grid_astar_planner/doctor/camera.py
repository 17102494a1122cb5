"""Findings about one depth camera."""

import math
from collections.abc import Iterator

import numpy as np

from grid_astar_planner.doctor.survey import Finding
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.status import Level
from grid_astar_planner.sensing.observation import Observation

_ANKLE = 0.15  # m above min_obstacle_height
_CARPET = 300  # cells of low obstacles, which is about a square metre


def check_camera(cloud: Observation, robot: Robot) -> Iterator[Finding]:
    assert cloud.volume
    topic, (x, y, z) = f"'{cloud.source}'", cloud.volume.transform.translation
    seen = cloud.directions[cloud.faced]
    text = (
        f'{topic} is at x {x:.2f} m, y {y:.2f} m, z {z:.2f} m, and sees {len(seen)} deg '
        f'round a bearing of {math.degrees(np.angle(seen.sum())):.0f} deg'
    )
    yield Finding(Level.OK, 'mounting', text)

    is_low = cloud.volume.hits.heights + z < robot.min_obstacle_height + _ANKLE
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
