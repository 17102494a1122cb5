"""What BasicNavigator and Nav2's RViz panel call, against our nodes and the simulator node."""

import math

import numpy as np
import pytest
import rclpy
from shared_data import skip_or_fail

try:
    from nav2_msgs import action, srv
except ImportError:
    skip_or_fail('this needs nav2_msgs')

from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Point, PointStamped
from harness.probe import BEST_EFFORT, TRANSIENT_LOCAL, Ros
from harness.robot import goal_message, map_message
from nav2_client import Action, code_of, tells
from nav_msgs.msg import Odometry
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from wired_watchdog import PATIENT

from grid_astar_planner import Grid, load_map
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.messages import pose_from_ros, transform_from_ros

SUCCEEDED, ABORTED = GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_ABORTED
START = Pose(8.0, 2.5, 0.0)
OWN_TF = '-r', '/tf:=tf', '-r', '/tf_static:=tf_static'


class Stack:
    """The map is given in the frame `odom`, so that the nodes need no tf2."""

    def __init__(self, ros):
        self.ros, settings = ros, PATIENT | {'scan_mounts': ['0.1 0 0']}
        ros.start('simulator', *OWN_TF, sim_x=START.x, sim_y=START.y, **settings)
        settings |= {'pose_source': 'odometry', 'pose_timeout': 5, 'progress_timeout': 60}
        for node in ('watchdog', 'planner', 'follower'):
            ros.start(node, *OWN_TF, **settings)
        rooms = load_map('rooms')
        in_odom = Grid(rooms.data, rooms.resolution, rooms.origin.relative_to(START))
        ros.publish('map', map_message(in_odom, 'odom'), TRANSIENT_LOCAL)
        self._odometry = ros.record(Odometry, 'odom', BEST_EFFORT)
        for node in ('watchdog', 'planner', 'follower'):
            status = ros.record(DiagnosticStatus, f'{node}/status', TRANSIENT_LOCAL)
            status.wait_for(lambda message: message.level == DiagnosticStatus.OK)
        kinds = {
            'spin': action.Spin,
            'backup': action.BackUp,
            'drive_on_heading': action.DriveOnHeading,
            'follow_path': action.FollowPath,
            'compute_path_to_pose': action.ComputePathToPose,
            'navigate_to_pose': action.NavigateToPose,
        }
        self.actions = {name: Action(ros, kind, name) for name, kind in kinds.items()}

    @property
    def pose(self):
        return pose_from_ros(self._odometry.take(1)[0].pose.pose)

    def cost_at(self, costmap, place):
        message = self.ros.call(srv.GetCostmap, f'{costmap}/get_costmap').map
        info = message.metadata
        col, row = pose_from_ros(info.origin).from_parent(place) // info.resolution
        return np.reshape(message.data, (info.size_y, info.size_x))[int(row), int(col)]


@pytest.fixture(scope='module')
def stack():
    with Ros() as ros:
        yield Stack(ros)


def test_spin_backup_and_drive_on_heading_move_by_what_they_ask(stack):
    for name, goal, moved in (
        ('spin', {'target_yaw': -1.0}, (0, 0, -1)),
        ('backup', {'target': Point(x=0.2), 'speed': 0.1}, (-0.2, 0, 0)),
        ('drive_on_heading', {'target': Point(x=0.3), 'speed': 0.2}, (0.3, 0, 0)),
    ):
        before, feedback, client = stack.pose, [], stack.actions[name]
        status, result = client.outcome(client.send(feedback.append, **goal))
        assert (status, code_of(result)) == (SUCCEEDED, 0)
        assert tells(result, '^$')
        assert stack.pose.relative_to(before) == pytest.approx(moved, abs=0.1)
        [field] = feedback[-1].feedback.get_fields_and_field_types()
        assert getattr(feedback[-1].feedback, field) == pytest.approx(math.hypot(*moved), abs=0.1)


def test_each_failure_has_nav2s_code(stack):
    brief = {'time_allowance': Duration(nanosec=10**8)}
    for name, goal, code in (
        ('spin', {'target_yaw': 50.0, **brief}, 701),
        ('backup', {'target': Point(x=0.2, y=0.1), 'speed': 0.1}, 713),
        ('drive_on_heading', {'target': Point(x=0.2), 'speed': -0.1}, 724),
        ('follow_path', {}, 103),
    ):
        status, result = stack.actions[name].ask(**goal)
        assert (status, code_of(result)) == (ABORTED, code)


def test_a_computed_path_is_followed(stack):
    goal = goal_message(0.8, 0.2, 0.0, frame='odom')
    status, result = stack.actions['compute_path_to_pose'].ask(goal=goal)
    assert status == SUCCEEDED
    assert stack.actions['follow_path'].ask(path=result.path)[0] == SUCCEEDED
    assert stack.pose == pytest.approx((0.8, 0.2, 0), abs=0.15)


def test_a_spin_replaces_a_trip_whose_last_feedback_has_no_time_left(stack):
    trips, spins, feedback = stack.actions['navigate_to_pose'], stack.actions['spin'], []
    trip = trips.send(feedback.append, pose=goal_message(-6.0, 0.0, frame='odom'))
    stack.ros.wait_until(lambda: feedback, 'feedback')
    spin = spins.send(target_yaw=1000.0)
    assert trips.outcome(trip)[0] == ABORTED
    spins.cancel(spin)
    assert spins.outcome(spin)[0] == GoalStatus.STATUS_CANCELED
    assert feedback[0].feedback.estimated_time_remaining.sec > 10
    stack.ros.wait_until(lambda: feedback[-1].feedback.estimated_time_remaining == Duration())


def test_a_clicked_box_shows_in_both_costmaps_which_can_be_cleared(stack):
    ros, (x, y, _) = stack.ros, stack.pose
    ros.publish('clicked_point', PointStamped(point=Point(x=START.x + x, y=START.y + y + 1.0)))
    for costmap in ('global_costmap', 'local_costmap'):
        ros.wait_until(
            lambda it=costmap: stack.cost_at(it, (x, y + 0.75)) in (253, 254), 'the box'
        )
    for kind, name in (
        (srv.ClearEntireCostmap, 'clear_entirely_local_costmap'),
        (srv.ClearCostmapExceptRegion, 'clear_costmap_except_region'),
        (srv.ClearCostmapAroundRobot, 'clear_costmap_around_robot'),
    ):
        assert isinstance(ros.call(kind, f'local_costmap/{name}'), kind.Response)


def press(ros, command, manager='navigation'):
    service, name = srv.ManageLifecycleNodes, f'lifecycle_manager_{manager}/manage_nodes'
    request = service.Request(command=getattr(service.Request, command))
    return ros.call(service, name, request).success


def is_active(ros):
    return ros.call(Trigger, 'lifecycle_manager_navigation/is_active').success


def test_the_rviz_panel_finds_the_stack_active_and_can_pause_it(stack):
    assert is_active(stack.ros)
    for command in ('PAUSE', 'RESUME'):
        assert press(stack.ros, command)
        stack.ros.wait_until(lambda it=command: is_active(stack.ros) == (it == 'RESUME'))


def test_the_rviz_panels_reset_ends_the_trip_until_startup(stack):
    ros, client = stack.ros, stack.actions['navigate_to_pose']
    assert press(ros, 'PAUSE')  # so that the robot stays where it is
    trip = client.send(pose=goal_message(1.0, 0.0, frame='odom'))
    status = ros.record(DiagnosticStatus, 'planner/status', TRANSIENT_LOCAL)
    status.wait_for(lambda it: it.message.startswith('paused'))
    assert press(ros, 'RESET')
    assert client.outcome(trip)[0] == ABORTED
    assert not is_active(ros)
    assert press(ros, 'STARTUP')
    ros.wait_until(lambda: is_active(ros))


def test_the_rviz_panel_never_waits_for_a_localisers_manager(stack):
    """Its Cancel needs one of the threads that would wait."""
    ros, name = stack.ros, 'lifecycle_manager_localization'

    def is_answered():
        assert press(ros, 'RESUME')
        services = ros.node.get_service_names_and_types_by_node('planner', ros.namespace)
        return any(name in service for service, _ in services)

    ros.wait_until(is_answered)
    assert not press(ros, 'RESUME', 'localization')
    real = rclpy.create_node(name, namespace=ros.namespace, context=ros.node.context)
    ros.wait_until(lambda: not is_answered(), 'the planner to make way')
    real.destroy_node()


def test_the_simulators_tf_leads_from_the_map_to_the_lidar(stack):
    links = {
        (it.header.frame_id, it.child_frame_id): transform_from_ros(
            it.transform.translation, it.transform.rotation
        ).pose
        for recording in (
            stack.ros.record(TFMessage, 'tf'),
            stack.ros.record(TFMessage, 'tf_static', TRANSIENT_LOCAL),
        )
        for it in recording.wait_for().transforms
    }
    assert links == {
        ('map', 'odom'): pytest.approx(START, abs=1e-6),
        ('odom', 'base_link'): pytest.approx(stack.pose, abs=0.2),
        ('base_link', 'base_footprint'): (0, 0, 0),
        ('base_link', 'scan'): pytest.approx((0.1, 0, 0)),
    }
