"""Whether a lidar is alive and makes sense (S6, S8, S19)."""

import math

from grid_astar_planner.model.geometry import Pose, as_points
from grid_astar_planner.model.lidar import Mount
from grid_astar_planner.model.observation import Observation, SensorFault
from grid_astar_planner.model.status import Cause, Level
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.safety.blackout import returns_owed
from grid_astar_planner.safety.coverage import ScanCoverage
from grid_astar_planner.safety.memory import ObstacleMemory, Snapshot
from grid_astar_planner.safety.motion import Motion
from grid_astar_planner.safety.stopping import Situation, StoppingArea
from grid_astar_planner.safety.verdict import Verdict
from grid_astar_planner.settings.watchdog import WatchdogConfig

_MEMORY_REACH = 1.0  # m beyond the largest stopping area in which hits are remembered
_LONGEST_BRACKET = 0.3  # m by which a lidar can stand out from the body
_PLAY = 0.01  # m and rad by which a mounting may change
_ODOMETRY_LAG = 0.05  # s


class Sensor:
    """The latest scan of one lidar and what it remembers, or why it cannot be trusted."""

    def __init__(
        self, source: str, config: WatchdogConfig, area: StoppingArea, motion: Motion
    ) -> None:
        self._source, self._config, self._area, self._motion = source, config, area, motion
        fastest = Velocity(config.robot.max_linear_speed)
        reach = area.reach(Situation(fastest, fastest, config.scan_timeout, Pose()))
        self._memory = ObstacleMemory(area.body, reach + _MEMORY_REACH)
        self._returns_owed = 0 if config.allow_empty_world else 1
        self._may_skip = False
        self._mount: Mount | None = None
        self.forget_scan()

    def forget_scan(self) -> None:
        self._stamp = self._arrival = self._taken_at = self._earliest = -math.inf
        self._latest: ScanCoverage | Verdict = self._fault(
            Cause.NO_SCAN, 'has sent nothing yet; check the driver and scan_topics'
        )

    def receive(self, seen: Observation | SensorFault) -> None:
        self._arrival = seen.arrival
        if isinstance(seen, SensorFault):
            self._latest = self._fault(seen.cause, seen.detail)
        elif not (lead := seen.stamp - seen.arrival) <= self._config.max_stamp_lead:
            self._latest = self._fault(
                Cause.BAD_STAMP,
                f'is stamped {lead:.2f} s ahead (max_stamp_lead); '
                'check use_sim_time and that the clocks agree',
            )
        elif seen.stamp <= self._stamp:
            self._latest = self._fault(Cause.BAD_STAMP, 'repeats an old stamp; check the driver')
        else:
            self._stamp = seen.stamp
            self._read(seen)

    def age(self, now: float) -> float:
        """Return how old the oldest beam of the latest scan may be."""
        return now - self._earliest

    def look(self, now: float) -> ScanCoverage | Verdict:
        """Return what the lidar shows, or the stop that its state calls for."""
        timeout, age = self._config.scan_timeout, now - self._taken_at
        if isinstance(self._latest, Verdict) or age <= timeout:
            return self._latest
        if now - self._arrival > timeout:
            detail, advice = f'has been silent for {now - self._arrival:.1f} s', 'the driver'
        else:
            detail, advice = f'is stamped {age:.1f} s ago', 'use_sim_time and the clocks'
        return self._fault(
            Cause.STALE_SCAN, f'{detail} (scan_timeout {timeout:g} s); check {advice}'
        )

    def _read(self, beams: Observation) -> None:
        if problem := self._check_mount(beams.mount):
            self._latest = self._fault(Cause.BAD_MOUNTING, problem)
        elif abs(beams.step) > self._config.max_blind_angle:
            detail = 'has its beams further apart than max_blind_angle'
            self._latest = self._fault(Cause.BAD_SCAN, detail)
        else:
            self._believe(ScanCoverage(beams, self._area, self._config.max_blind_angle))

    def _check_mount(self, mount: Mount) -> str | None:
        """Keep the first possible mounting, and say what is wrong with any other."""
        if mount == self._mount:
            return None
        if self._mount is None:
            beyond = self._area.body.clearance(as_points(mount[:2]))[0]
            if beyond > _LONGEST_BRACKET:
                return f'is {beyond:.2f} m outside the body; check its mounting and the footprint'
            self._mount = mount
        moved = Pose(*mount[:3]).relative_to(Pose(*self._mount[:3]))
        shift, is_flipped = math.hypot(moved.x, moved.y), mount[3] != self._mount[3]
        if shift <= _PLAY and abs(moved.yaw) <= _PLAY and not is_flipped:
            return None
        return (
            f'has moved on the robot by {shift:.2f} m and {math.degrees(moved.yaw):.0f} deg'
            f'{", and turned over" * is_flipped}; if that is true, restart the watchdog'
        )

    def _believe(self, view: ScanCoverage) -> None:
        """Make `view` the latest, unless it is blank. A lone blank scan counts as a lost one."""
        beams = view.beams
        latest = min(beams.taken_at + beams.sweep_time, beams.arrival) + _ODOMETRY_LAG
        start, end = map(self._motion.whereabouts, (beams.earliest, latest))
        snapshot = Snapshot(beams, beams.taken_at, start, end.since(start))
        if earlier := self._memory.earlier:
            self._returns_owed = self._returns_owed or returns_owed(snapshot, earlier)
        if beams.return_count >= self._returns_owed and not view.is_blank:
            view.remembered = self._memory.update(snapshot)
            self._latest, self._taken_at, self._earliest = view, beams.taken_at, beams.earliest
            self._returns_owed, self._may_skip = 0, True
        elif self._may_skip:
            self._may_skip = False
        else:
            self._latest = self._blindness(view)

    def _blindness(self, view: ScanCoverage) -> Verdict:
        if self._memory.earlier and self._returns_owed:
            detail = 'has lost its returns all at once; uncover the lidar or check its driver'
        elif view.is_blank:
            detail = f'has no usable beam; {view.no_return_advice or "check it and scan_masks"}'
        else:
            detail = (
                'has never had a return; uncover the lidar, '
                'or set allow_empty_world if nothing is in range'
            )
        return self._fault(Cause.BLIND, detail)

    def _fault(self, cause: Cause, detail: str) -> Verdict:
        return Verdict(Level.WARN, cause, f"'{self._source}' {detail}")
