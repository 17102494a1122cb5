"""The watchdog's decision: inputs and time in, a verdict out."""

import math

from grid_astar_planner.model.geometry import Floats, Pose
from grid_astar_planner.model.status import Cause, Level
from grid_astar_planner.model.stopping import StoppingArea, StoppingInputs, largest_share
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
from grid_astar_planner.settings.watchdog import WatchdogConfig

PERIOD = 0.05  # s; the longest time between two decisions

_SLOWEST = 0.02  # m/s of the outline; it stops rather than slow further, and starts at twice that
_MEMORY_REACH = 1.0  # m beyond the largest stopping area, in which a thing can be confirmed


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
        lead = max(_MEMORY_REACH, fastest.x * FLICKER_TIME)
        self._memory = ObstacleMemory(config.robot, reach + lead)
        self.sensors = {
            topic: SensorMonitor(topic, config, self.motion, self._memory)
            for topic in config.robot.sensor_topics
        }
        self._people = GivingWay(config.robot)
        self._clock = ClockMonitor(config.clock_timeout)
        self.latch = Latch()
        self._restart = Restart(config.ramp_time)
        self._docking = Docking(config, self.motion, self._area.body)
        self._request, self._requested_at, self._is_for_dock = REST, -math.inf, False
        self._reset_at = -math.inf
        self._last_stop: Stop | None = None
        self._clear_for = 0.0  # seconds since the last stop
        self._is_passing = False
        self._past_the_stop: Velocity | None = None  # while it passes what only docking allows
        self._checked: Cases = []

    def on_observation(self, reading: Observation | SensorFault) -> None:
        if view := self.sensors[reading.source].receive(reading):
            self._people.update(view.reading, view.viewpoint)

    def on_request(
        self, velocity: Velocity, now: float, stamp: float = 0.0, *, for_dock: bool = False
    ) -> None:
        """Take a request. One that carries a stamp is as old as that says."""
        self._request, self._requested_at = velocity, min(now, stamp or now)
        self._is_for_dock = for_dock

    def on_odometry(self, velocity: Velocity, now: float, stamp: float = 0.0) -> None:
        self.motion.measure(velocity, now, stamp)

    def on_emergency_stop(self, pressed: bool, source: bytes | None = b'', stamp: int = 0) -> None:
        """Take a message from `source`. With None for that, it can stop but not release."""
        if source is not None:
            self.latch.sources.on_message(pressed, source, stamp)
        if pressed:
            self.latch.on_emergency_stop()

    def reset(self, now: float, steady: float | None = None) -> tuple[bool, str]:
        """Lift a latched stop, or else a stop for something remembered. Return success and why."""
        if objection := self.latch.objection():
            return False, objection
        if self.latch.decision is None:
            if not (self._last_stop and self._last_stop.is_from_memory):
                return True, 'nothing was latched'
            self._memory.clear()
            self._last_stop = self._last_stop._replace(is_from_memory=False)
            return True, 'forgot what the sensors no longer see'
        field = self._check_inputs(now, steady)
        for fault in [field] if isinstance(field, Stop) else field.coverage.faults.values():
            return False, fault.decision.reason
        self.latch.release()
        self._restart.begin(self._live_request(now))
        self._reset_at, self._is_passing = now, False
        return True, 'released'

    def decide(self, now: float, steady: float | None = None) -> Decision:
        """Judge the latest request. `steady` is a clock that never stalls; by default `now`."""
        elapsed = self._clock.advance(now, now if steady is None else steady)
        self.motion.advance(now, elapsed)
        self._docking.advance(self._past_the_stop if self._is_passing else None, now, elapsed)
        self._clear_for += elapsed
        self._checked, self._past_the_stop = [], None

        request = self._live_request(now)
        self._restart.on_request(request)
        if self._requested_at < self._reset_at:
            request = REST
        outcome = self._report_odometry(self._hold(self._judge(request, now, steady)))
        decision = self.latch.decision or self._resume(outcome, elapsed)
        self._is_passing = not decision.stop and request != REST
        self.motion.command = decision.velocity
        return decision

    def moving_obstacles(self, now: float) -> MovingObstacles:
        """Return what moves, in the robot's frame as it is now."""
        return self._people.moving_obstacles(self.motion.pose(now), now)

    def checked_area(self) -> Floats:
        """Return [n, 2], the outline of the area that the latest request needed."""
        return self._area.outline(inputs for _, inputs in self._checked)

    def _live_request(self, now: float) -> Velocity:
        """Return the request within the base's limits (S4), or rest if it is too old (S2)."""
        robot, request = self._config.robot, self._request
        if now - self._requested_at > self._config.command_timeout:
            return REST
        if robot.is_car and request.x and request.is_finite():
            curvature = request.curvature(robot.minimum_turning_radius)
            request = Velocity(request.x, 0.0, request.x * curvature)
        return request.limited(robot.max_linear_speed, robot.max_angular_speed)

    def _check_inputs(self, now: float, steady: float | None) -> ProtectiveField | Stop:
        """Return what the sensors show, or a fault of the clock, a sensor or the odometry (S2)."""
        sensors, motion = list(self.sensors.values()), self.motion
        if problem := self._clock.observe(now, now if steady is None else steady):
            # Times from before the fault cannot be compared with those after it.
            self._requested_at = self._reset_at = -math.inf
            for sensor in sensors:
                sensor.forget_times()
            return Stop(Cause.CLOCK, f'ROS time {problem}')
        cases, faults = [], {}
        for sensor in sensors:
            if not isinstance(view := sensor.look(now), Stop):
                age = now - view.reading.earliest
                moved = motion.moved(age)
            elif sensor.may_leave(view):
                faults[sensor] = view
                age, moved = 0.0, motion.pose(now).relative_to(sensor.view.viewpoint.pose)
            else:
                return view
            inputs = StoppingInputs(REST, REST, age, moved, steering=motion.steering)
            cases += [(sensor.view, inputs._replace(current=it)) for it in motion.velocities]
        if motion.is_absurd(now):
            detail = "'odom' reports an impossible velocity; check its driver"
            return Stop(Cause.BAD_ODOMETRY, detail)
        coverage = Coverage(self._config, sensors, faults, motion.recent_poses)
        return ProtectiveField(self._config.robot, cases, coverage)

    def _judge(self, request: Velocity, now: float, steady: float | None) -> Decision | Stop:
        if isinstance(field := self._check_inputs(now, steady), Stop):
            return field
        if not request.is_finite():
            return Stop(Cause.BAD_REQUEST, 'the requested velocity is not finite')
        if self._config.robot.is_car and request != REST and not request.x:
            detail = 'a car cannot turn on the spot or move sideways'
            return Decision(Level.WARN, Cause.BAD_REQUEST, detail)
        self._checked = field.cases_for(request)
        if request == REST:
            return field.check(REST) or Decision(Level.OK, Cause.IDLE, 'no motion is requested')
        outcome = self._give_way(request, now)
        if isinstance(outcome, Decision) and (stop := field.check(outcome.velocity)):
            slower = self._slow_down(outcome.velocity, field, stop)
            return self._dock(outcome.velocity, slower, field) or slower
        return outcome

    def _give_way(self, request: Velocity, now: float) -> Decision | Stop:
        """Lower the speed for what moves (S9). Nothing else of the tracking reaches the rules."""
        if not (limit := self._people.limit(request, now, self._least_share(request))):
            return Decision(Level.OK, Cause.CLEAR, 'the request passes', request)
        where = self._area.body.describe_point(limit.point)
        detail = f"'{limit.source}' sees something move {where}"
        if limit.share:
            return Decision(Level.OK, Cause.GIVING_WAY, detail, request.scaled(limit.share))
        return Stop(Cause.GIVING_WAY, detail, '; wait for it or drive away', limit.point)

    def _slow_down(self, request: Velocity, field: ProtectiveField, stop: Stop) -> Decision | Stop:
        """Pass the most of an unsafe request that is safe, on the same curve (S5)."""
        if (least := self._least_share(request)) >= 1:
            return stop
        if blocked := field.check(request.scaled(least), slowing=True):
            return blocked
        share = largest_share(lambda it: not field.check(request.scaled(it), slowing=True), least)
        velocity, obstacle = request.scaled(share), stop.decision.obstacle
        return Decision(Level.OK, Cause.SLOWED, stop.finding, velocity, obstacle)

    def _least_share(self, request: Velocity) -> float:
        slowest = _SLOWEST * (1 if self._is_passing else 2)
        return slowest / max(self._area.body.outline_speed(request), slowest)

    def _dock(
        self, request: Velocity, otherwise: Decision | Stop, field: ProtectiveField
    ) -> Decision | None:
        """Pass a crawl into a dock or out of it, where that is more than would pass otherwise."""
        passing = otherwise.velocity if isinstance(otherwise, Decision) else REST
        if self._area.body.outline_speed(passing) >= CRAWL:
            return None
        if crawl := self._docking.way_out(request):
            is_free, detail = field.allows_backing_out(crawl), 'backing out'
        elif self._is_for_dock and (crawl := self._docking.way_in(request)):
            is_free, detail = field.is_covered(crawl), 'crawling up to contact'
            self._past_the_stop = crawl if passing == REST else None
        else:
            return None
        return Decision(Level.OK, Cause.DOCKING, detail, crawl) if is_free else None

    def _hold(self, outcome: Decision | Stop) -> Decision:
        """Make a stop last for `release_delay` after its cause, except to move away."""
        if isinstance(outcome, Stop):
            self._last_stop, self._clear_for = outcome, 0.0
            return outcome.decision
        last = self._last_stop
        if last is None or self._clear_for >= self._config.release_delay:
            self._last_stop = None
            return outcome
        if last.place is None or self._area.approaches(last.place, outcome.velocity):
            return last.decision
        return outcome

    def _report_odometry(self, decision: Decision) -> Decision:
        """Say so when the commands stand in for it (S3)."""
        if not self.motion.problem:
            return decision
        note = f"going by the commands, as 'odom' {self.motion.problem}"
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
        share = self._restart.share(self._is_passing, elapsed)
        if share < 1:
            decision = decision._replace(detail='speeding up after a reset')
        return decision._replace(velocity=decision.velocity.scaled(share))
