"""What a client such as Nav2's behaviour tree asks of a planner, and what it gets back."""

import math
import time
from dataclasses import dataclass, field
from threading import Event

import numpy as np

from grid_astar_planner.model.geometry import Floats, FramedPose
from grid_astar_planner.model.grid import INSCRIBED, UNKNOWN
from grid_astar_planner.model.route import Route
from grid_astar_planner.model.status import Blockage, Cause, Level, Status
from grid_astar_planner.planning.planner import Planner


@dataclass(frozen=True)
class PathRequest:
    """A path through `goals`, from `start` or else from the robot."""

    goals: list[FramedPose]
    start: FramedPose | None = None
    planner_id: str = ''
    may_end_early: bool = False  # if allow_partial_planning is set too
    cancel: Event = field(default_factory=Event)
    received: float = field(default_factory=time.monotonic)


@dataclass(frozen=True, eq=False)
class PathAnswer:
    """A path, or why there is none."""

    error: Cause | None = None  # named as one of Nav2's error codes
    message: str = ''  # why it failed, or how the path falls short of the request
    poses: Floats = field(default_factory=lambda: np.empty((0, 3)))
    frame: str = ''
    goals_reached: int = 0
    seconds: float = 0.0  # spent on planning
    blockage: Blockage | None = None

    @property
    def status(self) -> Status:
        if not self.message:
            return Status(Level.OK, Cause.PLANNED, 'the path reaches its goal')
        values = self.blockage.values if self.blockage else {}
        return Status(Level.WARN, self.error or Cause.FELL_SHORT, self.message, values)


@dataclass(frozen=True, eq=False)
class PathCheck:
    """A path to check. Cells that the planner treats as blocked always fail it."""

    poses: Floats
    frame: str
    failing_cost: int = INSCRIBED
    unknown_fails: bool = False
    lookahead: float = math.inf  # m along the path from the robot


def invalid_poses(planner: Planner, route: Route, along: float, check: PathCheck) -> list[int]:
    """Return the indices of the poses that fail the check, from that distance on.

    A pose also fails if it and the pose before are free, but the segment between them is not.
    """
    first = route.index_at(along)
    ahead = route.poses[first : route.index_at(along + check.lookahead) + 1]
    points = np.vstack([ahead[0], ahead])
    points[0, :2] = route.points_at(along)

    # With each point doubled, the segments alternate between a point and the line to the next.
    blocked = np.isinf(planner.segment_costs(points.repeat(2, axis=0)))
    at_point, on_segment = blocked[::2], blocked[1::2]
    at_point[0] = False  # the robot's place is not a pose of the path, so the next pose fails
    fails = at_point[1:] | (on_segment & ~at_point[:-1])

    if check.failing_cost < INSCRIBED or check.unknown_fails:
        costmap = planner.costmap
        cols, rows = costmap.cells_at(ahead[~fails, :2]).T
        costs = costmap.data[rows, cols]
        fails[~fails] = (costs >= check.failing_cost) | (check.unknown_fails & (costs == UNKNOWN))
    return [first + int(index) for index in np.flatnonzero(fails)]
