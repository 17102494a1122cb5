"""Whether the body can stop short of every obstacle (S5), in space that has been shown (S6)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from grid_astar_planner.model.geometry import Points, Pose, as_points, as_xy, direction_in_words
from grid_astar_planner.model.status import Cause, Level
from grid_astar_planner.model.stopping import Obstacles, Situation, StoppingArea
from grid_astar_planner.model.velocity import REST, Sweep, Velocity
from grid_astar_planner.safety.coverage import View, points_ahead, unseen_ahead
from grid_astar_planner.safety.docking import CRAWL
from grid_astar_planner.safety.motion import LAG
from grid_astar_planner.safety.sensor import Sensor
from grid_astar_planner.safety.verdict import Verdict
from grid_astar_planner.sensing.obstacles import SKIN
from grid_astar_planner.settings.watchdog import WatchdogConfig

_WAY_OUT = 0.2  # m for which a dock's guides may run beside the body
_BRUSH = 0.004  # m by which noise may put them inside it


class Stop(NamedTuple):
    """Why a velocity may not pass."""

    verdict: Verdict
    place: complex | None = None  # what must not be approached; None forbids all motion
    finding: str = ''  # the verdict's detail, without its advice
    is_from_memory: bool = False


class ProtectiveField:
    """Each sensor's latest view, with each way in which the robot may have moved since.

    `faults` has the sensors that show nothing. The robot may not advance into their view.
    """

    def __init__(
        self,
        config: WatchdogConfig,
        area: StoppingArea,
        situations: Sequence[tuple[Sensor, Situation]],
        faults: dict[Sensor, Verdict],
        wake: Callable[[], list[Pose]],
    ) -> None:
        self._wake = wake
        self.faults, self._config, self._area, self._cases = faults, config, area, situations
        self._sensors = list(dict.fromkeys(it for it, _ in situations if it not in faults))

    def situations(self, request: Velocity, *, slowing: bool = False) -> list[Situation]:
        """A robot under way is slowed early, or its measured speed would lag into a stop.

        That time also covers the scan that it takes to confirm a lone return.
        """
        foresight = self._config.robot.reaction_time + LAG
        return [
            each._replace(request=request, foresight=foresight * (slowing or each.current != REST))
            for _, each in self._cases
        ]

    def check(self, request: Velocity, *, slowing: bool = False) -> Stop | None:
        situations = self.situations(request, slowing=slowing)
        obstacle = self._check_obstacles(situations)
        if obstacle and not obstacle.is_from_memory:
            return obstacle
        return self._check_coverage(situations) or obstacle  # a reset would not end blindness

    def sees_way(self, request: Velocity) -> bool:
        return self._check_coverage(self.situations(request)) is None

    def allows_backing_out(self, request: Velocity) -> bool:
        """Tell whether a request is safe but for what is beside the body and only brushes it."""
        is_blocked = self._check_obstacles(self.situations(request), may_brush=True)
        return not is_blocked and self.sees_way(request)

    def _check_obstacles(
        self, situations: list[Situation], may_brush: bool = False
    ) -> Stop | None:
        for (sensor, _), situation in zip(self._cases, situations, strict=True):
            obstacles = sensor.view.obstacles(self._area.reach(situation))
            if may_brush:
                obstacles = self._without_brushed(obstacles, situation.request)
            if (point := self._area.first_in_way(obstacles, situation)) is not None:
                return self._stop_for(sensor.view, point)
        return None

    def _check_coverage(self, situations: list[Situation]) -> Stop | None:
        body, request = self._area.body, situations[0].request
        reach = max(map(self._area.reach, situations))
        distances = (self._config.robot.safety_margin, max(reach - body.radius, body.radius))
        for sensor, fault in self.faults.items():
            if request == REST or sensor.view.faces(points_ahead(body, request, distances)).any():
                return Stop(fault)
        if request == REST:
            return None

        straight, views = request._replace(yaw=0.0), [sensor.view for sensor in self._sensors]
        judged = straight if self._config.allow_blind_turns else request
        unseen = unseen_ahead(body, judged, distances, views)
        is_crawl = body.pace(request) <= CRAWL + 1e-9
        if is_crawl and unseen.size:
            unseen = self._not_recently_free(unseen, judged)
        if unseen.size:
            is_swing = not unseen_ahead(body, straight, distances, views).size
            return self._stop_for_blindness(_middle(unseen), is_swing)
        if not is_crawl and (unseen := self._never_shown(judged, distances)).size:
            point = _middle(unseen)
            finding = f'no sensor has yet shown what is too near {direction_in_words(point)}'
            return Stop(Verdict(Level.WARN, Cause.BLIND, finding), point, finding)
        return None

    def _not_recently_free(self, points: Points, velocity: Velocity) -> Points:
        """Drop those that were just shown, or all if the body goes where it has just been.

        A beam that faces a point and fails now is not made up for by either.
        """
        if any(sensor.view.faces(points).any() for sensor in self._sensors):
            return points
        body, margin = self._area.body, self._config.robot.safety_margin
        # On a tight curve the body would stay in place, and yet creep outwards.
        courses = {velocity, velocity._replace(yaw=0.0)} - {REST}
        steps = (Sweep.of(it, 2 * margin / body.pace(it)) for it in courses)
        ahead = as_points(np.vstack([step.end().to_parent(as_xy(body.rim)) for step in steps]))
        x, y, yaw = np.reshape(self._wake(), (-1, 3)).T[..., None]
        gaps = body.clearance(((ahead - x - 1j * y) * np.exp(-1j * yaw)).ravel())
        if gaps.reshape(-1, len(ahead)).min(axis=0, initial=np.inf).max() < margin:
            return points[:0]
        for sensor in self._sensors:
            for earlier in sensor.earlier_views:
                points = points[~earlier.saw(points, sensor.view)]
        return points

    def _never_shown(self, velocity: Velocity, distances: Sequence[float]) -> Points:
        """Return points ahead where something may have stood, too near to see, from the start."""
        body = self._area.body
        if not any(sensor.first_view for sensor in self._sensors):
            return as_points([])
        points = points_ahead(body, velocity, distances)
        points = points[np.any([sensor.view.sees(points) for sensor in self._sensors], axis=0)]
        for sensor in self._sensors:
            view, first = sensor.view, sensor.first_view
            may_miss = first is not None and first.may_miss(points, view) & view.may_miss(
                points, view
            )
            points = points[~view.sees(points) | may_miss]
        return points

    def _without_brushed(self, obstacles: Obstacles, request: Velocity) -> Obstacles:
        body, (points, clearances) = self._area.body, obstacles
        sweep = Sweep.of(request, _WAY_OUT / body.pace(request))
        poses = map(sweep.end, np.linspace(0, 1, 11).tolist())
        passing = [body.clearance(as_points(pose.from_parent(as_xy(points)))) for pose in poses]
        is_beside = clearances <= 2 * self._config.robot.safety_margin
        kept = (np.min(passing, axis=0) < -_BRUSH) | ~is_beside
        return Obstacles(points[kept], clearances[kept])

    def _stop_for(self, view: View, point: complex) -> Stop:
        verb, advice = 'sees', 'clear it or drive away'
        if is_from_memory := view.only_remembers(point):
            verb = 'no longer sees but remembers'
            advice = 'drive away, or if it has gone, call watchdog/reset'
        elif self._area.body.clearance(np.array([point]))[0] < 2 * SKIN:
            advice += '; if it is part of the robot, add it to scan_masks'
        finding = f"'{view.reading.source}' {verb} something {self._area.body.in_words(point)}"
        verdict = Verdict(Level.WARN, Cause.OBSTACLE, f'{finding}; {advice}', obstacle=point)
        return Stop(verdict, point, finding, is_from_memory)

    def _stop_for_blindness(self, point: complex, is_swing: bool) -> Stop:
        views = [sensor.view for sensor in self._sensors]
        hints = [it.reading.no_return_advice for it in views if it.faces(np.array([point]))[0]]
        if hint := next(filter(None, hints), None):
            advice = f'; {hint}'
        elif is_swing:
            advice = ', where a corner would swing; add a lidar or set allow_blind_turns'
        else:
            advice = '; go another way, or check the field of view, scan_masks and max_blind_angle'
        topics = ', '.join(f"'{it.view.reading.source}'" for it in self._sensors or self.faults)
        finding = f'{topics} shows nothing {direction_in_words(point)}'
        return Stop(Verdict(Level.WARN, Cause.BLIND, finding + advice), point, finding)


def _middle(points: Points) -> complex:
    return complex(points[np.abs(points - points.mean()).argmin()])
