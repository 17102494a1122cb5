"""The real nodes drive a robot in real Gazebo, and Gazebo's own ground truth is the judge.

The distances that docs/performance.md reports are printed; see them with `-rP`.
"""

import numpy as np
import pytest
from geometry_msgs.msg import Twist, Vector3
from harness.gazebo import Gazebo
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from grid_astar_planner import Grid
from grid_astar_planner.model.geometry import Pose, wrap_angle
from grid_astar_planner.sim.walls import Box

TOP_SPEED = 0.25  # m/s
SAFETY_MARGIN = 0.03  # m
BRAKING_DISTANCE = TOP_SPEED**2 / (2 * 0.5)
REACTION_TIME, SCAN_TIMEOUT = 0.2, 0.5  # s

START, GOAL = Pose(0.8, 0.8, 0.0), Pose(4.2, 0.8, -1.0)
DOOR = Box(3.05, 2.0, 0.1, 1.0)
FLAT_OUT = Twist(linear=Vector3(x=2.0))


def two_rooms():
    """Return 5 m by 3 m, with a wall at x = 3 whose only door spans y = 1.5 to 2.5."""
    cells = np.full((60, 100), 100)
    cells[2:-2, 2:60] = cells[2:-2, 62:-2] = cells[30:50, 60:62] = 0
    return Grid(cells, 0.05)


@pytest.fixture
def gazebo(ros):
    with Gazebo(ros, two_rooms(), START) as simulation:
        yield simulation


def assert_untouched(gazebo):
    assert not gazebo.contacts
    assert gazebo.least_gap() > 0


def assert_arrives(gazebo, goal):
    gazebo.wait_for_status(gazebo.planner_status, 'arrived')
    end = gazebo.wait_for_standstill().pose
    print(f'stopped {end.distance_to(goal):.3f} m from the goal')
    assert end.distance_to(goal) < 0.15
    assert abs(wrap_angle(end.yaw - goal.yaw)) < 0.25
    assert_untouched(gazebo)


def reach_top_speed(gazebo):
    requests = gazebo.ros.stream('cmd_vel_in', lambda: FLAT_OUT, rate=10)
    gazebo.wait_until(lambda: gazebo.now.speed > 0.98 * TOP_SPEED, 'top speed')
    return requests


def test_a_cart_passes_a_door_that_the_circle_round_it_cannot(ros):
    world, goal = two_rooms(), Pose(4.0, 1.9, 0.0)
    world.data[48:50, 60:62] = 100  # 0.9 m are left, and the circle is 1.17 m across
    with Gazebo(ros, world, Pose(1.6, 1.4, 0.5), size=(1.0, 0.6)) as gazebo:
        gazebo.start_nodes('planner', 'follower')
        gazebo.navigate_to(goal)
        assert_arrives(gazebo, goal)
        print(f'passed the door at {gazebo.least_gap():.3f} m')


def test_the_robot_goes_round_a_box_that_appears_on_its_path(gazebo):
    goal = Pose(2.4, 2.3, 0.8)
    gazebo.start_nodes('planner', 'follower')
    path = gazebo.navigate_to(goal).poses
    gazebo.wait_until(lambda: gazebo.now.speed > 0.1, 'moving off')
    on_path = path[len(path) * 3 // 5].pose.position
    box = Box(on_path.x, on_path.y, 0.3, 0.3)
    gazebo.spawn('box', box)

    assert_arrives(gazebo, goal)
    print(f'passed the box at {gazebo.least_gap(box):.3f} m')
    assert gazebo.least_gap(box) > SAFETY_MARGIN


def test_a_depth_camera_takes_it_round_a_table_top_and_it_gives_way_to_a_walker(ros):
    hall = Grid(np.pad(np.zeros((76, 126), np.int8), 2, constant_values=100), 0.05)
    top, goal = Box(2.5, 2.0, 0.6, 1.0), Pose(5.7, 2.0, 0.0)
    with Gazebo(ros, hall, Pose(0.6, 2.0, 0.0), has_camera=True) as gazebo:
        gazebo.start_nodes('planner', 'follower')
        gazebo.spawn('table', top, heights=(0.7, 0.74))  # the lidar is at 0.3 m
        gazebo.navigate_to(goal)
        gazebo.wait_until(lambda: gazebo.now.pose.x > 3.3, 'passing the table')
        print(f'passed the table at {gazebo.least_gap(top):.3f} m')
        assert gazebo.least_gap(top) > SAFETY_MARGIN

        side = np.sign(2.0 - gazebo.now.pose.y)
        start = Box(gazebo.now.pose.x + 1.0, 2.0 + 1.6 * side, 0.3, 0.3)
        gazebo.spawn('walker', start, heights=(0.02, 1.7), velocity=(0.0, -0.6 * side))
        speeds_when_near = []

        def has_crossed():
            place, robot = gazebo.place_of('walker'), gazebo.now
            if robot.pose.distance_to(Pose(*place)) < 0.75 and place[0] > robot.pose.x:
                speeds_when_near.append(robot.speed)
            return (place[1] - 2.0) * side < -2.0

        gazebo.wait_until(has_crossed, 'the walker crossing')
        print(f'with the walker near, it went at {min(speeds_when_near):.3f} m/s')
        assert min(speeds_when_near) < 0.05
        assert any(it.message.startswith('giving way') for it in gazebo.watchdog_status.messages)
        assert_arrives(gazebo, goal)


def test_the_robot_stands_while_the_only_door_is_blocked_and_then_arrives(gazebo):
    gazebo.start_nodes('planner', 'follower')
    gazebo.navigate_to(GOAL)
    gazebo.wait_until(lambda: gazebo.now.speed > 0.1, 'moving off')
    gazebo.spawn('block', DOOR)

    gazebo.wait_until(lambda: not gazebo.plans.last.poses, 'the path being withdrawn')
    gazebo.wait_for_standstill()
    gazebo.let_pass(4.0)
    assert gazebo.stood_still_for(4.0)
    assert not gazebo.plans.last.poses
    assert gazebo.least_gap(DOOR) > SAFETY_MARGIN

    gazebo.remove('block')
    assert_arrives(gazebo, GOAL)


def test_without_the_watchdog_the_judge_sees_the_crash(gazebo):
    gazebo.ros.stream('cmd_vel', lambda: Twist(linear=Vector3(x=0.5)), rate=10)
    gazebo.wait_until(lambda: gazebo.contacts, 'a contact')
    gazebo.let_pass(1.0)
    assert gazebo.least_gap() == pytest.approx(0, abs=0.01)


def test_the_robot_stops_when_the_lidar_falls_silent(gazebo):
    gazebo.start_nodes()
    reach_top_speed(gazebo)
    last_seen = gazebo.silence_lidar()
    end = gazebo.wait_for_standstill()

    travelled = last_seen.pose.distance_to(end.pose)
    print(f'stopped {travelled:.3f} m after the last scan')
    assert last_seen.speed > 0.9 * TOP_SPEED
    assert travelled <= TOP_SPEED * (SCAN_TIMEOUT + REACTION_TIME) + BRAKING_DISTANCE
    assert gazebo.watchdog_status.last.message.startswith('stale scan')
    assert_untouched(gazebo)


def test_a_rogue_node_gets_past_neither_an_emergency_stop_nor_the_stop_at_a_wall(gazebo):
    ros = gazebo.ros
    gazebo.start_nodes()
    ros.publish('emergency_stop', Bool(data=False))
    requests = reach_top_speed(gazebo)
    pressed = gazebo.now
    ros.publish('emergency_stop', Bool(data=True))
    travelled = pressed.pose.distance_to(gazebo.wait_for_standstill().pose)
    print(f'stopped {travelled:.3f} m after the button')
    assert travelled <= TOP_SPEED * REACTION_TIME + BRAKING_DISTANCE

    assert not ros.call(Trigger, 'watchdog/reset').success
    ros.publish('emergency_stop', Bool(data=False))
    gazebo.let_pass(4.0)
    assert gazebo.stood_still_for(4.0)

    assert ros.call(Trigger, 'watchdog/reset').success
    gazebo.wait_for_status(gazebo.watchdog_status, 'old request')
    assert gazebo.stood_still_for(4.0)
    requests.cancel()
    gazebo.wait_for_status(gazebo.watchdog_status, 'idle')
    requests.reset()
    gazebo.wait_until(lambda: gazebo.now.speed > 0.2, 'driving on')

    gazebo.wait_for_status(gazebo.watchdog_status, 'obstacle')
    gazebo.wait_for_standstill()
    gazebo.let_pass(3.0)
    print(f'stopped {gazebo.least_gap():.3f} m from the wall')
    assert SAFETY_MARGIN <= gazebo.least_gap() < 0.3
    assert gazebo.stood_still_for(1.0)
    assert max(state.speed for state in gazebo.track) < 1.02 * TOP_SPEED
    assert_untouched(gazebo)


def test_the_robot_stops_at_the_top_of_a_step_and_can_back_away(ros):
    edge = 1.6
    with Gazebo(ros, two_rooms(), START, step_at=edge) as gazebo:
        gazebo.start_nodes()
        requests = reach_top_speed(gazebo)
        gazebo.wait_for_status(gazebo.watchdog_status, "obstacle: 'cliff' sees a drop")
        end = gazebo.wait_for_standstill().pose
        print(f'the axle stopped {edge - end.x:.3f} m from the edge')
        assert 0.05 < edge - end.x < 0.22
        requests.cancel()
        ros.stream('cmd_vel_in', lambda: Twist(linear=Vector3(x=-0.1)), rate=10)
        gazebo.wait_until(lambda: gazebo.now.pose.x < end.x - 0.2, 'backing away')
        assert_untouched(gazebo)
