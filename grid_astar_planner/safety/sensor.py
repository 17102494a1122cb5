"""Whether a sensor is alive and makes sense (S6, S8, S19)."""

import cmath
import math
from abc import ABC, abstractmethod

import numpy as np

from grid_astar_planner.model.geometry import Points, Pose, Transform, as_points
from grid_astar_planner.model.status import Cause, Level
from grid_astar_planner.model.stopping import Situation, StoppingArea
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.people.movers import NO_MOVERS, Movers
from grid_astar_planner.safety.coverage import ScanCoverage
from grid_astar_planner.safety.giving_way import warning_distance
from grid_astar_planner.safety.memory import Snapshot
from grid_astar_planner.safety.motion import Motion
from grid_astar_planner.safety.tracking import MoverTracker
from grid_astar_planner.safety.verdict import Verdict
from grid_astar_planner.sensing.observation import Observation, SensorFault
from grid_astar_planner.settings.watchdog import WatchdogConfig

_MEMORY_REACH = 1.0  # m beyond the largest stopping area in which hits are remembered
_WARNING_TIME = 1.5  # s for which a mover is followed before it can matter
_LONGEST_BRACKET = 0.3  # m by which a lidar can stand out from the body
_PLAY = 0.01  # m and rad by which a mounting may change
_ODOMETRY_LAG = 0.05  # s


class Sensor(ABC):
    """The latest observation of one sensor and what it remembers, or why it cannot be trusted."""

    _TOPICS: str  # the setting that names it

    def __init__(
        self, source: str, config: WatchdogConfig, area: StoppingArea, motion: Motion
    ) -> None:
        self._source, self._config, self._area, self._motion = source, config, area, motion
        fastest = Velocity(config.robot.max_linear_speed)
        self._reach = area.reach(Situation(fastest, fastest, config.scan_timeout, Pose()))
        self._memory_radius = self._reach + _MEMORY_REACH
        self._tracker = MoverTracker(
            area.body.radius + warning_distance(config.robot, _WARNING_TIME)
        )
        self._may_skip, self._known_movers = False, NO_MOVERS
        self._mount: Transform | None = None
        self.forget_scan()

    def forget_scan(self) -> None:
        self._stamp = self._arrival = self._taken_at = self._earliest = -math.inf
        self._latest: ScanCoverage | Verdict = self._fault(
            Cause.NO_SCAN, f'has sent nothing yet; check the driver and {self._TOPICS}'
        )

    def receive(self, seen: Observation | SensorFault, known_movers: Movers = NO_MOVERS) -> None:
        """Take an observation, with what any sensor has found to be moving."""
        self._arrival, self._known_movers = seen.arrival, known_movers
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

    def passers_by(self, now: float) -> Movers:
        """Return where those of the latest scan are by now, in the robot's frame."""
        view = self.look(now)
        if isinstance(view, Verdict) or not view.movers.points.size:
            return NO_MOVERS
        step = self._motion.whereabouts(now).since(self._motion.whereabouts(view.beams.middle))
        points, velocities = self._tracker.passers_by()
        points = step.carry(points + velocities * (now - view.beams.middle))
        return Movers(points, velocities * cmath.rect(1, -step.turn))

    def look(self, now: float) -> ScanCoverage | Verdict:
        """Return what the sensor shows, or the stop that its state calls for."""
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
        if problem := self._check_mount(
            beams.volume.transform if beams.volume else beams.mount.transform
        ):
            self._latest = self._fault(Cause.BAD_MOUNTING, problem)
        elif abs(beams.step) > self._config.max_blind_angle:
            detail = 'has its beams further apart than max_blind_angle'
            self._latest = self._fault(Cause.BAD_SCAN, detail)
        else:
            self._believe(ScanCoverage(beams, self._area, self._config.max_blind_angle))

    def _check_mount(self, mount: Transform) -> str | None:
        """Keep the first possible mounting, and say what is wrong with any other."""
        if mount == self._mount:
            return None
        if self._mount is None:
            beyond = self._area.body.clearance(as_points(mount.translation[:2]))[0]
            if beyond > _LONGEST_BRACKET:
                return f'is {beyond:.2f} m outside the body; check its mounting and the footprint'
            self._mount = mount
        shift = math.dist(mount.translation, self._mount.translation)
        cosine = (np.trace(mount.matrix.T @ self._mount.matrix) - 1) / 2
        turn = math.acos(min(max(cosine, -1), 1))
        if shift <= _PLAY and turn <= _PLAY:
            return None
        return (
            f'has moved on the robot by {shift:.2f} m and {math.degrees(turn):.0f} deg; '
            'if that is true, restart the watchdog'
        )

    def _believe(self, view: ScanCoverage) -> None:
        """Make `view` the latest, unless it is blank. A lone blank scan counts as a lost one."""
        beams = view.beams
        latest = min(beams.taken_at + beams.sweep_time, beams.arrival) + _ODOMETRY_LAG
        start, end = map(self._motion.whereabouts, (beams.earliest, latest))
        snapshot = Snapshot(beams, beams.taken_at, start, end.since(start))
        if not (blindness := self._blindness(view, snapshot)):
            view.movers = self._tracker.update(snapshot)
            view.remembered = self._remember(
                snapshot, Movers.joined([view.movers, self._known_movers])
            )
            self._latest, self._taken_at, self._earliest = view, beams.taken_at, beams.earliest
            self._may_skip = True
        elif self._may_skip:
            self._may_skip = False
        else:
            self._latest = self._fault(Cause.BLIND, blindness)

    @abstractmethod
    def _blindness(self, view: ScanCoverage, snapshot: Snapshot) -> str | None:
        """Say why the sensor seems to be covered, if so."""

    @abstractmethod
    def _remember(self, snapshot: Snapshot, movers: Movers) -> Points:
        """Take an observation that is believed, and return what it fails to show."""

    def _fault(self, cause: Cause, detail: str) -> Verdict:
        return Verdict(Level.WARN, cause, f"'{self._source}' {detail}")
