"""`Planner`, the public interface for planning on one map."""

import contextlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from threading import Lock

import numpy as np
from numpy.typing import ArrayLike

from grid_astar_planner.model.geometry import (
    Floats,
    Pose,
    as_points,
    checked_pose,
    orient,
    step_lengths,
    wrap_angles,
)
from grid_astar_planner.model.grid import Grid, checked_values
from grid_astar_planner.model.windows import Cell, Cells, Mask, Window
from grid_astar_planner.planning import shaping, wrong_way
from grid_astar_planner.planning.endpoints import nearest_goal_cell
from grid_astar_planner.planning.errors import Budget, Cancel, PlanningError, Reason
from grid_astar_planner.planning.fields import CostToGoFields, landmarks
from grid_astar_planner.planning.inflated_costmap import InflatedCostmap
from grid_astar_planner.planning.pose_query import PoseQuery
from grid_astar_planner.planning.query import SearchQuery
from grid_astar_planner.settings.planner import PlannerConfig

_DRIFT = 1e-3  # cells; rounding may leave a `PoseQuery`'s path this far from its end


@dataclass(frozen=True, eq=False)
class Plan:
    """A path, in the map's frame, and what it took to find it."""

    poses: Floats  # [n, 3]: x, y, yaw; what the robot follows
    cells: Cells  # [m, 2]: col, row; what the search found
    cost: float  # of `cells`, or of `poses` where yaws are planned, in weighted metres
    length: float  # of `poses`, in metres
    expansions: int  # cells taken off the open list, the goal included
    goal_offset: float  # metres between the goal asked for and the last pose


class Planner:
    """Finds the cheapest paths on a map that may change.

    Positions are (x, y) or (x, y, yaw) in the map's frame. A plan depends only on the current
    map and its arguments: earlier calls may change its speed, never its cost. Any thread may call
    any method. A lock serialises the calls, except that `prepare` runs alongside the others.

    A `speed_mask`, in the map's frame, adds the time that is lost in its zones to the cost.
    """

    def __init__(
        self, grid: Grid, config: PlannerConfig | None = None, *, speed_mask: Grid | None = None
    ) -> None:
        self.config, self.speed_mask = config or PlannerConfig(), speed_mask
        # A node turns this off until a sensor's view includes the space behind the robot.
        self.may_reverse = self.config.allow_reversing
        self._costmap = InflatedCostmap(grid, self.config, self.speed_mask)
        self._obstacles: dict[str, Floats] = {}
        self._lock = Lock()

    @property
    def grid(self) -> Grid:
        """A copy of the map, with its patches."""
        with self._lock:
            return self._costmap.grid.copy()

    @property
    def resolution(self) -> float:
        return self._costmap.grid.resolution

    @property
    def cell_count(self) -> int:
        return int(self._costmap.grid.data.size)

    @property
    def costmap(self) -> Grid:
        """A copy of the costs: 0 free, 1 to 98 costly, 99 and 100 blocked, -1 unknown."""
        with self._lock:
            return self._costmap.graph.costmap.copy()

    def plan(
        self, start: Sequence[float], goal: Sequence[float], *, cancel: Cancel | None = None
    ) -> Plan:
        """Return a path, or raise `PlanningError`. Setting `cancel` ends the search.

        For a round differential robot, the path's cells are the cheapest on the grid.
        """
        with self._lock:
            try:
                return self._plan(start, goal, cancel)
            except PlanningError as error:
                if error.reason != Reason.NO_VALID_PATH or not self.config.lanes:
                    raise
                return self._leave_or_name_lane(start, goal, cancel, error)

    def update(self, grid: Grid) -> bool:
        """Take a new map of any size, resolution or origin. Return whether any cost changed."""
        with self._lock:
            if grid.is_aligned_with(self._costmap.grid):
                return self._costmap.write(Window.of(grid.data.shape), grid.data)
            self._costmap = InflatedCostmap(grid, self.config, self.speed_mask)
            self._costmap.set_live_obstacles(self._obstacles)
            return True

    def patch(self, col: int, row: int, data: ArrayLike) -> bool:
        """Replace the cells from (col, row) on with `data`. Return whether any cost changed."""
        values = checked_values(data)
        with self._lock:
            return self._costmap.write(self._costmap.grid.window_for(col, row, values), values)

    def set_obstacles(self, points: ArrayLike) -> bool:
        """Replace the obstacle points [n, 2] laid over the map. Return whether any cost changed.

        The points are inflated like walls and outlast a new map. `prepare` ignores them.
        """
        return self.set_obstacle_groups({'': points})

    def set_obstacle_groups(self, groups: Mapping[str, ArrayLike]) -> bool:
        """Like `set_obstacles`, but replace only the named groups. The others cost no time."""
        checked = {name: _checked_points('obstacle points', xy) for name, xy in groups.items()}
        with self._lock:
            self._obstacles |= checked
            return self._costmap.set_live_obstacles(checked)

    def segment_costs(self, poses: ArrayLike) -> Floats:
        """Return what each segment of a path costs now; infinite if it meets a blocked cell.

        A stretch that goes against a one-way lane is infinite as well.

        If the robot's yaw matters and the poses have yaws, turning and reversing add to the cost,
        and a segment on which the body lacks its padding is infinite too.
        """
        given = np.asarray(poses, dtype=np.float64)
        with self._lock:
            graph, space = self._costmap.graph, self._costmap.pose_space
            points = self._cells(given)
            costs = graph.lines.segment_costs(points)
            if space and given.shape[-1] == 3:
                if not np.isfinite(given).all():
                    raise ValueError('the yaws of the poses must be finite')
                yaws = given[:, 2] - graph.costmap.origin.yaw
                space.to_body_costs(np.column_stack([points, yaws]), costs)
            if self.config.lanes:
                costs[wrong_way.opposed_segments(graph, points)] = math.inf
            return costs * graph.costmap.resolution

    def goes_against_lanes(self, poses: ArrayLike) -> bool:
        with self._lock:
            return bool(wrong_way.opposed_segments(self._costmap.graph, self._cells(poses)).any())

    def length_against_lanes(self, poses: ArrayLike) -> float:
        """Return the metres that go against a lane, counting even its border and any slant."""
        with self._lock:
            graph = self._costmap.graph
            lengths, _ = graph.lines.wrong_way(self._cells(poses), True)
            return float(lengths.sum() * graph.costmap.resolution)

    def _cells(self, poses: ArrayLike) -> Floats:
        """Return a path in cell units. Anything off the map is blocked, however far off."""
        graph, points = self._costmap.graph, _checked_points('poses', np.asarray(poses)[..., :2])
        return graph.costmap.to_grid(points).clip(-1, max(graph.shape) + 1)

    def cost_to_go(self, goal: Sequence[float]) -> Floats:
        """Return the cost from each cell to exactly `goal`'s cell; infinite where unreachable."""
        with self._lock:
            graph = self._costmap.graph
            cell = nearest_goal_cell(graph, self._locate('goal', goal), 0.0, Budget())
            if cell is None:
                return np.full(graph.shape, math.inf)
            backwards = [it._replace(start=it.end, end=it.start) for it in self.config.lanes]
            with self._costmap.lanes_replaced_by(backwards):
                return graph.costs_from(cell, Budget())

    def expanded(self, start: Sequence[float], goal: Sequence[float]) -> Mask:
        """Tell for each cell whether the search expands it, even if there is no path."""
        with self._lock:
            self._costmap.reachable_region = None
            expanded = np.zeros(self._costmap.graph.shape, dtype=np.bool_)
            with contextlib.suppress(PlanningError):
                self._query(start, goal, None, expanded).solve()
            return expanded

    def prepare(
        self, goal: Sequence[float] | None = None, *, cancel: Cancel | None = None
    ) -> None:
        """Build heuristic fields that speed up all later plans, and especially those to `goal`.

        Only plain A* on the grid uses them: not Dijkstra, weighted A* or the search over poses.
        """
        with self._lock:
            inflated, grid = self._costmap, self._costmap.grid.copy()
            goal_point = None if goal is None else self._locate('goal', goal)
        field_count = int(self.config.max_field_memory * 2**20 // (4 * grid.data.size))
        is_a_star = self.config.heuristic != 'none' and self.config.heuristic_weight == 1
        if not (field_count and is_a_star) or inflated.pose_space:
            return

        graph = inflated.graph_of(grid, with_lanes=False)
        costs = graph.costmap.data

        def build(purpose: str, sources: list[Cell]) -> None:
            with self._lock:
                if not sources or inflated.has_fields(purpose, sources, costs):
                    return
                # The old and the new fields together would exceed max_field_memory.
                inflated.fields.pop(purpose, None)
            built = CostToGoFields(sources, graph.fields(sources, Budget(cancel=cancel)), costs)
            with self._lock:
                if not inflated.graph.is_cheaper_than(costs, Window.of(graph.shape)):
                    inflated.fields[purpose] = built

        if goal_point is not None:
            cell = nearest_goal_cell(
                graph, goal_point, self.config.goal_tolerance, Budget(cancel=cancel)
            )
            build('goal', [cell] if cell else [])
        if goal is None or 'landmarks' not in inflated.fields:
            build('landmarks', landmarks(costs, self.config, field_count - 1))

    def _plan(self, start: Sequence[float], goal: Sequence[float], cancel: Cancel | None) -> Plan:
        query = self._query(start, goal, cancel)
        if isinstance(query, PoseQuery):
            return self._plan_poses(query, start, goal)
        return self._plan_cells(query, start, goal)

    def _leave_or_name_lane(
        self,
        start: Sequence[float],
        goal: Sequence[float],
        cancel: Cancel | None,
        error: PlanningError,
    ) -> Plan:
        """Lead a robot that can only drive against its lane out of it. Or else raise an error."""
        graph = self._costmap.graph
        try:
            with self._costmap.lanes_replaced_by([]):
                ignoring_lanes = self._plan(start, goal, cancel)
        except PlanningError as other:
            raise (other if other.reason == Reason.CANCELLED else error) from None
        query = self._query(start, goal, cancel)
        is_trapped = not self.may_reverse and wrong_way.faces_against(graph, start)
        if isinstance(query, PoseQuery) and is_trapped:
            plan = self._plan_poses(replace(query, may_oppose_lanes=True), start, goal)
            if wrong_way.is_only_at_first(graph, plan.poses, self.config.body.radius):
                return plan
        raise wrong_way.error_naming_lane(graph, self.config.lanes, ignoring_lanes.poses) or error

    def _query(
        self,
        start: Sequence[float],
        goal: Sequence[float],
        cancel: Cancel | None,
        expanded: Mask | None = None,
    ) -> SearchQuery | PoseQuery:
        ends = self._locate('start', start), self._locate('goal', goal)
        inflated, budget = self._costmap, Budget(self.config.max_planning_time, cancel)
        if inflated.pose_space is None:
            return SearchQuery(inflated, self.config, *ends, budget, expanded)
        yaw = inflated.grid.origin.yaw
        first, last = (
            Pose(x, y, pose[2] - yaw if len(pose) == 3 else math.nan)
            for (x, y), pose in zip(map(shaping.inside_its_cell, ends), (start, goal), strict=True)
        )
        return PoseQuery(
            inflated.pose_space, self.config, first, last, budget, self.may_reverse, expanded
        )

    def _plan_cells(
        self, query: SearchQuery, start: Sequence[float], goal: Sequence[float]
    ) -> Plan:
        graph, (cells, lead_in) = self._costmap.graph, query.solve()
        goal_moved = cells[-1].tolist() != [int(at) for at in query.goal.tolist()]
        end = cells[-1] + 0.5 if goal_moved else query.goal
        points = shaping.shape(
            query.start, cells, end, graph.lines, lead_in=lead_in, smooth=self.config.smooth
        )
        points = graph.costmap.to_world(points)
        points[0] = start[0], start[1]  # exactly, whatever the conversions rounded
        if not goal_moved:
            points[-1] = goal[0], goal[1]
        return Plan(
            poses=orient(points, _yaw_of(start), _yaw_of(goal)),
            cells=cells,
            cost=graph.cost_of(cells),
            length=float(step_lengths(points).sum()),
            expansions=query.expansions,
            goal_offset=math.dist(points[-1].tolist(), (goal[0], goal[1])),
        )

    def _plan_poses(self, query: PoseQuery, start: Sequence[float], goal: Sequence[float]) -> Plan:
        poses, cost = query.solve()
        grid = self._costmap.grid
        cells = poses[:, :2].astype(np.int64)
        offset = math.dist(poses[-1, :2].tolist(), query.goal[:2])
        is_at_goal = offset < _DRIFT
        points = as_points(poses[:, :2])
        at_start, at_end = (np.abs(points - points[end]) < _DRIFT for end in (0, -1))
        poses[:, :2] = grid.to_world(poses[:, :2])
        poses[:, 2] = wrap_angles(poses[:, 2] + grid.origin.yaw)
        # The ends are exact, whatever the conversions rounded.
        if is_at_goal:
            poses[at_end, :2] = goal[0], goal[1]
        poses[at_start, :2] = start[0], start[1]
        for end, pose in ((0, start), (-1, goal)):
            poses[end, 2] = pose[2] if len(pose) == 3 else poses[end, 2]
        return Plan(
            poses=poses,
            cells=cells[np.append(True, (cells[1:] != cells[:-1]).any(axis=1))],
            cost=cost * grid.resolution,
            length=float(step_lengths(poses).sum()),
            expansions=query.expansions,
            goal_offset=0.0 if is_at_goal else math.dist(poses[-1, :2].tolist(), goal[:2]),
        )

    def _locate(self, name: str, pose: Sequence[float]) -> Floats:
        """Return the start's or the goal's position in cell units."""
        grid = self._costmap.grid
        x, y, _ = checked_pose(name, pose).relative_to(grid.origin)
        point, (rows, cols) = (x / grid.resolution, y / grid.resolution), grid.data.shape
        if not (0 <= point[0] < cols and 0 <= point[1] < rows):
            (x0, y0), (x1, y1) = grid.to_world([(0, 0), (cols, rows)])
            raise PlanningError(
                Reason(f'{name}_outside_map'),
                f'the {name} ({pose[0]:g}, {pose[1]:g}) is outside the map, whose corners are '
                f'({x0:g}, {y0:g}) and ({x1:g}, {y1:g}); check its frame and units',
            )
        return np.array(point)


def _yaw_of(pose: Sequence[float]) -> float | None:
    return pose[2] if len(pose) == 3 else None


def _checked_points(name: str, points: ArrayLike) -> Floats:
    points = np.array(points, dtype=np.float64)
    if points.size and (points.shape[1:] != (2,) or not np.isfinite(points).all()):
        raise ValueError(f'{name} must be rows of finite x and y')
    return points.reshape(-1, 2)
