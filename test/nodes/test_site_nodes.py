"""Rounds, pauses, lanes, loads, range sensors and the wireless stop, over real DDS."""

import math

import pytest
from shared_data import skip_or_fail

try:
    from nav2_msgs.action import ComputePathToPose, FollowWaypoints, NavigateToPose
except ImportError:
    skip_or_fail('this needs nav2_msgs')

from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Point32, Polygon, PolygonStamped, PoseArray
from harness.probe import BEST_EFFORT, TRANSIENT_LOCAL
from harness.robot import RosRobot, goal_message, map_message, odometry_message
from nav2_client import Action, change_state, code_of, tells
from nav_msgs.msg import Path
from sensor_msgs.msg import Range
from std_msgs.msg import Bool, Header, String
from std_srvs.srv import SetBool, Trigger
from wired_watchdog import PATIENT, WiredWatchdog

from grid_astar_planner import load_map
from grid_astar_planner.model.messages import poses_from_ros
from grid_astar_planner.model.velocity import REST

SHELF = 'shelf [[0.4, 0.35], [-0.4, 0.35], [-0.4, -0.35], [0.4, -0.35]]'


def test_a_round_with_a_pause_a_load_and_a_missed_waypoint(ros):
    settings = PATIENT | {'load_footprints': [SHELF], 'progress_timeout': 60, 'route_timeout': 8}
    for node in ('watchdog', 'planner', 'follower'):
        ros.start(node, pose_source='odometry', pose_timeout=5, **settings)
    planner, watchdog = (
        ros.record(DiagnosticStatus, f'{node}/status', TRANSIENT_LOCAL)
        for node in ('planner', 'watchdog')
    )
    ros.publish('map', map_message(load_map('rooms')), TRANSIENT_LOCAL)
    robot, feedback = RosRobot(ros, load_map('rooms'), (7.5, 2.5, 0.0), **settings), []
    robot.wait_for_nodes()
    action = Action(ros, FollowWaypoints, 'follow_waypoints')
    stops = [(8.5, 2.5, 0.0), (6.0, 4.0, 0.0), (9.0, 2.5, 0.0)]
    legs = ros.record(NavigateToPose.Impl.FeedbackMessage, 'navigate_to_pose/_action/feedback')
    handle = action.send(feedback.append, poses=[goal_message(*stop) for stop in stops])

    ros.wait_until(lambda: robot.body.velocity.x > 0.1, 'the robot to set off')
    assert ros.call(SetBool, 'planner/pause', SetBool.Request(data=True)).success
    planner.wait_for(lambda status: status.message.startswith('paused'))
    ros.wait_until(lambda: robot.body.velocity == REST, 'the robot to rest')
    ros.publish('load', String(data='shelv'), TRANSIENT_LOCAL)
    watchdog.wait_for(lambda status: status.message.startswith("bad load: load 'shelv'"))
    ros.publish('load', String(data='shelf'))
    watchdog.wait_for(
        lambda status: ('load', 'shelf') in [(v.key, v.value) for v in status.values]
    )
    ros.between_callbacks(robot.body.carry, 'shelf')
    ros.call(SetBool, 'planner/pause', SetBool.Request(data=False))

    status, result = action.outcome(handle)
    assert (status, code_of(result)) == (GoalStatus.STATUS_SUCCEEDED, 0)
    [missed] = result.missed_waypoints
    if hasattr(missed, 'goal'):  # Jazzy
        assert (missed.index, missed.goal.pose.position.x) == (1, 6.0)
    elif hasattr(missed, 'waypoint_pose'):  # later releases
        assert (missed.waypoint_index, missed.waypoint_pose.pose.position.x) == (1, 6.0)
    else:
        assert missed == 1
    assert code_of(missed) == 206
    assert any('the footprint is in an obstacle' in status.message for status in planner.messages)
    assert list(dict.fromkeys(it.feedback.current_waypoint for it in feedback)) == [0, 1, 2]
    assert legs.last.feedback.current_pose.pose.position.x == pytest.approx(9.0, abs=0.2)
    assert (robot.rests_at(stops[2]), robot.collided) == (True, False)

    loops = {'number_of_loops': 1000} if hasattr(FollowWaypoints.Goal, 'goal_index') else {}
    handle = action.send(poses=[goal_message(*stops[0])] * 2, **loops)
    action.cancel(handle)
    assert action.outcome(handle)[0] == GoalStatus.STATUS_CANCELED
    status, result = action.ask(poses=[])
    assert (status, code_of(result)) == (GoalStatus.STATUS_ABORTED, 600)


def test_the_planner_keeps_to_lanes_and_shows_them(ros):
    plans = ros.record(Path, 'plan', TRANSIENT_LOCAL)
    arrows = ros.record(PoseArray, 'planner/lanes', TRANSIENT_LOCAL)
    ros.start('planner', pose_source='odometry', pose_timeout=100, one_way_lanes=['7 2 5 2 2'])
    ros.publish('map', map_message(load_map('rooms')), TRANSIENT_LOCAL)
    ros.stream('odom', lambda: odometry_message(ros, (3.0, 2.0, 0.0)), rate=5)
    ros.publish('goal_pose', goal_message(9, 2))
    assert poses_from_ros(plans.wait_for(lambda plan: plan.poses))[:, 1].max() > 5
    shown = arrows.wait_for()
    assert (shown.header.frame_id, [it.position.x for it in shown.poses]) == ('map', [6.5, 5.5])


def test_planner_server_follows_the_published_footprint(ros):
    ros.stream('odom', lambda: odometry_message(ros, (3.0, 2.0, 0.0)), rate=5)
    ros.start('planner_server', pose_source='odometry', pose_timeout=100, max_planning_time=100)
    assert change_state(ros, 'configure', 'activate')
    ros.publish('map', map_message(load_map('rooms')), TRANSIENT_LOCAL)
    action, goal = Action(ros, ComputePathToPose, 'compute_path_to_pose'), goal_message(9, 2)
    ros.wait_until(lambda: action.ask(goal=goal)[1].path.poses, 'a path')
    corners = [Point32(x=3.0 + x, y=2.0 + y) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))]

    def footprint():
        header = Header(frame_id='map', stamp=ros.now())
        return PolygonStamped(header=header, polygon=Polygon(points=corners))

    ros.stream('global_costmap/published_footprint', footprint, rate=1)
    ros.wait_until(lambda: not action.ask(goal=goal)[1].path.poses, 'a refusal')
    assert tells(action.ask(goal=goal)[1], 'footprint')


def test_s2_s5_a_sonar_and_a_cliff_sensor_stop_the_robot_and_so_does_their_silence(ros):
    sensors = {'range_topics': ['sonar'], 'range_mounts': ['0.2 0 0']}
    sensors |= {'cliff_topics': ['cliff'], 'cliff_mounts': ['0.2 0']}
    watchdog, readings = WiredWatchdog(ros, **sensors), {'sonar': math.inf, 'cliff': 0.03}

    def reading(topic):
        limits = {'min_range': 0.02, 'max_range': 2.0, 'field_of_view': 0.4}
        return Range(header=Header(stamp=ros.now()), range=readings[topic], **limits)

    watchdog.scan()
    sonar = ros.stream('sonar', lambda: reading('sonar'), 10, BEST_EFFORT)
    ros.stream('cliff', lambda: reading('cliff'), 10)
    watchdog.drive()
    readings['sonar'] = 0.03
    watchdog.wait_for_status("obstacle: 'sonar' sees something")
    watchdog.assert_held()
    readings['sonar'] = math.inf
    watchdog.wait_for_motion()
    readings['cliff'] = math.inf
    watchdog.wait_for_status("obstacle: 'cliff' sees a drop")
    sonar.cancel()
    watchdog.wait_for_status("stale scan: 'sonar' has sent nothing")
    watchdog.assert_held()


def test_s10_a_remote_that_goes_out_of_range_latches_the_stop(ros):
    watchdog = WiredWatchdog(ros, emergency_stop_timeout=3.0)
    watchdog.scan()
    watchdog.wait_for_status('switch the remote on')
    remote = ros.stream('emergency_stop', lambda: Bool(data=False), 10, BEST_EFFORT)
    requests = watchdog.drive()
    remote.cancel()
    assert watchdog.wait_for_status('emergency_stop_timeout').level == DiagnosticStatus.ERROR
    assert not ros.call(Trigger, 'watchdog/reset').success
    remote.reset()
    watchdog.assert_held()
    ros.wait_until(lambda: ros.call(Trigger, 'watchdog/reset').success, 'the reset')
    watchdog.start_afresh(requests)


@pytest.mark.parametrize(
    ('node', 'settings', 'words'),
    [
        ('planner', {'one_way_lanes': ['1 1 1 1 2']}, 'needs a length'),
        ('watchdog', {'load_footprints': [SHELF], 'robot_radius': 0.5}, 'must contain the robot'),
    ],
)
def test_bad_site_settings_are_refused_in_one_line(ros, node, settings, words):
    process = ros.start(node, **settings)
    assert process.wait_for_exit() == 2
    (line,) = [line for line in process.output().splitlines() if line.startswith('error: ')]
    assert words in line
