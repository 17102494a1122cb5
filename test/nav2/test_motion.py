"""What a Nav2 file says of the drive, of reversing and of the top speeds."""

import pytest

from grid_astar_planner.nav2.parameters import Nav2File
from grid_astar_planner.settings.navigation import ServerConfig

DWB = {'plugin': 'dwb_core::DWBLocalPlanner'}
MPPI = {'plugin': 'nav2_mppi_controller::MPPIController'}
RPP = {'plugin': 'nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController'}
SHIM = {'plugin': 'nav2_rotation_shim_controller::RotationShimController'}
HYBRID = {'plugin': 'nav2_smac_planner::SmacPlannerHybrid'}
REEDS_SHEPP = HYBRID | {'motion_model_for_search': 'REEDS_SHEPP', 'minimum_turning_radius': 1.6}
MPPI_CAR = MPPI | {'motion_model': 'Ackermann', 'AckermannConstraints': {'min_turning_r': 1.4}}
RPP_CAR = RPP | {'use_rotate_to_heading': False}


def nav2_file(controller, planner=None, **others):
    sections = {
        'controller_server': {'FollowPath': controller},
        'planner_server': {'GridBased': planner or {}},
        'global_costmap': {'robot_radius': 0.3},
        **others,
    }
    return Nav2File({node: {'ros__parameters': section} for node, section in sections.items()})


def motion(file):
    config = ServerConfig.pick(file.settings()).planner
    return config.drive, config.minimum_turning_radius, config.allow_reversing


@pytest.mark.parametrize(
    ('controller', 'planner', 'expected'),
    [
        (DWB, None, ('differential', 0, False)),
        (DWB | {'min_vel_x': 0.1}, None, ('differential', 0, False)),
        (DWB | {'min_vel_x': -0.2, 'max_vel_y': 0.2}, None, ('omnidirectional', 0, True)),
        (MPPI, None, ('differential', 0, True)),
        (MPPI | {'motion_model': 'Omni', 'vx_min': 0.0}, None, ('omnidirectional', 0, False)),
        (SHIM | {'primary_controller': RPP['plugin']}, None, ('differential', 0, False)),
        (SHIM | {'primary_controller': RPP}, None, ('differential', 0, False)),
        (MPPI_CAR, None, ('ackermann', 1.4, True)),
        (MPPI_CAR, REEDS_SHEPP, ('ackermann', 1.6, True)),
        (MPPI_CAR, HYBRID, ('ackermann', 1.4, False)),
        (RPP_CAR, REEDS_SHEPP, ('ackermann', 1.6, False)),
        (RPP_CAR | {'allow_reversing': True}, REEDS_SHEPP, ('ackermann', 1.6, True)),
        ({}, HYBRID, ('ackermann', 0.4, False)),
    ],
)
def test_the_drive_and_reversing_are_read_from_the_file(controller, planner, expected):
    assert motion(nav2_file(controller, planner)) == expected


@pytest.mark.parametrize('controller', [DWB, MPPI, RPP])
def test_smac_hybrid_does_not_imply_a_car_if_the_controller_turns_in_place(controller):
    file = nav2_file(controller, REEDS_SHEPP)
    assert motion(file)[0] == 'differential'
    assert 'for a car set drive' in file.notes[0]


def test_our_own_drive_setting_overrides_the_controller():
    file = nav2_file(MPPI_CAR, watchdog={'drive': 'differential'})
    assert motion(file) == ('differential', 0, True)


def test_the_smoother_can_forbid_what_the_controller_would_do():
    smoother = {'max_velocity': [0.5, 0.0, 2.5], 'min_velocity': [0.0, 0.0, -2.5]}
    file = nav2_file(MPPI | {'motion_model': 'Omni'}, velocity_smoother=smoother)
    assert motion(file) == ('differential', 0, False)


def test_the_top_speeds_are_the_lower_of_the_controllers_and_the_smoothers():
    controller = DWB | {'max_vel_x': 0.8, 'max_vel_theta': 4.0}
    file = nav2_file(controller, velocity_smoother={'max_velocity': [1.0, 0.0, 1.5]})
    robot = ServerConfig.pick(file.settings()).robot
    assert (robot.max_linear_speed, robot.max_angular_speed) == (0.8, 1.5)
    assert 'allows 0.8 m/s, and assumes that the robot brakes at 0.5' in file.notes[-1]


def test_a_limit_that_is_no_number_is_refused_by_name():
    with pytest.raises(ValueError, match='vx_max'):
        nav2_file(MPPI | {'vx_max': 'fast'}).settings()
