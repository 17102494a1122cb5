"""The planner node's logic: it takes goals, and runs one trip at a time to its end."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import FramedPose, Pose
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.model.status import BEHAVIOR, REPLACED, Cause, Level, Status
from grid_astar_planner.model.watchdog_state import WatchdogState
from grid_astar_planner.navigation.motion_reports import MotionReports
from grid_astar_planner.navigation.plan_output import PlanOutput, PlanSink
from grid_astar_planner.navigation.supervisor import TripSupervisor
from grid_astar_planner.navigation.trip import Trip
from grid_astar_planner.settings.navigation import NavigatorConfig

_MEAN_SPEED_SHARE = 0.85  # the mean speed, as a share of the top speed
_IDLE = Status(Level.OK, Cause.IDLE, 'waiting for a goal')
_PAUSED = Status(Level.OK, Cause.PAUSED, 'call planner/pause with false to go on')
_NEW_LOAD = Status(Level.OK, Cause.REPLANNING, 'the load has changed')


class Feedback(NamedTuple):
    """A trip's progress, for the action's client. Times are in seconds."""

    robot: FramedPose
    elapsed: float
    distance_left: float
    time_left: float
    goals_left: int
    recoveries: int


@dataclass(frozen=True, eq=False)
class TripRequest:
    """Goals to pass in turn. `on_end` is called once, with the cause ARRIVED on success."""

    goals: Sequence[FramedPose]
    any_yaw: bool = False
    on_feedback: Callable[[Feedback], None] = lambda _: None
    on_end: Callable[[Status], None] = lambda _: None
    stays_at_goal: bool = False  # for a while before the trip ends, as at the stops of a round


@dataclass
class _Task:
    """The request that is under way."""

    request: TripRequest
    supervisor: TripSupervisor
    elapsed: float = 0.0  # s
    arrival: Status | None = None
    stayed_for: float = 0.0  # s since the arrival


class Navigator:
    """Takes the robot to the newest goal, and keeps the status up to date.

    Call `supervise` and `replan` after each input and about ten times a second, all on one thread.
    """

    def __init__(
        self, config: NavigatorConfig, localisation: Localisation, sink: PlanSink
    ) -> None:
        self.costmap = LayeredCostmap(config, localisation)
        self.output = PlanOutput(sink)
        self._config, self._localisation = config, localisation
        self._task: _Task | None = None
        self._ending: Status | None = None  # how the last trip ended
        self._trail: list[Pose] = []  # where the last trip came along, for backing out
        self._reports = MotionReports()
        self._now = math.inf
        self.is_paused = False  # whether the robot must rest, with the trip's timers held

    @property
    def trip(self) -> Trip | None:
        """Any thread may read this."""
        return task.supervisor.trip if (task := self._task) else None

    # The cycle

    def supervise(self, now: float) -> None:
        """Check the map, the pose and the trip's progress, and give feedback. Never search."""
        elapsed = min(max(now - self._now, 0.0), 1.0)  # the clock may jump
        self._now = now
        self.output.tick(now)
        map_problem = self.costmap.problem(now)
        if (task := self._task) is None:
            self.output.report(*self._ending or map_problem or self._idle_status(now))
            return
        task.elapsed += elapsed
        if self.is_paused:
            task.supervisor.replanner.suspend(_PAUSED)
        elif task.arrival:
            self._stay(task, task.arrival, elapsed)
        elif isinstance(located := map_problem or self._locate(task, now), Status):
            task.supervisor.replanner.suspend(located)
            if ending := task.supervisor.count_waiting_time(elapsed):
                self.end(ending)
        else:
            self._follow(task, located, elapsed)

    def _follow(self, task: _Task, robot: Pose, elapsed: float) -> None:
        if scan_problem := self.costmap.obstacles.buffer.problem:
            self.output.refuse(Cause.BAD_SCAN, LookupError(scan_problem))
        reports = self._reports._replace(velocity=self._localisation.velocity(self._now))
        if not (ending := task.supervisor.step(robot, reports, self._now, elapsed)):
            task.request.on_feedback(self._feedback(task, robot))
        elif ending.cause == Cause.ARRIVED and task.request.stays_at_goal:
            self._stay(task, ending, 0.0)
        else:
            self.end(ending)

    def _stay(self, task: _Task, arrival: Status, elapsed: float) -> None:
        task.arrival, task.stayed_for = arrival, task.stayed_for + elapsed
        task.supervisor.replanner.suspend(arrival)
        if task.stayed_for >= self._config.waypoint_pause_duration / 1000:
            self.end(arrival)

    def replan(self, now: float, take_inputs: Callable[[], None] = lambda: None) -> None:
        """Update the costmap and the route.

        During a long search it calls `take_inputs`, which may call any other method.
        """
        if (task := self._task) is None:
            self.costmap.extend_towards([])
            self.costmap.update(now)
        elif route := task.supervisor.replanner.replan(now, take_inputs):
            task.supervisor.on_new_route(route)

    # Inputs

    def trip_or_refuse(self, request: TripRequest) -> Trip | None:
        """Return the trip that a request asks for, or else refuse the request and end it."""
        is_latched = self._reports.watchdog.is_latched
        try:
            if is_latched:
                raise ValueError('the watchdog holds a latched stop; reset it first')
            return self._trip_through(request.goals, request.any_yaw)
        except (ValueError, LookupError) as error:
            self.output.refuse(Cause.BAD_GOAL, error)
            cause = Cause.STOPPED if is_latched else Cause.BAD_GOAL
            request.on_end(Status(Level.ERROR, cause, str(error)))
            return None

    def start(self, request: TripRequest) -> None:
        """Replace the trip. A request that is refused leaves the current one as it is."""
        if not (trip := self.trip_or_refuse(request)):
            return
        if self._task and (current := self._task.supervisor).trip.is_same_as(trip):
            self._task.request.on_end(REPLACED)  # the trip goes on, for another caller
            self._task = _Task(request, current)
            current.trip.passed = 0
            current.replanner.publish_next_result()
            return
        supervisor = self._supervisor_for(trip)
        self._close(REPLACED)
        self._task, trip.history.poses = _Task(request, supervisor), self._trail
        if not self.output.is_path_published:
            self.output.report(Level.OK, Cause.REPLANNING, 'searching for a route')

    def cancel(self, request: TripRequest) -> None:
        if self._task and self._task.request is request:
            self.end(Status(Level.WARN, Cause.CANCELLED, 'waiting for a goal'))

    def end(self, ending: Status) -> None:
        """Drop the trip, withdraw the path, and keep reporting why."""
        self.output.withdraw(self.costmap.frame)
        self._ending = ending
        self.output.report(*ending)
        self._close(ending)

    def on_watchdog(self, state: WatchdogState) -> None:
        """Drop the goal at a latched stop, so that a reset alone starts nothing (S10)."""
        self._reports = self._reports._replace(watchdog=state)
        if (state.is_latched or self._reports.is_driven) and not self.output.has_sent_a_path:
            # The robot may be on the path of a planner that died before this one started.
            self.output.publish(None, self.costmap.frame)
        if state.is_latched:
            detail = f'the watchdog latched ({state.cause}); reset it, then send a goal'
            self.end(Status(Level.WARN, Cause.STOPPED, detail))
        elif state.is_released:
            self._ending = None

    def on_load(self, name: str) -> None:
        """Go on with the load's outline, or raise ValueError if there is no such load."""
        if self.costmap.set_outline(load=name):
            self._config = self._config.changed(load=name)
            if self._task and not (self._task.arrival or self.is_paused):
                self._task.supervisor.replanner.suspend(_NEW_LOAD)

    def on_follower(self, status: Status) -> None:
        """Give up the trip when a client has the follower begin a motion of its own."""
        last = (self._reports.follower or status).values.get(BEHAVIOR)
        self._reports = self._reports._replace(follower=status)
        if self._task and status.values.get(BEHAVIOR) not in (None, last):
            self.end(REPLACED)

    def _idle_status(self, now: float) -> Status:
        """Warn of a missing localiser before the first goal."""
        try:
            self._localisation.current(self.costmap.frame, now)
        except LookupError as error:
            return Status(Level.WARN, Cause.IDLE, f'the robot is not located: {error}')
        return _IDLE

    def _locate(self, task: _Task, now: float) -> Pose | Status:
        """Return the robot's pose. After a new load or a new frame, the trip begins afresh."""
        cause, trip = Cause.BAD_GOAL, task.supervisor.trip
        try:
            if trip.frame != self.costmap.frame or trip.config is not self._config:
                goals = [FramedPose(goal, trip.frame) for goal in trip.goals]
                moved = self._trip_through(goals, trip.any_yaw)
                moved.passed, moved.past_notes = trip.passed, trip.past_notes
                old = task.supervisor
                old.replanner.close()
                task.supervisor = TripSupervisor(moved, self.costmap, self.output, self._config)
                task.supervisor.recoveries = old.recoveries
            cause = Cause.NO_POSE
            return self._localisation.current(self.costmap.frame, now)
        except LookupError as error:
            return Status(Level.WARN, cause, str(error))

    def _trip_through(self, goals: Sequence[FramedPose], any_yaw: bool) -> Trip:
        """Convert the goals to the map's frame, or without a map to the first goal's frame."""
        if not goals:
            raise ValueError('the list of goals is empty')
        frame, poses = self.costmap.frame or goals[0].frame, []
        for index, (pose, source) in enumerate(goals):
            if not all(map(math.isfinite, pose)):
                name = f'waypoint {index}' if len(goals) > 1 else 'it'
                raise ValueError(f'{name} is not finite: {tuple(pose)}')
            poses.append(self._localisation.convert(pose, source, frame))
        return Trip(poses, frame, self._config, self.trip, any_yaw=any_yaw)

    def _supervisor_for(self, trip: Trip) -> TripSupervisor:
        """If the goal has moved only a little, keep the timers and the obstacle marks."""
        supervisor = TripSupervisor(trip, self.costmap, self.output, self._config)
        if self._task and trip.continues(self._task.supervisor.trip):
            supervisor.progress = self._task.supervisor.progress
        else:
            self.costmap.obstacles.expire()
        return supervisor

    def _feedback(self, task: _Task, robot: Pose) -> Feedback:
        trip, cursor = task.supervisor.trip, task.supervisor.replanner.cursor
        planned_to = Pose(*cursor.route.poses[-1]) if cursor else robot
        unplanned = [
            goal
            for goal, leg in zip(trip.goals, trip.legs, strict=True)
            if not leg or self.costmap.proxy_goal_for(goal)
        ]
        distance = sum(a.distance_to(b) for a, b in pairwise([planned_to, *unplanned]))
        distance += cursor.remaining if cursor else 0.0
        seconds = distance / (_MEAN_SPEED_SHARE * self._config.robot.max_linear_speed)
        where, recoveries = FramedPose(robot, trip.frame), task.supervisor.recoveries
        return Feedback(where, task.elapsed, distance, seconds, len(trip.goals), recoveries)

    def _close(self, ending: Status) -> None:
        task, self._task = self._task, None
        if task:
            self._trail = task.supervisor.trip.history.poses
            task.supervisor.replanner.close()
            task.request.on_end(ending)
