"""The re-planning state machine: when to search, what to publish and when to withdraw it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.route import Route, RouteCursor, joined
from grid_astar_planner.model.status import Cause, Level
from grid_astar_planner.navigation.plan_status import PlanStatus
from grid_astar_planner.navigation.route_keeping import blocked_segments
from grid_astar_planner.navigation.trip import Trip
from grid_astar_planner.planning.errors import PlanningError, Reason
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.settings.navigation import NavigatorConfig

_REVIEW_PERIOD = 0.5  # s; how often changing marks may bring a search for a better route
_DETOUR = 2.0  # m by which two routes differ, if they go quite different ways
_PATIENCE = 1.0  # s that the watchdog may take to tell a passer-by from an obstacle
_GRACE = 0.2  # s for which a blocked path stays published while its successor is searched for


@dataclass
class _Attempt:
    """One search: what it was given, and what is left to do about it. It is its own `Cancel`."""

    robot: Pose
    time: float
    revision: int
    urgent: bool  # the published path is no good
    is_set: Callable[[], bool]  # takes in the queued inputs, and says whether it is obsolete
    is_running: bool = True
    failure: Reason | None = None


class Replanner:
    """Keeps a route for one trip published, or says why there is none."""

    def __init__(
        self, trip: Trip, costmap: LayeredCostmap, published: PlanStatus, config: NavigatorConfig
    ) -> None:
        self.trip = trip
        self.cursor: RouteCursor | None = None  # on the published route
        self.failure: Reason | None = None  # of the last search
        self._costmap, self._published, self._config = costmap, published, config
        self._leg_ends: list[float] = []  # how far along the route its waypoints lie
        self._robot: Pose | None = None  # set while the trip can be planned
        self._attempt: _Attempt | None = None
        self._held = -math.inf, 0  # the last time and revision at which the route was free
        self._is_answered = False  # whether a path, be it empty, has gone out for the trip

    def follow(self, robot: Pose, now: float) -> float:
        """Take the robot's pose, and return how much further along the route it is."""
        self._robot = robot
        if (attempt := self._attempt) and attempt.is_running and now - attempt.time > _GRACE:
            if attempt.urgent:
                detail = 'the old path is no good, and the search takes a while'
                self._withdraw(Cause.REPLANNING, detail)
            elif self.cursor and self._costmap.has_map_news:
                self._attempt = None  # to check the path comes before looking for a better one
        if self.cursor is None:
            return 0.0
        self.trip.keep_right(self._costmap, robot, now)
        before = self.cursor.along
        self.cursor.advance(robot, self._config.arrival_tolerance)
        while self._leg_ends and self.cursor.along >= self._leg_ends[0] - 1e-9:
            del self._leg_ends[0]
            self.trip.pass_waypoint()
            self._attempt = None  # a search under way would lead back to it
        return self.cursor.along - before

    def suspend(self, cause: Cause, detail: str) -> None:
        """Withdraw the path, and drop a search under way."""
        self.close()
        self._withdraw(cause, detail)

    def answer_again(self) -> None:
        """Publish the next result, also if it is no news."""
        self._is_answered = False
        if self._attempt and not self._attempt.is_running:
            self._attempt = None

    def close(self) -> None:
        self._robot = self._attempt = None

    def replan(self, now: float, take_inputs: Callable[[], None]) -> None:
        """Update the costmap, and search if that or the robot's place calls for it."""
        planner, robot, costmap = self._update_costmap(now), self._robot, self._costmap
        if not (planner and robot and self._is_search_due(planner, robot, now)):
            return

        def is_obsolete() -> bool:
            take_inputs()
            return attempt is not self._attempt or self.trip.frame != costmap.frame

        urgent = self._published.is_path_out and not self._holds(planner)
        self._attempt = attempt = _Attempt(robot, now, costmap.revision, urgent, is_obsolete)
        legs: list[Route] = []
        failure = None
        try:
            legs.extend(self.trip.search(costmap, robot, attempt))
            route = joined(legs)
            blocked_before = blocked_segments(planner, route)  # the way out of a blocked start
        except PlanningError as error:
            failure, attempt.failure = error, error.reason
        if is_obsolete():
            return

        # The result is judged on what has arrived meanwhile. To cancel the search at each new
        # map would be simpler, but a stream of maps could then starve the robot of a path.
        planner, attempt.is_running = self._update_costmap(now) or planner, False
        if failure:
            is_stale = costmap.map_revision > attempt.revision
        else:
            is_stale = bool((blocked_segments(planner, route) & ~blocked_before).any())
        if (failure or is_stale or (route.kept and self._is_answered)) and self._holds(planner):
            return
        if self._may_be_a_passer_by(planner, math.inf if failure else route.length, now):
            self._attempt = None
        elif is_stale:
            self._withdraw(Cause.REPLANNING, 'the map changed during the search')
        elif failure:
            self._report(failure, len(legs))
        else:
            self._publish(legs, route)

    def _update_costmap(self, now: float) -> Planner | None:
        # The robot itself may have left the map on an earlier trip.
        self._costmap.explore_towards([*self.trip.goals, *filter(None, [self._robot])])
        return self._costmap.update(now, self.trip.trail.moved_at)

    def _is_search_due(self, planner: Planner, robot: Pose, now: float) -> bool:
        last = self._attempt
        if last is None or self._costmap.map_revision > last.revision:
            return True
        changed = self._costmap.revision > last.revision
        rested = abs(now - last.time) >= _REVIEW_PERIOD
        if self._holds(planner):
            self._held = now, self._costmap.revision
            return changed and rested
        retry = robot.distance_to(last.robot) > 0.01 or last.failure == Reason.TIMEOUT
        return changed or (retry and rested)

    def _holds(self, planner: Planner) -> bool:
        """Whether the robot is on its route, and the rest of that is free."""
        if (cursor := self.cursor) is None or cursor.offset > self._config.max_deviation:
            return False
        return not blocked_segments(planner, cursor.route, cursor.along).any()

    def _may_be_a_passer_by(self, planner: Planner, new_length: float, now: float) -> bool:
        """Whether new marks call for a detour, far enough ahead to wait and see if they stay."""
        (time, revision), cursor, robot = self._held, self.cursor, self._config.robot
        if not cursor or abs(now - time) > _PATIENCE or self._costmap.map_revision > revision:
            return False
        if new_length < cursor.remaining + _DETOUR:
            return False
        (blocked,) = blocked_segments(planner, cursor.route, cursor.along).nonzero()
        speed = robot.max_linear_speed
        needed = speed * (_PATIENCE + robot.reaction_time + speed / robot.linear_deceleration / 2)
        first = cursor.route.index_at(cursor.along) + blocked[:1]
        return bool((cursor.route.distances[first] > cursor.along + needed).any())

    def _publish(self, legs: list[Route], route: Route) -> None:
        self.trip.legs = [*legs, *[None] * (len(self.trip.goals) - len(legs))]
        ends = np.minimum(np.cumsum([leg.length for leg in legs[:-1]]), route.length)
        self._leg_ends = ends.tolist()
        self.cursor, self.failure = RouteCursor(route, stops=self._leg_ends), None
        self._is_answered = True
        self._published.publish(route, self.trip.frame)

    def _report(self, failure: PlanningError, leg: int) -> None:
        if not self._is_answered:
            self._published.publish(None, self.trip.frame)
        self._is_answered, self.failure = True, failure.reason
        self._withdraw(Cause(failure.reason), f'{self.trip.name_of(leg)}{failure}')

    def _withdraw(self, cause: Cause, detail: str) -> None:
        self.cursor, self.trip.legs = None, [None] * len(self.trip.goals)
        self._published.withdraw(self._costmap.frame)
        self._published.say(Level.WARN, cause, detail)
