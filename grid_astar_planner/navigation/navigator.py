"""A trip from its goal to its end, which is a true success or a failure with its cause."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import Floats, FramedPose, Pose, as_xy, wrap_angle
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.model.route import Route, RouteCursor
from grid_astar_planner.model.status import Blockage, Cause, Level, Status
from grid_astar_planner.model.watchdog_state import WatchdogState
from grid_astar_planner.navigation.plan_status import PlanSink, PlanStatus
from grid_astar_planner.navigation.progress import Headway, explain_stall
from grid_astar_planner.navigation.replanner import Replanner
from grid_astar_planner.navigation.trip import Trip
from grid_astar_planner.settings.navigation import NavigatorConfig

_SETTLING = 0.3  # s at rest that show a robot to have stopped
_HANDOVER = 0.5  # s that a local planner is given to take up a new path
_WORTH_TELLING = 1.0  # s for which the robot is held before the status says so
_BREADTH = np.linspace(-0.2, 0.2, 5)  # m; only the nearest point of a thing is reported
_ROOM_TO_TURN = 0.1  # m; a mark fills a cell, and the body must be able to turn away from it
_LAST_CHANCE = 30.0  # s beyond route_timeout in which a way that has just opened may be taken
_CRUISING = 0.85  # of the top speed, on average
_ENDED = Cause.ARRIVED, Cause.STOPPED  # as the follower says it
_REPLACED = Status(Level.WARN, Cause.CANCELLED, 'another goal has replaced it')


class Feedback(NamedTuple):
    """How a trip stands. Times are in seconds."""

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


@dataclass
class _Task:
    """A request that is under way. Times are in seconds."""

    request: TripRequest
    replanner: Replanner
    headway: Headway
    robot: Pose | None = None  # its last known pose
    elapsed: float = 0.0
    route_age: float = 0.0
    stopped_for: float = 0.0  # by the watchdog or the follower
    recoveries: int = 0

    @property
    def trip(self) -> Trip:
        return self.replanner.trip


class Navigator:
    """Takes the robot to the newest goal, and keeps the status true.

    Call `supervise` and `replan` after each input and about ten times a second, all on one thread.
    """

    def __init__(
        self, config: NavigatorConfig, localisation: Localisation, sink: PlanSink
    ) -> None:
        self.costmap = LayeredCostmap(config, localisation)
        self.published = PlanStatus(sink)
        self._config, self._localisation = config, localisation
        self._task: _Task | None = None
        self._ending: Status | None = None  # of the last trip
        self._watchdog = WatchdogState()
        self._follower: Status | None = None
        self._now = math.inf

    @property
    def trip(self) -> Trip | None:
        return self._task.trip if self._task else None

    def start(self, request: TripRequest) -> None:
        """Replace the trip. A request that is refused leaves the current one as it is."""
        cause = Cause.STOPPED if self._watchdog.is_latched else Cause.BAD_GOAL
        try:
            if self._watchdog.is_latched:
                raise ValueError('the watchdog holds a latched stop; reset it first')
            trip = self._trip_through(request.goals, request.any_yaw)
        except (ValueError, LookupError) as error:
            self.published.refuse(Cause.BAD_GOAL, error)
            request.on_end(Status(Level.ERROR, cause, str(error)))
            return
        last = self._task
        if last and last.trip.is_same_as(trip):  # it goes on, for another caller
            last.request.on_end(_REPLACED)
            last.request, last.elapsed, last.trip.passed = request, 0.0, 0
            last.replanner.answer_again()
            return
        if last and last.trip.trail is trip.trail:
            headway = last.headway
        else:
            headway = Headway(self._config)
            self.costmap.obstacles.expire()
        self._close(_REPLACED)
        self._task = _Task(request, self._replanner_for(trip), headway)
        if not self.published.is_path_out:
            self.published.say(Level.OK, Cause.REPLANNING, 'searching for a route')

    def cancel(self, request: TripRequest) -> None:
        if self._task and self._task.request is request:
            self.end(Level.WARN, Cause.CANCELLED, 'waiting for a goal')

    def end(self, level: Level, cause: Cause, detail: str, values: Mapping[str, str] = {}) -> None:
        """Drop the trip, withdraw the path, and keep saying why."""
        self.published.withdraw(self.costmap.frame)
        self._ending = Status(level, cause, detail, values)
        self.published.say(*self._ending)
        self._close(self._ending)

    def on_watchdog(self, state: WatchdogState) -> None:
        """Drop the goal at a latched stop, so that a reset alone starts nothing (S12)."""
        self._watchdog = state
        if (state.is_latched or self._is_driven) and not self.published.has_sent_a_path:
            # The robot may be on the path of a planner that died before this one started.
            self.published.publish(None, self.costmap.frame)
        if state.is_latched:
            detail = f'the watchdog latched ({state.cause}); reset it, then send a goal'
            self.end(Level.WARN, Cause.STOPPED, detail)
        elif state.is_released:
            self._ending = None

    def on_follower(self, status: Status) -> None:
        self._follower = status

    def supervise(self, now: float) -> None:
        """Check map, pose and progress. It is quick, and leaves the planner alone."""
        elapsed, self._now = min(max(now - self._now, 0.0), 1.0), now  # the clock may jump
        self.published.tick(now)
        problem = self.costmap.problem(now)
        if (task := self._task) is None:
            idle = Status(Level.OK, Cause.IDLE, 'waiting for a goal')
            self.published.say(*self._ending or problem or idle)
            return
        task.elapsed += elapsed
        robot = problem or self._locate(task, now)
        if isinstance(robot, Status):
            task.replanner.suspend(robot.cause, robot.detail)
            self._wait(task, elapsed)
            return
        if scan_problem := self.costmap.obstacles.pending.problem:
            self.published.refuse(Cause.BAD_SCAN, LookupError(scan_problem))
        task.robot, gain = robot, task.replanner.follow(robot, now)
        task.headway.track_motion(robot, self._localisation.velocity(now), elapsed)
        if task.headway.is_pose_frozen:
            advice = 'check the localisation, and that the wheels grip'
            self._fail(task, Cause.STUCK, f'the pose is frozen, though the wheels turn; {advice}')
        elif cursor := task.replanner.cursor:
            self._track(task, robot, gain, elapsed)
            self._judge(task, robot, cursor, elapsed)
        else:
            self._wait(task, elapsed)
        if self._task is task:
            self._give_feedback(task, robot)

    def replan(self, now: float, take_inputs: Callable[[], None] = lambda: None) -> None:
        """Update the costmap and the route.

        During a long search it calls `take_inputs`, which may call any other method.
        """
        if (task := self._task) is None:
            self.costmap.explore_towards([])
            self.costmap.update(now)
            return
        before = task.replanner.cursor
        task.replanner.replan(now, take_inputs)
        if self._task is task and (cursor := task.replanner.cursor) and cursor is not before:
            task.route_age *= cursor.route.kept
            self._say_how_it_goes(task, cursor.route)

    @property
    def _is_driven(self) -> bool:
        passing = Cause.CLEAR, Cause.SLOWED, Cause.GIVING_WAY, Cause.BAD_ODOMETRY
        return self._watchdog.cause in passing and not self._watchdog.stop

    @property
    def _is_blocked(self) -> bool:
        return self._follower is not None and self._follower.cause == Cause.BLOCKED

    @property
    def _is_held(self) -> bool:
        """Whether something in the way holds the robot up, which is no stall."""
        waits = Cause.OBSTACLE, Cause.SLOWED, Cause.GIVING_WAY
        return self._is_blocked or self._watchdog.cause in waits

    def _locate(self, task: _Task, now: float) -> Pose | Status:
        cause, trip = Cause.BAD_GOAL, task.trip
        try:
            if trip.frame != self.costmap.frame:
                moved = self._trip_through(
                    [FramedPose(it, trip.frame) for it in trip.goals], trip.any_yaw
                )
                task.replanner.close()
                task.replanner, moved.passed = self._replanner_for(moved), trip.passed
            cause = Cause.NO_POSE
            return self._localisation.current(self.costmap.frame, now)
        except LookupError as error:
            return Status(Level.WARN, cause, str(error))

    def _wait(self, task: _Task, elapsed: float) -> None:
        """Count time without a route."""
        task.trip.trail.wait(task.robot or Pose(), elapsed, is_held=True)
        if task.trip.trail.waited_for > self._config.route_timeout and self.published.status:
            _, cause, detail, values = self.published.status
            self._fail(task, cause, detail, values)

    def _track(self, task: _Task, robot: Pose, gain: float, elapsed: float) -> None:
        task.trip.trail.track(robot)
        task.trip.trail.wait(robot, elapsed, self._is_held)
        if step := task.headway.track_gain(gain, elapsed, self._is_held):
            task.trip.trail.count(robot, step)
        task.route_age += elapsed
        task.stopped_for = (task.stopped_for + elapsed) * (
            self._is_blocked or bool(self._watchdog.stop)
        )

    def _judge(self, task: _Task, robot: Pose, cursor: RouteCursor, elapsed: float) -> None:
        """End the trip, or try another way, if it is time to."""
        config, headway, trip = self._config, task.headway, task.trip
        is_stalled = headway.stalled_for > config.progress_timeout
        is_at_end = cursor.remaining <= config.arrival_tolerance and not headway.trouble
        overdue = (trip.trail.waited_for - config.route_timeout) * trip.trail.has_waited_at(robot)
        is_beyond = self.costmap.stand_in_for(trip.goals[0])
        if is_at_end and task.replanner.failure:
            if headway.at_rest_for >= _SETTLING or is_stalled:
                task.replanner.end_approach()
        elif is_at_end and (is_beyond or not cursor.route.leads_to(trip.goals[-1])):
            headway.stalled_for = 0.0
            detail = 'the robot is at the edge of the map, which does not grow towards the goal'
            self.published.say(Level.WARN, Cause.GOAL_OUTSIDE_MAP, trip.name_of(0) + detail)
            self._wait(task, elapsed)
        elif is_at_end and self._has_finished(task, robot, is_stalled):
            self._arrive(trip, robot, cursor.route)
        elif self._is_held and overdue > 0:
            self._fail(task, Cause.STUCK, self._explain_stall()[0], self._held_at(robot))
        elif trip.trail.is_hopeless or overdue > _LAST_CHANCE:
            why = 'the robot goes back and forth, as each way shuts in turn'
            self._fail(task, Cause.STUCK, why)
        elif is_stalled:
            self._on_stall(task, cursor)
        else:
            if headway.held_for >= config.standoff_time:
                headway.held_for = 0.0
                self._on_standoff(task, robot)
            self._say_how_it_goes(task, cursor.route)
            if self._has_follower_ended(task):  # and the pose has changed since
                task.replanner.suspend(Cause.REPLANNING, 'the follower ended short of the goal')

    def _has_finished(self, task: _Task, robot: Pose, is_stalled: bool) -> bool:
        """Whether the robot rests on the goal's heading. If nothing moves it any more, it does."""
        error = abs(wrap_angle(robot.yaw - task.trip.goals[-1].yaw))
        if self._is_driven or not (
            task.trip.any_yaw or error <= self._config.arrival_yaw_tolerance
        ):
            return False
        is_following = self._follower and self._follower.cause in (Cause.FOLLOWING, Cause.BLOCKED)
        is_at_rest = task.headway.at_rest_for >= _SETTLING and task.route_age >= _HANDOVER
        return is_stalled or (is_at_rest and not is_following)

    def _has_follower_ended(self, task: _Task) -> bool:
        has_ended = self._follower is not None and self._follower.cause in _ENDED
        return has_ended and min(task.route_age, task.headway.at_rest_for) > 2 * _HANDOVER

    def _on_standoff(self, task: _Task, robot: Pose) -> None:
        """Mark what holds the robot a little nearer, so that a new route gives it more room."""
        body, blockage = self._config.robot.body, self._reported_blockage()
        # No route leads round someone who leans on the robot.
        if blockage and body.clearance(np.array([blockage.place]))[0] > 0:
            halfway = (body.rim[np.abs(body.rim - blockage.place).argmin()] + blockage.place) / 2
            points = robot.to_parent(
                as_xy(halfway + _BREADTH * 1j * np.exp(1j * np.angle(halfway)))
            )
            self._seek_another_way(task, points, blockage.source, self._config.standoff_time)

    def _on_stall(self, task: _Task, cursor: RouteCursor) -> None:
        """Try one other way, if what stops the robot may lie just ahead of it, and then fail."""
        (why, may_go_round), radius = self._explain_stall(), self._config.robot.body.radius
        if task.headway.trouble or not may_go_round:
            self._fail(task, Cause.STUCK, why)
            return
        task.headway.trouble, task.headway.stalled_for = why, 0.0
        ahead = radius + self._config.robot.safety_margin + _ROOM_TO_TURN
        if cursor.remaining > ahead + 2 * radius:  # or the mark would block the goal itself
            points = cursor.route.points_at(np.array([cursor.along + ahead]))
            self._seek_another_way(task, points, 'odom', math.inf)

    def _seek_another_way(self, task: _Task, points: Floats, source: str, stood: float) -> None:
        """A car may only be beside its route, with no room to steer back. It gets a new one."""
        task.recoveries += 1
        if self._config.robot.is_car:
            task.replanner.suspend(Cause.REPLANNING, 'the car cannot go on along its path')
        else:
            self.costmap.obstacles.report(points, source, stood)

    def _reported_blockage(self) -> Blockage | None:
        """Return what the watchdog or the follower stops for, in the robot's frame."""
        return self._watchdog.blockage or (self._follower and Blockage.of(self._follower)) or None

    def _held_at(self, robot: Pose | None) -> Mapping[str, str]:
        """Return the same as a status's values, in the map's frame."""
        if not (robot and (blockage := self._reported_blockage())):
            return {}
        place = complex(*robot.to_parent((blockage.place.real, blockage.place.imag)))
        return blockage._replace(place=place).values

    def _say_how_it_goes(self, task: _Task, route: Route) -> None:
        say, held_at = self.published.say, self._held_at(task.robot)
        if task.headway.trouble:
            say(Level.WARN, Cause.STUCK, f'{task.headway.trouble}; trying another way', held_at)
        elif task.stopped_for >= _WORTH_TELLING:
            say(Level.WARN, Cause.HELD, self._explain_stall()[0], held_at)
        elif task.headway.stalled_for >= self._config.progress_timeout / 2:
            say(Level.WARN, Cause.STUCK, self._explain_stall()[0], held_at)
        elif failure := task.replanner.failure:
            say(*failure)
        else:
            moved = '; '.join(task.trip.moves(task.trip.legs))
            say(Level.OK, Cause.FOLLOWING, route.remark or moved or 'the route is clear')

    def _explain_stall(self) -> tuple[str, bool]:
        return explain_stall(
            self._watchdog, self._follower, self._localisation.velocity(self._now)
        )

    def _give_feedback(self, task: _Task, robot: Pose) -> None:
        goals, cursor = task.trip.goals, task.replanner.cursor
        planned_to = Pose(*cursor.route.poses[-1]) if cursor else robot
        unplanned = [
            goal
            for goal, leg in zip(goals, task.trip.legs, strict=True)
            if not leg or self.costmap.stand_in_for(goal)
        ]
        distance = sum(a.distance_to(b) for a, b in pairwise([planned_to, *unplanned])) + (
            cursor.remaining if cursor else 0.0
        )
        seconds = distance / (_CRUISING * self._config.robot.max_linear_speed)
        where = FramedPose(robot, task.trip.frame)
        task.request.on_feedback(
            Feedback(where, task.elapsed, distance, seconds, len(goals), task.recoveries)
        )

    def _arrive(self, trip: Trip, robot: Pose, route: Route) -> None:
        miss = robot.distance_to(trip.goals[-1])
        is_short = route.goal_offset or miss > self._config.arrival_tolerance / 2
        offset = miss * bool(is_short)
        why = (
            'as the goal itself is blocked'
            if route.goal_offset
            else 'where the local planner ended'
        )
        detail = f'{offset:.2f} m from the goal, {why}' if is_short else 'at the goal'
        detail = '; '.join([detail, *trip.past_moves])
        self.end(Level.OK, Cause.ARRIVED, detail, {'goal_offset': f'{offset:.3f}'})

    def _fail(self, task: _Task, cause: Cause, why: str, values: Mapping[str, str] = {}) -> None:
        goal, robot = task.trip.goals[-1], task.robot
        place = f'at ({robot.x:.2f}, {robot.y:.2f})' if robot else 'not located'
        leg = '' if why.startswith('waypoint') else task.trip.name_of(0)
        where = {name: value for name, value in values.items() if name.startswith('blocked_')}
        summary = f'gave up on the goal ({goal.x:.2f}, {goal.y:.2f}) with the robot {place}'
        self.end(Level.ERROR, cause, f'{summary}: {leg}{why}', where)

    def _trip_through(self, goals: Sequence[FramedPose], any_yaw: bool) -> Trip:
        """Before the first map, the goals stay in the frame of the first."""
        if not goals:
            raise ValueError('the list of goals is empty')
        frame, poses = self.costmap.frame or goals[0].frame, []
        for index, (pose, source) in enumerate(goals):
            if not all(map(math.isfinite, pose)):
                name = f'waypoint {index}' if len(goals) > 1 else 'it'
                raise ValueError(f'{name} is not finite: {tuple(pose)}')
            poses.append(self._localisation.convert(pose, source, frame))
        return Trip(poses, frame, self._config, self.trip, any_yaw=any_yaw)

    def _replanner_for(self, trip: Trip) -> Replanner:
        return Replanner(trip, self.costmap, self.published, self._config)

    def _close(self, ending: Status) -> None:
        task, self._task = self._task, None
        if task:
            task.replanner.close()
            task.request.on_end(ending)
