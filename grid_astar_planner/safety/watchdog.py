"""The watchdog's decision: inputs and time in, a verdict out."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grid_astar_planner.geometry import Floats
from grid_astar_planner.safety.clock import ClockMonitor
from grid_astar_planner.safety.latch import Latch
from grid_astar_planner.safety.motion import Motion
from grid_astar_planner.safety.scan import Scan
from grid_astar_planner.safety.sensor import Sensor
from grid_astar_planner.safety.sight import unseen_ahead
from grid_astar_planner.safety.stopping import Situation, StoppingArea
from grid_astar_planner.safety.velocity import REST, Velocity
from grid_astar_planner.safety.verdict import Level, Verdict
from grid_astar_planner.safety.view import SKIN, View
from grid_astar_planner.settings.lidar import Mount
from grid_astar_planner.settings.watchdog import WatchdogConfig

PERIOD = 0.05  # s; the longest time between two decisions (S3)

_SIDES = ('ahead', 'to the left', 'behind', 'to the right')


class _Stop(NamedTuple):
    verdict: Verdict
    place: complex | None = None  # what must not be approached; None forbids all motion


class Watchdog:
    """Passes a requested velocity only while every check holds (S2).

    Call `decide` after each input and at least every `PERIOD`. `now` is ROS time in seconds.
    """

    def __init__(self, config: WatchdogConfig) -> None:
        self._config = config
        self._area = StoppingArea(config)
        self._motion = Motion(config)
        self._sensors = {
            lidar.topic: Sensor(lidar, config, self._area, self._motion) for lidar in config.lidars
        }
        self._clock = ClockMonitor(config.clock_timeout)
        self._latch = Latch()
        self._request, self._requested_at = REST, -math.inf
        self._reset_at = -math.inf
        self._decided_at = math.inf
        self._last_stop: _Stop | None = None
        self._clear_for = 0.0  # seconds since the last stop
        self._moving_for = math.inf  # seconds of the ramp that follows a reset
        self._passing = False
        self._situations: list[Situation] = []

    def on_scan(self, topic: str, scan: Scan, mount: Mount | str, now: float) -> None:
        """Take a scan with its lidar's mounting, or with the reason why that is unknown."""
        self._sensors[topic].receive(scan, mount, now)

    def on_request(self, velocity: Velocity, now: float, stamp: float = 0.0) -> None:
        """Take a request. One that carries a stamp is as old as that says."""
        self._request, self._requested_at = velocity, min(now, stamp or now)

    def on_odometry(self, velocity: Velocity, now: float) -> None:
        self._motion.measure(velocity, now)

    def on_emergency_stop(self, pressed: bool) -> None:
        self._latch.on_emergency_stop(pressed)

    def on_rivals(self, names: Sequence[str]) -> None:
        """Take the names of all other nodes that now publish to the base."""
        self._latch.on_rivals(names)

    def reset(self, now: float, steady: float | None = None) -> tuple[bool, str]:
        """Lift a latched stop, if nothing is wrong any more. Return success and a message."""
        if objection := self._latch.objection():
            return False, objection
        if self._latch.verdict is None:
            return True, 'nothing was latched'
        inputs = self._inputs(now, steady)
        if isinstance(inputs, Verdict):
            return False, inputs.reason
        self._latch.release()
        self._request, self._reset_at = REST, now
        self._passing, self._moving_for = False, 0.0
        return True, 'released'

    def decide(self, now: float, steady: float | None = None) -> Verdict:
        """Judge the latest request. `steady` is a clock that never stalls; by default `now`."""
        elapsed, self._decided_at = max(now - self._decided_at, 0.0), now
        self._motion.advance(now, elapsed)
        self._clear_for += elapsed
        self._moving_for += elapsed

        request = self._live_request(now)
        stop = self._check(request, now, steady)
        verdict = self._latch.verdict or self._hold(stop, request) or self._pass(request)
        self._passing = not verdict.stop and request != REST
        self._motion.command(verdict.velocity)
        return verdict

    def checked_area(self) -> Floats:
        """Return [n, 2], the outline of the area that the latest decision examined."""
        return self._area.outline(self._situations)

    def _live_request(self, now: float) -> Velocity:
        """Return the request within the speed limits (S11), or rest if it is too old (S9, S10)."""
        config = self._config
        age = now - self._requested_at
        if age > config.command_timeout or self._requested_at < self._reset_at:
            return REST
        return self._request.limited(config.max_linear_speed, config.max_angular_speed)

    def _inputs(self, now: float, steady: float | None) -> Verdict | list[View]:
        """Return the lidars' views, or a fault of the clock, a lidar or the odometry."""
        if problem := self._clock.observe(now, now if steady is None else steady):
            # Times from before the fault cannot be compared with those after it.
            self._requested_at = self._reset_at = -math.inf
            for sensor in self._sensors.values():
                sensor.forget_scan()
            return Verdict(Level.WARN, 'clock', f'ROS time {problem}')
        views = []
        for sensor in self._sensors.values():
            view = sensor.look(now)
            if isinstance(view, Verdict):
                return view
            views.append(view)
        if self._motion.is_misreported(now):
            return Verdict(Level.WARN, 'bad odometry', "'odom' reports an impossible velocity")
        return views

    def _check(self, request: Velocity, now: float, steady: float | None) -> _Stop | None:
        self._situations = []
        views = self._inputs(now, steady)
        if isinstance(views, Verdict):
            return _Stop(views)
        if not request.is_finite():
            return _Stop(Verdict(Level.WARN, 'bad request', "'cmd_vel_in' is not finite"))
        return self._check_obstacles(request, views, now) or self._check_sight(request, views)

    def _check_obstacles(self, request: Velocity, views: list[View], now: float) -> _Stop | None:
        area = self._area
        for view in views:
            age = self._sensors[view.topic].age(now)
            for current, moved in self._motion.estimates(age):
                situation = Situation(request, current, age, moved)
                self._situations.append(situation)
                point = area.first_in_way(view.obstacles(area.reach(situation)), situation)
                if point is not None:
                    return _Stop(self._obstacle_verdict(view, point), point)
        return None

    def _check_sight(self, request: Velocity, views: list[View]) -> _Stop | None:
        body, margin = self._area.body, self._config.safety_margin
        straight = request._replace(yaw=0.0)
        reach = max(map(self._area.reach, self._situations))
        distances = (margin, max(reach - body.radius, body.radius))
        judged = straight if self._config.allow_blind_turns else request
        point = unseen_ahead(body, judged, distances, views)
        if point is None:
            return None
        hints = [view.no_return_advice for view in views if view.faces(np.array([point]))[0]]
        if hint := next(filter(None, hints), None):
            advice = f'; {hint}'
        elif unseen_ahead(body, straight, distances, views) is None:
            advice = ', where a corner would swing; add a lidar or set allow_blind_turns'
        else:
            advice = '; check the field of view, scan_masks and max_blind_angle'
        topics = ', '.join(f"'{view.topic}'" for view in views)
        detail = f'{topics} shows nothing {_direction(point)}{advice}'
        return _Stop(Verdict(Level.WARN, 'blind', detail), point)

    def _obstacle_verdict(self, view: View, point: complex) -> Verdict:
        gap = self._area.body.clearance(np.array([point]))[0]
        verb, advice = 'sees', 'clear it or drive away'
        if view.only_remembers(point):
            verb, advice = 'no longer sees but remembers', 'drive away, or wait if it has gone'
        elif gap < 2 * SKIN:
            advice += '; if it is part of the robot, add it to scan_masks'
        detail = f"'{view.topic}' {verb} something {gap:.2f} m from the body, {_direction(point)}"
        return Verdict(Level.WARN, 'obstacle', f'{detail}; {advice}')

    def _hold(self, stop: _Stop | None, request: Velocity) -> Verdict | None:
        """Make a stop last for `release_delay` after its cause, except to move away (S5)."""
        if stop:
            self._last_stop, self._clear_for = stop, 0.0
            return stop.verdict
        last = self._last_stop
        if last is None or self._clear_for >= self._config.release_delay:
            return None
        if last.place is None or self._area.approaches(last.place, request):
            return last.verdict
        return None

    def _pass(self, request: Velocity) -> Verdict:
        if request == REST:
            return Verdict(Level.OK, 'idle', 'no motion is requested')
        if not self._passing and self._moving_for < math.inf:
            self._moving_for = 0.0
        ramp = self._moving_for / self._config.ramp_time
        if ramp < 1:
            return Verdict(Level.OK, 'clear', 'speeding up after a reset', request.scaled(ramp))
        self._moving_for = math.inf
        return Verdict(Level.OK, 'clear', 'the request passes', request)


def _direction(point: complex) -> str:
    bearing = math.degrees(cmath.phase(point))
    return f'{_SIDES[round(bearing / 90) % 4]} ({round(bearing):+d} deg)'
