"""S9: which obstacles count as moving, and how the robot gives way to them."""

import math

import numpy as np
import pytest
from proving_ground import Drive, Hardware, World
from watchdog_rig import FORWARD, RECTANGLE, SPIN, STILL, Rig

from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.people.giving_way import moving_obstacle_in_way
from grid_astar_planner.people.moving_obstacles import MovingObstacles
from grid_astar_planner.settings.lidars import LIDARS, no_return_settings
from grid_astar_planner.settings.watchdog import WatchdogConfig

FAST = Velocity(1.0)


def hall(*posts, radius=0.25, half_width=3.0):
    corners = np.array([-3, 12, 12, -3]) + 1j * half_width * np.array([-1, -1, 1, 1])
    return World(
        corners, np.roll(corners, 1), np.array(posts, complex), np.full(len(posts), radius)
    )


def start(world, lidar='sllidar', odometry_delay=1, **settings):
    settings = {'max_linear_speed': 1.0, 'scan_mounts': ['0 0 0'], **settings}
    config = WatchdogConfig().changed(**settings, **no_return_settings(lidar))
    hardware = Hardware.with_lidar(lidar, odometry_delay=odometry_delay, command_delay=4)
    drive = Drive(config, hardware, world, np.random.default_rng(0))
    for _ in range(20):
        drive.cycle(None)
    return drive


def walk(drive, velocity, request, seconds):
    """Yield each decision while the first post moves at `velocity`."""
    for _ in range(round(seconds / 0.05)):
        drive.world.posts[0] += velocity * 0.05
        yield drive.cycle(request)


@pytest.mark.slow(keep=3)
@pytest.mark.parametrize('odometry_delay', [2, None])
@pytest.mark.parametrize('lidar', LIDARS)
def test_s9_walls_posts_noise_and_the_robots_own_turning_do_not_count_as_moving(
    lidar, odometry_delay
):
    drive = start(
        hall(1 + 0.9j, 2 - 0.9j, 3 + 1j, radius=0.1, half_width=1.4), lidar, odometry_delay
    )
    for request in (SPIN, Velocity(yaw=-1.0), Velocity(0.5), STILL, FAST):
        assert 'giving way' not in {decision.cause for decision in walk(drive, 0, request, 2.5)}
        assert not drive.watchdog.moving_obstacles(drive.now).points.size


def test_s9_a_room_does_not_count_as_moving_while_the_wheels_slip():
    decisions = Rig(odometry=FORWARD).run(4, FORWARD, background=1.5)
    assert {decision.cause for decision in decisions} == {'clear'}


@pytest.mark.slow(keep=1)
@pytest.mark.parametrize('half_width', [0.4, 0.7, 1.2])
def test_s9_the_last_visible_part_of_a_corridor_does_not_count_as_moving(half_width):
    drive = start(hall(100, half_width=half_width))
    drive.hardware.range_max, drive.hardware.claimed_range = half_width / math.sin(0.2), 12.0
    assert 'giving way' not in {decision.cause for decision in walk(drive, 0, FAST, 7)}


def test_s9_a_box_that_is_set_down_does_not_count_as_moving():
    drive = start(hall(100))
    drive.world.posts[0] = 1 + 0.8j
    assert {decision.cause for decision in walk(drive, 0, FORWARD, 3)} == {'clear'}


@pytest.mark.parametrize('velocity', [-1.2, 0.2, 0.8, -0.4 - 0.4j])
def test_s9_a_moving_obstacles_position_and_velocity_are_reported(velocity):
    drive = start(hall(2.5 + 1j - velocity * 0.5))
    list(walk(drive, velocity, Velocity(yaw=0.3), 1.8))
    points, velocities = drive.watchdog.moving_obstacles(drive.now)
    turn = np.exp(1j * drive.yaw)
    assert np.abs(points * turn - drive.world.posts[0]).max() < 0.4
    assert np.abs(velocities * turn - velocity).max() < 0.2


def test_s9_someone_who_stops_becomes_an_ordinary_obstacle():
    drive = start(hall(3 + 0.8j))
    assert not any(decision.stop for decision in walk(drive, -1, STILL, 2.2))
    assert drive.cycle(FORWARD).cause == 'giving way'
    assert not any(decision.stop for decision in walk(drive, 0, STILL, 4))
    assert list(walk(drive, 0, FORWARD, 1))[-1].cause == 'clear'


def test_s9_a_moving_obstacle_that_is_hidden_for_a_moment_is_not_lost():
    drive = start(hall(2 + 1.8j, 1.2))
    drive.world.post_radii[:] = 0.15, 0.15
    is_known = [
        drive.watchdog.moving_obstacles(drive.now).points.size > 0
        for _ in walk(drive, -1.3j, STILL, 2.5)
    ]
    assert all(is_known[15:])


@pytest.mark.parametrize('gap', [0.4, 0.45, 0.5])
def test_s9_a_walker_is_not_lost_behind_someone_who_passes_the_other_way(gap):
    drive = start(hall(2.5 + gap - 1.5j, 2.5 + 1.5j, radius=0.2))
    is_tracked = []
    for _ in walk(drive, 1j, STILL, 2.5):
        drive.world.posts[1] -= 0.05j
        is_tracked.append((drive.watchdog.moving_obstacles(drive.now).velocities.imag > 0.5).any())
    assert all(is_tracked[20:])


@pytest.mark.parametrize(('pace', 'is_held'), [(1.2, False), (-0.3, True)])
def test_s9_someone_who_walks_away_does_not_slow_the_robot(pace, is_held):
    drive = start(hall(1.8))
    walk_on = [decision.cause for decision in walk(drive, pace, STILL, 1.2)]
    assert set(walk_on) == {'idle'}
    assert drive.watchdog.moving_obstacles(drive.now).points.size
    assert (drive.cycle(FAST).cause == 'giving way') == is_held


@pytest.mark.slow(keep=3)
@pytest.mark.parametrize('footprint', ['', RECTANGLE])
@pytest.mark.parametrize('bearing', [0, 40, -75])
@pytest.mark.parametrize('lidar', ['rplidar_a1', 'lds_02', 'hokuyo_ust', 'gazebo'])
def test_s9_the_robot_is_at_rest_or_moving_away_when_someone_walks_into_it(
    lidar, bearing, footprint
):
    drive = start(hall(100, half_width=9), lidar, footprint=footprint)
    list(walk(drive, 0, FAST, 2.5))
    assert drive.linear.real == pytest.approx(1)
    drive.world.posts[0] = drive.position + 7 * np.exp(1j * math.radians(bearing))
    while drive.gap() > 0:
        chase = drive.position - drive.world.posts[0]
        (decision,) = walk(drive, 1.6 * chase / abs(chase), FAST, 0.05)
    if chase.real < 0:
        assert abs(drive.linear) < 0.01
        assert (decision.cause, decision.stop) == ('giving way', True)
    assert (chase.real < 0) == (bearing > -75)  # from -75 deg the walker ends up behind the robot


def is_in_way(velocity, point, own_velocity=0j, **robot):
    obstacles = MovingObstacles(np.array([point], complex), np.array([own_velocity], complex))
    return moving_obstacle_in_way(Robot(**robot), velocity, obstacles, scan_age=0.1) is not None


@pytest.mark.parametrize('offset', [-0.005, 0.005])
def test_s9_the_gap_is_the_stopping_distance_plus_the_walkers_travel(offset):
    gap = (1.0 * 0.3 + 1.0 + 0.03) + 1.6 * (0.3 + 2.0)
    assert is_in_way(FAST, 0.22 + gap + offset) == (offset < 0)


def test_s9_a_creeping_robot_allows_only_for_the_obstacles_measured_speed():
    assert not is_in_way(Velocity(0.04), 0.22 + 0.3, -0.2)
    assert is_in_way(Velocity(0.04), 0.22 + 0.3, -1.2)
    assert is_in_way(Velocity(0.05), 0.22 + 0.3, -0.2)


def test_s9_the_robot_may_move_away_but_allows_for_being_overtaken():
    assert not is_in_way(FORWARD, -0.3, 0.25)
    assert not is_in_way(Velocity(-0.25), 0.3, 1.0j)
    assert is_in_way(FORWARD, -0.5 + 0.4j, 1.2)


@pytest.mark.parametrize(('heading', 'counts'), [(0, False), (65, False), (75, True), (180, True)])
def test_s9_a_moving_obstacle_may_turn_by_110_degrees_before_the_robot_is_at_rest(heading, counts):
    assert is_in_way(FAST, 3.0, np.exp(1j * math.radians(heading))) == counts


@pytest.mark.parametrize(('lateral', 'counts'), [(1.05, True), (1.2, False)])
def test_s9_a_passer_by_may_swerve_only_as_sharply_as_people_do(lateral, counts):
    """In the 0.8 s until the robot stops, a swerve covers 0.88 m and a direct walk 1.28 m."""
    assert is_in_way(FORWARD, 0.95 + 1j * lateral, -1.0) == counts


def test_s9_a_round_robot_may_turn_on_the_spot_but_a_corner_gives_way():
    assert not is_in_way(SPIN, 0.6, -1.0)
    assert is_in_way(SPIN, 0.6, -1.0, footprint=RECTANGLE)
