"""Finding where a route is blocked, and by what."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.costmap.obstacle_layer import Marks
from grid_astar_planner.model._points import nearest_within
from grid_astar_planner.model.geometry import Bools, Floats, Pose, as_points
from grid_astar_planner.model.route import Route
from grid_astar_planner.model.status import Blockage, Cause
from grid_astar_planner.navigation.route_keeping import blocked_segments
from grid_astar_planner.planning.diagnosis import first_blocked_place
from grid_astar_planner.planning.errors import Budget, Cancel, PlanningError, Reason
from grid_astar_planner.planning.planner import Planner

_LARGEST_LOAD = 1.5  # m; the furthest from the goal that the sides of a load on it may be


class BlockedWayError(PlanningError):
    """A leg is blocked for now."""

    approach: Route | None = None  # the route to the waiting place; None if the robot is there

    def __init__(self, cause: Cause, message: str, blockage: Blockage) -> None:
        reason = Reason.NO_VALID_PATH if cause == Cause.BLOCKED else Reason(cause)
        super().__init__(reason, message)
        self.cause, self.blockage = cause, blockage


class Stretch(NamedTuple):
    """A blocked part of a route."""

    along: float  # m from the route's start to the stretch
    poses: Floats


def blocked_stretches(planner: Planner, route: Route) -> list[Stretch]:
    edges = np.diff(blocked_segments(planner, route), prepend=False, append=False).nonzero()[0]
    return [
        Stretch(float(route.distances[first]), route.poses[first : last + 1])
        for first, last in edges.reshape(-1, 2)
    ]


def are_in_the_way(marks: Marks, stretches: Sequence[Stretch], planner: Planner) -> Bools:
    """Tell which marks are near enough to `stretches` to be what blocks them."""
    config = planner.config
    reach = config.body.radius + config.footprint_padding + 1.5 * planner.resolution
    poses = np.vstack([np.empty((0, 3)), *(stretch.poses for stretch in stretches)])
    return nearest_within(as_points(marks['point']), as_points(poses[:, :2]), reach) >= 0


def blockage_by_marks(costmap: LayeredCostmap, marks: Marks, stretch: Stretch) -> Blockage:
    """Return the place and the source of the mark nearest to the stretch's middle."""
    points = as_points(marks['point'])
    nearest = np.abs(points - complex(*stretch.poses[len(stretch.poses) // 2, :2])).argmin()
    return Blockage(complex(points[nearest]), costmap.obstacles.sources[marks['source'][nearest]])


def surround_goal(marks: Marks, goal: Sequence[float]) -> bool:
    """Whether the marks near the goal lie all round it, as the sides of a pallet on it would."""
    offsets = as_points(marks['point']) - complex(goal[0], goal[1])
    bearings = np.sort(np.angle(offsets[np.abs(offsets) < _LARGEST_LOAD]))
    return bool(bearings.size and np.diff(bearings, append=bearings[0] + 2 * np.pi).max() < np.pi)


def blockage_by_map(
    costmap: LayeredCostmap,
    error: PlanningError,
    start: Pose,
    goal: Sequence[float],
    cancel: Cancel,
) -> Blockage:
    """Find the wall, zone or lane that causes `error`, which occurs even without marks."""
    planner = costmap.planner
    assert planner
    if error.lane and error.place is not None:
        return Blockage(error.place, 'one_way_lanes')
    if error.reason != Reason.NO_VALID_PATH:
        end = start if error.reason == Reason.START_OCCUPIED else Pose(*goal)
        source = 'keepout_mask' if costmap.is_in_zone(end) else 'map'
        return Blockage(complex(end.x, end.y), source)
    if unzoned := costmap.planner_without_zones():
        unzoned.set_obstacle_groups({name: [] for name in costmap.obstacles.groups})
        with contextlib.suppress(PlanningError):
            route = Route(unzoned.plan(start, goal, cancel=cancel).poses)
            if stretches := blocked_stretches(planner, route):
                return Blockage(complex(*stretches[0].poses[0, :2]), 'keepout_mask')
    place = error.place or first_blocked_place(planner, start, tuple(goal), cancel)
    Budget(cancel=cancel).check()
    return Blockage(place or complex(start.x, start.y), 'map')
