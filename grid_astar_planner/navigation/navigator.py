"""The planner's conduct: when to plan, what to publish and when to withdraw it."""

import math
from threading import RLock
from typing import NamedTuple, Protocol

import numpy as np

from grid_astar_planner.geometry import Floats, Pose
from grid_astar_planner.navigation.live_map import LiveMap
from grid_astar_planner.navigation.localisation import Localisation
from grid_astar_planner.navigation.retreat import back_out
from grid_astar_planner.navigation.route import Route, choose_route
from grid_astar_planner.navigation.trip import Trip
from grid_astar_planner.planning.errors import PlanningError, Reason
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.safety.verdict import Level
from grid_astar_planner.settings.navigation import NavigatorConfig

_REVIEW_PERIOD = 0.5  # s; how often changing marks may bring a search for a better route
_HEMMED_IN = (Reason.START_OCCUPIED, Reason.NO_VALID_PATH)
_NO_PATH = np.empty((0, 3))


class Outlet(Protocol):
    """Where a navigator's results go."""

    def path(self, poses: Floats, frame: str) -> None:
        """Take a new path. An empty one withdraws the last."""

    def status(self, level: Level, message: str, **values: object) -> None:
        """Take the state of things, as 'cause: detail'."""


class _Attempt(NamedTuple):
    """What the last search was given."""

    trip: Trip
    robot: Pose
    time: float
    edition: int
    map_edition: int


class Navigator:
    """Keeps a path to the newest goal published, or says why there is none.

    Call `supervise` and `replan` after each input and about ten times a second. Only `replan`
    is slow. It may run on a thread of its own, while all else is called from another.
    """

    def __init__(
        self, config: NavigatorConfig, localisation: Localisation, outlet: Outlet
    ) -> None:
        self.map = LiveMap(config, localisation)
        self.trip: Trip | None = None
        self._config, self._localisation, self._outlet = config, localisation, outlet
        self._lock = RLock()
        self._robot: Pose | None = None  # set while the trip can be planned
        self._published: Route | None = None
        self._report: tuple[Level, str] | None = None
        self._latched = False
        self._held = False  # by the watchdog, at an obstacle
        self._attempt: _Attempt | None = None

    def on_goal(self, goal: Pose, frame: str) -> None:
        """Start a new trip. A goal that is refused leaves the current trip as it is."""
        with self._lock:
            try:
                trip = Trip(goal, frame)
                self._move_to_map_frame(trip)
                if self._latched:
                    raise ValueError('the watchdog holds a latched stop; reset it first')
            except (ValueError, LookupError) as error:
                self.refuse('goal', error)
                return
            self._end_trip()
            self.trip, self._report = trip, None

    def on_watchdog(self, level: Level, cause: str) -> None:
        """Drop the goal at a latched stop, so that a reset alone starts nothing (S16)."""
        with self._lock:
            self._latched = level == Level.ERROR
            self._held = level == Level.WARN and cause == 'obstacle'
            if self._latched:
                self.abandon(
                    f'stopped: the watchdog latched ({cause}); reset it, then send a goal'
                )

    def abandon(self, why: str) -> None:
        """Drop the goal and withdraw the path."""
        with self._lock:
            self._end_trip()
            self._withdraw(why)

    def refuse(self, what: str, error: Exception) -> None:
        """Report bad input. The message stands until something else happens."""
        with self._lock:
            self._outlet.status(Level.WARN, f'bad {what}: {error}')

    def supervise(self, now: float) -> None:
        """Check that map and pose are usable, and notice arrival and a stand-off."""
        with self._lock:
            trip, self._robot = self.trip, None
            if problem := self.map.problem(now):
                self._withdraw(problem)
                self._attempt = None
            elif trip is None:
                if not self._latched and self._published is None:
                    self._say(Level.OK, 'idle: waiting for a goal')
            else:
                self._robot = self._locate(trip, now)
                if self._robot is not None:
                    self._follow_progress(trip, self._robot, now)

    def replan(self, now: float) -> None:
        """Take in new maps and scans, and search if they or the robot's place call for it."""
        trip = self.trip
        expire = trip is None or not trip.holds_marks(now, self._config.obstacle_lifetime)
        planner = self.map.sync(now, expire=expire)
        with self._lock:
            robot, old = self._robot, trip.route if trip else None
            if not (planner and trip and robot and trip is self.trip):
                return
            if not self._is_due(planner, trip, robot, now):
                return
            self._attempt = _Attempt(trip, robot, now, self.map.edition, self.map.map_edition)

        outcome: Route | PlanningError | None
        try:
            outcome = self._search(planner, trip, robot, old)
            way_out = outcome.blocked(planner)
        except PlanningError as error:
            outcome = error

        # The result is judged on what has arrived meanwhile. To cancel the search at each new
        # map would be simpler, but a stream of maps could then starve the robot of a path.
        searched = self.map.map_edition
        planner = self.map.sync(now, expire=False) or planner
        if isinstance(outcome, PlanningError) and self.map.map_edition != searched:
            outcome = None
        if isinstance(outcome, Route) and (outcome.blocked(planner) & ~way_out).any():
            outcome = None
        with self._lock:
            if trip is self.trip and self._robot is not None and trip.frame == self.map.frame:
                self._conclude(planner, trip, robot, outcome)

    def _search(self, planner: Planner, trip: Trip, robot: Pose, old: Route | None) -> Route:
        try:
            return choose_route(planner, robot, trip.goal, old, trip.cancel)
        except PlanningError as error:
            if error.reason in _HEMMED_IN and self.map.has_marks_near(robot):
                trail, radius = trip.trail[:-1], self._config.circumscribed_radius
                if route := back_out(planner, robot, trail, trip.goal, radius, trip.cancel):
                    return route
            raise

    def _is_due(self, planner: Planner, trip: Trip, robot: Pose, now: float) -> bool:
        last = self._attempt
        if last is None or last.trip is not trip or last.map_edition != self.map.map_edition:
            return True
        changed = last.edition != self.map.edition
        rested = abs(now - last.time) >= _REVIEW_PERIOD
        if trip.route is None:
            return changed or (rested and robot.distance_to(last.robot) > 0.01)
        along, offset = trip.route.project(robot)
        if offset > self._config.max_deviation:
            return True
        return changed and (rested or bool(trip.route.blocked(planner, along).any()))

    def _conclude(
        self, planner: Planner, trip: Trip, robot: Pose, outcome: Route | PlanningError | None
    ) -> None:
        old_holds = False
        if trip.route is not None:
            along, offset = trip.route.project(robot)
            on_route = offset <= self._config.max_deviation
            old_holds = on_route and not trip.route.blocked(planner, along).any()

        if isinstance(outcome, PlanningError):
            if not old_holds:
                self._withdraw(f'{outcome.reason}: {outcome}', announce=True)
        elif outcome is None:
            if not old_holds:
                self._withdraw('replanning: the map changed during the search')
        elif outcome.kept and old_holds:
            self._say(Level.OK, 'following: the route is clear')
        else:
            trip.route = self._published = outcome
            self._outlet.path(outcome.poses, trip.frame)
            self._report = None
            self._say(Level.OK, 'following: the route is clear')

    def _locate(self, trip: Trip, now: float) -> Pose | None:
        try:
            cause = 'bad goal'
            self._move_to_map_frame(trip)
            cause = 'no pose'
            return self._localisation.current(trip.frame, now)
        except LookupError as error:
            self._withdraw(f'{cause}: {error}')
            self._attempt = None
            return None

    def _move_to_map_frame(self, trip: Trip) -> None:
        frame = self.map.frame
        if frame is not None and trip.frame != frame:
            trip.goal = self._localisation.convert(trip.goal, trip.frame, frame)
            trip.frame, trip.route, trip.trail, self._attempt = frame, None, [], None

    def _follow_progress(self, trip: Trip, robot: Pose, now: float) -> None:
        trip.track(robot, now, self._held)
        if trip.route is None:
            return
        along, offset = trip.route.project(robot)
        if math.hypot(trip.route.length - along, offset) <= self._config.arrival_tolerance:
            self._end_trip()  # the path stays: the robot has its last steps and its turn to make
            self._say(Level.OK, 'arrived: waiting for a goal')
        elif trip.held_for >= self._config.standoff_time:
            ahead = along + self._config.circumscribed_radius + self._config.safety_margin
            self.map.on_standoff(trip.route.points_at(ahead), now)
            trip.held_for = 0.0

    def _end_trip(self) -> None:
        if self.trip is not None:
            self.trip.cancel.set()
        self.trip = self._robot = None

    def _withdraw(self, why: str, announce: bool = False) -> None:
        """Take back the path. `announce` also answers a new goal that never had one."""
        if self._published is not None or (announce and self._report != (Level.WARN, why)):
            self._outlet.path(_NO_PATH, self.map.frame or '')
        self._published = None
        if self.trip is not None:
            self.trip.route = None
        self._say(Level.WARN, why)

    def _say(self, level: Level, message: str) -> None:
        if self._report != (level, message):
            self._report, route = (level, message), self._published
            values = {'length': route.length, 'goal_offset': route.goal_offset} if route else {}
            self._outlet.status(level, message, **{k: f'{v:.3f}' for k, v in values.items()})
