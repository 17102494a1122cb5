"""Whether a sensor's messages are fresh and valid (S2), and what they show if so."""

import math
from collections import deque

import numpy as np

from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Transform, as_points
from grid_astar_planner.model.status import Cause
from grid_astar_planner.safety.decision import Stop
from grid_astar_planner.safety.motion import MotionEstimator
from grid_astar_planner.sensing.memory import ObstacleMemory
from grid_astar_planner.sensing.observation import Observation, SensorFault
from grid_astar_planner.sensing.view import SensorView
from grid_astar_planner.settings.watchdog import WatchdogConfig

MIN_RETURN_SPAN = math.radians(10)  # that a lidar's returns must span; a covered one gives a few

_RECENT = 5.0  # s for which space that has left the view may be entered, at a crawl
_MAX_OVERHANG = 0.3  # m by which a sensor may be mounted outside the footprint
_VIEW_INTERVAL = 0.25  # s between the `earlier_views`
_MOUNT_TOLERANCE = 0.01  # m and rad by which a mounting may change


class SensorMonitor:
    """The latest view of one sensor, or why it cannot be trusted."""

    view: SensorView  # of the latest accepted message, once there is one

    def __init__(
        self, source: str, config: WatchdogConfig, motion: MotionEstimator, memory: ObstacleMemory
    ) -> None:
        self.source, self._config, self._motion, self._memory = source, config, motion, memory
        self._is_camera = any(camera.topic == source for camera in config.robot.cameras)
        self.is_range = source not in config.robot.coverage_topics  # a sonar or a cliff sensor
        self._body = config.robot.body
        self._mount: Transform | None = None
        self._may_skip_blank = False
        # Shows what was inside the minimum range at start-up. Kept until the robot has left.
        self.first_view: SensorView | None = None
        self.earlier_views: deque[SensorView] = deque()  # a few of the last `_RECENT` seconds
        self.forget_times()

    def forget_times(self) -> None:
        """Wait for a new message, as stamps from before a clock fault mean nothing after it."""
        self.earlier_views.clear()
        self._stamp = self._arrival = -math.inf
        topics = 'cloud_topics, or raise net.core.rmem_max' if self._is_camera else 'scan_topics'
        topics = 'range_topics or cliff_topics' if self.is_range else topics
        detail = f'has sent nothing yet; check the driver and {topics}'
        self._fault: Stop | None = self._stop(Cause.NO_SCAN, detail)

    def set_body(self, body: Body) -> None:
        self._body = body
        if hasattr(self, 'view'):
            self.view.set_body(body)

    def receive(self, observation: Observation | SensorFault) -> SensorView | None:
        """Take a message, and return its view if the message is accepted."""
        self._arrival = observation.arrival
        if isinstance(observation, SensorFault):
            self._fault = self._stop(observation.cause, observation.detail)
        elif fault := self._check_stamp(observation) or self._check_geometry(observation):
            self._fault = fault
        elif blindness := self._check_returns(observation):
            if not self._may_skip_blank:  # real lidars send a blank scan now and then
                self._fault = blindness
            self._may_skip_blank = False
        else:
            self._fault, self._may_skip_blank = None, True
            return self._accept(observation)
        return None

    def view_or_stop(self, now: float) -> SensorView | Stop:
        """Return what the sensor shows, or the stop that its state calls for."""
        timeout = self._config.scan_timeout
        is_silent = now - self._arrival > timeout
        if self._fault and not (is_silent and self._fault.cause == Cause.BLIND):
            return self._fault
        if is_silent:
            detail, advice = f'has sent nothing for {now - self._arrival:.1f} s', 'the driver'
        elif (age := now - self.view.observation.taken_at) > timeout:
            detail, advice = f'is stamped {age:.1f} s ago', 'use_sim_time and the clocks'
        else:
            return self.view
        advice += ', or raise net.core.rmem_max' if self._is_camera else ''
        detail += f' (scan_timeout {timeout:g} s); check {advice}'
        return self._stop(Cause.STALE_SCAN, detail)

    def may_drive_away(self, fault: Stop) -> bool:
        """Tell whether the fault may be due only to where the robot stands.

        That may be too near a wall or too far from everything. Some cameras then send nothing.
        """
        causes = (Cause.BLIND, Cause.STALE_SCAN) if self._is_camera else (Cause.BLIND,)
        return fault.cause in causes and hasattr(self, 'view')

    def _accept(self, observation: Observation) -> SensorView:
        viewpoint, body = self._motion.viewpoint(observation), self._body
        is_first = not self._memory.has_observed(self.source)
        known = self._memory.update(observation, viewpoint)
        self.view = SensorView(observation, viewpoint, known, body, self._config.max_blind_angle)
        first = self.view if is_first else self.first_view
        too_near = abs(observation.origin) + observation.range_min  # m from the robot's origin
        is_at_start = first and viewpoint.pose.distance_to(first.viewpoint.pose) < 2 * too_near
        self.first_view = first if is_at_start and too_near > body.inner_radius else None
        earlier, time = self.earlier_views, observation.taken_at
        if not earlier or time - earlier[-1].observation.taken_at > _VIEW_INTERVAL:
            earlier.append(self.view)
        while time - earlier[0].observation.taken_at > _RECENT:
            earlier.popleft()
        return self.view

    def _check_stamp(self, observation: Observation) -> Stop | None:
        if not (lead := observation.stamp - observation.arrival) <= self._config.max_stamp_lead:
            advice = 'check use_sim_time and that the clocks agree'
            detail = f'is stamped {lead:.2f} s ahead (max_stamp_lead); {advice}'
            return self._stop(Cause.BAD_STAMP, detail)
        if observation.stamp <= self._stamp:
            return self._stop(Cause.BAD_STAMP, 'repeats an old stamp; check the driver')
        self._stamp = observation.stamp
        return None

    def _check_geometry(self, observation: Observation) -> Stop | None:
        """Keep the first plausible mounting, and refuse any other."""
        cloud = observation.cloud_data
        has_own_beams = not (cloud or self.is_range)  # for the others, we chose the spacing
        if has_own_beams and abs(observation.step) > self._config.max_blind_angle:
            return self._stop(Cause.BAD_SCAN, 'has its beams further apart than max_blind_angle')
        mount = cloud.transform if cloud else observation.mount.transform
        if self._mount is None:
            beyond = self._body.clearance(as_points(mount.translation[:2]))[0]
            if beyond > _MAX_OVERHANG:
                advice = 'check its mounting and the footprint'
                detail = f'is {beyond:.2f} m outside the body; {advice}'
                return self._stop(Cause.BAD_MOUNTING, detail)
            self._mount = mount
        if mount == self._mount:
            return None
        shift = math.dist(mount.translation, self._mount.translation)
        cosine = (np.trace(mount.matrix.T @ self._mount.matrix) - 1) / 2
        turn = math.acos(min(max(cosine, -1), 1))
        if shift <= _MOUNT_TOLERANCE and turn <= _MOUNT_TOLERANCE:
            return None
        detail = f'has moved on the robot by {shift:.2f} m and {math.degrees(turn):.0f} deg'
        return self._stop(Cause.BAD_MOUNTING, f'{detail}; if that is true, restart the watchdog')

    def _check_returns(self, observation: Observation) -> Stop | None:
        """Treat a sensor with too few returns as blind, whatever the cause."""
        if self.is_range:
            fault = self._stop(Cause.BLIND, 'reads NaN or 0; check the sensor and its driver')
            return fault if observation.unknown.all() else None
        if observation.unknown.all():
            advice = observation.no_return_advice or 'uncover it, and check scan_masks'
            if self._is_camera:
                advice = 'uncover it or back away, and leave the floor in its cloud'
            what = 'point' if self._is_camera else 'usable beam'
            return self._stop(Cause.BLIND, f'has no {what}; {advice}')
        has_enough = observation.return_count * abs(observation.step) >= MIN_RETURN_SPAN
        if has_enough or self._is_camera or self._config.allow_empty_world:
            return None
        advice = 'uncover the lidar, or set allow_empty_world if nothing is in range'
        return self._stop(Cause.BLIND, f'has almost no returns; {advice}')

    def _stop(self, cause: Cause, detail: str) -> Stop:
        return Stop(cause, f"'{self.source}' {detail}")
