"""From a body's path on the lattice to its poses: straightened, and with its bends rounded.

Each change must leave the body as much room as it had there, by the same collision check.
"""

import cmath
import math
from itertools import pairwise
from typing import Any

import numpy as np

from grid_astar_planner.model.geometry import (
    Floats,
    Points,
    as_points,
    as_xy,
    wrap_angle,
    wrap_angles,
)
from grid_astar_planner.planning.body_query import BodyPath
from grid_astar_planner.planning.lattice import Lattice

_SLACK = 0.03  # cells of room that a change may cost, down to the padding
_SNUG_REACH = 1.5  # m; a longer line could use up room that only one end of it lacks
_CUT, _LONGEST_ARM, _SHORTEST_ARM = 0.08, 1.0, 0.1  # m by which an arc cuts a bend; its two arms
_SLIGHT, _SHARP = 0.15, 2.0  # rad; an arc of any size rounds the first, and none the second
_ARC_STEP, _TURN_STEP = 0.08, 0.4  # rad between the poses of an arc, and of a turn on the spot
_ROUNDING = 1e-6

Poses = list[tuple[float, float, float]]


class BodyShaper:
    """Lengths are in cells. A path is `points`, and the body's yaw on each line between them."""

    def __init__(self, lattice: Lattice) -> None:
        self._lattice, self._lines = lattice, lattice.graph.lines
        self._metre = 1 / lattice.graph.costmap.resolution

    def poses(self, path: BodyPath, start_yaw: float | None, *, smooth: bool) -> Floats:
        """Return [n, 3], at most a cell apart if `smooth`. Turns on the spot repeat a point."""
        points, yaws, ends = path.points, path.yaws, (start_yaw, path.goal.yaw)
        if smooth:
            points, yaws = self._pull_taut(points, yaws, *ends)
            # A pull overshoots each bend, so a second goes the other way.
            points, yaws = _subdivided(points[::-1], yaws[::-1])
            points, yaws = self._pull_taut(points, yaws, *ends[::-1])
            points, yaws = points[::-1], yaws[::-1]
        poses = np.array(self._with_bends(points.tolist(), yaws.tolist(), *ends, smooth))
        return _dense(poses) if smooth else poses

    def _pull_taut(
        self, points: Points, yaws: Floats, first_yaw: float | None, last_yaw: float | None
    ) -> tuple[Points, Floats]:
        """Replace runs of lines by one, at most as far as a disc's path would be."""
        xy = as_xy(points)
        along = np.append(0, np.abs(np.diff(points)).cumsum())
        costs = self._lines.segment_costs(xy)
        spent = np.append(0, np.where(np.isfinite(costs), costs, 0).cumsum())
        room = self._room_of_lines(xy, yaws, first_yaw, last_yaw)
        skews = wrap_angles(yaws - np.angle(np.diff(points)))
        kept, kept_yaws, onward = [0], list[Any](), [*yaws.tolist(), last_yaw]
        targets = self._lines.taut_indices(xy)
        while (anchor := kept[-1]) < len(yaws):
            before = kept_yaws[-1] if kept_yaws else first_yaw
            if anchor not in targets:
                targets = anchor + self._lines.taut_indices(xy[anchor:])
            last = int(targets[targets.searchsorted(anchor, 'right')])
            while last > anchor + 1:
                least = room[anchor:last].min()
                is_near = (
                    least >= self._lattice.hull.cap
                    or along[last] - along[anchor] < _SNUG_REACH * self._metre
                )
                yaw = _yaw_for(
                    points[last] - points[anchor], yaws[anchor:last], skews[anchor:last]
                )
                if (
                    is_near
                    and yaw is not None
                    and self._is_shortcut(
                        points[anchor],
                        points[last],
                        (before, yaw, onward[last]),
                        least,
                        spent[last] - spent[anchor],
                    )
                ):
                    break
                last = anchor + 2 * (last - anchor) // 3
            else:
                last, yaw = anchor + 1, yaws[anchor]
            kept.append(last)
            kept_yaws.append(yaw)
        return points[kept], np.array(kept_yaws)

    def _room_of_lines(
        self, xy: Floats, yaws: Floats, first_yaw: float | None, last_yaw: float | None
    ) -> Floats:
        """Return the clearance of each line, with the turns at both its ends."""
        poses = np.empty((2 * len(xy), 3))
        poses[:, :2], poses[1:-1, 2] = xy.repeat(2, axis=0), yaws.repeat(2)
        poses[0, 2] = yaws[0] if first_yaw is None else first_yaw
        poses[-1, 2] = yaws[-1] if last_yaw is None else last_yaw
        room = self._lattice.along(poses)
        for vertex in np.flatnonzero(room[::2] < self._lattice.hull.padding).tolist():
            before, after = poses[2 * vertex : 2 * vertex + 2, 2].tolist()
            room[2 * vertex] = self._swing(complex(*xy[vertex]), before, after)[1]
        least: Floats = np.minimum(room[1::2], np.minimum(room[:-1:2], room[2::2]))
        return least

    def _is_shortcut(
        self,
        start: complex,
        end: complex,
        yaws: tuple[float | None, float, float | None],
        room: float,
        cost: float,
    ) -> bool:
        (before, yaw, after), a, b = yaws, (start.real, start.imag), (end.real, end.imag)
        needed = self._needed(room)
        return bool(
            self._lines.segment_costs(np.array([a, b]))[0] <= cost * (1 + _ROUNDING)
            and self._lattice.clearances([[(*a, yaw), (*b, yaw)]])[0] >= needed
            and (before is None or self._swing(start, before, yaw)[1] >= needed)
            and (after is None or self._swing(end, yaw, after)[1] >= needed)
        )

    def _needed(self, room: float) -> float:
        """A path that overlaps an obstacle, as it leaves the start, is not changed there."""
        return max(room - _SLACK, min(room, self._lattice.hull.padding)) or math.inf

    def _swing(self, point: complex, before: float, after: float) -> tuple[float, float]:
        """Return the angle and the clearance of a turn: the short way, if that has the room."""
        x, y, short = point.real, point.imag, wrap_angle(after - before)
        swings = []
        for angle in (short, short - math.copysign(math.tau, short)):
            swings.append(
                (
                    angle,
                    float(self._lattice.clearances([[(x, y, before), (x, y, before + angle)]])[0]),
                )
            )
            if swings[-1][1] >= self._lattice.hull.padding:
                break
        return max(swings, key=lambda swing: swing[1])

    def _with_bends(
        self,
        points: list[complex],
        yaws: list[float],
        first_yaw: float | None,
        last_yaw: float | None,
        smooth: bool,
    ) -> Poses:
        yaws = [
            yaws[0] if first_yaw is None else first_yaw,
            *yaws,
            yaws[-1] if last_yaw is None else last_yaw,
        ]
        poses: Poses = []
        for index, (point, (before, after)) in enumerate(zip(points, pairwise(yaws), strict=True)):
            angle, room = self._swing(point, before, after)
            is_inner = smooth and 0 < index < len(points) - 1
            arc = is_inner and self._arc(
                points[index - 1], point, points[index + 1], before, angle, room
            )
            count = math.ceil(abs(angle) / _TURN_STEP - _ROUNDING)
            turn = [before + angle * k / count for k in range(count)]
            poses += arc or [(point.real, point.imag, yaw) for yaw in (*turn, after)]
        return poses

    def _arc(
        self, last: complex, bend: complex, onward: complex, yaw: float, angle: float, room: float
    ) -> Poses | None:
        """Return the widest arc that may stand in for a turn on the spot, if there is one."""
        inward, outward = bend - last, onward - bend
        if (
            not _ROUNDING < abs(angle) < _SHARP
            or abs(cmath.phase(outward / inward) - angle) > _ROUNDING
        ):
            return None
        arm = min(_CUT / math.tan(abs(angle) / 4), _LONGEST_ARM) * self._metre
        arm, direction = min(arm, abs(inward) / 2.01, abs(outward) / 2.01), inward / abs(inward)
        shortest = _SHORTEST_ARM * self._metre if abs(angle) > _SLIGHT else min(arm, 0.5)
        while arm >= shortest:
            radius = arm / math.tan(angle / 2)  # negative in a right-hand bend
            count = math.ceil(max(abs(angle) / _ARC_STEP, radius * angle))
            turns = np.arange(count + 1) * (angle / count)
            places = bend + direction * (1j * radius * (1 - np.exp(1j * turns)) - arm)
            poses = np.column_stack([as_xy(places), yaw + turns])
            arms = [
                [(p.real, p.imag, y), (bend.real, bend.imag, y)]
                for p, y in ((places[0], yaw), (places[-1], yaw + angle))
            ]
            needed = self._needed(min(room, *self._lattice.clearances(arms)))
            if (
                self._lattice.along(poses).min() >= needed
                and np.isfinite(self._lines.segment_costs(as_xy(places))).all()
            ):
                return list(map(tuple, poses.tolist()))
            arm /= 2
        return None


def _yaw_for(shift: complex, yaws: Floats, skews: Floats) -> float | None:
    """Return the yaw of a line in place of a run, or None if the run changes its way of moving.

    `skews` are the angles between the run's yaws and its lines.
    """
    if abs(shift) < _ROUNDING:
        return None
    if np.cos(skews - skews[0]).min() > 1 - _ROUNDING:
        return float(cmath.phase(shift) + skews[0])
    is_sliding = np.abs(np.sin(skews)).max() > _ROUNDING and np.ptp(yaws) < _ROUNDING
    return float(yaws[0]) if is_sliding else None


def _subdivided(points: Points, yaws: Floats) -> tuple[Points, Floats]:
    poses = _dense(np.column_stack([as_xy(points), np.arange(len(points))]), wrap=False)
    return as_points(poses[:, :2]), yaws[(poses[:-1, 2] + _ROUNDING).astype(np.intp)]


def _dense(poses: Floats, wrap: bool = True) -> Floats:
    """Add poses evenly, until none is over a cell from the next."""
    steps = np.diff(poses, axis=0)
    if wrap:
        steps[:, 2] = wrap_angles(steps[:, 2])
    counts = np.maximum(np.ceil(np.hypot(steps[:, 0], steps[:, 1]) - _ROUNDING), 1).astype(np.intp)
    shares = (np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)) / counts.repeat(
        counts
    )
    return np.vstack(
        [
            poses[:-1].repeat(counts, axis=0) + shares[:, None] * steps.repeat(counts, axis=0),
            poses[-1],
        ]
    )
