import math

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import TransformStamped
from harness.probe import RELIABLE, TRANSIENT_LOCAL
from harness.robot import goal_message, map_message, odometry_message, patch_message
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header

from grid_astar_planner import Grid, load_map
from grid_astar_planner.model.messages import grid_from_ros, poses_from_ros

START, GOAL = (3.0, 2.0, 0.0), (9.0, 2.0, 1.0)
DOORS = {'near': (118, 28), 'far': (118, 112)}
DOOR = np.full((24, 3), 100)


def rooms(*shut):
    grid = load_map('rooms')
    for col, row in map(DOORS.get, shut):
        grid.data[row : row + 24, col : col + 3] = 100
    return grid


class Rig:
    def __init__(self, ros, **parameters):
        self.ros, self.pose, self.frame = ros, START, 'map'
        self.plans = ros.record(Path, 'plan', TRANSIENT_LOCAL)
        self.status = ros.record(DiagnosticStatus, 'planner/status', TRANSIENT_LOCAL)
        patient = {'pose_timeout': 100, 'progress_timeout': 1e4, 'route_timeout': 1e4}
        self.node = ros.start('planner', **{'pose_source': 'odometry'} | patient | parameters)
        self.says('')

    def send_poses(self):
        return self.ros.stream(
            'odom', lambda: odometry_message(self.ros, self.pose, frame=self.frame), rate=10
        )

    def show(self, grid, qos=TRANSIENT_LOCAL):
        self.ros.publish('map', map_message(grid), qos)

    def go(self, *goal, frame='map'):
        self.ros.publish('goal_pose', goal_message(*goal, frame=frame))

    def says(self, text):
        return self.status.wait_for(lambda status: text in status.message)

    def next_door(self):
        """Return the door that the next path takes. A slow search may first withdraw the last."""
        self.poses = poses_from_ros(self.plans.wait_for(lambda plan: plan.poses))
        return 'far' if self.poses[:, 1].max() > 5 else 'near'

    def withdraws(self):
        return not self.plans.wait_for().poses


def test_the_planner_plans_replans_and_withdraws(ros):
    rig = Rig(ros)
    rig.show(rooms())
    rig.send_poses()
    rig.go(*GOAL)
    assert rig.next_door() == 'near'
    np.testing.assert_allclose(rig.poses[[0, -1]], [START, GOAL], atol=1e-9)
    assert rig.plans.last.header.frame_id == 'map'

    rig.show(rooms())  # no change, so the next path is the one for the closed door
    rig.show(rooms('near'))
    assert rig.next_door() == 'far'
    ros.publish('map_updates', patch_message(*DOORS['far'], DOOR))
    assert rig.withdraws()
    assert rig.says('no_valid_path').level == DiagnosticStatus.WARN
    costmap = ros.record(OccupancyGrid, 'planner/costmap', TRANSIENT_LOCAL).wait_for()
    assert grid_from_ros(costmap).data[124, [115, 118]].tolist() == [99, 100]
    ros.publish('map_updates', patch_message(*DOORS['near'], 0 * DOOR))
    assert rig.next_door() == 'near'

    rig.pose = (3.0, 0.8, 0.0)
    assert rig.next_door() == 'near'
    assert rig.poses[0] == pytest.approx(rig.pose)

    grown = np.pad(rooms('near').data, ((40, 7), (20, 0)), constant_values=-1)
    rig.show(Grid(grown, 0.05, (-1, -2, 0)))
    assert rig.next_door() == 'far'

    for _ in range(20):
        rig.show(rooms('near', 'far'))
    rig.show(rooms())
    ros.wait_until(lambda: rig.next_door() == 'near')

    rig.pose = GOAL
    rig.says('arrived')
    assert rig.node.stop() == 0


def test_any_order_a_volatile_map_and_bad_input(ros):
    rig = Rig(ros)
    ros.publish('map_updates', patch_message(0, 0, DOOR))
    rig.says('bad patch: it came before any map')
    rig.go(*GOAL)
    ros.publish('map', map_message(rooms()), RELIABLE)
    rig.says('no pose')
    rig.frame = 'odom'
    rig.send_poses()
    rig.says("no transform from 'odom' to 'map'")
    rig.frame = 'map'
    assert rig.next_door() == 'near'

    short, flat, tilted, wild = (map_message(rooms()) for _ in range(4))
    short.info.width += 1
    flat.info.resolution = 0.0
    tilted.info.origin.orientation.x = 0.5
    wild.data[5] = 127
    ragged = patch_message(0, 0, DOOR)
    ragged.height = 2
    for topic, message, complaint in [
        ('map', short, 'bad map: it has 38400 values for 241 x 160'),
        ('map', flat, 'bad map: resolution'),
        ('map', tilted, 'bad map: its origin is not level'),
        ('map', wild, 'bad map: grid values'),
        ('map', map_message(rooms(), frame=''), 'bad map: its frame_id'),
        ('map_updates', ragged, 'bad patch: it has 72 values'),
        ('map_updates', patch_message(-1, 0, DOOR), 'does not fit'),
        ('map_updates', patch_message(0, 0, DOOR, frame='odom'), "bad patch: its frame is 'odom'"),
        ('goal_pose', goal_message(math.nan, 0), 'bad goal: it is not finite'),
        ('goal_pose', goal_message(1, 1, frame='mars'), "bad goal: no transform from 'mars'"),
    ]:
        ros.publish(topic, message)
        rig.says(complaint)
    ros.publish('map_updates', patch_message(*DOORS['near'], DOOR))
    assert rig.next_door() == 'far'  # neither the map nor the goal was lost

    rig.go(50, 50)
    assert rig.withdraws()
    rig.says('goal_outside_map')


def test_a_stale_pose_and_a_latched_stop_withdraw_the_path(ros):
    ros.publisher(OccupancyGrid, 'map', TRANSIENT_LOCAL).publish(map_message(rooms()))
    rig = Rig(ros, pose_timeout=2)
    poses = rig.send_poses()
    rig.go(*GOAL)
    assert rig.next_door() == 'near'
    poses.cancel()
    assert rig.withdraws()
    rig.says('pose_timeout')
    poses.reset()
    assert rig.next_door() == 'near'

    for level, message in (
        (DiagnosticStatus.ERROR, 'emergency stop: x'),
        (DiagnosticStatus.OK, ''),
    ):
        ros.publish(
            'watchdog/status', DiagnosticStatus(level=level, message=message), TRANSIENT_LOCAL
        )
    assert rig.withdraws()
    rig.says('idle')
    assert not rig.plans.last.poses


def test_the_pose_and_a_goal_come_through_tf2(ros):
    pytest.importorskip('tf2_ros')
    from tf2_ros import TransformBroadcaster

    def link(parent, child, x, y):
        message = TransformStamped(
            header=Header(stamp=ros.now(), frame_id=parent), child_frame_id=child
        )
        message.transform.translation.x, message.transform.translation.y = x, y
        return message

    broadcaster = TransformBroadcaster(ros.node)
    links = [('map', 'odom', 1.0, 0.5), ('odom', 'base_link', 2.0, 1.5)]
    timer = ros.every(0.1, lambda: broadcaster.sendTransform([link(*each) for each in links]))
    rig = Rig(ros, pose_source='tf', pose_timeout=2)
    rig.show(rooms())
    rig.go(*GOAL)
    assert rig.next_door() == 'near'
    assert rig.poses[0] == pytest.approx(START)
    rig.go(8.0, 4.5, frame='odom')
    rig.next_door()
    assert rig.poses[-1] == pytest.approx((9, 5, 0))
    timer.cancel()
    assert rig.withdraws()


def test_the_planner_plans_soon_after_the_simulation_time_jumps_back(ros):
    pytest.importorskip('tf2_ros')
    from tf2_ros import TransformBroadcaster

    broadcaster, clock, seconds = (
        TransformBroadcaster(ros.node),
        ros.publisher(Clock, '/clock'),
        [100.0],
    )

    def tick():
        seconds[0] += 0.05
        link = TransformStamped(child_frame_id='base_link')
        link.header = Header(stamp=Time(seconds=seconds[0]).to_msg(), frame_id='map')
        link.transform.translation.x, link.transform.translation.y = rig.pose[:2]
        clock.publish(Clock(clock=link.header.stamp))
        broadcaster.sendTransform(link)

    def jump_back():
        seconds[0], rig.pose = 40.0, (3.0, 0.8, 0.0)

    rig = Rig(ros, pose_source='tf', pose_timeout=1, use_sim_time=True)
    ros.every(0.05, tick)
    rig.show(rooms())
    rig.go(*GOAL)
    rig.next_door()
    ros.between_callbacks(jump_back)
    rig.plans.wait_for(lambda plan: plan.poses and plan.poses[0].pose.position.y < 1)
    print(f'a path after {seconds[0] - 40:.2f} s')
    assert seconds[0] < 50  # and not at 100, where the time had been
    assert len(rig.node.output().splitlines()) < 100
