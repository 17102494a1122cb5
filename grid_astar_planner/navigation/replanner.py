"""The re-planning state machine: when to search, what to publish and when to withdraw it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.route import Route, RouteCursor, joined
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.navigation.blockage import BlockedWayError
from grid_astar_planner.navigation.passing import oncoming
from grid_astar_planner.navigation.plan_output import PlanOutput
from grid_astar_planner.navigation.route_keeping import blocked_segments, can_rejoin
from grid_astar_planner.navigation.trip import Trip
from grid_astar_planner.planning.errors import PlanningError, Reason
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.settings.navigation import NavigatorConfig

_REVIEW_PERIOD = 0.5  # s; the least time between searches for a better route
_WAITING_PERIOD = 1.0  # s between searches while the way is blocked
_LONGEST_WAIT = 0.8  # share of route_timeout, so that the robot takes a detour before it gives up
_MIN_EXTENSION = 0.3  # m that the waiting place must move ahead before the path is extended
_SIMILAR_LENGTH = 0.3  # m; a route whose length changes by less still counts towards progress
_GRACE_TIME = 0.2  # s for which a blocked path stays published during the search for a new one


@dataclass
class _Attempt:
    """One search, its inputs and its outcome. It also serves as that search's `Cancel`.

    A search polls `is_set`, as on a `threading.Event`. Here that first handles the queued inputs,
    such as a new goal, and then says whether they have cancelled the search. It runs inside
    `Planner.plan`, so a queued input must never call the `Planner`.
    """

    robot: Pose
    time: float
    revision: int  # of the costmap
    is_urgent: bool  # the published path is blocked, or the robot has left it
    is_set: Callable[[], bool]
    is_running: bool = True
    failure: Reason | None = None


class Replanner:
    """Keeps a route for one trip published, or says why there is none."""

    def __init__(
        self, trip: Trip, costmap: LayeredCostmap, output: PlanOutput, config: NavigatorConfig
    ) -> None:
        self.trip = trip
        self.cursor: RouteCursor | None = None  # on the published route
        self.failure: Status | None = None  # why no route leads to the goal, if none does
        self._costmap, self._output, self._config = costmap, output, config
        self._leg_ends: list[float] = []  # m along the route to each waypoint
        self._robot: Pose | None = None  # where a search starts; None suspends planning
        self._attempt: _Attempt | None = None
        self._max_wait = min(config.max_wait_time, _LONGEST_WAIT * config.route_timeout)
        self._gain = 0.0  # m that new routes have saved since the last `update_pose`
        self._has_published = False  # whether the trip has had a path, even an empty one

    def update_pose(self, robot: Pose, now: float) -> float:
        """Take the pose that searches start from. Return how much nearer the route's end it is."""
        self._robot = robot
        if (attempt := self._attempt) and attempt.is_running and now - attempt.time > _GRACE_TIME:
            if attempt.is_urgent:
                detail = 'the path is no longer valid; searching for a new one'
                self._withdraw(Status(Level.WARN, Cause.REPLANNING, detail))
            elif self.cursor and self._costmap.has_pending_map:
                self._attempt = None  # cancel, as the path must first be checked on the new map
        if self.cursor is None:
            return 0.0
        before = self.cursor.along - self._gain
        self._gain = 0.0
        self.cursor.advance(robot, self._config.arrival_tolerance)
        while self._leg_ends and self.cursor.along >= self._leg_ends[0] - 1e-9:
            self._pass_waypoint()
        return self.cursor.along - before

    def suspend(self, status: Status) -> None:
        """Withdraw the path, and drop a search under way."""
        self.close()
        self._withdraw(status)

    def end_approach(self) -> None:
        """Withdraw the path once the robot is at its waiting place, which may be a waypoint."""
        assert self.failure
        while self._leg_ends:
            self._pass_waypoint()
        self._withdraw(self.failure)

    def publish_next_result(self) -> None:
        """Publish the next search's result, even if it has not changed."""
        self._has_published = False
        if self._attempt and not self._attempt.is_running:
            self._attempt = None

    def close(self) -> None:
        self._robot = self._attempt = None

    def replan(self, now: float, take_inputs: Callable[[], None]) -> Route | None:
        """Update the costmap, search if that is due, and return any route that is published."""
        planner, robot, costmap = self._update_costmap(now), self._robot, self._costmap
        if not (planner and robot and self._is_search_due(planner, robot, now)):
            return None

        def is_cancelled() -> bool:
            take_inputs()
            return attempt is not self._attempt or self.trip.frame != costmap.frame

        is_urgent = self._output.is_path_published and not self._is_route_valid(planner)
        self._attempt = attempt = _Attempt(robot, now, costmap.revision, is_urgent, is_cancelled)
        legs, route, failure = self._search(attempt)
        # A route out of a tight spot begins with blocked segments. Only new ones make it stale.
        blocked_before = blocked_segments(planner, route) if route else None
        if is_cancelled():
            return None

        # Check the result against the inputs that came during the search. Cancelling the search at
        # each new map would be simpler, but a stream of maps could then starve the robot of paths.
        planner = self._update_costmap(now) or planner
        attempt.is_running = False
        if route and blocked_before is not None:
            is_stale = bool((blocked_segments(planner, route) & ~blocked_before).any())
        else:
            is_stale = costmap.map_revision > attempt.revision
        if self._is_route_valid(planner) and (
            is_stale or not self._should_publish(route, failure)
        ):
            return None
        if is_stale:
            detail = 'the map changed during the search'
            self._withdraw(Status(Level.WARN, Cause.REPLANNING, detail))
            return None
        self.failure = self._explain(failure, len(legs)) if failure else None
        if route:
            self._publish(legs, route)
        elif self.failure:
            if not self._has_published:
                self._output.publish(None, self.trip.frame)
            self._has_published = True
            self._withdraw(self.failure)
        return route

    def _search(self, attempt: _Attempt) -> tuple[list[Route], Route | None, PlanningError | None]:
        """Return the free legs, the route to drive now, and any error that cut it short."""
        legs: list[Route] = []
        try:
            legs.extend(self.trip.search(self._costmap, attempt.robot, attempt, self._max_wait))
        except PlanningError as error:
            attempt.failure = error.reason
            approach = error.approach if isinstance(error, BlockedWayError) else None
            parts = [*legs, *filter(None, [approach])]
            return legs, (joined(parts) if parts and self.trip.awaited_route else None), error
        return legs, joined(legs), None

    def _pass_waypoint(self) -> None:
        del self._leg_ends[0]
        self.trip.pass_waypoint()
        self._attempt = None  # a search under way would lead back to it

    def _should_publish(self, route: Route | None, failure: PlanningError | None) -> bool:
        """Whether a result should replace the published route, which is still free."""
        if not (route and self.cursor):
            return False
        if failure:  # the waiting place may have moved ahead
            return bool(self.failure) and route.length > self.cursor.remaining + _MIN_EXTENSION
        return bool(self.failure) or not (route.kept and self._has_published)

    def _update_costmap(self, now: float) -> Planner | None:
        # The robot itself may have left the map on an earlier trip.
        self._costmap.extend_towards([*self.trip.goals, *filter(None, [self._robot])])
        return self._costmap.update(now, is_on_trip=True)

    def _is_search_due(self, planner: Planner, robot: Pose, now: float) -> bool:
        last = self._attempt
        if last is None or self._costmap.map_revision > last.revision:
            return True
        has_changed = self._costmap.revision > last.revision
        is_review_due = abs(now - last.time) >= _REVIEW_PERIOD
        if self.trip.awaited_route and (self.cursor is None or self._is_route_valid(planner)):
            return abs(now - last.time) >= _WAITING_PERIOD
        if self._is_route_valid(planner):
            others = self._costmap.obstacles.moving_obstacle_layer.moving_obstacles
            return is_review_due and (has_changed or oncoming(others, robot).points.size > 0)
        retry = robot.distance_to(last.robot) > 0.01 or last.failure == Reason.TIMEOUT
        return has_changed or (retry and is_review_due)

    def _is_route_valid(self, planner: Planner) -> bool:
        """Whether the robot is on its route, and the rest of that is free."""
        if (cursor := self.cursor) is None or (robot := self._robot) is None:
            return False
        if not can_rejoin(planner, cursor.route, cursor.along, cursor.offset, robot, self._config):
            return False
        return not blocked_segments(planner, cursor.route, cursor.along).any()

    def _publish(self, legs: list[Route], route: Route) -> None:
        self.trip.legs = [*legs, *[None] * (len(self.trip.goals) - len(legs))]
        to_waypoints = legs if self.failure else legs[:-1]
        ends = np.minimum(np.cumsum([leg.length for leg in to_waypoints]), route.length)
        self._leg_ends = ends.tolist()
        # Count a small change of length as progress or loss. A robot that is sent left and right
        # in turn advances along each route, but gets no nearer to the goal.
        if self.cursor and abs(saved := self.cursor.remaining - route.length) < _SIMILAR_LENGTH:
            self._gain += saved
        self.cursor, self._has_published = RouteCursor(route, stops=self._leg_ends), True
        self._output.publish(route, self.trip.frame)

    def _explain(self, failure: PlanningError, leg: int) -> Status:
        detail = f'{self.trip.prefix(leg)}{failure}'
        if isinstance(failure, BlockedWayError):
            return Status(Level.WARN, failure.cause, detail, failure.blockage.values)
        return Status(Level.WARN, Cause(failure.reason), detail)

    def _withdraw(self, status: Status) -> None:
        self.cursor, self.trip.legs = None, [None] * len(self.trip.goals)
        self._output.withdraw(self._costmap.frame)
        self._output.report(*status)
