"""What the sensors have seen that is not on the map."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.costmap.marking import marking_range, new_marks
from grid_astar_planner.costmap.moving_obstacle_layer import MovingObstacleLayer
from grid_astar_planner.costmap.observation_buffer import ObservationBuffer, PlacedObservation
from grid_astar_planner.costmap.static_layer import StaticLayer
from grid_astar_planner.model._points import nearest_within
from grid_astar_planner.model.geometry import Bools, Floats, Points, Pose, as_points, wrap_angle
from grid_astar_planner.model.localisation import Localisation, StampedPose
from grid_astar_planner.sensing._memory import DARK_TIME, STANDING_TIME
from grid_astar_planner.sensing.clearing import is_behind, is_gone
from grid_astar_planner.sensing.lidar_matches import SAME_RETURN
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.settings.navigation import CostmapConfig

_CLEARING_RANGE = 10.0  # m, or twice obstacle_range; marks beyond it cost an observation nothing
_BEHIND = -np.exp(1j * np.linspace(-0.5, 0.5, 21))
_LAST_LOOK = 0.6  # m
_REGROUPING = 2.0  # m that the robot goes before marks are sorted into near and far again
_LEAP = 0.5  # m or rad beyond what the base can do; the robot has been localised anew
_IN_VIEW = 2.0  # s after its last hit, which spans the silences of a dark thing

_MARK = np.dtype(
    [
        ('point', np.float64, 2),
        ('height', np.float64),
        ('first_seen_at', np.float64),
        ('seen_at', np.float64),
        ('source', np.int64),  # an index into `sources`
    ]
)

Marks = NDArray[Any]


class ObstacleLayer:
    """Marks, as points in the map's frame, so that they outlast any change of the grid.

    Each sensor has its own, one a planning cell: another lidar may look over or under it.
    """

    def __init__(self, config: CostmapConfig, localisation: Localisation) -> None:
        self.pending = ObservationBuffer(localisation)
        self.moving_obstacle_layer = MovingObstacleLayer(localisation)
        self.sources: list[str] = []  # the sensors' topics, and the nodes that have reported
        self.sees_behind = not config.robot.sensor_topics  # then that is the watchdog's concern
        self._config, self._now = config, 0.0
        self._cameras: set[int] = set()  # which of the sources are
        self._reporters: set[int] = set()
        self._last: StampedPose | None = None  # the robot's pose for the last observation
        self._centre = Pose()  # of the near marks
        self._near = self._far = np.empty(0, _MARK)
        self._changed: set[str] = set()  # the groups that the planner has yet to take

    def on_observation(self, beams: Observation) -> None:
        """Queue it until its pose is known. Which ways it faces counts at once."""
        self.pending.add(beams)
        if not self.sees_behind:
            behind = beams.rays(_BEHIND * (self._config.robot.body.radius + 0.1))
            self.sees_behind = bool(beams.in_view[behind.numbers].mean() > 0.7)

    def report(self, points: Floats, source: str, stood: float) -> None:
        """Mark places [n, 2] that have held the robot for `stood` seconds. No beam clears them."""
        number = self._number_of(source)
        self._reporters.add(number)
        marks = [(point, 0.0, self._now - stood, self._now, number) for point in points]
        self._near = np.append(self._near, np.array(marks, _MARK))
        self._changed.add('near')

    @property
    def marks(self) -> Marks:
        return np.concatenate([self._near, self._far])

    def is_in_view(self, marks: Marks) -> Bools:
        return self._ages(marks) <= _IN_VIEW

    def is_reported(self, marks: Marks) -> Bools:
        return np.isin(marks['source'], list(self._reporters))

    def clear(self) -> None:
        self.forget(lambda marks: np.ones(len(marks), np.bool_))

    def forget(self, is_chosen: Callable[[Marks], Bools]) -> None:
        near, far = is_chosen(self._near), is_chosen(self._far)
        if near.any():
            self._near = self._near[~near]
            self._changed.add('near')
        if far.any():
            self._far = self._far[~far]
            self._changed.add('far')

    def expire(self) -> None:
        """Call it between trips. On one, the robot would turn back halfway round a detour."""
        self.forget(lambda marks: self._ages(marks) > self._config.obstacle_lifetime)

    def update(self, static: StaticLayer, now: float) -> None:
        """Take in the observations that can be placed."""
        self._now = now
        for placed in self.pending.take(static.frame, now):
            if self._has_leapt(StampedPose(placed.beams.middle or now, placed.robot)):
                self.clear()
            self._regroup(placed.robot)
            self._observe(placed, static)
        self.moving_obstacle_layer.update(static.frame, now)
        if self.moving_obstacle_layer.moving_obstacles.points.size:
            self.forget(
                lambda it: self.moving_obstacle_layer.explains(it['point']) & ~_have_stood(it)
            )

    @property
    def groups(self) -> dict[str, Floats]:
        return {'near': self._near['point'], 'far': self._far['point']}

    def take_changes(self) -> dict[str, Floats]:
        """Return the groups that have changed since the last call."""
        changed, self._changed = self._changed, set()
        return {name: points for name, points in self.groups.items() if name in changed}

    def _observe(self, placed: PlacedObservation, static: StaticLayer) -> None:
        marks, beams, source = self._near, placed.beams, self._number_of(placed.beams.source)
        reach = marking_range(placed, self._config.marking_range)
        places = as_points(placed.robot.from_parent(marks['point']))
        is_own = marks['source'] == source
        gone = self._are_gone(beams, places, source, reach)
        own = marks[is_own & ~gone]
        hits = new_marks(placed, self._config, static, own['point'])
        if not (len(hits.points) or gone.any()):
            return
        # The far side of a thing counts as seen, or the robot would pace round it to look.
        standing = hits.beams[~self.moving_obstacle_layer.explains(hits.points)]
        is_far_side = is_behind(beams, standing, places, reach) & ~self.is_reported(marks)
        marks['seen_at'][is_far_side] = self._now
        new = np.empty(len(hits.points), _MARK)
        new['point'], new['height'], new['source'] = hits.points, hits.heights, source
        new['first_seen_at'] = new['seen_at'] = self._now
        own = _one_per_cell(np.concatenate([new, marks[is_own & ~gone]]), static)
        self._near = np.concatenate([own, marks[~(is_own | gone)]])
        self._changed.add('near')

    def _are_gone(self, beams: Observation, places: Points, source: int, reach: float) -> Bools:
        """Tell which near marks lie under the body, or are this sensor's own and shown empty."""
        marks, body = self._near, self._config.robot.body
        # A report lies so near the body that the pose's noise would put it inside.
        gone = (body.clearance(places) < 0) & ~self.is_reported(marks)
        may_go = marks['source'] == source
        if beams.range_min > body.radius and not beams.cloud_data:
            # It could not check again as it drove up to them.
            may_go &= np.abs(places - beams.origin) > beams.range_min + _LAST_LOOK
        # The watchdog would stop for a thing that has stood and then turned dark.
        is_overdue = self._ages(marks) >= np.where(_have_stood(marks), DARK_TIME, _IN_VIEW)
        heights = marks['height'][may_go]
        gone[may_go] |= is_gone(beams, places[may_go], heights, is_overdue[may_go], reach)
        if beams.cloud_data:
            self._cameras.add(source)
        elif self._cameras and (cleared := gone & (marks['source'] == source)).any():
            # A camera cannot clear what is too near for it, so that goes with the lidar's marks.
            is_shared = nearest_within(places, places[cleared], SAME_RETURN) >= 0
            gone |= is_shared & np.isin(marks['source'], list(self._cameras))
        return gone

    def _has_leapt(self, fix: StampedPose) -> bool:
        robot, last, self._last = self._config.robot, self._last or fix, fix
        elapsed = abs(fix.stamp - last.stamp)
        shift = fix.pose.distance_to(last.pose) - robot.max_linear_speed * elapsed
        turn = abs(wrap_angle(fix.pose.yaw - last.pose.yaw)) - robot.max_angular_speed * elapsed
        return max(shift, turn) > _LEAP

    def _regroup(self, robot: Pose) -> None:
        if robot.distance_to(self._centre) > _REGROUPING:
            marks, self._centre = self.marks, robot
            reach = max(_CLEARING_RANGE, 2 * self._config.marking_range) + _REGROUPING
            is_near = np.hypot(*(marks['point'] - robot[:2]).T) < reach
            if not (is_near.all() and not len(self._far)):
                self._near, self._far = marks[is_near], marks[~is_near]
                self._changed |= {'near', 'far'}

    def _number_of(self, source: str) -> int:
        if source not in self.sources:
            self.sources.append(source)
        return self.sources.index(source)

    def _ages(self, marks: Marks) -> Floats:
        return np.asarray(np.abs(self._now - marks['seen_at']))  # a clock may also jump back


def _have_stood(marks: Marks) -> Bools:
    return np.asarray(marks['seen_at'] - marks['first_seen_at'] >= STANDING_TIME)


def _one_per_cell(marks: Marks, static: StaticLayer) -> Marks:
    """Keep the first mark in each cell, with the earliest time at which any there was seen."""
    _, firsts, cells = np.unique(
        static.cell_numbers(marks['point']), return_index=True, return_inverse=True
    )
    kept = marks[firsts]
    np.minimum.at(kept['first_seen_at'], cells, marks['first_seen_at'])
    return kept
