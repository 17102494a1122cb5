"""Whether a lidar is alive and makes sense (S6, S8)."""

import math

from grid_astar_planner.safety.scan import Scan
from grid_astar_planner.safety.stopping import StoppingArea
from grid_astar_planner.safety.verdict import Level, Verdict
from grid_astar_planner.safety.view import View
from grid_astar_planner.settings.lidar import Lidar, Mount
from grid_astar_planner.settings.watchdog import WatchdogConfig

ZERO_HINT = '; if its driver sends 0 for "nothing in range", set zero_range_is_clear'


class Sensor:
    """The latest scan of one lidar, or the reason why it cannot be trusted."""

    def __init__(self, lidar: Lidar, config: WatchdogConfig, area: StoppingArea) -> None:
        self._lidar, self._config, self._area = lidar, config, area
        self.forget()

    def forget(self) -> None:
        self._stamp = self._arrival = -math.inf
        self._latest: View | Verdict = self._fault(
            'no scan', 'has sent nothing yet; check the driver and scan_topics'
        )

    def receive(self, scan: Scan, mount: Mount | str, now: float) -> None:
        self._arrival = now
        if defect := scan.defect():
            self._latest = self._fault('bad scan', f'is malformed: {defect}')
        elif not scan.stamp - now <= self._config.max_stamp_lead:
            self._latest = self._fault(
                'bad stamp',
                f'is stamped {scan.stamp - now:.2f} s ahead (max_stamp_lead); '
                'check use_sim_time and that the clocks agree',
            )
        elif scan.stamp <= self._stamp:
            self._latest = self._fault('bad stamp', 'repeats an old stamp; check the driver')
        else:
            self._stamp = scan.stamp
            self._latest = self._read(scan, mount)

    def age(self, now: float) -> float:
        return now - min(self._stamp, self._arrival)

    def look(self, now: float) -> View | Verdict:
        """Return what the lidar shows, or the stop that its state calls for."""
        timeout = self._config.scan_timeout
        if isinstance(self._latest, Verdict) or self.age(now) <= timeout:
            return self._latest
        if now - self._arrival > timeout:
            detail, advice = f'has been silent for {now - self._arrival:.1f} s', 'the driver'
        else:
            detail, advice = f'is stamped {self.age(now):.1f} s ago', 'use_sim_time and the clocks'
        return self._fault('stale scan', f'{detail} (scan_timeout {timeout:g} s); check {advice}')

    def _read(self, scan: Scan, mount: Mount | str) -> View | Verdict:
        if isinstance(mount, str):
            return self._fault('unknown mounting', f'cannot be placed: {mount}; set scan_mounts')
        if abs(scan.angle_increment) > self._config.max_blind_angle:
            return self._fault('bad scan', 'has its beams further apart than max_blind_angle')
        view = View(scan, mount, self._lidar, self._area, self._config.max_blind_angle)
        if view.is_blank:
            advice = ZERO_HINT if view.has_zeros else '; check the lidar and scan_masks'
            return self._fault('blind', f'has no usable beam{advice}')
        return view

    def _fault(self, cause: str, detail: str) -> Verdict:
        return Verdict(Level.WARN, cause, f"'{self._lidar.topic}' {detail}")
