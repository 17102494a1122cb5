"""Whether a velocity is safe in what the sensors show, and if not, which is (S4, S7, S22, S25)."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grid_astar_planner.model.geometry import as_points, as_xy
from grid_astar_planner.model.status import Cause, Level
from grid_astar_planner.model.stopping import Obstacles, Situation, StoppingArea
from grid_astar_planner.model.velocity import REST, Sweep, Velocity
from grid_astar_planner.safety.coverage import SKIN, ScanCoverage, unseen_ahead
from grid_astar_planner.safety.giving_way import mover_in_way
from grid_astar_planner.safety.verdict import Verdict
from grid_astar_planner.settings.watchdog import WatchdogConfig

_SIDES = ('ahead', 'to the left', 'behind', 'to the right')
_FEEDBACK = 0.2  # s until a change of speed shows in the odometry, with some to spare
_HALVINGS = 6  # in the search for the fastest safe speed
_WAY_OUT, _BRUSH = 0.2, 0.004  # m; over the first, noise may put a point the second into the body


class Stop(NamedTuple):
    """Why a velocity may not pass."""

    verdict: Verdict
    place: complex | None = None  # what must not be approached; None forbids all motion
    finding: str = ''  # the verdict's detail, without its advice


class Surroundings:
    """Each view, with how the robot may have been moving since it was taken."""

    def __init__(
        self,
        config: WatchdogConfig,
        area: StoppingArea,
        views: Sequence[tuple[ScanCoverage, Situation]],
    ) -> None:
        self._config, self._area, self._situations = config, area, views
        self._views = list(dict.fromkeys(view for view, _ in views))

    def situations(self, request: Velocity, *, slowing: bool = False) -> list[Situation]:
        """A robot under way is slowed early, or its measured speed would lag into a stop."""
        foresight = self._config.robot.reaction_time + _FEEDBACK
        return [
            each._replace(request=request, foresight=foresight * (slowing or each.current != REST))
            for _, each in self._situations
        ]

    def check(self, request: Velocity, *, slowing: bool = False) -> Stop | None:
        situations = self.situations(request, slowing=slowing)
        return (
            self._check_movers(situations)
            or self._check_obstacles(situations)
            or self._check_sight(situations)
        )

    def fastest_safe(self, request: Velocity, least: float) -> Velocity | Stop:
        """Return the most of an unsafe request that is safe, or why not even its `least` is."""
        if stop := self.check(request.scaled(least), slowing=True):
            return stop
        most = 1.0
        for _ in range(_HALVINGS):
            middle = math.sqrt(least * most)
            is_unsafe = self.check(request.scaled(middle), slowing=True)
            least, most = (least, middle) if is_unsafe else (middle, most)
        return request.scaled(least)

    def sees_way(self, request: Velocity) -> bool:
        return self._check_sight(self.situations(request)) is None

    def allows_backing_out(self, request: Velocity) -> bool:
        """Tell whether a request is safe but for what is beside the body and only brushes it."""
        is_blocked = self._check_obstacles(self.situations(request), may_brush=True)
        return not is_blocked and self.sees_way(request)

    def _check_movers(self, situations: list[Situation]) -> Stop | None:
        for (view, _), situation in zip(self._situations, situations, strict=True):
            if view.movers.points.size and (
                point := mover_in_way(
                    self._config.robot, situation.request, view.movers, situation.scan_age
                )
            ):
                detail = f"'{view.beams.source}' sees something move {self._place_of(point)}"
                return Stop(Verdict(Level.WARN, Cause.GIVING_WAY, detail), point, detail)
        return None

    def _check_obstacles(
        self, situations: list[Situation], may_brush: bool = False
    ) -> Stop | None:
        area = self._area
        for (view, _), situation in zip(self._situations, situations, strict=True):
            obstacles = view.obstacles(area.reach(situation))
            if may_brush:
                obstacles = self._without_brushed(obstacles, situation.request)
            if (point := area.first_in_way(obstacles, situation)) is not None:
                return self._stop_for(view, point)
        return None

    def _check_sight(self, situations: list[Situation]) -> Stop | None:
        body, margin, views = self._area.body, self._config.robot.safety_margin, self._views
        request, reach = situations[0].request, max(map(self._area.reach, situations))
        straight = request._replace(yaw=0.0)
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
        topics = ', '.join(f"'{view.beams.source}'" for view in views)
        detail = f'{topics} shows nothing {_direction(point)}'
        return Stop(Verdict(Level.WARN, Cause.BLIND, detail + advice), point, detail)

    def _without_brushed(self, obstacles: Obstacles, request: Velocity) -> Obstacles:
        body, (points, clearances) = self._area.body, obstacles
        sweep = Sweep.of(request, _WAY_OUT / body.pace(request))
        poses = map(sweep.end, np.linspace(0, 1, 11).tolist())
        passing = [body.clearance(as_points(pose.from_parent(as_xy(points)))) for pose in poses]
        kept = (np.min(passing, axis=0) < -_BRUSH) | (
            clearances > 2 * self._config.robot.safety_margin
        )
        return Obstacles(points[kept], clearances[kept])

    def _stop_for(self, view: ScanCoverage, point: complex) -> Stop:
        gap = self._area.body.clearance(np.array([point]))[0]
        verb, advice = 'sees', 'clear it or drive away'
        if view.only_remembers(point):
            verb, advice = 'no longer sees but remembers', 'drive away, or wait if it has gone'
        elif gap < 2 * SKIN:
            advice += '; if it is part of the robot, add it to scan_masks'
        detail = f"'{view.beams.source}' {verb} something {self._place_of(point)}"
        return Stop(Verdict(Level.WARN, Cause.OBSTACLE, f'{detail}; {advice}'), point, detail)

    def _place_of(self, point: complex) -> str:
        gap = self._area.body.clearance(np.array([point]))[0]
        return f'{gap:.2f} m from the body, {_direction(point)}'


def _direction(point: complex) -> str:
    bearing = math.degrees(cmath.phase(point))
    return f'{_SIDES[round(bearing / 90) % 4]} ({round(bearing):+d} deg)'
