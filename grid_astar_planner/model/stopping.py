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

_ROUNDING = 1e-9  # m; an approach smaller than this is none
_SLIDE = 0.1  # m beyond the stopping distance for which a slide must keep its gap
_SCRAPE = 0.002  # m of that gap that it may lose to the spacing of the beams
_ASKEW = 0.05  # rad; a smaller change of course stays within the margin
_HALVINGS = 6  # in the search for the fastest safe speed
_WIDEST_FAN = 32  # bounds the work when odometry reports a wild speed


class Obstacles(NamedTuple):
    """Points round the robot, nearest to the body first."""

    points: Points
    clearances: Floats

    @staticmethod
    def round(body: Body, points: Points) -> 'Obstacles':
        clearances = body.clearance(points)
        order = clearances.argsort()
        return Obstacles(points[order], clearances[order])


class StoppingInputs(NamedTuple):
    """All that the stopping area depends on."""

    request: Velocity
    current: Velocity
    scan_age: float
    moved: Pose  # since the scan was taken
    lookahead: float = 0.0  # s for which the request must be free to go on, besides
    steering: tuple[float, ...] = ()  # 1/m; the extremes of where a car's wheels may point


def largest_share(is_safe: Callable[[float], bool], least: float) -> float:
    """Return nearly the largest share of a velocity that is safe, given that `least` is."""
    most = 1.0
    for _ in range(_HALVINGS):
        middle = math.sqrt(least * most)
        least, most = (middle, most) if is_safe(middle) else (least, middle)
    return least


class StoppingArea:
    """Decides whether the robot can stop short of some points.

    A point is in the way if the body would come within `safety_margin` of it and closer than it
    is now. So a robot that is already inside the margin may leave, and a round one may turn.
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
        """Return what keeps a robot moving at `current` from being asked for `velocity`.

        `points` are [n, 2] in the robot's frame, as seen `scan_age` seconds ago.
        """
        inputs = StoppingInputs(
            velocity, current, scan_age, Arc.of(current, scan_age).end(), lookahead
        )
        candidates = as_points(points)
        near = candidates[np.abs(candidates) < self.reach(inputs)]
        return self.first_in_way(Obstacles.round(self.body, near), inputs)

    def reach(self, inputs: StoppingInputs) -> float:
        """Return the distance from the robot's origin beyond which no point can be in the way."""
        robot, (request, current, scan_age, moved, lookahead, _) = self._robot, inputs
        speed, rate = max(request.speed, current.speed), max(abs(request.yaw), abs(current.yaw))
        braking = max(speed / robot.linear_deceleration, rate / robot.angular_deceleration)
        before = max(speed * scan_age, math.hypot(moved.x, moved.y))
        after = speed * (robot.reaction_time + braking / 2) + request.speed * lookahead
        return self.body.radius + robot.safety_margin + before + after

    def first_in_way(self, obstacles: Obstacles, inputs: StoppingInputs) -> complex | None:
        """Return the nearest point in the way of the first sweep that has any."""
        if not obstacles.points.size:
            return None
        margin, body = self._robot.safety_margin, self.body
        for start, arcs in self._courses(inputs):
            position = complex(start.x, start.y)
            offset = body.max_travel(Arc(position, start.yaw))
            reaches = [margin + offset + body.max_travel(arc) for arc in arcs]
            counts = obstacles.clearances.searchsorted(reaches).tolist()
            if not (most := max(counts, default=0)):
                continue
            points, clearances = obstacles.points[:most], obstacles.clearances[:most]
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
        rim = self.body.outline + self._robot.safety_margin * self.body.normals
        poses = [
            start.compose(arc.end(fraction))
            for inputs in cases
            for start, arcs in self._courses(inputs)
            for arc in arcs
            for fraction in (0.25, 0.5, 0.75, 1.0)
        ]
        stages = [complex(x, y) + rim * cmath.rect(1, yaw) for x, y, yaw in poses]
        points = np.concatenate([rim, *stages])
        points = points[np.argsort(-np.abs(points))]
        _, farthest = np.unique(np.angle(points) // math.radians(5), return_index=True)
        return as_xy(points[farthest])

    def _slides_past(
        self, chosen: NDArray[np.intp], points: Points, clearances: Floats, arc: Arc
    ) -> bool:
        """Tell whether the chosen points would pass no nearer than their neighbours are now.

        Without this, a robot with something inside the margin on both sides could not leave.
        """
        margin, travel = self._robot.safety_margin, self.body.max_travel(arc)
        onwards = Arc(arc.shift * (1 + _SLIDE / travel), arc.turn * (1 + _SLIDE / travel))

        def keeps(gaps: Floats) -> bool:
            met = self.body.comes_within(gaps, points[chosen], onwards)
            return bool((gaps < clearances[chosen]).all() and not met.any())

        inside = clearances < margin
        if not (inside.any() and keeps(np.full(len(chosen), margin / 3))):
            return False
        is_beside = np.abs(points[chosen] - points[inside, None]) < travel + _SLIDE
        nearest = np.where(is_beside, clearances[inside, None], np.inf).min(axis=0)
        return keeps(nearest - _SCRAPE)

    def _courses(self, inputs: StoppingInputs) -> Iterator[tuple[Pose, list[Arc]]]:
        """Yield poses, each with the arcs on which the robot may come to rest from there.

        In steady motion and without foresight, all three end in the same place.
        """
        request, current, scan_age, moved, lookahead, _ = inputs
        reaction = self._robot.reaction_time
        # Either velocity has held ever since the scan.
        yield Pose(), self._stops((request, current), scan_age + reaction)
        if self._robot.is_car:
            yield from self._car_courses(inputs)
            return
        # The base changes its speed and its turning rate now, each at its own pace.
        ahead = self._arcs(request, reaction + lookahead) if lookahead else []
        yield moved, self._stops(self._between(request, current), reaction) + ahead
        # The base obeys the request at the last moment, and then has to brake.
        late = moved.compose(Arc.of(current, reaction).end())
        yield late, self._stops((request,), 0.0)
        # It may gain its speed only once it has slowed its turning, and so set off askew.
        surplus = current.yaw - request.yaw
        askew = surplus * abs(surplus) / self._robot.angular_deceleration / 2
        if request.speed > current.speed and abs(askew) > _ASKEW:
            for share in (0.5, 1.0):
                yield late.compose(Pose(yaw=share * askew)), self._stops((request,), 0.0)

    def _car_courses(self, inputs: StoppingInputs) -> Iterator[tuple[Pose, list[Arc]]]:
        """A car drives any curve between its wheels' and the request's, at either speed.

        A stop may centre the wheels, so from anywhere on that curve it may also brake straight on.
        """
        robot, (request, current, _, moved, lookahead, steering) = self._robot, inputs
        radius = robot.minimum_turning_radius
        for velocity, extra in ((request, lookahead), (current, 0.0)):
            braking = velocity.x * abs(velocity.x) / robot.linear_deceleration / 2
            length = velocity.x * (robot.reaction_time + extra) + braking
            if abs(length) < _ROUNDING:
                continue
            curvatures = (*steering, request.curvature(radius), velocity.curvature(radius))
            least, most = min(curvatures), max(curvatures)
            shares, notch = self._fan((most - least) * length, length / 2)
            bends = [least + share * (most - least) for share in shares]
            yield moved, [Arc(length + notch, (length + notch) * it) for it in bends]
            for curvature in sorted({least, most} - {0.0}):
                shares, notch = self._fan(curvature * length, braking)
                for share, until in pairwise(shares):  # each stands for the stops up to the next
                    start = Arc(length, length * curvature).end(share)
                    straight = min(until * length + braking, length, key=abs) - share * length
                    yield moved.compose(start), [Arc(straight + notch, 0.0)]

    def _fan(self, turn: float, lever: float) -> tuple[list[float], float]:
        """Divide a turn of the body at the end of a lever into steps that leave no gap between.

        Also return how much further each must go, to cover the notches between its corners' ends.
        """
        spacing = max(self.body.inner_radius, 0.0) + self._robot.safety_margin
        steps = min(
            math.ceil(abs(turn) * (abs(lever) + self.body.swing_radius) / spacing), _WIDEST_FAN
        )
        notch = math.copysign(self.body.swing_radius * turn / max(steps, 1) / 2, lever)
        return np.linspace(0, 1, steps + 1).tolist(), notch

    def _stops(self, velocities: Iterable[Velocity], delay: float) -> list[Arc]:
        return [arc for each in dict.fromkeys(velocities) for arc in self._arcs(each, delay)]

    def _arcs(self, velocity: Velocity, delay: float) -> list[Arc]:
        """Return the arcs of a base that holds `velocity` for `delay` and then brakes.

        It may brake along its curve or, unless it is a car, brake its speed and its turning each
        on its own. That arc is left out where it ends within a quarter of the margin of the first.
        """
        robot = self._robot
        # Even braking covers as much ground as full speed does in half the time.
        driving = delay + velocity.speed / robot.linear_deceleration / 2
        turning = delay + abs(velocity.yaw) / robot.angular_deceleration / 2
        turning = driving if robot.is_car else turning
        curve = Arc.of(velocity, max(driving, turning))
        if self.body.max_travel(curve) < _ROUNDING:
            return []
        apart = Arc(Arc.of(velocity, driving).shift, velocity.yaw * turning)
        lever = self.body.swing_radius + abs(curve.shift) / 2
        difference = abs(curve.shift - apart.shift) + abs(curve.turn - apart.turn) * lever
        return [curve, apart] if difference > robot.safety_margin / 4 else [curve]

    def _between(self, first: Velocity, last: Velocity) -> list[Velocity]:
        """Pair both speeds with both turning rates, and with enough rates between them.

        Neighbouring arcs end about half a radius apart at most, so nothing can hide between them.
        """
        robot, pairs = self._robot, []
        spacing = (self.body.radius + robot.safety_margin) / 2
        for linear in (first, last):
            duration = robot.reaction_time + linear.speed / robot.linear_deceleration / 2
            width = abs(last.yaw - first.yaw) * linear.speed * duration**2 / 2
            count = min(int(width / spacing) + 1, _WIDEST_FAN)
            rates = [first.yaw + (last.yaw - first.yaw) * i / count for i in range(count)]
            pairs += [Velocity(linear.x, linear.y, rate) for rate in (*rates, last.yaw)]
        return pairs
