"""Whether a sensor is alive and makes sense (S2), and what it shows if so."""

import math
from collections import deque

import numpy as np

from grid_astar_planner.model.geometry import Transform, as_points
from grid_astar_planner.model.status import Cause
from grid_astar_planner.safety.decision import Stop
from grid_astar_planner.safety.motion import MotionEstimator
from grid_astar_planner.sensing.memory import ObstacleMemory
from grid_astar_planner.sensing.observation import Observation, SensorFault
from grid_astar_planner.sensing.view import SensorView
from grid_astar_planner.settings.watchdog import WatchdogConfig

FEWEST_RETURNS = math.radians(10)  # of a lidar's beams; a covered one may still give a few

_RECENT = 5.0  # s for which space that has left the view may be entered, at a crawl
_LONGEST_BRACKET = 0.3  # m by which a sensor can stand out from the body
_SAMPLING = 0.25  # s between the earlier views that are kept
_PLAY = 0.01  # m and rad by which a mounting may change


class SensorMonitor:
    """The latest view of one lidar or camera, or why it cannot be trusted."""

    view: SensorView  # the latest that was believed, once there is one

    def __init__(
        self, source: str, config: WatchdogConfig, motion: MotionEstimator, memory: ObstacleMemory
    ) -> None:
        self._source, self._config, self._motion, self._memory = source, config, motion, memory
        self._is_camera = any(camera.topic == source for camera in config.robot.cameras)
        self._mount: Transform | None = None
        self._may_skip = False
        self.first_view: SensorView | None = None  # kept until the robot has left the start
        self.earlier_views: deque[SensorView] = deque()  # a few of the last `_RECENT` seconds
        self.forget_times()

    def forget_times(self) -> None:
        """Wait for a new message, as those from before a fault of the clock cannot be dated."""
        self.earlier_views.clear()
        self._stamp = self._arrival = -math.inf
        topics = 'cloud_topics, or raise net.core.rmem_max' if self._is_camera else 'scan_topics'
        detail = f'has sent nothing yet; check the driver and {topics}'
        self._fault: Stop | None = self._stop(Cause.NO_SCAN, detail)

    def receive(self, reading: Observation | SensorFault) -> SensorView | None:
        """Take a message, and return its view if it is believed."""
        self._arrival = reading.arrival
        if isinstance(reading, SensorFault):
            self._fault = self._stop(reading.cause, reading.detail)
        elif fault := self._check_stamp(reading) or self._check_geometry(reading):
            self._fault = fault
        elif blindness := self._check_returns(reading):
            # Real lidars send a blank scan now and then, so one counts as merely lost.
            self._fault, self._may_skip = self._fault if self._may_skip else blindness, False
        else:
            self._fault, self._may_skip = None, True
            return self._accept(reading)
        return None

    def look(self, now: float) -> SensorView | Stop:
        """Return what the sensor shows, or the stop that its state calls for."""
        if self._fault:
            return self._fault
        view, timeout = self.view, self._config.scan_timeout
        if (age := now - view.reading.taken_at) <= timeout:
            return view
        if now - self._arrival > timeout:
            detail, advice = f'has been silent for {now - self._arrival:.1f} s', 'the driver'
        else:
            detail, advice = f'is stamped {age:.1f} s ago', 'use_sim_time and the clocks'
        advice += ', or raise net.core.rmem_max' * self._is_camera
        detail += f' (scan_timeout {timeout:g} s); check {advice}'
        return self._stop(Cause.STALE_SCAN, detail)

    def may_leave(self, fault: Stop) -> bool:
        """Tell whether its view may have gone only because of where the robot has been driven.

        That may be up to a wall or away from all. Some cameras then send nothing at all.
        """
        causes = (Cause.BLIND, Cause.STALE_SCAN) if self._is_camera else (Cause.BLIND,)
        return fault.cause in causes and bool(self.earlier_views)

    def _accept(self, reading: Observation) -> SensorView:
        viewpoint, earlier = self._motion.viewpoint(reading), self.earlier_views
        body, is_first = self._config.robot.body, not self._memory.has_heard(self._source)
        known = self._memory.update(reading, viewpoint)
        self.view = SensorView(reading, viewpoint, known, body, self._config.max_blind_angle)
        first = self.view if is_first else self.first_view
        too_near = abs(reading.origin) + reading.range_min  # m from the robot's origin
        is_at_start = first and viewpoint.pose.distance_to(first.viewpoint.pose) < 2 * too_near
        self.first_view = first if is_at_start and too_near > body.inner_radius else None
        if not earlier or reading.taken_at - earlier[-1].reading.taken_at > _SAMPLING:
            earlier.append(self.view)
        while reading.taken_at - earlier[0].reading.taken_at > _RECENT:
            earlier.popleft()
        return self.view

    def _check_stamp(self, reading: Observation) -> Stop | None:
        if not (lead := reading.stamp - reading.arrival) <= self._config.max_stamp_lead:
            advice = 'check use_sim_time and that the clocks agree'
            detail = f'is stamped {lead:.2f} s ahead (max_stamp_lead); {advice}'
            return self._stop(Cause.BAD_STAMP, detail)
        if reading.stamp <= self._stamp:
            return self._stop(Cause.BAD_STAMP, 'repeats an old stamp; check the driver')
        self._stamp = reading.stamp
        return None

    def _check_geometry(self, reading: Observation) -> Stop | None:
        """Keep the first possible mounting, and refuse any other."""
        if abs(reading.step) > self._config.max_blind_angle:
            return self._stop(Cause.BAD_SCAN, 'has its beams further apart than max_blind_angle')
        mount = reading.cloud_data.transform if reading.cloud_data else reading.mount.transform
        if self._mount is None:
            beyond = self._config.robot.body.clearance(as_points(mount.translation[:2]))[0]
            if beyond > _LONGEST_BRACKET:
                advice = 'check its mounting and the footprint'
                detail = f'is {beyond:.2f} m outside the body; {advice}'
                return self._stop(Cause.BAD_MOUNTING, detail)
            self._mount = mount
        if mount == self._mount:
            return None
        shift = math.dist(mount.translation, self._mount.translation)
        cosine = (np.trace(mount.matrix.T @ self._mount.matrix) - 1) / 2
        turn = math.acos(min(max(cosine, -1), 1))
        if shift <= _PLAY and turn <= _PLAY:
            return None
        detail = f'has moved on the robot by {shift:.2f} m and {math.degrees(turn):.0f} deg'
        return self._stop(Cause.BAD_MOUNTING, f'{detail}; if that is true, restart the watchdog')

    def _check_returns(self, reading: Observation) -> Stop | None:
        """A sensor with too few returns shows nothing, however that came about."""
        if reading.unknown.all():
            advice = reading.no_return_advice or 'uncover it, and check scan_masks'
            if self._is_camera:
                advice = 'uncover it or back away, and leave the floor in its cloud'
            what = 'point' if self._is_camera else 'usable beam'
            return self._stop(Cause.BLIND, f'has no {what}; {advice}')
        has_enough = reading.return_count * abs(reading.step) >= FEWEST_RETURNS
        if has_enough or self._is_camera or self._config.allow_empty_world:
            return None
        advice = 'uncover the lidar, or set allow_empty_world if nothing is in range'
        return self._stop(Cause.BLIND, f'has almost no returns; {advice}')

    def _stop(self, cause: Cause, detail: str) -> Stop:
        return Stop(cause, f"'{self._source}' {detail}")
