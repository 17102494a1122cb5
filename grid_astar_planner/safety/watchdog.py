"""The watchdog's decision: inputs and time in, a verdict out."""

import math

from grid_astar_planner.model.geometry import Floats, Pose
from grid_astar_planner.model.status import Cause, Level
from grid_astar_planner.model.stopping import Situation, StoppingArea, largest_share
from grid_astar_planner.model.velocity import REST, Velocity
from grid_astar_planner.people.giving_way import GivingWay
from grid_astar_planner.people.movers import Movers
from grid_astar_planner.safety.clock import ClockMonitor
from grid_astar_planner.safety.docking import CRAWL, Docking
from grid_astar_planner.safety.latch import Latch, Restart
from grid_astar_planner.safety.motion import Motion
from grid_astar_planner.safety.protective_field import ProtectiveField, Stop
from grid_astar_planner.safety.sensor import Sensor
from grid_astar_planner.safety.verdict import Verdict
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
        self.motion = Motion(config)
        fastest = Velocity(config.robot.max_linear_speed)
        reach = self._area.reach(Situation(fastest, fastest, config.scan_timeout, Pose()))
        lead = max(_MEMORY_REACH, fastest.x * FLICKER_TIME)
        self._memory = ObstacleMemory(config.robot, reach + lead)
        self.sensors = {
            topic: Sensor(topic, config, self.motion, self._memory)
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
        self._checked: list[Situation] = []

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
        if self.latch.verdict is None:
            if not (self._last_stop and self._last_stop.is_from_memory):
                return True, 'nothing was latched'
            self._memory.clear()
            self._last_stop = self._last_stop._replace(is_from_memory=False)
            return True, 'forgot what the sensors no longer see'
        field = self._look(now, steady)
        for fault in [field] if isinstance(field, Verdict) else field.faults.values():
            return False, fault.reason
        self.latch.release()
        self._restart.begin(self._live_request(now))
        self._reset_at, self._is_passing = now, False
        return True, 'released'

    def decide(self, now: float, steady: float | None = None) -> Verdict:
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
        verdict = self.latch.verdict or self._resume(outcome, elapsed)
        self._is_passing = not verdict.stop and request != REST
        self.motion.command = verdict.velocity
        return verdict

    def movers(self, now: float) -> Movers:
        """Return what moves, in the robot's frame as it is now."""
        return self._people.movers(self.motion.pose(now), now)

    def checked_area(self) -> Floats:
        """Return [n, 2], the outline of the area that the latest request needed."""
        return self._area.outline(self._checked)

    def _live_request(self, now: float) -> Velocity:
        """Return the request within the base's limits (S4), or rest if it is too old (S2)."""
        robot, request = self._config.robot, self._request
        if now - self._requested_at > self._config.command_timeout:
            return REST
        if robot.is_car and request.x and request.is_finite():
            curvature = request.curvature(robot.minimum_turning_radius)
            request = Velocity(request.x, 0.0, request.x * curvature)
        return request.limited(robot.max_linear_speed, robot.max_angular_speed)

    def _look(self, now: float, steady: float | None) -> ProtectiveField | Verdict:
        """Return what the sensors show, or a fault of the clock, a sensor or the odometry (S2)."""
        if problem := self._clock.observe(now, now if steady is None else steady):
            # Times from before the fault cannot be compared with those after it.
            self._requested_at = self._reset_at = -math.inf
            for sensor in self.sensors.values():
                sensor.forget_times()
            return Verdict(Level.WARN, Cause.CLOCK, f'ROS time {problem}')
        cases, faults = [], {}
        for sensor in self.sensors.values():
            if not isinstance(view := sensor.look(now), Verdict):
                age = now - view.reading.earliest
                moved = self.motion.moved(age)
            elif sensor.may_leave(view):
                faults[sensor] = view
                age, moved = 0.0, self.motion.pose(now).relative_to(sensor.view.viewpoint.pose)
            else:
                return view
            situation = Situation(REST, REST, age, moved, steering=self.motion.steering)
            cases += [(sensor, situation._replace(current=it)) for it in self.motion.velocities]
        if self.motion.is_absurd(now):
            detail = "'odom' reports an impossible velocity; check its driver"
            return Verdict(Level.WARN, Cause.BAD_ODOMETRY, detail)
        return ProtectiveField(self._config, self._area, cases, faults, self.motion.wake)

    def _judge(self, request: Velocity, now: float, steady: float | None) -> Verdict | Stop:
        if isinstance(field := self._look(now, steady), Verdict):
            return Stop(field)
        if not request.is_finite():
            detail = 'the requested velocity is not finite'
            return Stop(Verdict(Level.WARN, Cause.BAD_REQUEST, detail))
        if self._config.robot.is_car and request != REST and not request.x:
            detail = 'a car cannot turn on the spot or move sideways'
            return Verdict(Level.WARN, Cause.BAD_REQUEST, detail)
        self._checked = field.situations(request)
        if request == REST:
            return field.check(REST) or Verdict(Level.OK, Cause.IDLE, 'no motion is requested')
        outcome = self._give_way(request, now)
        if isinstance(outcome, Verdict) and (stop := field.check(outcome.velocity)):
            slower = self._slow_down(outcome.velocity, field, stop)
            return self._dock(outcome.velocity, slower, field) or slower
        return outcome

    def _give_way(self, request: Velocity, now: float) -> Verdict | Stop:
        """Lower the speed for what moves (S9). Nothing else of the tracking reaches the rules."""
        if not (limit := self._people.limit(request, now, self._least_share(request))):
            return Verdict(Level.OK, Cause.CLEAR, 'the request passes', request)
        detail = f"'{limit.source}' sees something move {self._area.body.in_words(limit.point)}"
        if limit.share:
            return Verdict(Level.OK, Cause.GIVING_WAY, detail, request.scaled(limit.share))
        advice = 'wait for it or drive away'
        return Stop(Verdict(Level.WARN, Cause.GIVING_WAY, f'{detail}; {advice}'), limit.point)

    def _slow_down(self, request: Velocity, field: ProtectiveField, stop: Stop) -> Verdict | Stop:
        """Pass the most of an unsafe request that is safe, on the same curve (S5)."""
        if (least := self._least_share(request)) >= 1:
            return stop
        if blocked := field.check(request.scaled(least), slowing=True):
            return blocked
        share = largest_share(lambda it: not field.check(request.scaled(it), slowing=True), least)
        velocity, obstacle = request.scaled(share), stop.verdict.obstacle
        return Verdict(Level.OK, Cause.SLOWED, stop.finding, velocity, obstacle)

    def _least_share(self, request: Velocity) -> float:
        slowest = _SLOWEST * (1 if self._is_passing else 2)
        return slowest / max(self._area.body.pace(request), slowest)

    def _dock(
        self, request: Velocity, otherwise: Verdict | Stop, field: ProtectiveField
    ) -> Verdict | None:
        """Pass a crawl into a dock or out of it, where that is more than would pass otherwise."""
        is_stopped = isinstance(otherwise, Stop)
        if not isinstance(otherwise, Stop) and self._area.body.pace(otherwise.velocity) >= CRAWL:
            return None
        if crawl := self._docking.way_out(request):
            is_free, detail = field.allows_backing_out(crawl), 'backing out'
        elif self._is_for_dock and (crawl := self._docking.way_in(request)):
            is_free, detail = field.sees_way(crawl), 'crawling up to contact'
            self._past_the_stop = crawl if is_stopped else None
        else:
            return None
        return Verdict(Level.OK, Cause.DOCKING, detail, crawl) if is_free else None

    def _hold(self, outcome: Verdict | Stop) -> Verdict:
        """Make a stop last for `release_delay` after its cause, except to move away."""
        if isinstance(outcome, Stop):
            self._last_stop, self._clear_for = outcome, 0.0
            return outcome.verdict
        last = self._last_stop
        if last is None or self._clear_for >= self._config.release_delay:
            self._last_stop = None
            return outcome
        if last.place is None or self._area.approaches(last.place, outcome.velocity):
            return last.verdict
        return outcome

    def _report_odometry(self, verdict: Verdict) -> Verdict:
        """Say so when the commands stand in for it (S3)."""
        if not self.motion.problem:
            return verdict
        remark = f"going by the commands, as 'odom' {self.motion.problem}"
        if verdict.cause == Cause.CLEAR:
            return verdict._replace(cause=Cause.BAD_ODOMETRY, detail=remark)
        return verdict._replace(detail=f'{verdict.detail}; {remark}')

    def _resume(self, verdict: Verdict, elapsed: float) -> Verdict:
        """After a reset, wait for a new request and then ramp up (S10)."""
        if verdict.velocity == REST:
            return verdict
        if self._restart.awaits_pause:
            detail = 'requests have gone on since before the reset; let them pause, or send zero'
            return Verdict(Level.WARN, Cause.OLD_REQUEST, detail)
        share = self._restart.share(self._is_passing, elapsed)
        if share < 1:
            verdict = verdict._replace(detail='speeding up after a reset')
        return verdict._replace(velocity=verdict.velocity.scaled(share))
