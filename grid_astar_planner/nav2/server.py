"""Answering requests for paths, as Nav2's planner_server does."""

import contextlib
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import Floats, FramedPose, Pose, checked_pose
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.model.route import Route, joined
from grid_astar_planner.model.status import Blockage, Cause
from grid_astar_planner.model.watchdog_state import WatchdogState
from grid_astar_planner.nav2.published_footprint import PublishedFootprint
from grid_astar_planner.nav2.requests import PathAnswer, PathCheck, PathRequest, invalid_poses
from grid_astar_planner.navigation.blockage import BlockedWayError
from grid_astar_planner.navigation.navigator import Navigator
from grid_astar_planner.navigation.trip import Trip
from grid_astar_planner.planning.errors import PlanningError, Reason
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.settings.navigation import ServerConfig

_REMEMBERED_REQUESTS = 8  # of each kind, so that one client does not make another lose its route
_TRIP_LIFETIME = 30.0  # s after which a request for the same goal is a new trip

_History = deque[tuple[float, Trip]]  # with the time of each request


class _RefusalError(Exception):
    """Ends a request without a path."""

    def __init__(self, error: Cause, message: str, blockage: Blockage | None = None) -> None:
        self.answer = PathAnswer(error, message, blockage=blockage)


class PathServer:
    """Answers requests on its own costmap, or on a navigator's. Call all methods on one thread.

    During a search it calls `take_inputs`, so that a navigator can still be paused or cancelled.
    """

    def __init__(
        self,
        config: ServerConfig,
        localisation: Localisation,
        navigator: Navigator | None = None,
        take_inputs: Callable[[], None] = lambda: None,
    ) -> None:
        self._take_inputs = take_inputs
        self.costmap = navigator.costmap if navigator else LayeredCostmap(config, localisation)
        self._navigator, self._robot = navigator, config.robot
        self.repeated_goal: Pose | None = None  # the latest goal that was requested twice
        self._config, self._localisation, self._watchdog = config, localisation, WatchdogState()
        self._footprint = PublishedFootprint(localisation)
        self._from_the_robot: _History = deque(maxlen=_REMEMBERED_REQUESTS)
        self._from_elsewhere: _History = deque(maxlen=_REMEMBERED_REQUESTS)

    @property
    def trip(self) -> Trip | None:
        """The latest trip that starts at the robot."""
        return self._from_the_robot[-1][1] if self._from_the_robot else None

    @property
    def _is_navigator_driving(self) -> bool:
        return bool(self._navigator and self._navigator.trip)

    def on_watchdog(self, state: WatchdogState) -> None:
        self._watchdog = state

    def on_load(self, name: str) -> None:
        """Plan with the load's outline, or raise ValueError if there is no such load."""
        self._config = self._config.changed(load=name)
        self._update_outline()

    def on_footprint(self, corners: Floats, frame: str, stamp: float) -> None:
        """Take the footprint that Nav2's costmap publishes, or raise ValueError."""
        self._footprint.receive(corners, frame, stamp)

    def update(self, now: float) -> Planner | None:
        """Track the robot and update the costmap. Call this often, so that requests are quick."""
        if self._footprint.update():
            self._update_outline()
        last_robot, self._robot = self._robot, self.costmap.config.robot
        for history in (self._from_the_robot, self._from_elsewhere):
            if self._robot is not last_robot and self._robot != last_robot:
                history.clear()  # its routes were for another outline
            while history and abs(now - history[0][0]) > _TRIP_LIFETIME:
                history.popleft()
        if not (self._from_the_robot or self._from_elsewhere):
            self.repeated_goal = None
        if trip := self.trip:
            with contextlib.suppress(LookupError):
                trip.history.add_pose(self._localisation.current(trip.frame, now))
        return self._update_costmap(now, is_on_trip=trip is not None)

    def compute(self, request: PathRequest, now: float) -> PathAnswer:
        """Return a path or the reason why there is none. It never raises."""
        began = time.perf_counter()
        try:
            answer = self._compute(request, now)
        except _RefusalError as refusal:
            answer = refusal.answer
        except Exception as error:  # noqa: BLE001
            answer = PathAnswer(Cause.UNKNOWN, f'the planner raised {error!r}')
        return replace(answer, seconds=time.perf_counter() - began)

    def check(self, check: PathCheck, now: float) -> list[int]:
        """Return the poses ahead of the robot that fail, or all that fail if it is not located.

        Raises ValueError or LookupError if the path cannot be checked.
        """
        if not len(check.poses) or not np.isfinite(check.poses).all():
            raise ValueError('it is empty or not finite')
        if problem := self.costmap.problem(now):
            raise LookupError(problem.message)
        planner, frame = self.update(now), self.costmap.frame
        assert planner
        link = self._localisation.convert(Pose(), check.frame, frame)
        poses = np.column_stack(
            [link.to_parent(check.poses[:, :2]), check.poses[:, 2:] + link.yaw]
        )
        route, along = Route(poses), 0.0
        with contextlib.suppress(LookupError):
            robot = self._localisation.current(frame, now)
            along = route.first_pass(robot, self._config.max_deviation)
        return invalid_poses(planner, route, along, check)

    def _update_outline(self) -> None:
        self.costmap.set_outline(**self._footprint.outline_settings(self._config))

    def _update_costmap(self, now: float, *, is_on_trip: bool) -> Planner | None:
        """Marks expire only between trips, and a navigator's trip counts too."""
        return self.costmap.update(now, is_on_trip=is_on_trip or self._is_navigator_driving)

    def _compute(self, request: PathRequest, now: float) -> PathAnswer:
        self._check_request(request)
        if problem := self.costmap.problem(now):
            # This is also Nav2's code for a costmap that is not up to date.
            raise _RefusalError(Cause.TIMEOUT, problem.message)
        self.update(now)
        start, trip = self._start(request, now), self._trip_for(request, now)
        if any(map(self.costmap.proxy_goal_for, trip.goals)):  # only a navigator explores
            raise _RefusalError(Cause.GOAL_OUTSIDE_MAP, 'a goal is outside the map')

        def is_set() -> bool:
            self._take_inputs()
            return request.cancel.is_set()

        routes: list[Route] = []
        ending, cancel = [], SimpleNamespace(is_set=is_set)
        try:
            may_forget = not self._is_navigator_driving
            routes.extend(trip.search(self.costmap, start, cancel, may_forget=may_forget))
        except PlanningError as error:
            failure = f'{trip.prefix(len(routes))}{error}'
            is_cancelled = error.reason == Reason.CANCELLED
            if not is_cancelled:
                trip.legs[len(routes)] = None
            may_end_early = request.may_end_early and self._config.allow_partial_planning
            if is_cancelled or not (routes and may_end_early):
                blockage = error.blockage if isinstance(error, BlockedWayError) else None
                raise _RefusalError(self._cause(error, blockage), failure, blockage) from None
            ending = [f'the path ends before {failure}']
        finally:
            trip.legs[: len(routes)] = routes
        moved = trip.moved_goal_notes(routes)
        notes = [self.costmap.obstacles.buffer.problem, routes[0].note, *moved, *ending]
        message = '; '.join(filter(None, notes))
        return PathAnswer(None, message, joined(routes).poses, trip.frame, len(routes))

    def _check_request(self, request: PathRequest) -> None:
        if request.cancel.is_set():
            raise _RefusalError(Cause.CANCELLED, 'the request was cancelled')
        if time.monotonic() - request.received > self.costmap.max_planning_time:
            detail = 'it waited for its turn longer than max_planning_time'
            raise _RefusalError(Cause.TIMEOUT, detail)
        if request.planner_id and request.planner_id not in self._config.planner_ids:
            known = ', '.join(self._config.planner_ids)
            detail = f'{request.planner_id!r} is not one of planner_ids ({known})'
            raise _RefusalError(Cause.INVALID_PLANNER, detail)
        if not request.goals:
            raise _RefusalError(Cause.NO_VIAPOINTS_GIVEN, 'the list of goals is empty')
        if self._watchdog.is_latched:
            detail = f'the watchdog latched ({self._watchdog.cause}); reset it first'
            raise _RefusalError(Cause.UNKNOWN, detail)

    def _start(self, request: PathRequest, now: float) -> Pose:
        if request.start is not None:
            return self._in_frame('start', request.start)
        try:
            return self._localisation.current(self.costmap.frame, now)
        except LookupError as error:
            raise _RefusalError(Cause.TF_ERROR, f'the robot is not located: {error}') from None

    def _in_frame(self, name: str, given: FramedPose) -> Pose:
        try:
            pose = checked_pose(name, given.pose)
            converted = self._localisation.convert(pose, given.frame, self.costmap.frame)
            return checked_pose(name, converted)
        except ValueError as error:
            raise _RefusalError(Cause(f'{name}_outside_map'), str(error)) from None
        except LookupError as error:
            raise _RefusalError(Cause.TF_ERROR, f'the {name} cannot be placed: {error}') from None

    def _trip_for(self, request: PathRequest, now: float) -> Trip:
        """Return a trip with the routes that recent requests of the same kind were given."""
        goals = [self._in_frame('goal', goal) for goal in request.goals]
        history = self._from_elsewhere if request.start else self._from_the_robot
        trip = Trip(
            goals, self.costmap.frame, self.costmap.config, None if request.start else self.trip
        )
        if not (request.start or (self.trip and trip.continues(self.trip))):
            self._update_costmap(now, is_on_trip=False)  # a new trip begins
        for _, earlier in history:
            if trip.keep_routes_of(earlier):
                self.repeated_goal = goals[0]
        history.append((now, trip))
        return trip

    def _cause(self, error: PlanningError, blockage: Blockage | None) -> Cause:
        """Report a live obstacle as no_valid_path. At an occupied end, Nav2 tries no recovery."""
        # A costmap does not tell which of its obstacles are live.
        is_costmap = self._config.planner.map_kind == 'costmap'
        is_live = blockage and (is_costmap or blockage.source not in ('map', 'keepout_mask'))
        return Cause.NO_VALID_PATH if is_live else Cause(error.reason)
