"""Nav2's requests and results. Only this module knows how they differ between distributions.

Jazzy added error codes. Kilted made `goals` a message and gave a path check its own limits.
Lyrical added via points, partial results and `success`. We test for the field, not the release.
"""

import math
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration

from grid_astar_planner.model.geometry import FramedPose
from grid_astar_planner.model.grid import INSCRIBED
from grid_astar_planner.model.messages import frame_of, pose_from_ros, poses_from_ros
from grid_astar_planner.model.status import Cause, Status
from grid_astar_planner.nav2.behaviors import Progress
from grid_astar_planner.nav2.costmap_requests import Region
from grid_astar_planner.nav2.requests import PathAnswer, PathCheck, PathRequest
from grid_astar_planner.navigation.navigator import Feedback
from grid_astar_planner.ros.conversions import pose_to_ros

_ALL_GOALS = -1
_RAW_INSCRIBED = 253  # on nav2_costmap_2d's scale of 0 to 255

# A trip ends with the code that Nav2's planner or controller would give; else with UNKNOWN.
_UNKNOWN = 200  # the first of ComputePathToPose's codes
_THROUGH_POSES_OFFSET = 100  # from those to ComputePathThroughPoses's codes
_ROUND_FAILED = 600  # FollowWaypoints's UNKNOWN
_TRIP_CODES = {
    Cause.ARRIVED: 0,
    Cause.CANCELLED: 0,
    Cause.STUCK: 105,  # FAILED_TO_MAKE_PROGRESS
    Cause.NO_POSE: 202,  # TF_ERROR
    Cause.START_OUTSIDE_MAP: 203,
    Cause.GOAL_OUTSIDE_MAP: 204,
    Cause.START_OCCUPIED: 205,
    Cause.GOAL_OCCUPIED: 206,
    **dict.fromkeys((Cause.TIMEOUT, Cause.NO_MAP, Cause.STALE_MAP), 207),
    **dict.fromkeys((Cause.NO_KEEPOUT_MASK, Cause.NO_SPEED_MASK), 207),
    Cause.NO_VALID_PATH: 208,
}
# A behaviour ends with the first of these codes that its action has; else with UNKNOWN.
_BEHAVIOR_CODES = {
    Cause.ARRIVED: ('NONE',),
    Cause.CANCELLED: ('NONE',),
    Cause.BAD_GOAL: ('INVALID_INPUT', 'INVALID_PATH'),
    Cause.NO_POSE: ('TF_ERROR',),
    Cause.TIMEOUT: ('TIMEOUT',),
    Cause.BLOCKED: ('COLLISION_AHEAD', 'FAILED_TO_MAKE_PROGRESS'),
    Cause.STUCK: ('FAILED_TO_MAKE_PROGRESS',),
}


def goals_from_ros(message: Any) -> list[FramedPose]:
    """Read the goal of NavigateToPose, NavigateThroughPoses or FollowWaypoints."""
    poses = message.poses if hasattr(message, 'poses') else [message.pose]
    return [_framed(pose) for pose in getattr(poses, 'goals', poses)]


def feedback_to_ros(message: Any, feedback: Feedback, header: Any) -> Any:
    message.current_pose = PoseStamped(header=header, pose=pose_to_ros(feedback.robot.pose))
    message.navigation_time = Duration(seconds=feedback.elapsed).to_msg()
    time_left = min(feedback.time_left, 2**31 - 1)  # each limit is that of the field's type
    message.estimated_time_remaining = Duration(seconds=time_left).to_msg()
    message.distance_remaining = min(feedback.distance_left, 1e38)
    message.number_of_recoveries = min(feedback.recoveries, 2**15 - 1)
    _set_if_present(message, 'number_of_poses_remaining', min(feedback.goals_left, 2**15 - 1))
    return message


def fill_trip_result(result: Any, status: Status, through_poses: bool) -> Any:
    """Fill in a trip's result. A success has a message only if the robot ended off the goal."""
    code = _TRIP_CODES.get(status.cause, _UNKNOWN)
    if through_poses and code >= _UNKNOWN:
        code += _THROUGH_POSES_OFFSET
    _set_if_present(result, 'error_code', code)
    is_exact = status.cause == Cause.ARRIVED and not float(status.values['goal_offset'])
    _set_if_present(result, 'error_msg', '' if is_exact else status.message)
    return result


def round_options(message: Any) -> dict[str, Any]:
    """Read where FollowWaypoints begins and how often it loops, which Humble's goal lacks."""
    fields = {'index': 'goal_index', 'loops': 'number_of_loops'}
    return {ours: getattr(message, theirs, 0) for ours, theirs in fields.items()}


def fill_round_result(
    result: Any, goal: Any, status: Status, missed: Sequence[tuple[int, Status]]
) -> Any:
    """Fill in FollowWaypoints's result. Each of `missed` has the code of its own trip."""
    if status.cause != Cause.ARRIVED:
        _set_if_present(
            result, 'error_code', 0 if status.cause == Cause.CANCELLED else _ROUND_FAILED
        )
        _set_if_present(result, 'error_msg', status.message)
    kind = result.get_fields_and_field_types()['missed_waypoints'].strip('>').rpartition('/')[2]
    result.missed_waypoints = [
        _missed_waypoint(kind, index, goal.poses[index], ending) for index, ending in missed
    ]
    return result


def _missed_waypoint(kind: str, index: int, pose: Any, ending: Status) -> Any:
    """Humble lists indices, Jazzy MissedWaypoints, and later releases WaypointStatuses."""
    if (message_type := getattr(import_module('nav2_msgs.msg'), kind, None)) is None:
        return index
    message = message_type(error_code=_TRIP_CODES.get(ending.cause, _UNKNOWN))
    if kind == 'MissedWaypoint':
        message.index, message.goal = index, pose
    else:
        message.waypoint_index, message.waypoint_pose = index, pose
        message.waypoint_status, message.error_msg = message.FAILED, ending.message
    return message


def progress_to_ros(message: Any, progress: Progress) -> Any:
    """Fill in the feedback of FollowPath, Spin, BackUp or DriveOnHeading."""
    fields = getattr(message, 'tracking_feedback', message)
    for name in ('distance_traveled', 'angular_distance_traveled'):
        _set_if_present(fields, name, float(progress.travelled))
    for name in ('distance_to_goal', 'remaining_path_length'):
        _set_if_present(fields, name, float(progress.remaining))
    _set_if_present(fields, 'speed', progress.speed)
    return message


def fill_behavior_result(result: Any, status: Status, seconds: float) -> Any:
    names = (*_BEHAVIOR_CODES.get(status.cause, ()), 'UNKNOWN')
    if codes := [getattr(result, name) for name in names if hasattr(result, name)]:
        result.error_code = codes[0]
    _set_if_present(result, 'error_msg', '' if status.cause == Cause.ARRIVED else status.message)
    _set_if_present(result, 'total_elapsed_time', Duration(seconds=max(seconds, 0)).to_msg())
    return result


def region_from_ros(request: Any) -> Region:
    """Read a request of any of the services that clear a costmap."""
    return Region(
        size=getattr(request, 'reset_distance', math.inf),
        centre=_framed(request.pose) if hasattr(request, 'pose') else None,
        is_outside=type(request).__name__.startswith('ClearCostmapExceptRegion'),
    )


def request_from_ros(message: Any) -> PathRequest:
    """Read the goal of ComputePathToPose or ComputePathThroughPoses."""
    through = hasattr(message, 'goals')
    if through:
        goals = getattr(message.goals, 'goals', message.goals)
    else:
        goals = [*getattr(message, 'viapoints', ()), message.goal]
    return PathRequest(
        goals=[_framed(goal) for goal in goals],
        start=_framed(message.start) if message.use_start else None,
        planner_id=message.planner_id,
        may_end_early=through,
    )


def fill_result(result: Any, request: PathRequest, answer: PathAnswer) -> None:
    """Fill in a planning action's result, except for the path."""
    result.planning_time = Duration(seconds=answer.seconds).to_msg()
    if hasattr(result, 'error_code') and answer.error:
        result.error_code = getattr(result, answer.error.name, result.UNKNOWN)
    _set_if_present(result, 'error_msg', answer.message)
    if answer.goals_reached:
        complete = answer.goals_reached == len(request.goals)
        last = _ALL_GOALS if complete else answer.goals_reached - 1
        _set_if_present(result, 'last_reached_index', last)


def check_from_ros(request: Any) -> PathCheck:
    """Read a request of IsPathValid."""
    raw_cost = min(getattr(request, 'max_cost', _RAW_INSCRIBED), _RAW_INSCRIBED)
    published_cost = 1 + 97 * (raw_cost - 1) // 251  # as Nav2 maps 1 to 252 onto 1 to 98
    lookahead = getattr(request, 'max_lookahead_distance', -1.0)
    return PathCheck(
        poses=poses_from_ros(request.path),
        frame=frame_of(request.path.header),
        failing_cost=INSCRIBED if raw_cost == _RAW_INSCRIBED else published_cost,
        unknown_fails=getattr(request, 'consider_unknown_as_obstacle', False),
        lookahead=lookahead if lookahead > 0 else math.inf,
    )


def fill_validity(response: Any, request: Any, invalid: list[int]) -> None:
    """Fill in IsPathValid's response, which by default says that the check failed."""
    first_only = getattr(request, 'stop_at_first_collision', False)
    response.is_valid = not invalid
    response.invalid_pose_indices = invalid[:1] if first_only else invalid
    set_success(response)


def set_success(response: Any) -> None:
    """Set a service response's `success`, in the distributions that have it."""
    _set_if_present(response, 'success', True)


def sends_stamped_velocity(through_poses_goal: Any) -> bool:
    """Whether Nav2's enable_stamped_cmd_vel is true by default, as it is from Kilted on."""
    return hasattr(through_poses_goal.goals, 'goals')


def _framed(message: Any) -> FramedPose:
    return FramedPose(pose_from_ros(message.pose), frame_of(message.header))


def _set_if_present(message: Any, name: str, value: object) -> None:
    if hasattr(message, name):
        setattr(message, name, value)
