"""The planner's conduct: when to plan, what to publish and when to withdraw it."""

import contextlib
import math
from dataclasses import dataclass
from threading import RLock

from grid_astar_planner.geometry import Pose
from grid_astar_planner.navigation.bulletin import Bulletin, Outlet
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
_GRACE = 0.2  # s for which a spoilt path stays out while its successor is searched for
_HEMMED_IN = (Reason.START_OCCUPIED, Reason.NO_VALID_PATH)


@dataclass
class _Attempt:
    """One search: what it was given, and what is left to do about it."""

    trip: Trip
    robot: Pose
    old: Route | None
    time: float
    edition: int
    map_edition: int
    urgent: bool  # it is still running, and the published path is no good
    failure: Reason | None = None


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
        self._config, self._localisation, self._bulletin = config, localisation, Bulletin(outlet)
        self._lock = RLock()
        self._robot: Pose | None = None  # set while the trip can be planned
        self._attempt: _Attempt | None = None
        self._latched = self._held = False  # by the watchdog: until a reset; at an obstacle

    def on_goal(self, goal: Pose, frame: str) -> None:
        """Start a new trip. A goal that is refused leaves the current trip as it is."""
        with self._lock:
            try:
                if self._latched:
                    raise ValueError('the watchdog holds a latched stop; reset it first')
                trip = self._in_map_frame(Trip(goal, frame))
                self._begin(trip.after(self.trip, self._config.max_deviation))
            except (ValueError, LookupError) as error:
                self.refuse('goal', error)

    def on_watchdog(self, level: Level, cause: str) -> None:
        """Drop the goal at a latched stop, so that a reset alone starts nothing (S16)."""
        with self._lock:
            self._latched = level == Level.ERROR
            self._held = cause in ('obstacle', 'slowed')
            if (
                self._latched or cause in ('clear', 'slowed')
            ) and not self._bulletin.has_sent_a_path:
                # The robot may be on the path of a planner that died before this one started.
                self._bulletin.publish(None, self.map.frame or '')
            if self._latched:
                self.abandon(
                    f'stopped: the watchdog latched ({cause}); reset it, then send a goal'
                )

    def abandon(self, why: str) -> None:
        """Drop the goal and withdraw the path."""
        with self._lock:
            self._begin(None)
            self._withdraw(why)

    def refuse(self, what: str, error: Exception) -> None:
        """Report bad input."""
        with self._lock:
            self._bulletin.refuse(what, error)

    def supervise(self, now: float) -> None:
        """Check that map and pose are usable, and notice arrival and a stand-off."""
        with self._lock:
            self._bulletin.tick(now)
            self._robot = None
            if problem := self.map.problem(now):
                self._suspend(problem)
            elif self.trip is not None:
                self._supervise_trip(self.trip, now)
            elif not self._latched:
                self._supervise_rest(now)

    def replan(self, now: float) -> None:
        """Take in new maps and scans, and search if they or the robot's place call for it."""
        trip = self.trip
        held = trip is not None and trip.holds_marks(now, self._config.obstacle_lifetime)
        planner = self.map.sync(now, expire=not held)
        with self._lock:
            attempt = planner and self._next_attempt(planner, now)
        if not (planner and attempt):
            return

        outcome: Route | PlanningError | None
        try:
            outcome = self._search(planner, attempt)
            blocked_before = outcome.blocked(planner)  # only the way out of a blocked start
        except PlanningError as error:
            outcome, attempt.failure = error, error.reason

        # The result is judged on what has arrived meanwhile. To cancel the search at each new
        # map would be simpler, but a stream of maps could then starve the robot of a path.
        planner = self.map.sync(now, expire=False) or planner
        if isinstance(outcome, Route):
            stale = bool((outcome.blocked(planner) & ~blocked_before).any())
        else:
            stale = self.map.map_edition != attempt.map_edition
        with self._lock:
            attempt.urgent = False
            if attempt is self._attempt and attempt.trip.frame == self.map.frame:
                self._conclude(planner, attempt, None if stale else outcome)

    def _next_attempt(self, planner: Planner, now: float) -> _Attempt | None:
        trip, robot, last = self.trip, self._robot, self._attempt
        if trip is None or robot is None:
            return None
        holds = self._holds(planner, trip.route, robot)
        if last is not None and last.map_edition == self.map.map_edition:
            changed = last.edition != self.map.edition
            rested = abs(now - last.time) >= _REVIEW_PERIOD
            retry = robot.distance_to(last.robot) > 0.01 or last.failure == Reason.TIMEOUT
            due = changed and rested if holds else changed or (retry and rested)
            if not due:
                return None
        editions = self.map.edition, self.map.map_edition
        urgent = not holds and self._bulletin.route is not None
        self._attempt = _Attempt(trip, robot, trip.route, now, *editions, urgent)
        return self._attempt

    def _holds(self, planner: Planner, route: Route | None, robot: Pose) -> bool:
        """Whether the robot is on the route, and the rest of it is free."""
        if route is None:
            return False
        along, offset = route.project(robot)
        return offset <= self._config.max_deviation and not route.blocked(planner, along).any()

    def _search(self, planner: Planner, attempt: _Attempt) -> Route:
        trip, robot = attempt.trip, attempt.robot
        try:
            return choose_route(planner, robot, trip.goal, attempt.old, trip.cancel)
        except PlanningError as error:
            if error.reason in _HEMMED_IN and self.map.has_marks_near(robot):
                trail, radius = trip.trail[:-1], self._config.circumscribed_radius
                if route := back_out(planner, robot, trail, trip.goal, radius, trip.cancel):
                    return route
            raise

    def _conclude(
        self, planner: Planner, attempt: _Attempt, outcome: Route | PlanningError | None
    ) -> None:
        trip, is_better = attempt.trip, isinstance(outcome, Route) and not outcome.kept
        if not is_better and self._holds(planner, trip.route, attempt.robot):
            return
        if isinstance(outcome, Route):
            trip.route, trip.answered = outcome, True
            self._bulletin.publish(outcome, trip.frame)
            self._bulletin.say(Level.OK, 'following: the route is clear', again=True)
        elif outcome is None:
            self._withdraw('replanning: the map changed during the search')
        else:
            if not trip.answered:
                self._bulletin.publish(None, trip.frame)
            trip.answered = True
            self._withdraw(f'{outcome.reason}: {outcome}')

    def _supervise_trip(self, trip: Trip, now: float) -> None:
        cause = 'bad goal'
        try:
            if (moved := self._in_map_frame(trip)) is not trip:
                self._begin(trip := moved)
            cause = 'no pose'
            self._robot = robot = self._localisation.current(trip.frame, now)
        except LookupError as error:
            self._suspend(f'{cause}: {error}')
            return

        if problem := self.map.scans.problem:
            self._bulletin.refuse('scan', LookupError(problem))
        trip.track(robot, now, self._held)
        if self._attempt and self._attempt.urgent and now - self._attempt.time > _GRACE:
            self._withdraw('replanning: the old path is no good, and the search takes a while')
        if trip.route is None:
            return
        along, offset = trip.route.project(robot)
        if math.hypot(trip.route.length - along, offset) <= self._config.arrival_tolerance:
            self._begin(None)  # the path stays: the robot has its last steps and its turn to make
            self._bulletin.say(Level.OK, 'arrived: waiting for a goal')
        elif trip.held_for >= self._config.standoff_time:
            ahead = along + self._config.circumscribed_radius + self._config.safety_margin
            self.map.on_standoff(trip.route.points_at(ahead), now)
            trip.held_for = 0.0

    def _supervise_rest(self, now: float) -> None:
        """Nothing checks a finished path, so it stays only while the robot is at its end."""
        route, frame = self._bulletin.route, self.map.frame or ''
        if route is not None:
            reach = self._config.arrival_tolerance + self._config.max_deviation
            with contextlib.suppress(LookupError):
                robot = self._localisation.current(frame, now)
                if math.dist(robot[:2], route.poses[-1, :2]) <= reach:
                    return
            self._bulletin.publish(None, frame)
        self._bulletin.say(Level.OK, 'idle: waiting for a goal')

    def _in_map_frame(self, trip: Trip) -> Trip:
        frame = self.map.frame
        if frame is None or frame == trip.frame:
            return trip
        return Trip(self._localisation.convert(trip.goal, trip.frame, frame), frame)

    def _begin(self, trip: Trip | None) -> None:
        """Replace the trip. A search for the old one ends, and its result is dropped."""
        if self.trip is not None:
            self.trip.cancel.set()
        self.trip, self._robot, self._attempt = trip, None, None

    def _suspend(self, why: str) -> None:
        """Withdraw the path, and drop the result of a search under way, but keep the goal."""
        self._attempt = None
        self._withdraw(why)

    def _withdraw(self, why: str) -> None:
        if self.trip is not None:
            self.trip.route = None
        if self._bulletin.route is not None:
            self._bulletin.publish(None, self.map.frame or '')
        self._bulletin.say(Level.WARN, why)
