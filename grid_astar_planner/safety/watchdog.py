"""The watchdog's logic: observations, requests and time in, a `Decision` out."""

import math

from grid_astar_planner.model.geometry import Floats, Pose
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.status import Cause, Level
from grid_astar_planner.model.stopping import StoppingArea, StoppingInputs, largest_fraction
from grid_astar_planner.model.velocity import REST, Velocity
from grid_astar_planner.people.giving_way import GivingWay
from grid_astar_planner.people.moving_obstacles import MovingObstacles
from grid_astar_planner.safety.clock import ClockMonitor
from grid_astar_planner.safety.coverage import Coverage
from grid_astar_planner.safety.decision import Decision, Stop
from grid_astar_planner.safety.docking import CRAWL, Docking
from grid_astar_planner.safety.latch import Latch, Restart
from grid_astar_planner.safety.motion import MotionEstimator
from grid_astar_planner.safety.protective_field import Cases, ProtectiveField
from grid_astar_planner.safety.sensor import SensorMonitor
from grid_astar_planner.sensing._memory import FLICKER_TIME
from grid_astar_planner.sensing.memory import ObstacleMemory
from grid_astar_planner.sensing.observation import Observation, SensorFault
from grid_astar_planner.sensing.view import SensorView
from grid_astar_planner.settings.watchdog import WatchdogConfig

PERIOD = 0.05  # s; the longest time between two decisions

_MIN_SPEED = 0.02  # m/s of the outline; the robot stops below this, and starts again at twice this
_NEGLIGIBLE = 1e-305  # m/s and rad/s; a decaying filter gets small enough to overflow a division
_MEMORY_REACH = 1.0  # m beyond the largest stopping area, so that outliers are confirmed in time


class Watchdog:
    """Passes a requested velocity, or less on the same curve, only while every check holds.

    Call `decide` after each input and at least every `PERIOD`. `now` is ROS time in seconds.
    """

    def __init__(self, config: WatchdogConfig) -> None:
        self._config = config
        self._area = StoppingArea(config.robot)
        self.motion = MotionEstimator(config)
        fastest = Velocity(config.robot.max_linear_speed)
        reach = self._area.reach(StoppingInputs(fastest, fastest, config.scan_timeout, Pose()))
        margin = max(_MEMORY_REACH, fastest.x * FLICKER_TIME)
        for_loads = config.robot.largest_radius - config.robot.body.radius
        self._memory = ObstacleMemory(config.robot, reach + margin + for_loads)
        self.sensors = {
            topic: SensorMonitor(topic, config, self.motion, self._memory)
            for topic in config.robot.sensor_topics
        }
        self._giving_way = GivingWay(config.robot)
        self._clock = ClockMonitor(config.clock_timeout)
        self.latch = Latch(config.emergency_stop_timeout)
        self._restart = Restart(config.ramp_time, config.command_timeout)
        self._docking = Docking(config, self.motion)
        self._request, self._requested_at, self._is_for_dock = REST, -math.inf, False
        self._reset_at = -math.inf
        self._requested_load = config.robot.load
        self._last_stop: Stop | None = None
        self._clear_for = 0.0  # seconds since the last stop
        self._is_driving = False  # whether the last decision let the robot move
        self._docking_crawl: Velocity | None = None  # a velocity that only docking let pass
        self._checked: Cases = []

    @property
    def robot(self) -> Robot:
        """The robot with the load that the watchdog allows for now."""
        return self._config.robot

    def on_observation(self, observation: Observation | SensorFault) -> None:
        sensor = self.sensors[observation.source]
        if (view := sensor.receive(observation)) and not sensor.is_range:
            self._giving_way.update(view.observation, view.viewpoint)

    def on_request(
        self, velocity: Velocity, now: float, stamp: float = 0.0, *, for_dock: bool = False
    ) -> None:
        """Take a request. Its age counts from `stamp`, if it has one."""
        velocity = Velocity(*(0.0 if abs(part) < _NEGLIGIBLE else part for part in velocity))
        self._restart.on_request(velocity)
        self._request, self._requested_at = velocity, min(now, stamp or now)
        self._is_for_dock = for_dock

    def on_odometry(self, velocity: Velocity, now: float, stamp: float = 0.0) -> None:
        self.motion.on_odometry(velocity, now, stamp)

    def on_load(self, name: str) -> None:
        self._requested_load = name

    def on_emergency_stop(self, pressed: bool, source: bytes | None = b'', stamp: int = 0) -> None:
        """Take a message. If its `source` is unknown (None), it can stop but not release."""
        if source is not None:
            self.latch.sources.on_message(pressed, source, stamp)
            self.latch.heartbeat.on_message(pressed, source, stamp)
        if pressed:
            self.latch.on_emergency_stop()

    def reset(self, now: float, steady: float | None = None) -> tuple[bool, str]:
        """Lift a latched stop, or else a stop for a remembered obstacle. Say whether and why."""
        if objection := self.latch.objection():
            return False, objection
        if self.latch.decision is None:
            if not (self._last_stop and self._last_stop.is_from_memory):
                return True, 'nothing was latched'
            self._memory.clear()
            self._last_stop = self._last_stop._replace(is_from_memory=False)
            return True, 'forgot what the sensors no longer see'
        field = self._field_or_fault(now, steady)
        if faults := [field] if isinstance(field, Stop) else list(field.coverage.faults.values()):
            return False, faults[0].decision.reason
        self.latch.release()
        self._restart.begin()
        self._reset_at, self._is_driving = now, False
        return True, 'released'

    def decide(self, now: float, steady: float | None = None) -> Decision:
        """Judge the latest request. `steady` is a clock that never stalls; by default `now`."""
        elapsed = self._clock.advance(now, now if steady is None else steady)
        self.motion.advance(now, elapsed)
        self.latch.advance(elapsed)
        self._restart.advance(elapsed)
        self._docking.advance(self._docking_crawl if self._is_driving else None, now, elapsed)
        self._clear_for += elapsed
        self._checked, self._docking_crawl = [], None

        request = self._limited_request(now)
        if self._requested_at < self._reset_at:
            request = REST
        outcome = self._judge(request, now, steady)
        decision = self._apply_release_delay(outcome)
        decision = self._add_odometry_note(decision)
        decision = self.latch.decision or self._resume(decision, elapsed)
        self._is_driving = not decision.stop and request != REST
        self.motion.command = decision.velocity
        return decision

    def moving_obstacles(self, now: float) -> MovingObstacles:
        """Return the moving obstacles in the robot's present frame."""
        return self._giving_way.moving_obstacles(self.motion.pose(now), now)

    def checked_area(self) -> Floats:
        """Return [n, 2], the outline of the area that the latest request needed."""
        return self._area.outline(inputs for _, inputs in self._checked)

    def _limited_request(self, now: float) -> Velocity:
        """Return the request within the base's limits (S4), or rest if it is too old (S2)."""
        robot, request = self._config.robot, self._request
        if now - self._requested_at > self._config.command_timeout:
            return REST
        if robot.is_car and request.x and request.is_finite():
            curvature = request.curvature(robot.minimum_turning_radius)
            request = Velocity(request.x, 0.0, request.x * curvature)
        return request.limited(robot.max_linear_speed, robot.max_angular_speed)

    def _change_load(self) -> Stop | None:
        """Stop for a new load, and take its outline once the robot is at rest (S5)."""
        name = self._requested_load
        if name == self.robot.load:
            return None
        try:
            config = self._config.changed(load=name)
        except ValueError as error:
            return Stop(Cause.BAD_LOAD, f"{error}; publish one of those, or '' for none")
        if self.motion.velocities == [REST]:
            self._config, robot = config, config.robot
            self._area = StoppingArea(robot)
            self._giving_way.robot, self._docking.body = robot, robot.body
            self._memory.set_body(robot.body)
            for sensor in self.sensors.values():
                sensor.set_body(robot.body)
        return Stop(Cause.CHANGING_LOAD, f'to {name!r}' if name else 'to none')

    def _field_or_fault(self, now: float, steady: float | None) -> ProtectiveField | Stop:
        """Return what the sensors show, or a fault of the clock, a sensor or the odometry (S2)."""
        sensors, motion = list(self.sensors.values()), self.motion
        if problem := self._clock.check(now, now if steady is None else steady):
            # Times from before the fault cannot be compared with those after it.
            self._requested_at = self._reset_at = -math.inf
            for sensor in sensors:
                sensor.forget_times()
            return Stop(Cause.CLOCK, f'ROS time {problem}')
        cases, faults = [], {}
        for sensor in sensors:
            view = sensor.view_or_stop(now)
            if isinstance(view, SensorView):
                age = now - view.observation.earliest_time
                moved = motion.moved(age)
            elif sensor.may_drive_away(view):  # the obstacles in its last view still count
                faults[sensor] = view
                age, moved = 0.0, motion.pose(now).relative_to(sensor.view.viewpoint.pose)
            else:
                return view
            for current in motion.velocities:
                inputs = StoppingInputs(REST, current, age, moved, steering=motion.steering)
                cases.append((sensor.view, inputs))
        if motion.is_impossible(now):
            detail = "'odom' reports an impossible velocity; check its driver"
            return Stop(Cause.BAD_ODOMETRY, detail)
        coverage = Coverage(self._config, sensors, faults, motion.recent_poses)
        return ProtectiveField(self._config.robot, cases, coverage)

    def _judge(self, request: Velocity, now: float, steady: float | None) -> Decision | Stop:
        load_stop, field = self._change_load(), self._field_or_fault(now, steady)
        if isinstance(field, Stop):
            return field
        if load_stop:
            return load_stop
        if self.latch.heartbeat.is_awaited:
            detail = 'nothing has arrived on emergency_stop yet; switch the remote on'
            return Stop(Cause.EMERGENCY_STOP, detail)
        if not request.is_finite():
            return Stop(Cause.BAD_REQUEST, 'the requested velocity is not finite')
        if self._config.robot.is_car and request != REST and not request.x:
            detail = 'a car cannot turn on the spot or move sideways'
            return Decision(Level.WARN, Cause.BAD_REQUEST, detail)
        self._checked = field.cases_for(request)
        if request == REST:
            return field.find_stop(REST) or Decision(
                Level.OK, Cause.IDLE, 'no motion is requested'
            )
        outcome = self._give_way(request, now)
        if isinstance(outcome, Decision) and (stop := field.find_stop(outcome.velocity)):
            slower = self._slow_down(outcome.velocity, field, stop)
            return self._dock(outcome.velocity, slower, field) or slower
        return outcome

    def _give_way(self, request: Velocity, now: float) -> Decision | Stop:
        """Lower the speed for moving obstacles (S9). No other rule depends on the tracking."""
        if not (limit := self._giving_way.limit(request, now, self._min_fraction(request))):
            return Decision(Level.OK, Cause.CLEAR, 'the request passes', request)
        where = self._area.body.describe_point(limit.point)
        detail = f"'{limit.source}' sees something move {where}"
        if limit.fraction:
            return Decision(Level.OK, Cause.GIVING_WAY, detail, request.scaled(limit.fraction))
        return Stop(Cause.GIVING_WAY, detail, '; wait for it or drive away', limit.point)

    def _slow_down(self, request: Velocity, field: ProtectiveField, stop: Stop) -> Decision | Stop:
        """Pass the fastest safe part of an unsafe request, on the same curve (S5)."""
        if (least := self._min_fraction(request)) >= 1:
            return stop
        if blocked := field.find_stop(request.scaled(least), slowing=True):
            return blocked

        def is_safe(fraction: float) -> bool:
            return field.find_stop(request.scaled(fraction), slowing=True) is None

        safe = largest_fraction(is_safe, least)
        velocity, obstacle = request.scaled(safe), stop.decision.obstacle
        return Decision(Level.OK, Cause.SLOWED, stop.detail, velocity, obstacle)

    def _min_fraction(self, request: Velocity) -> float:
        slowest = _MIN_SPEED * (1 if self._is_driving else 2)
        return slowest / max(self._area.body.outline_speed(request), slowest)

    def _dock(
        self, request: Velocity, otherwise: Decision | Stop, field: ProtectiveField
    ) -> Decision | None:
        """Pass a crawl into a dock or out of it, if that is faster than `otherwise` (S8)."""
        passing = otherwise.velocity if isinstance(otherwise, Decision) else REST
        if self._area.body.outline_speed(passing) >= CRAWL:
            return None
        if crawl := self._docking.crawl_out(request):
            is_free, detail = field.allows_backing_out(crawl), 'backing out'
        elif self._is_for_dock and (crawl := self._docking.crawl_in(request)):
            is_free, detail = field.allows_contact(crawl), 'crawling up to contact'
            self._docking_crawl = crawl if passing == REST else None
        else:
            return None
        return Decision(Level.OK, Cause.DOCKING, detail, crawl) if is_free else None

    def _apply_release_delay(self, outcome: Decision | Stop) -> Decision:
        """Make a stop last for `release_delay` after its cause, except to move away."""
        if isinstance(outcome, Stop):
            self._last_stop, self._clear_for = outcome, 0.0
            return outcome.decision
        last = self._last_stop
        if last is None or self._clear_for >= self._config.release_delay:
            self._last_stop = None
            return outcome
        if last.point is None or self._area.approaches(last.point, outcome.velocity):
            return last.decision
        return outcome

    def _add_odometry_note(self, decision: Decision) -> Decision:
        """Add to the decision that the commands stand in for the odometry, if they do (S3)."""
        if not self.motion.problem:
            return decision
        note = f"estimating motion from the commands, as 'odom' {self.motion.problem}"
        if decision.cause == Cause.CLEAR:
            return decision._replace(cause=Cause.BAD_ODOMETRY, detail=note)
        return decision._replace(detail=f'{decision.detail}; {note}')

    def _resume(self, decision: Decision, elapsed: float) -> Decision:
        """After a reset, wait for a new request and then ramp up (S10)."""
        if decision.velocity == REST:
            return decision
        if self._restart.awaits_pause:
            detail = 'requests have gone on since before the reset; let them pause, or send zero'
            return Decision(Level.WARN, Cause.OLD_REQUEST, detail)
        fraction = self._restart.fraction(self._is_driving, elapsed)
        if fraction < 1:
            decision = decision._replace(detail='speeding up after a reset')
        return decision._replace(velocity=decision.velocity.scaled(fraction))
