"""What the sensors have seen that is not on the map."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grid_astar_planner.costmap.observation_buffer import ObservationBuffer, PlacedObservation
from grid_astar_planner.costmap.passers_by import PassersBy
from grid_astar_planner.costmap.raytracing import is_gone, marking_range, new_marks
from grid_astar_planner.costmap.static_layer import StaticLayer
from grid_astar_planner.model._points import nearest_within
from grid_astar_planner.model.geometry import Flags, Floats, Pose, as_points, wrap_angle
from grid_astar_planner.model.grid import OBSTACLE
from grid_astar_planner.model.localisation import Fix, Localisation
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.sensing.partners import SAME_RETURN
from grid_astar_planner.settings.navigation import CostmapConfig

_CLEARING_RANGE = 10.0  # m, or twice obstacle_range; marks beyond it cost an observation nothing
_BEHIND = -np.exp(1j * np.linspace(-0.5, 0.5, 21))
_LAST_LOOK = 0.6  # m
_REGROUPING = 2.0  # m that the robot goes before marks are sorted into near and far again

# A pose has jumped if it is further from its course than this, and than a base can accelerate.
_JUMP, _ACCELERATION = np.array([0.15, 0.1]), np.array([2.0, 6.0])  # m and rad; per s^2
_JUST_BEFORE = 10.0  # s of marks that a jump voids
_LEAP = 0.5  # m or rad; such a jump voids all

_MARK = np.dtype(
    [
        ('point', np.float64, 2),
        ('height', np.float64),
        ('seen_at', np.float64),
        ('source', np.int64),
    ]
)
_STANDOFF = -1  # the source of a mark that no sensor made

Marks = NDArray[Any]


class ObstacleLayer:
    """Marks, as points in the map's frame, so that they outlast any change of the grid.

    Each sensor has its own, one a planning cell: another lidar may look over or under it.
    """

    def __init__(self, config: CostmapConfig, localisation: Localisation) -> None:
        self.pending = ObservationBuffer(localisation)
        self.passers_by = PassersBy(localisation)
        self._config, planner = config, config.planner
        self._walls_from = (
            planner.occupied_threshold if planner.map_kind == 'occupancy' else OBSTACLE
        )
        self._courses: dict[str, deque[Fix]] = {}  # the robot's last poses, by source
        self._cameras: set[int] = set()  # which of those sources are
        self._centre = Pose()  # of the near marks
        self.sees_behind = (
            not config.robot.sensor_topics
        )  # without one, that is the watchdog's concern
        self.clear()

    def on_observation(self, beams: Observation) -> None:
        """Queue it until its pose is known. Which ways it faces counts at once."""
        self.pending.add(beams)
        if not self.sees_behind:
            behind = beams.rays(_BEHIND * (self._config.robot.body.radius + 0.1))
            self.sees_behind = bool(beams.faced[behind.numbers].mean() > 0.7)

    def clear(self) -> None:
        self._near = self._far = np.empty(0, _MARK)
        self._divider = np.empty((0, 2))
        self._changed = {'near', 'far', 'divider'}

    def set_divider(self, points: ArrayLike = ()) -> None:
        """Replace the line that keeps the robot to its own side while it passes another."""
        self._divider = np.reshape(points, (-1, 2))
        self._changed.add('divider')

    def add_standoff(self, point: Floats, now: float) -> None:
        """Mark a place that the robot cannot pass. No beam clears it, but it expires."""
        self._near = np.append(self._near, np.array((point, 0.0, now, _STANDOFF), _MARK))
        self._changed.add('near')

    def drop_standoffs(self) -> None:
        self._keep(lambda marks: marks['source'] != _STANDOFF)

    def has_marks_near(self, place: Pose, radius: float) -> bool:
        return any((_distances(marks, place) < radius).any() for marks in (self._near, self._far))

    def update(self, static: StaticLayer, now: float, moved_at: float) -> None:
        """Take in the observations that can be placed.

        Nothing expires while the robot is under way. It would otherwise turn back, halfway round
        a long detour, to the obstacle that it avoids.
        """
        lifetime = self._config.obstacle_lifetime
        if abs(now - moved_at) >= lifetime:  # the robot may have moved on during a search
            self._keep(lambda marks: _ages(marks, now) <= lifetime)
        for placed in self.pending.take(static.frame, now):
            self._notice_jump(placed, now)
            self._regroup(placed.robot)
            self._observe(placed, static, now)
        self.passers_by.update(static.frame, now)
        if self.passers_by.movers.points.size:
            marks = self._near
            is_kept = ~self.passers_by.account_for(marks['point']) | (marks['source'] == _STANDOFF)
            if not is_kept.all():
                self._near = marks[is_kept]
                self._changed.add('near')

    @property
    def groups(self) -> dict[str, Floats]:
        return {'near': self._near['point'], 'far': self._far['point'], 'divider': self._divider}

    def take_changes(self) -> dict[str, Floats]:
        """Return the groups that have changed since the last call."""
        changed, self._changed = self._changed, set()
        return {name: points for name, points in self.groups.items() if name in changed}

    def _observe(self, placed: PlacedObservation, static: StaticLayer, now: float) -> None:
        body, beams = self._config.robot.body, placed.beams
        source = list(self._courses).index(beams.source)
        reach = marking_range(placed, self._config.marking_range)
        marks = self._near
        places, is_own = (
            as_points(placed.robot.from_parent(marks['point'])),
            marks['source'] == source,
        )
        gone = (body.clearance(places) < 0) & (marks['source'] != _STANDOFF)
        may_go = is_own.copy()
        if (
            beams.range_min > body.radius and not beams.volume
        ):  # it could not check again as it drove up to them
            may_go &= np.abs(places - beams.origin) > beams.range_min + _LAST_LOOK
        unseen_for, heights = _ages(marks, now)[may_go], marks['height'][may_go]
        gone[may_go] |= is_gone(beams, places[may_go], heights, unseen_for, reach)
        if beams.volume:
            self._cameras.add(source)
        elif self._cameras and (cleared := gone & is_own).any():
            # A camera cannot clear what is too near for it, so that goes with the lidar's marks.
            is_shared = nearest_within(places, places[cleared], SAME_RETURN) >= 0
            gone |= is_shared & np.isin(marks['source'], list(self._cameras))

        own = marks[is_own & ~gone]
        points, heights = new_marks(placed, reach, body, static, self._walls_from, own['point'])
        if len(points) or gone.any():
            new = np.empty(len(points), _MARK)
            new['point'], new['height'], new['seen_at'], new['source'] = (
                points,
                heights,
                now,
                source,
            )
            own = np.concatenate([new, own])
            own = own[np.unique(static.cell_numbers(own['point']), return_index=True)[1]]
            self._near = np.concatenate([own, marks[~(is_own | gone)]])
            self._changed.add('near')

    def _notice_jump(self, placed: PlacedObservation, now: float) -> None:
        """Forget what was marked from a pose that has just been corrected."""
        course = self._courses.setdefault(placed.beams.source, deque(maxlen=3))
        course.append(Fix(placed.beams.middle or now, placed.robot))
        if len(course) < 3 or not course[0].stamp < course[1].stamp < course[2].stamp:
            return
        (first, a), (second, b), (third, c) = course
        share = (third - second) / (second - first)
        shift = math.hypot(c.x - b.x - share * (b.x - a.x), c.y - b.y - share * (b.y - a.y))
        turn = abs(wrap_angle(c.yaw - b.yaw - share * wrap_angle(b.yaw - a.yaw)))
        excess = (shift, turn) - _ACCELERATION * (third - second) * (third - first) / 2
        if (excess > _JUMP).any():
            voided = math.inf if excess.max() > _LEAP else _JUST_BEFORE
            self._keep(lambda marks: _ages(marks, now) > voided)
            course.clear()

    def _regroup(self, robot: Pose) -> None:
        if robot.distance_to(self._centre) > _REGROUPING:
            marks, self._centre = np.concatenate([self._near, self._far]), robot
            reach = max(_CLEARING_RANGE, 2 * self._config.marking_range) + _REGROUPING
            is_near = _distances(marks, robot) < reach
            if not (is_near.all() and not len(self._far)):
                self._near, self._far = marks[is_near], marks[~is_near]
                self._changed |= {'near', 'far'}

    def _keep(self, is_kept: Callable[[Marks], Flags]) -> None:
        near, far = is_kept(self._near), is_kept(self._far)
        if not near.all():
            self._near = self._near[near]
            self._changed.add('near')
        if not far.all():
            self._far = self._far[far]
            self._changed.add('far')


def _ages(marks: Marks, now: float) -> Floats:
    return np.asarray(np.abs(now - marks['seen_at']))  # a clock may also jump back


def _distances(marks: Marks, place: Pose) -> Floats:
    return np.asarray(np.hypot(*(marks['point'] - place[:2]).T))
