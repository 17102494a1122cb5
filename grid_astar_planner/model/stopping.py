"""The area that the robot sweeps before it comes to rest."""

import cmath
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Floats, Points, Pose, as_points, as_xy
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.velocity import REST, Arc, Velocity

_ROUNDING = 1e-9  # m; a smaller approach is ignored
_SLIDE_LOOKAHEAD = 0.1  # m beyond the stopping distance for which a slide must keep its gap
_SLIDE_TOLERANCE = 0.002  # m by which that gap may seem to shrink, given the spacing of the beams
_NEGLIGIBLE_TURN = 0.05  # rad; a smaller change of course stays within the margin
_BISECTIONS = 6  # in the search for the fastest safe speed
_MAX_ARCS = 32  # bounds the work when odometry reports a wild speed


class Obstacles(NamedTuple):
    """Points in the robot's frame, nearest to the body first."""

    points: Points
    clearances: Floats

    @staticmethod
    def of(body: Body, points: Points) -> 'Obstacles':
        clearances = body.clearance(points)
        order = clearances.argsort()
        return Obstacles(points[order], clearances[order])


class StoppingInputs(NamedTuple):
    """All that the stopping area depends on."""

    request: Velocity
    current: Velocity
    scan_age: float
    moved: Pose  # since the scan was taken
    lookahead: float = 0.0  # s for which the request must also be safe to continue
    steering: tuple[float, ...] = ()  # 1/m; the extremes of the curvature that a car may be set to


def largest_fraction(is_safe: Callable[[float], bool], least: float) -> float:
    """Bisect for the largest fraction of a velocity that is safe, given that `least` is."""
    low, high = least, 1.0
    for _ in range(_BISECTIONS):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if is_safe(middle) else (low, middle)
    return low


class StoppingArea:
    """Decides whether the robot can stop short of some points.

    A point is in the way if the body would come within `safety_margin` of it and closer than it
    is now. So a robot inside the margin may move away, and a round robot may always turn.
    """

    def __init__(self, robot: Robot) -> None:
        self.body = robot.body
        self._robot = robot

    def point_in_way(
        self,
        velocity: Velocity,
        points: ArrayLike,
        scan_age: float,
        current: Velocity = REST,
        lookahead: float = 0.0,
    ) -> complex | None:
        """Return a point that forbids requesting `velocity` of a robot that moves at `current`.

        `points` are [n, 2] in the robot's frame, as seen `scan_age` seconds ago.
        """
        moved = Arc.of(current, scan_age).end()
        inputs = StoppingInputs(velocity, current, scan_age, moved, lookahead)
        candidates = as_points(points)
        near = candidates[np.abs(candidates) < self.reach(inputs)]
        return self.first_in_way(Obstacles.of(self.body, near), inputs)

    def reach(self, inputs: StoppingInputs) -> float:
        """Return the distance from the robot's origin beyond which no point can be in the way."""
        robot, (request, current, scan_age, moved, lookahead, _) = self._robot, inputs
        speed, rate = max(request.speed, current.speed), max(abs(request.yaw), abs(current.yaw))
        braking = max(speed / robot.linear_deceleration, rate / robot.angular_deceleration)
        before = max(speed * scan_age, math.hypot(moved.x, moved.y))
        after = speed * (robot.reaction_time + braking / 2) + request.speed * lookahead
        return self.body.radius + robot.safety_margin + before + after

    def first_in_way(self, obstacles: Obstacles, inputs: StoppingInputs) -> complex | None:
        """Return the nearest point in the way of the first arc that is blocked, if any is."""
        if not obstacles.points.size:
            return None
        margin, body = self._robot.safety_margin, self.body
        for start, arcs in self._courses(inputs):
            position = complex(start.x, start.y)
            offset = body.max_travel(Arc(position, start.yaw))
            reaches = [margin + offset + body.max_travel(arc) for arc in arcs]
            counts = obstacles.clearances.searchsorted(reaches).tolist()
            if not (max_count := max(counts, default=0)):
                continue
            points, clearances = obstacles.points[:max_count], obstacles.clearances[:max_count]
            if start != Pose():
                points = (points - position) * cmath.rect(1, -start.yaw)
                clearances = body.clearance(points)
            gaps = np.minimum(clearances - _ROUNDING, margin)
            for arc, count in zip(arcs, counts, strict=True):
                (in_way,) = body.comes_within(gaps[:count], points[:count], arc).nonzero()
                if in_way.size and not self._slides_past(in_way, points, clearances, arc):
                    return complex(obstacles.points[in_way[0]])
        return None

    def approaches(self, point: complex, velocity: Velocity) -> bool:
        """Tell whether `velocity` takes the body any closer to `point` before it can stop."""
        points = np.array([point])
        gaps = self.body.clearance(points) - _ROUNDING
        arcs = self._arcs(velocity, self._robot.reaction_time)
        return any(self.body.comes_within(gaps, points, arc)[0] for arc in arcs)

    def outline(self, cases: Iterable[StoppingInputs]) -> Floats:
        """Return [n, 2], the area's farthest point in each direction. For display only."""
        grown = self.body.outline + self._robot.safety_margin * self.body.normals
        poses = [
            start.compose(arc.end(fraction))
            for inputs in cases
            for start, arcs in self._courses(inputs)
            for arc in arcs
            for fraction in (0.25, 0.5, 0.75, 1.0)
        ]
        stages = [complex(x, y) + grown * cmath.rect(1, yaw) for x, y, yaw in poses]
        points = np.concatenate([grown, *stages])
        points = points[np.argsort(-np.abs(points))]
        _, farthest = np.unique(np.angle(points) // math.radians(5), return_index=True)
        return as_xy(points[farthest])

    def _slides_past(
        self, chosen: NDArray[np.intp], points: Points, clearances: Floats, arc: Arc
    ) -> bool:
        """Tell whether the chosen points would pass no closer than the surface beside them is now.

        Without this, a robot with something inside the margin on both sides could not leave.
        """
        margin, travel = self._robot.safety_margin, self.body.max_travel(arc)
        stretch = 1 + _SLIDE_LOOKAHEAD / travel
        onwards = Arc(arc.shift * stretch, arc.turn * stretch)

        def keeps(gaps: Floats) -> bool:
            is_hit = self.body.comes_within(gaps, points[chosen], onwards)
            return bool((gaps < clearances[chosen]).all() and not is_hit.any())

        inside = clearances < margin
        if not (inside.any() and keeps(np.full(len(chosen), margin / 3))):
            return False
        is_beside = np.abs(points[chosen] - points[inside, None]) < travel + _SLIDE_LOOKAHEAD
        nearest = np.where(is_beside, clearances[inside, None], np.inf).min(axis=0)
        return keeps(nearest - _SLIDE_TOLERANCE)

    def _courses(self, inputs: StoppingInputs) -> Iterator[tuple[Pose, list[Arc]]]:
        """Yield poses, each with the arcs on which the robot may come to rest from there.

        At a constant velocity and with no lookahead, all these courses end in the same place.
        """
        request, current, scan_age, moved, lookahead, _ = inputs
        reaction = self._robot.reaction_time
        # Either velocity has held ever since the scan.
        yield Pose(), self._all_arcs((request, current), scan_age + reaction)
        if self._robot.is_car:
            yield from self._car_courses(inputs)
            return
        # The base changes its speed and its turning rate now, each at its own pace.
        ahead = self._arcs(request, reaction + lookahead) if lookahead else []
        yield moved, self._all_arcs(self._mixtures(request, current), reaction) + ahead
        # The base obeys the request at the last moment, and then has to brake.
        late = moved.compose(Arc.of(current, reaction).end())
        yield late, self._arcs(request, 0.0)
        # The base may speed up only after its turn has slowed, and so set off on another heading.
        surplus = current.yaw - request.yaw
        overshoot = surplus * abs(surplus) / self._robot.angular_deceleration / 2
        if request.speed > current.speed and abs(overshoot) > _NEGLIGIBLE_TURN:
            for turn in (0.5 * overshoot, overshoot):
                yield late.compose(Pose(yaw=turn)), self._arcs(request, 0.0)

    def _car_courses(self, inputs: StoppingInputs) -> Iterator[tuple[Pose, list[Arc]]]:
        """A car may drive any curve between its steering's and the request's, at either speed.

        A stop may centre the wheels, so from anywhere on that curve the car may brake straight on.
        """
        robot, (request, current, _, moved, lookahead, steering) = self._robot, inputs
        radius = robot.minimum_turning_radius
        for velocity, extra in ((request, lookahead), (current, 0.0)):
            braking = velocity.x * abs(velocity.x) / robot.linear_deceleration / 2
            length = velocity.x * (robot.reaction_time + extra) + braking
            if abs(length) < _ROUNDING:
                continue
            curvatures = (*steering, request.curvature(radius), velocity.curvature(radius))
            low, high = min(curvatures), max(curvatures)
            fractions, padding = self._subdivide((high - low) * length, length / 2)
            bends = [low + fraction * (high - low) for fraction in fractions]
            yield moved, [Arc(length + padding, (length + padding) * bend) for bend in bends]
            for curvature in sorted({low, high} - {0.0}):
                fractions, padding = self._subdivide(curvature * length, braking)
                for begin, end in pairwise(fractions):  # one line covers all stops in this step
                    start = Arc(length, length * curvature).end(begin)
                    straight = min(end * length + braking, length, key=abs) - begin * length
                    yield moved.compose(start), [Arc(straight + padding, 0.0)]

    def _subdivide(self, turn: float, lever: float) -> tuple[list[float], float]:
        """Split a turn of the body, `lever` m from its pivot, into steps whose sweeps overlap.

        Also return how much longer each sweep must be to cover the notches between their corners.
        """
        spacing = max(self.body.inner_radius, 0.0) + self._robot.safety_margin
        width = abs(turn) * (abs(lever) + self.body.swing_radius)
        steps = min(math.ceil(width / spacing), _MAX_ARCS)
        padding = math.copysign(self.body.swing_radius * turn / max(steps, 1) / 2, lever)
        return np.linspace(0, 1, steps + 1).tolist(), padding

    def _all_arcs(self, velocities: Iterable[Velocity], delay: float) -> list[Arc]:
        return [arc for each in dict.fromkeys(velocities) for arc in self._arcs(each, delay)]

    def _arcs(self, velocity: Velocity, delay: float) -> list[Arc]:
        """Return the arcs of a base that holds `velocity` for `delay` and then brakes.

        The base may keep its curve or, unless it is a car, brake speed and turn independently. The
        second arc is left out if it ends within a quarter of the margin of the first.
        """
        robot = self._robot
        # Constant braking covers as much ground as full speed does in half the time.
        driving = delay + velocity.speed / robot.linear_deceleration / 2
        turning = delay + abs(velocity.yaw) / robot.angular_deceleration / 2
        turning = driving if robot.is_car else turning
        curve = Arc.of(velocity, max(driving, turning))
        if self.body.max_travel(curve) < _ROUNDING:
            return []
        other = Arc(Arc.of(velocity, driving).shift, velocity.yaw * turning)
        lever = self.body.swing_radius + abs(curve.shift) / 2
        distance = abs(curve.shift - other.shift) + abs(curve.turn - other.turn) * lever
        return [curve, other] if distance > robot.safety_margin / 4 else [curve]

    def _mixtures(self, first: Velocity, last: Velocity) -> list[Velocity]:
        """Pair both speeds with both turning rates, and with enough rates between them.

        Neighbouring arcs end about half a radius apart at most, so nothing can hide between them.
        """
        robot, pairs = self._robot, []
        spacing = (self.body.radius + robot.safety_margin) / 2
        for linear in (first, last):
            duration = robot.reaction_time + linear.speed / robot.linear_deceleration / 2
            width = abs(last.yaw - first.yaw) * linear.speed * duration**2 / 2
            count = min(int(width / spacing) + 1, _MAX_ARCS)
            rates = [first.yaw + (last.yaw - first.yaw) * i / count for i in range(count)]
            pairs += [Velocity(linear.x, linear.y, rate) for rate in (*rates, last.yaw)]
        return pairs
