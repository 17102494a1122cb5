import math

import numpy as np
import pytest
from watchdog_news import teller

from grid_astar_planner import Grid
from grid_astar_planner.control.follower import Follower
from grid_astar_planner.model.geometry import Pose, as_xy, orient, step_lengths
from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.status import Level
from grid_astar_planner.model.velocity import REST
from grid_astar_planner.planning._lines import subdivide
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.settings.navigation import FollowerConfig
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.sim.robot import SimulatedRobot

STRAIGHT = np.array([(0, 0, 0), (4, 0, 2.0)], dtype=float)


def following(poses=STRAIGHT, **settings):
    follower = Follower(FollowerConfig.pick(settings))
    follower.on_path(poses)
    return follower


def settled(follower, robot):
    """Return the command once the follower has had the time to speed up."""
    return [follower.compute_velocity(robot, 1) for _ in range(20)][-1]


def test_the_follower_speeds_up_no_faster_than_the_base_can_brake():
    follower = following()
    speeds = [follower.compute_velocity(Pose(1, 0, 0), 1).x for _ in range(3)]
    assert speeds == pytest.approx([0.025, 0.05, 0.075])


def test_the_follower_drives_along_and_steers_back_to_the_path():
    assert settled(following(), Pose(1, 0, 0)) == (0.25, 0, 0)
    assert following().compute_velocity(Pose(1, 0.1, 0), 1).yaw < 0


def test_the_follower_turns_in_place_the_short_way():
    assert settled(following(), Pose(1, 0, -2.5)) == (0, 0, 1.0)


def test_the_follower_slows_near_the_goal_and_then_turns_to_its_yaw():
    follower = following()
    assert 0 < settled(follower, Pose(3.9, 0, 0)).x < 0.2
    assert settled(follower, Pose(3.97, 0, 0)) == (0, 0, 1.0)
    assert follower.compute_velocity(Pose(3.97, 0, 1.97), 1) == REST
    assert follower.has_ended


def test_the_follower_slows_near_an_obstacle():
    speeds = []
    for distance in (1.0, 0.4, 0.28):
        follower = following()
        scan = Scan(np.array([distance, math.inf]), math.pi / 2, 0.1, 0.05, 8.0, 1.0)
        follower.on_observation(scan.read(Lidar(), Mount(), 1.0))
        speeds.append(settled(follower, Pose(1, 0, 0)).x)
    assert 0.25 == speeds[0] > speeds[1] > speeds[2] > 0


def command_among(points, robot, follower=None):
    """Return what the follower asks for when it sees only these points, given in the map."""
    follower = follower or following()
    for index, (x, y) in enumerate(robot.from_parent(points)):
        scan = Scan(np.array([math.hypot(x, y), math.inf]), math.atan2(y, x), 0.1, 0.05, 8.0, 1.0)
        follower.on_observation(scan.read(Lidar(str(index)), Mount(), 1.0))
    return follower.compute_velocity(robot, 1)


def test_the_follower_turns_away_from_a_corner_in_its_way_and_creeps_past():
    corner = [(1.05, 0.25)]
    assert command_among(corner, Pose(1, 0, 0)).x == 0
    assert command_among(corner, Pose(1, 0, 0)).yaw < 0
    assert command_among(corner, Pose(1, 0, -0.3)).x > 0


@pytest.mark.parametrize('place', [(0.73, 0.67), (0.72, 0.66), (0.72, 0.68), (0.74, 0.67)])
def test_a_wide_robot_never_turns_towards_what_its_corner_would_graze(place):
    shelf = '[[0.7, 0.65], [-0.65, 0.65], [-0.65, -0.65], [0.7, -0.65]]'
    for side in (1, -1):
        follower, point = following(footprint=shelf), (1 + place[0], side * place[1])
        assert side * command_among([point], Pose(1, 0, 0), follower).yaw < 0


@pytest.mark.parametrize('slant', [0.3, 0.6, math.pi / 2])
@pytest.mark.parametrize('gap', [0.0, 0.1, 0.2])
def test_the_robot_can_always_brake_before_it_loses_ground_in_a_lane(slant, gap):
    """The path meets the lane's edge at x = 2, `slant` off square."""
    lane = 2 + (1j * np.array([5, -5]) + 1) * np.exp(-1j * slant)
    fast = {'max_linear_speed': 1.5, 'linear_deceleration': 1.0}

    def speed(ends):
        follower = following(one_way_lanes=['{} {} {} {} 2'.format(*as_xy(ends).ravel())], **fast)
        return settled(follower, Pose(2 - gap, 0, 0)).x

    if slant == math.pi / 2:  # head on, into its end
        lane = np.array([9 + 0j, 2 + 0j])
    assert speed(lane) > 0.1
    assert (speed(lane) ** 2 / 2 - gap) * math.sin(slant) < 0.05
    assert speed(lane[::-1]) == pytest.approx(1.0)


def test_at_a_wall_the_follower_stops_and_reports_blocked():
    wall, follower = [(1.255, y) for y in np.linspace(-0.5, 0.5, 21)], following()
    assert command_among(wall, Pose(1, 0, 0), follower) == REST
    assert follower.status.cause == 'blocked'


@pytest.mark.parametrize(
    ('poses', 'robot'),
    [
        (np.empty((0, 3)), Pose()),
        (STRAIGHT * math.nan, Pose()),
        (STRAIGHT, None),
        (STRAIGHT, Pose(1, 1.1)),
    ],
)
def test_the_follower_stops_without_a_usable_path_or_pose(poses, robot):
    follower = following()
    follower.compute_velocity(Pose(), 1)
    follower.on_path(poses)
    assert follower.compute_velocity(robot, 1) == REST


@pytest.mark.parametrize('start', [Pose(0, 0, 0), Pose(0, 0.04, 0), Pose(-0.1, 0.1, 0)])
def test_a_path_that_ends_beside_its_start_is_driven_in_full(start):
    follower = following(np.array([(0, 0, 0), (3, 0, 0), (3, 0.04, 0), (0, 0.04, 0)], dtype=float))
    follower.compute_velocity(start, 1)
    assert follower.compute_velocity(Pose(0.02, 0.04, 0), 1).x > 0


def test_a_path_is_taken_up_after_a_hairpin_that_the_robot_has_already_rounded():
    hairpin = np.array([(0, 0, 0), (3, 0, 0), (3, 0.4, 0), (0, 0.4, 0)], dtype=float)
    assert settled(following(hairpin), Pose(2, 0.4, math.pi)) == pytest.approx((0.25, 0, 0))


@pytest.mark.parametrize(('level', 'drives_on'), [(Level.WARN, True), (Level.ERROR, False)])
def test_s10_only_a_latched_stop_drops_the_path(level, drives_on):
    follower = following()
    tell = teller(follower.on_watchdog)
    tell(level)
    tell(Level.OK)
    assert (follower.compute_velocity(Pose(1, 0, 0), 1) != REST) == drives_on
    follower.on_path(STRAIGHT)
    assert follower.compute_velocity(Pose(1, 0, 0), 1).x > 0


@pytest.mark.parametrize(('stamp', 'drives'), [(0.0, False), (4.9, False), (5.1, True)])
def test_s10_a_path_received_while_latched_is_dropped_unless_newer_than_the_reset(stamp, drives):
    follower = following()
    tell = teller(follower.on_watchdog)
    tell(Level.ERROR)
    follower.on_path(STRAIGHT, 'map', stamp)
    assert follower.compute_velocity(Pose(1, 0, 0), 5) == REST
    tell(Level.OK, reset_ns=5 * 10**9)
    assert (follower.status.cause == 'stopped') != drives
    assert (follower.compute_velocity(Pose(1, 0, 0), 6) != REST) == drives


@pytest.mark.parametrize('max_acceleration', [0.0, 0.3])
def test_after_the_watchdogs_stop_the_follower_speeds_up_from_rest(max_acceleration):
    held, fresh = (following(max_acceleration=max_acceleration) for _ in range(2))
    tell = teller(held.on_watchdog)
    tell(Level.WARN)
    for cycle in range(40):
        held.compute_velocity(Pose(1, 0, 0), cycle / 20)
    tell(Level.OK)
    assert held.compute_velocity(Pose(1, 0, 0), 2) == fresh.compute_velocity(Pose(1, 0, 0), 2)


def test_the_follower_still_slows_for_an_obstacle_inside_the_minimum_range():
    follower = following()
    for now, x, reading in ((1.0, 1.0, 0.5), (1.1, 1.2, math.inf)):
        follower.compute_velocity(Pose(x, 0, 0), now)
        ranges = np.where(np.arange(360) < 5, reading, 3.0)
        follower.on_observation(
            Scan(ranges, 0.0, math.tau / 360, 0.45, 8, now).read(Lidar(), Mount(), now)
        )
    assert follower.compute_velocity(Pose(1.2, 0, 0), 1.1).x < 0.15


@pytest.mark.parametrize('resend', [False, True])
@pytest.mark.parametrize(
    'corners', [[0, 3, 3 + 1j, 2 + 1j, 2 - 1j], [0, 3, 0], [0, 2, 2 + 1j, 1j, 0]]
)
def test_a_self_crossing_path_is_followed_to_its_end_even_if_it_is_sent_again(corners, resend):
    path = orient(subdivide(as_xy(np.array(corners, complex)), 0.05), None, None)
    follower, track = following(path), []
    robot = SimulatedRobot(Grid([[0]], 1.0), Pose(*path[0]), SimulatorConfig())
    for tick in range(1600):
        if resend and tick % 20 == 0:
            follower.on_path(path.copy())
        robot.drive(follower.compute_velocity(robot.pose, tick * 0.05), 0.05)
        track.append(robot.pose[:2])
    assert (follower.has_ended, robot.velocity) == (True, REST)
    assert np.linalg.norm(path[:, None, :2] - track, axis=2).min(axis=1).max() < 0.1
    assert step_lengths(np.array(track)).sum() < 1.05 * step_lengths(path).sum()
