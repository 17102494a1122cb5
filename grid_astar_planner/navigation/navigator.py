"""The re-planning state machine: when to search, what to publish and when to withdraw it."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.model.route import Route
from grid_astar_planner.model.status import Cause, Level, Status
from grid_astar_planner.navigation.plan_status import PlanSink, PlanStatus
from grid_astar_planner.navigation.route_keeping import blocked_segments
from grid_astar_planner.navigation.trip import Trip
from grid_astar_planner.planning.errors import PlanningError, Reason
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.safety.verdict import WatchdogState
from grid_astar_planner.settings.navigation import NavigatorConfig

_REVIEW_PERIOD = 0.5  # s; how often changing marks may bring a search for a better route
_GRACE = 0.2  # s for which a blocked path stays published while its successor is searched for


@dataclass
class _Attempt:
    """One search: what it was given, and what is left to do about it. It is its own `Cancel`."""

    robot: Pose
    time: float
    revision: int
    urgent: bool  # it is still running, and the published path is no good
    is_set: Callable[[], bool]
    failure: Reason | None = None


class Navigator:
    """Keeps a path to the newest goal published, or says why there is none.

    Call `supervise` and `replan` after each input and about ten times a second, all on one thread.
    """

    def __init__(
        self, config: NavigatorConfig, localisation: Localisation, sink: PlanSink
    ) -> None:
        self.costmap = LayeredCostmap(config, localisation)
        self.published = PlanStatus(sink)
        self.trip: Trip | None = None
        self._config, self._localisation = config, localisation
        self._robot: Pose | None = None  # set while the trip can be planned
        self._attempt: _Attempt | None = None
        self._is_answered = False  # whether a path, be it empty, has gone out for the trip
        self._watchdog, self._follower = WatchdogState(), Cause.UNKNOWN

    def on_goal(self, goal: Pose, frame: str) -> None:
        """Start a new trip. A goal that is refused leaves the current trip as it is."""
        try:
            if self._watchdog.is_latched:
                raise ValueError('the watchdog holds a latched stop; reset it first')
            if not all(map(math.isfinite, goal)):
                raise ValueError(f'it is not finite: {tuple(goal)}')
            self._begin(self._trip_to(goal, frame))
        except (ValueError, LookupError) as error:
            self.published.refuse(Cause.BAD_GOAL, error)

    def on_watchdog(self, state: WatchdogState) -> None:
        """Drop the goal at a latched stop, so that a reset alone starts nothing (S16)."""
        self._watchdog = state
        is_driving = state.cause in (Cause.CLEAR, Cause.SLOWED)
        if (state.is_latched or is_driving) and not self.published.has_sent_a_path:
            # The robot may be on the path of a planner that died before this one started.
            self.published.publish(None, self.costmap.frame)
        if state.is_latched:
            detail = f'the watchdog latched ({state.cause}); reset it, then send a goal'
            self.abandon(Cause.STOPPED, detail)

    def on_follower(self, status: Status) -> None:
        self._follower = status.cause

    def abandon(self, cause: Cause, detail: str) -> None:
        """Drop the goal and withdraw the path."""
        self._begin(None)
        self._withdraw(cause, detail)

    def supervise(self, now: float) -> None:
        """Check that map and pose are usable, and notice arrival and a stand-off. It is quick."""
        self.published.tick(now)
        self._robot = None
        if problem := self.costmap.problem(now):
            self._suspend(problem.cause, problem.detail)
        elif self.trip is not None:
            self._supervise_trip(self.trip, now)
        elif not self._watchdog.is_latched:
            self._supervise_rest(now)

    def replan(self, now: float, take_inputs: Callable[[], None] = lambda: None) -> None:
        """Update the costmap, and search if that or the robot's place calls for it.

        During a long search it calls `take_inputs`, which may call any other method.
        """
        planner, trip, robot = self._update_costmap(now), self.trip, self._robot
        if not (planner and trip and robot and self._is_search_due(planner, trip, robot, now)):
            return

        def is_obsolete() -> bool:
            take_inputs()
            return attempt is not self._attempt or trip.frame != self.costmap.frame

        urgent = bool(self.published.path_end) and not self._holds(planner, trip, robot)
        self._attempt = attempt = _Attempt(robot, now, self.costmap.revision, urgent, is_obsolete)
        outcome: Route | PlanningError
        try:
            (outcome,) = trip.search(self.costmap, robot, attempt)
            blocked_before = blocked_segments(planner, outcome)  # the way out of a blocked start
        except PlanningError as error:
            outcome, attempt.failure = error, error.reason
        if is_obsolete():
            return

        # The result is judged on what has arrived meanwhile. To cancel the search at each new
        # map would be simpler, but a stream of maps could then starve the robot of a path.
        planner, attempt.urgent = self._update_costmap(now) or planner, False
        if isinstance(outcome, Route):
            is_stale = bool((blocked_segments(planner, outcome) & ~blocked_before).any())
        else:
            is_stale = self.costmap.map_revision > attempt.revision
        is_better = isinstance(outcome, Route) and not (outcome.kept or is_stale)
        if is_better or not self._holds(planner, trip, robot):
            self._conclude(trip, None if is_stale else outcome)

    def _update_costmap(self, now: float) -> Planner | None:
        return self.costmap.update(now, self.trip.progress.moved_at if self.trip else -math.inf)

    def _is_search_due(self, planner: Planner, trip: Trip, robot: Pose, now: float) -> bool:
        last = self._attempt
        if last is None or self.costmap.map_revision > last.revision:
            return True
        changed = self.costmap.revision > last.revision
        rested = abs(now - last.time) >= _REVIEW_PERIOD
        if self._holds(planner, trip, robot):
            return changed and rested
        retry = robot.distance_to(last.robot) > 0.01 or last.failure == Reason.TIMEOUT
        return changed or (retry and rested)

    def _holds(self, planner: Planner, trip: Trip, robot: Pose) -> bool:
        """Whether the robot is on its route, and the rest of that is free."""
        if (route := trip.legs[0]) is None:
            return False
        along, offset = route.project(robot)
        is_on_route = offset <= self._config.max_deviation
        return is_on_route and not blocked_segments(planner, route, along).any()

    def _conclude(self, trip: Trip, outcome: Route | PlanningError | None) -> None:
        if isinstance(outcome, Route):
            trip.legs, self._is_answered = [outcome], True
            self.published.publish(outcome, trip.frame)
            self.published.say(Level.OK, Cause.FOLLOWING, 'the route is clear')
        elif outcome is None:
            self._withdraw(Cause.REPLANNING, 'the map changed during the search')
        else:
            if not self._is_answered:
                self.published.publish(None, trip.frame)
            self._is_answered = True
            self._withdraw(Cause(outcome.reason), str(outcome))

    def _supervise_trip(self, trip: Trip, now: float) -> None:
        cause, config = Cause.BAD_GOAL, self._config
        try:
            if trip.frame != self.costmap.frame:
                self._begin(trip := self._trip_to(trip.goals[0], trip.frame))
            cause = Cause.NO_POSE
            self._robot = robot = self._localisation.current(trip.frame, now)
        except LookupError as error:
            self._suspend(cause, str(error))
            return

        if problem := self.costmap.obstacles.pending.problem:
            self.published.refuse(Cause.BAD_SCAN, LookupError(problem))
        if self._attempt and self._attempt.urgent and now - self._attempt.time > _GRACE:
            self._withdraw(
                Cause.REPLANNING, 'the old path is no good, and the search takes a while'
            )
        is_held = self._watchdog.cause in (Cause.OBSTACLE, Cause.SLOWED)
        is_held |= self._follower == Cause.BLOCKED
        trip.progress.track(robot, now, is_held and bool(trip.legs[0]))
        if (route := trip.legs[0]) is None:
            return
        along, offset = route.project(robot)
        if math.hypot(route.length - along, offset) <= config.arrival_tolerance:
            self._begin(None)  # the path stays: the robot has its last steps and its turn to make
            self.published.say(Level.OK, Cause.ARRIVED, 'waiting for a goal')
        elif trip.progress.held_for >= config.standoff_time:
            ahead = along + config.robot.body.radius + config.robot.safety_margin
            self.costmap.obstacles.add_standoff(route.points_at(ahead), now)
            trip.progress.held_for = 0.0

    def _supervise_rest(self, now: float) -> None:
        """Nothing checks a finished path, so it stays only while the robot is at its end."""
        if end := self.published.path_end:
            reach = self._config.arrival_tolerance + self._config.max_deviation
            with contextlib.suppress(LookupError):
                if self._localisation.current(self.costmap.frame, now).distance_to(end) <= reach:
                    return
            self.published.publish(None, self.costmap.frame)
        self.published.say(Level.OK, Cause.IDLE, 'waiting for a goal')

    def _trip_to(self, goal: Pose, frame: str) -> Trip:
        """Before the first map, the goal stays in its own frame."""
        target = self.costmap.frame or frame
        return Trip(
            [self._localisation.convert(goal, frame, target)], target, self._config, self.trip
        )

    def _begin(self, trip: Trip | None) -> None:
        """Replace the trip. A search for the old one ends, and its result is dropped."""
        self.trip, self._robot, self._attempt, self._is_answered = trip, None, None, False

    def _suspend(self, cause: Cause, detail: str) -> None:
        """Withdraw the path, and drop a search under way, but keep the goal."""
        self._attempt = None
        self._withdraw(cause, detail)

    def _withdraw(self, cause: Cause, detail: str) -> None:
        if self.trip is not None:
            self.trip.legs = [None]
        if self.published.path_end:
            self.published.publish(None, self.costmap.frame)
        self.published.say(Level.WARN, cause, detail)
