"""The BARN challenge in real Gazebo. FULL_TRIALS=1 runs every second world, and else the first."""

import os

import numpy as np
import pytest
from courses import (
    BARN_GOAL,
    BARN_START,
    CYLINDER_RADIUS,
    JACKAL,
    barn_score,
    barn_worlds,
    cylinder_world,
)
from harness.gazebo import Gazebo

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.sim.simulation import empty_floor
from grid_astar_planner.sim.walls import Box, distance_to

TIME_LIMIT = 100.0  # s, as in the challenge
SIZE = 0.508, 0.4318  # m
SETTINGS = JACKAL | {
    'scan_topics': ['scan'],
    'scan_mounts': ['0.12 0 0'],
    'allow_empty_world': True,
    'enable_stamped_cmd_vel': False,
}
LIDAR = ".//sensor[@name='lidar']"
AS_A_JACKAL = {
    f'{LIDAR}/pose': '0.12 0 0.3 0 0 0',
    f'{LIDAR}/update_rate': 10,
    f'{LIDAR}//samples': 720,
    f'{LIDAR}//min_angle': -2.356,
    f'{LIDAR}//max_angle': 2.356,
    f'{LIDAR}//range/max': 30,
    './/min_linear_acceleration': -2,
    './/max_linear_acceleration': 2,
    './/min_angular_acceleration': -3,
    './/max_angular_acceleration': 3,
}


def least_gap(track, cylinders):
    centres = np.vstack([state.pose.from_parent(cylinders) for state in track])
    return distance_to([Box(0, 0, *SIZE)], centres).min() - CYLINDER_RADIUS


@pytest.mark.parametrize('index', range(0, 50, 2) if os.getenv('FULL_TRIALS') else [0])
def test_a_jackal_at_2_m_s_crosses_a_course_without_a_map(ros, index):
    number, cylinders = list(barn_worlds().items())[index]
    world, goal = cylinder_world(cylinders, 0.01), Pose(*BARN_GOAL, BARN_START[2])
    with Gazebo(ros, world, Pose(*BARN_START), size=SIZE, edits=AS_A_JACKAL) as gazebo:
        gazebo.start_nodes('planner', 'follower', **SETTINGS)
        gazebo.navigate_to(goal, empty_floor(world))
        gazebo.wait_until(lambda: gazebo.now.pose.distance_to(goal) < 1, 'arriving', TIME_LIMIT)
    track = np.array([(state.time, *state.pose[:2]) for state in gazebo.track])
    score = barn_score(number, track[:, 0], track[:, 1:])
    gap = least_gap(gazebo.track, cylinders)
    print(f'world {number}: scored {score:.3f}, and came within {gap:.3f} m of a cylinder')
    assert not gazebo.contacts
    assert gap > 0
