"""The planner's conduct when paths are asked for, as they are in Nav2."""

import contextlib
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from threading import Event, Lock

import numpy as np

from grid_astar_planner.geometry import Floats, Pose, checked_pose
from grid_astar_planner.navigation.live_map import LiveMap
from grid_astar_planner.navigation.localisation import Localisation
from grid_astar_planner.navigation.requests import FramedPose, PathAnswer, PathCheck, PathRequest
from grid_astar_planner.navigation.route import Route, choose_route
from grid_astar_planner.navigation.trip import Trip
from grid_astar_planner.navigation.validity import invalid_poses
from grid_astar_planner.planning.errors import PlanningError, Reason
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.planning.shaping import orient, step_lengths
from grid_astar_planner.settings.server import ServerConfig

_REMEMBERED_REQUESTS = 8  # of each kind, so that one client does not make another lose its route
_MEMORY = 30.0  # s after which a request for the same goal is a new trip

# Trips by their goal and the number of goals after it, which holds as the robot passes goals.
_Legs = dict[tuple[Pose, int], Trip]
_History = deque[tuple[float, _Legs]]  # requests, with their times


class _RefusalError(Exception):
    """Holds the `error` and the `message` of an answer."""


class PathServer:
    """Answers requests on a `LiveMap`. Any thread may call any method; slow ones take turns.

    A request can wait for its turn, so the time comes from `clock` and not as an argument.
    """

    def __init__(
        self, config: ServerConfig, localisation: Localisation, clock: Callable[[], float]
    ) -> None:
        self.map = LiveMap(config, localisation)
        self.latch: str | None = None  # why the watchdog holds a latched stop, while it does
        self.repeated_goal: Pose | None = None  # the newest that was asked for again

        self._config, self._localisation, self._clock = config, localisation, clock
        self._turn = Lock()
        self._from_the_robot: _History = deque(maxlen=_REMEMBERED_REQUESTS)
        self._from_elsewhere: _History = deque(maxlen=_REMEMBERED_REQUESTS)
        self._trip: Trip | None = None  # the robot's own, through all its waypoints

    def refresh(self, then: Callable[[], None] = lambda: None) -> None:
        """Take in new maps and scans, and call `then` while the planner is still at rest.

        Done about ten times a second, this leaves little of that work to a request.
        """
        with self._turn:
            now = self._clock()
            if self._trip is not None:
                with contextlib.suppress(LookupError):
                    self._trip.track(self._localisation.current(self._trip.frame, now), now)
            self._sync(now)
            then()

    def compute(self, request: PathRequest) -> PathAnswer:
        """Return a path or the reason why there is none. It never raises."""
        with self._turn:
            began = time.perf_counter()
            try:
                answer = self._compute(request, self._clock())
            except _RefusalError as refusal:
                answer = PathAnswer(*refusal.args)
            except Exception as error:  # noqa: BLE001
                answer = PathAnswer('unknown', f'the planner raised {error!r}')
            return replace(answer, seconds=time.perf_counter() - began)

    def check(self, check: PathCheck) -> list[int]:
        """Return the poses ahead of the robot that fail, or all that fail if it is not located.

        Raises ValueError or LookupError if the path cannot be checked.
        """
        if not len(check.poses) or not np.isfinite(check.poses).all():
            raise ValueError('it is empty or not finite')
        with self._turn:
            now = self._clock()
            try:
                planner, frame = self._ready_planner(now)
            except _RefusalError as refusal:
                raise LookupError(refusal.args[1]) from None
            link = self._localisation.convert(Pose(), check.frame, frame)
            route, along = Route(link.to_parent(check.poses[:, :2])), 0.0
            with contextlib.suppress(LookupError):
                robot = self._localisation.current(frame, now)
                along = route.first_pass(robot, self._config.max_deviation)
            return invalid_poses(planner, route, along, check)

    def _compute(self, request: PathRequest, now: float) -> PathAnswer:
        self._admit(request)
        planner, frame = self._ready_planner(now)
        start = self._start(request, frame, now)
        goals = [self._in_frame('goal', goal, frame) for goal in request.goals]
        history = self._from_elsewhere if request.start else self._from_the_robot
        trips = self._trips(history, goals, frame, now)
        if request.start is None:
            self._trip = Trip(goals[-1], frame).after(self._trip, self._config.max_deviation)

        routes: list[Route] = []
        remarks = [problem] if (problem := self.map.scans.problem) else []
        for index, trip in enumerate(trips):
            label = f'waypoint {index}: ' if len(trips) > 1 else ''
            here = Pose(*routes[-1].poses[-1].tolist()) if routes else start
            try:
                route = self._route(planner, here, trip, request.cancel)
            except PlanningError as error:
                partial = request.may_end_early and self._config.allow_partial_planning
                if not (routes and partial) or error.reason == Reason.CANCELLED:
                    reason = self._reason(error, here, trip.goal)
                    raise _RefusalError(str(reason), f'{label}{error}') from None
                remarks.append(f'the path ends before {label}{error}')
                break
            routes.append(route)
            if route.goal_offset:
                remarks.append(f'{label}the goal was moved by {route.goal_offset:.2f} m')
        return PathAnswer('', '; '.join(remarks), _joined(routes), frame, len(routes))

    def _admit(self, request: PathRequest) -> None:
        if request.cancel.is_set():
            raise _RefusalError('cancelled', 'the request was cancelled')
        if time.monotonic() - request.received > self._config.max_planning_time:
            raise _RefusalError('timeout', 'it waited for its turn longer than max_planning_time')
        if request.planner_id and request.planner_id not in self._config.planner_ids:
            known = ', '.join(self._config.planner_ids)
            raise _RefusalError(
                'invalid_planner', f'{request.planner_id!r} is not one of planner_ids ({known})'
            )
        if not request.goals:
            raise _RefusalError('no_viapoints_given', 'the list of goals is empty')
        if (latch := self.latch) is not None:
            raise _RefusalError('unknown', f'the watchdog latched ({latch}); reset it first')

    def _ready_planner(self, now: float) -> tuple[Planner, str]:
        frame, planner, problem = self.map.frame, self._sync(now), self.map.problem(now)
        if problem or planner is None or frame is None or frame != self.map.frame:
            # This is also Nav2's code for a costmap that is not up to date.
            raise _RefusalError('timeout', problem or 'the map has just been replaced')
        return planner, frame

    def _sync(self, now: float) -> Planner | None:
        for history in (self._from_the_robot, self._from_elsewhere):
            while history and abs(now - history[0][0]) > _MEMORY:
                history.popleft()
        if not (self._from_the_robot or self._from_elsewhere):
            self.repeated_goal = None
        held = self._trip and self._trip.holds_marks(now, self._config.obstacle_lifetime)
        return self.map.sync(now, expire=not held)

    def _start(self, request: PathRequest, frame: str, now: float) -> Pose:
        if request.start is not None:
            return self._in_frame('start', request.start, frame)
        try:
            return self._localisation.current(frame, now)
        except LookupError as error:
            raise _RefusalError('tf_error', f'the robot is not located: {error}') from None

    def _in_frame(self, name: str, given: FramedPose, frame: str) -> Pose:
        try:
            pose = checked_pose(name, given.pose)
            return checked_pose(name, self._localisation.convert(pose, given.frame, frame))
        except ValueError as error:
            raise _RefusalError(f'{name}_outside_map', str(error)) from None
        except LookupError as error:
            raise _RefusalError('tf_error', f'the {name} cannot be placed: {error}') from None

    def _trips(self, history: _History, goals: list[Pose], frame: str, now: float) -> list[Trip]:
        """Return a trip to each goal: that of an earlier request, if there is one."""
        known = {key: trip for _, legs in history for key, trip in legs.items()}
        legs: _Legs = {}
        for index, goal in enumerate(goals):
            key = goal, len(goals) - 1 - index
            if key in known and known[key].frame == frame:
                legs[key] = known[key]
                if index == 0:
                    self.repeated_goal = goal
            else:
                legs[key] = Trip(goal, frame)
        history.append((now, legs))
        return list(legs.values())

    def _route(self, planner: Planner, start: Pose, trip: Trip, cancel: Event) -> Route:
        old = trip.route
        if old is not None and old.project(start)[1] > self._config.max_deviation:
            old = None  # whoever asks is not on that route
        try:
            trip.route = choose_route(planner, start, trip.goal, old, cancel)
        except PlanningError as error:
            if error.reason != Reason.CANCELLED:
                trip.route = None
            raise
        return trip.route

    def _reason(self, error: PlanningError, start: Pose, goal: Pose) -> Reason:
        """Nav2's trees give up at an occupied end, but a live obstacle is worth a recovery."""
        end = {Reason.START_OCCUPIED: start, Reason.GOAL_OCCUPIED: goal}.get(error.reason)
        # A costmap does not tell which of its obstacles are live.
        may_leave = end and (self._config.map_kind == 'costmap' or self.map.has_marks_near(end))
        return Reason.NO_VALID_PATH if may_leave else error.reason


def _joined(routes: list[Route]) -> Floats:
    """Join routes end to end. A repeated point would look like a reversal to a controller."""
    if len(routes) == 1:
        return routes[0].poses
    poses = np.concatenate([route.poses for route in routes])
    points = poses[np.append(True, step_lengths(poses) > 0), :2]
    if len(points) < 2:
        points = poses[[0, -1], :2]
    return orient(points, poses[0, 2], poses[-1, 2])
