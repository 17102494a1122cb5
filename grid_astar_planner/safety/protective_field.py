"""The rule that the body can brake short of every obstacle (S5)."""

from collections.abc import Sequence

import numpy as np

from grid_astar_planner.model.geometry import as_points, as_xy
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.status import Cause
from grid_astar_planner.model.stopping import Obstacles, StoppingArea, StoppingInputs
from grid_astar_planner.model.velocity import REST, Arc, Velocity
from grid_astar_planner.safety.coverage import Coverage
from grid_astar_planner.safety.decision import Stop
from grid_astar_planner.safety.motion import ODOMETRY_LAG
from grid_astar_planner.sensing.obstacles import INSIDE_CLEARANCE
from grid_astar_planner.sensing.range import RangeObservation
from grid_astar_planner.sensing.view import SensorView

_GUIDE_LENGTH = 0.2  # m for which a dock's guides may run beside the body
_GUIDE_NOISE = 0.004  # m by which noise may put a guide inside the body

Cases = Sequence[tuple[SensorView, StoppingInputs]]


class ProtectiveField:
    """`cases` pair each sensor's latest view with each velocity that the robot may have."""

    def __init__(self, robot: Robot, cases: Cases, coverage: Coverage) -> None:
        self.coverage, self._robot, self._cases = coverage, robot, cases
        self._area = StoppingArea(robot)

    def cases_for(self, request: Velocity, *, slowing: bool = False) -> Cases:
        """Look further ahead for a moving robot, so that it slows before it has to stop.

        The measured speed lags behind the commands, and an outlier takes a scan to confirm.
        """
        cases, lookahead = [], self._robot.reaction_time + ODOMETRY_LAG
        for view, inputs in self._cases:
            extra = lookahead if slowing or inputs.current != REST else 0.0
            cases.append((view, inputs._replace(request=request, lookahead=extra)))
        return cases

    def find_stop(self, request: Velocity, *, slowing: bool = False) -> Stop | None:
        """Return why `request` may not pass, or None if it is safe."""
        cases = self.cases_for(request, slowing=slowing)
        obstacle = self._obstacle_stop(cases)
        if obstacle and not obstacle.is_from_memory:
            return obstacle
        # Report a blind sector before a remembered obstacle, as a reset would clear only that.
        return self._coverage_stop(cases) or obstacle

    def allows_contact(self, request: Velocity) -> bool:
        """Tell whether a request is safe, apart from what it may touch. A drop is no dock."""
        cases = self.cases_for(request)
        drops = [(view, inputs) for view, inputs in cases if view.observation.is_cliff]
        return not (self._obstacle_stop(drops) or self._coverage_stop(cases))

    def allows_backing_out(self, request: Velocity) -> bool:
        """Tell whether a request is safe, apart from dock guides that only touch the body."""
        cases = self.cases_for(request)
        return not (self._obstacle_stop(cases, ignore_guides=True) or self._coverage_stop(cases))

    def _coverage_stop(self, cases: Cases) -> Stop | None:
        reach = max(self._area.reach(inputs) for _, inputs in cases)
        return self.coverage.find_stop(cases[0][1].request, reach)

    def _obstacle_stop(self, cases: Cases, ignore_guides: bool = False) -> Stop | None:
        for view, inputs in cases:
            obstacles = view.obstacles(self._area.reach(inputs))
            if ignore_guides:
                obstacles = self._without_guides(obstacles, inputs.request)
            if (point := self._area.first_in_way(obstacles, inputs)) is not None:
                return self._stop_for(view, point)
        return None

    def _without_guides(self, obstacles: Obstacles, request: Velocity) -> Obstacles:
        body, (points, clearances) = self._robot.body, obstacles
        arc = Arc.of(request, _GUIDE_LENGTH / body.outline_speed(request))
        poses = map(arc.end, np.linspace(0, 1, 11).tolist())
        passing = [body.clearance(as_points(pose.from_parent(as_xy(points)))) for pose in poses]
        is_beside = clearances <= 2 * self._robot.safety_margin
        kept = (np.min(passing, axis=0) < -_GUIDE_NOISE) | ~is_beside
        return Obstacles(points[kept], clearances[kept])

    def _stop_for(self, view: SensorView, point: complex) -> Stop:
        body, observation = self._robot.body, view.observation
        verb, what, advice = 'sees', 'something', '; clear it or drive away'
        if isinstance(observation, RangeObservation):
            what, advice = ('a drop', '; back away') if observation.is_cliff else (what, advice)
        elif body.clearance(np.array([point]))[0] < 2 * INSIDE_CLEARANCE:
            advice += '; if it is part of the robot, add it to scan_masks'
        if is_from_memory := view.is_only_remembered(point):
            verb = 'no longer sees but remembers'
            advice = '; drive away, or if it has gone, call watchdog/reset'
        detail = f"'{observation.source}' {verb} {what} {body.describe_point(point)}"
        return Stop(Cause.OBSTACLE, detail, advice, point, is_from_memory)
