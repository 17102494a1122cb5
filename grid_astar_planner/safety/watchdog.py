"""The watchdog's decision: inputs and time in, a verdict out."""

import math
from collections.abc import Callable, Collection, Sequence

from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.status import Cause, Level
from grid_astar_planner.model.stopping import Situation, StoppingArea
from grid_astar_planner.model.velocity import REST, Velocity
from grid_astar_planner.people.movers import NO_MOVERS, Movers
from grid_astar_planner.safety.clock import ClockMonitor
from grid_astar_planner.safety.docking import SPEED, Docking
from grid_astar_planner.safety.latch import Latch, Restart
from grid_astar_planner.safety.motion import Motion
from grid_astar_planner.safety.sensor import Sensor
from grid_astar_planner.safety.sensor_kinds import CameraSensor, LidarSensor
from grid_astar_planner.safety.surroundings import Stop, Surroundings
from grid_astar_planner.safety.verdict import Verdict
from grid_astar_planner.sensing.observation import Observation, SensorFault
from grid_astar_planner.settings.watchdog import WatchdogConfig

PERIOD = 0.05  # s; the longest time between two decisions (S3)

_SLOWEST = 0.02  # m/s of the outline; it stops rather than slow further, and starts at twice that


class Watchdog:
    """Passes a requested velocity, or less on the same curve, only while every check holds (S2).

    Call `decide` after each input and at least every `PERIOD`. `now` is ROS time in seconds.
    """

    def __init__(self, config: WatchdogConfig) -> None:
        self._config = config
        self._area = StoppingArea(config.robot)
        self._motion = Motion(config)
        kinds: dict[str, Callable[..., Sensor]] = {
            it.topic: LidarSensor for it in config.robot.lidars
        }
        kinds |= {it.topic: CameraSensor for it in config.robot.cameras}
        self._sensors = {
            topic: kind(topic, config, self._area, self._motion) for topic, kind in kinds.items()
        }
        self._clock = ClockMonitor(config.clock_timeout)
        self._latch = Latch()
        self._restart = Restart(config.ramp_time)
        self._docking = Docking(config, self._motion, self._area.body)
        self._request, self._requested_at, self._is_for_dock = REST, -math.inf, False
        self._reset_at = -math.inf
        self._last_stop: Stop | None = None
        self._clear_for = 0.0  # seconds since the last stop
        self._is_passing = False
        self._past_the_stop: Velocity | None = None  # while it passes what only docking allows
        self._checked: list[Situation] = []

    def on_observation(self, seen: Observation | SensorFault) -> None:
        others = self.passers_by(seen.arrival) if len(self._sensors) > 1 else NO_MOVERS
        self._sensors[seen.source].receive(seen, others)

    def on_request(
        self, velocity: Velocity, now: float, stamp: float = 0.0, *, for_dock: bool = False
    ) -> None:
        """Take a request. One that carries a stamp is as old as that says."""
        self._request, self._requested_at = velocity, min(now, stamp or now)
        self._is_for_dock = for_dock

    def on_odometry(self, velocity: Velocity, now: float) -> None:
        self._motion.measure(velocity, now)

    def on_emergency_stop(self, pressed: bool, source: bytes | None = b'', stamp: int = 0) -> None:
        """Take a message from `source`. With None for that, it can stop but not release."""
        if source is not None:
            self._latch.sources.on_message(pressed, source, stamp)
        if pressed:
            self._latch.on_emergency_stop()

    def on_stop_publishers(self, ids: Collection[bytes]) -> None:
        """Take the ids of all that now publish on the emergency stop's topic."""
        self._latch.sources.on_publishers(ids)

    def on_other_publishers(self, names: Sequence[str]) -> None:
        """Take the names of all other nodes that now publish to the base."""
        self._latch.on_other_publishers(names)

    def on_sensor_publishers(self, topic: str, names: Sequence[str]) -> None:
        """Take the names of all nodes that now publish on a sensor's or the odometry's topic."""
        self._latch.on_sensor_publishers(topic, names)

    def reset(self, now: float, steady: float | None = None) -> tuple[bool, str]:
        """Lift a latched stop, if nothing is wrong any more. Return success and a message."""
        if objection := self._latch.objection():
            return False, objection
        if self._latch.verdict is None:
            return True, 'nothing was latched'
        surroundings = self._look(now, steady)
        if isinstance(surroundings, Verdict):
            return False, surroundings.reason
        self._latch.release()
        self._restart.begin(self._live_request(now))
        self._reset_at, self._is_passing = now, False
        return True, 'released'

    @property
    def is_latched(self) -> bool:
        return self._latch.verdict is not None

    def decide(self, now: float, steady: float | None = None) -> Verdict:
        """Judge the latest request. `steady` is a clock that never stalls; by default `now`."""
        elapsed = self._clock.advance(now, now if steady is None else steady)
        self._motion.advance(now, elapsed)
        self._docking.advance(self._past_the_stop if self._is_passing else None, now, elapsed)
        self._clear_for += elapsed
        self._checked, self._past_the_stop = [], None

        request = self._live_request(now)
        self._restart.on_request(request)
        if self._requested_at < self._reset_at:
            request = REST
        outcome = self._judge(request, self._look(now, steady))
        verdict = self._latch.verdict or self._resume(self._hold(outcome), elapsed)
        self._is_passing = not verdict.stop and request != REST
        self._motion.command(verdict.velocity)
        return verdict

    def passers_by(self, now: float) -> Movers:
        """Return what moves, in the robot's frame as it is now."""
        return Movers.joined([sensor.passers_by(now) for sensor in self._sensors.values()])

    def checked_area(self) -> Floats:
        """Return [n, 2], the outline of the area that the latest request needed."""
        return self._area.outline(self._checked)

    def _live_request(self, now: float) -> Velocity:
        """Return the request within the speed limits (S11), or rest if it is too old (S9)."""
        config = self._config
        if now - self._requested_at > config.command_timeout:
            return REST
        return self._request.limited(config.robot.max_linear_speed, config.robot.max_angular_speed)

    def _look(self, now: float, steady: float | None) -> Surroundings | Verdict:
        """Return what the sensors show, or a fault of the clock, a sensor or the odometry."""
        if problem := self._clock.observe(now, now if steady is None else steady):
            # Times from before the fault cannot be compared with those after it.
            self._requested_at = self._reset_at = -math.inf
            for sensor in self._sensors.values():
                sensor.forget_scan()
            return Verdict(Level.WARN, Cause.CLOCK, f'ROS time {problem}')
        views = []
        for sensor in self._sensors.values():
            view = sensor.look(now)
            if isinstance(view, Verdict):
                return view
            age = sensor.age(now)
            views += [
                (view, Situation(REST, current, age, moved))
                for current, moved in self._motion.estimates(age)
            ]
        if self._motion.is_misreported(now):
            return Verdict(Level.WARN, Cause.BAD_ODOMETRY, "'odom' reports an impossible velocity")
        return Surroundings(self._config, self._area, views)

    def _judge(self, request: Velocity, surroundings: Surroundings | Verdict) -> Verdict | Stop:
        if isinstance(surroundings, Verdict):
            return Stop(surroundings)
        if not request.is_finite():
            return Stop(
                Verdict(Level.WARN, Cause.BAD_REQUEST, 'the requested velocity is not finite')
            )
        self._checked = surroundings.situations(request)
        stop = surroundings.check(request)
        if stop is None and request == REST:
            return Verdict(Level.OK, Cause.IDLE, 'no motion is requested')
        if stop is None:
            return Verdict(Level.OK, Cause.CLEAR, 'the request passes', request)

        pace, slowest = self._area.body.pace(request), _SLOWEST * (1 if self._is_passing else 2)
        slower = surroundings.fastest_safe(request, slowest / pace) if pace > slowest else stop
        if docking := self._dock(request, slower, surroundings):
            return docking
        if isinstance(slower, Stop):
            return slower
        cause = Cause.GIVING_WAY if stop.verdict.cause == Cause.GIVING_WAY else Cause.SLOWED
        return Verdict(Level.OK, cause, stop.finding, slower)

    def _dock(
        self, request: Velocity, otherwise: Velocity | Stop, surroundings: Surroundings
    ) -> Verdict | None:
        """Pass a crawl into a dock or out of it, where that is more than would pass otherwise."""
        usual_pace = 0.0 if isinstance(otherwise, Stop) else self._area.body.pace(otherwise)
        if usual_pace >= SPEED:
            return None
        if crawl := self._docking.way_out(request):
            is_free, detail = surroundings.allows_backing_out(crawl), 'backing out'
        elif self._is_for_dock and (crawl := self._docking.way_in(request)):
            is_free, detail = surroundings.sees_way(crawl), 'crawling up to contact'
            self._past_the_stop = None if usual_pace else crawl
        else:
            return None
        return Verdict(Level.OK, Cause.DOCKING, detail, crawl) if is_free else None

    def _hold(self, outcome: Verdict | Stop) -> Verdict:
        """Make a stop last for `release_delay` after its cause, except to move away (S5)."""
        if isinstance(outcome, Stop):
            self._last_stop, self._clear_for = outcome, 0.0
            return outcome.verdict
        last = self._last_stop
        if last is None or self._clear_for >= self._config.release_delay:
            return outcome
        if last.place is None or self._area.approaches(last.place, outcome.velocity):
            return last.verdict
        return outcome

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
