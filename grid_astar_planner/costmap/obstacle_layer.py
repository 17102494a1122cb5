"""What the sensors have seen that is not on the map."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grid_astar_planner.costmap.marking import NewMarks, marking_range, new_marks
from grid_astar_planner.costmap.moving_obstacle_layer import MovingObstacleLayer
from grid_astar_planner.costmap.observation_buffer import ObservationBuffer, PlacedObservation
from grid_astar_planner.costmap.static_layer import StaticLayer
from grid_astar_planner.model._points import nearest_within
from grid_astar_planner.model.geometry import Bools, Floats, Points, Pose, as_points, wrap_angle
from grid_astar_planner.model.localisation import Localisation, StampedPose
from grid_astar_planner.sensing._memory import DARK_TIME, STANDING_TIME
from grid_astar_planner.sensing.clearing import is_gone, is_occluded
from grid_astar_planner.sensing.lidar_matches import MATCH_DISTANCE
from grid_astar_planner.sensing.observation import Observation
from grid_astar_planner.sensing.range import RangeObservation
from grid_astar_planner.sensing.range_memory import is_explained
from grid_astar_planner.settings.navigation import CostmapConfig

_CLEARING_RANGE = 10.0  # m, or twice obstacle_range; marks beyond it are not checked
_REARWARDS = -np.exp(1j * np.linspace(-0.5, 0.5, 21))  # directions behind the robot
_MIN_RANGE_MARGIN = 0.6  # m beyond a lidar's minimum range within which it clears no marks
_REGROUP_DISTANCE = 2.0  # m of travel after which marks are sorted into near and far again
_POSE_JUMP = 0.5  # m or rad beyond what the base can move, which means a relocalisation
_IN_VIEW_TIME = 2.0  # s after a mark's last hit; a dark surface does not return every scan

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

    Each sensor keeps its own marks, one per cell, as another may look over or under the obstacle.
    Marks are split into a near and a far group, so that a scan checks and inflates only the near.
    """

    def __init__(self, config: CostmapConfig, localisation: Localisation) -> None:
        self.buffer = ObservationBuffer(localisation)
        self.moving_obstacle_layer = MovingObstacleLayer(localisation)
        self.sources: list[str] = []  # the sensors' topics, and the nodes that have reported marks
        # Without sensors, the watchdog decides.
        self.sees_behind = not config.robot.coverage_topics
        self._config, self._now = config, 0.0
        self._cameras: set[int] = set()  # indices into `sources`, as are the reporters
        self._reporters: set[int] = set()
        self._last_fix: StampedPose | None = None  # the robot's pose at the last observation
        self._centre = Pose()  # of the near marks
        self._near = self._far = np.empty(0, _MARK)
        self._changed: set[str] = set()  # the groups that the planner has yet to take

    def on_observation(self, observation: Observation) -> None:
        """Queue an observation until its pose is known. Its field of view counts at once."""
        self.buffer.add(observation)
        if not (self.sees_behind or isinstance(observation, RangeObservation)):
            behind = observation.rays(_REARWARDS * (self._config.robot.body.radius + 0.1))
            self.sees_behind = bool(observation.in_view[behind.beams].mean() > 0.7)

    def set_config(self, config: CostmapConfig) -> None:
        """Take a new outline. The marks on it or inside are the load that has been lifted."""
        self._config = config
        if fix := self._last_fix:
            body, error = config.robot.body, config.pose_tolerance
            self.forget(
                lambda marks: (
                    body.clearance(as_points(fix.pose.from_parent(marks['point']))) < error
                )
            )

    def report(self, points: Floats, source: str, blocked_for: float) -> None:
        """Mark `points` [n, 2] that have blocked the robot for a time. No sensor clears them."""
        index = self._index_of(source)
        self._reporters.add(index)
        marks = [(point, 0.0, self._now - blocked_for, self._now, index) for point in points]
        self._near = np.append(self._near, np.array(marks, _MARK))
        self._changed.add('near')

    @property
    def marks(self) -> Marks:
        return np.concatenate([self._near, self._far])

    def is_in_view(self, marks: Marks) -> Bools:
        return self._ages(marks) <= _IN_VIEW_TIME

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
        """Drop old marks. Call this only between trips, or the robot would abandon a detour."""
        self.forget(lambda marks: self._ages(marks) > self._config.obstacle_lifetime)

    def update(self, static: StaticLayer, now: float) -> None:
        """Take in the observations that can be placed."""
        self._now = now
        for placed in self.buffer.take(static.frame, now):
            if self._has_jumped(
                StampedPose(placed.observation.mid_sweep_time or now, placed.robot)
            ):
                self.clear()
            self._regroup(placed.robot)
            self._observe(placed, static)
        self.moving_obstacle_layer.update(static.frame, now)
        if self.moving_obstacle_layer.moving_obstacles.points.size:
            is_moving = self.moving_obstacle_layer.explains
            self.forget(lambda marks: is_moving(marks['point']) & ~_are_stationary(marks))

    @property
    def groups(self) -> dict[str, Floats]:
        return {'near': self._near['point'], 'far': self._far['point']}

    def take_changes(self) -> dict[str, Floats]:
        """Return the groups that have changed since the last call."""
        changed, self._changed = self._changed, set()
        return {name: points for name, points in self.groups.items() if name in changed}

    def _observe(self, placed: PlacedObservation, static: StaticLayer) -> None:
        marks, observation = self._near, placed.observation
        source = self._index_of(observation.source)
        reach = marking_range(placed, self._config.marking_range)
        places = as_points(placed.robot.from_parent(marks['point']))
        is_own = marks['source'] == source
        gone = self._are_gone(observation, places, reach)
        kept = marks[is_own & ~gone]
        hits = new_marks(placed, self._config, static, kept['point'])
        if self._is_known_echo(observation, hits):
            hits = NewMarks(hits.points[:0], hits.heights[:0], hits.beam_indices[:0])
        if not (len(hits.points) or gone.any()):
            return
        # Marks behind a hit count as seen, or the robot would circle an obstacle to check them.
        still_beams = hits.beam_indices[~self.moving_obstacle_layer.explains(hits.points)]
        is_hidden = is_occluded(observation, still_beams, places, reach)
        marks['seen_at'][is_hidden & ~self.is_reported(marks)] = self._now
        new = np.empty(len(hits.points), _MARK)
        new['point'], new['height'], new['source'] = hits.points, hits.heights, source
        new['first_seen_at'] = new['seen_at'] = self._now
        own = _one_per_cell(np.concatenate([new, marks[is_own & ~gone]]), static)
        self._near = np.concatenate([own, marks[~(is_own | gone)]])
        self._changed.add('near')

    def _is_known_echo(self, observation: Observation, hits: NewMarks) -> bool:
        """Whether a lidar or a camera shows something on a range sensor's arc."""
        if not isinstance(observation, RangeObservation) or observation.is_cliff:
            return False
        views = [self._index_of(topic) for topic in self._config.robot.coverage_topics]
        marked = as_points(self._near['point'][np.isin(self._near['source'], views)])
        is_moving = self.moving_obstacle_layer.explains(hits.points).any()
        return bool(is_moving) or is_explained(as_points(hits.points), marked)

    def _are_gone(self, observation: Observation, places: Points, reach: float) -> Bools:
        """Tell which near marks are under the body, or are this sensor's and now seen as free."""
        marks, body = self._near, self._config.robot.body
        source = self._index_of(observation.source)
        # A reported mark is so near the body that the pose's noise could put it inside.
        gone = (body.clearance(places) < 0) & ~self.is_reported(marks)
        eligible = marks['source'] == source
        if isinstance(observation, RangeObservation):
            return np.asarray(gone | (eligible & observation.shows(places)))
        if observation.range_min > body.radius and not observation.cloud_data:
            # This lidar could not mark them again, as they are about to enter its minimum range.
            too_near = observation.range_min + _MIN_RANGE_MARGIN
            eligible &= np.abs(places - observation.origin) > too_near
        # A stationary obstacle may be dark and give no return. The watchdog still stops for it.
        timeouts = np.where(_are_stationary(marks), DARK_TIME, _IN_VIEW_TIME)
        heights, is_overdue = marks['height'][eligible], (self._ages(marks) >= timeouts)[eligible]
        gone[eligible] |= is_gone(observation, places[eligible], heights, is_overdue, reach)
        if observation.cloud_data:
            self._cameras.add(source)
        elif self._cameras and (cleared := gone & (marks['source'] == source)).any():
            # A camera cannot clear marks too near it, so they go with the lidar's at that place.
            is_shared = nearest_within(places, places[cleared], MATCH_DISTANCE) >= 0
            gone |= is_shared & np.isin(marks['source'], list(self._cameras))
        return gone

    def _has_jumped(self, fix: StampedPose) -> bool:
        robot, last = self._config.robot, self._last_fix or fix
        self._last_fix = fix
        elapsed = abs(fix.stamp - last.stamp)
        shift = fix.pose.distance_to(last.pose) - robot.max_linear_speed * elapsed
        turn = abs(wrap_angle(fix.pose.yaw - last.pose.yaw)) - robot.max_angular_speed * elapsed
        return max(shift, turn) > _POSE_JUMP

    def _regroup(self, robot: Pose) -> None:
        if robot.distance_to(self._centre) > _REGROUP_DISTANCE:
            marks, self._centre = self.marks, robot
            reach = max(_CLEARING_RANGE, 2 * self._config.marking_range) + _REGROUP_DISTANCE
            is_near = np.hypot(*(marks['point'] - robot[:2]).T) < reach
            if len(self._far) or not is_near.all():
                self._near, self._far = marks[is_near], marks[~is_near]
                self._changed |= {'near', 'far'}

    def _index_of(self, source: str) -> int:
        if source not in self.sources:
            self.sources.append(source)
        return self.sources.index(source)

    def _ages(self, marks: Marks) -> Floats:
        return np.asarray(np.abs(self._now - marks['seen_at']))  # a clock may also jump back


def _are_stationary(marks: Marks) -> Bools:
    return np.asarray(marks['seen_at'] - marks['first_seen_at'] >= STANDING_TIME)


def _one_per_cell(marks: Marks, static: StaticLayer) -> Marks:
    """Keep the first mark in each cell, with the earliest time at which any there was seen."""
    _, firsts, cells = np.unique(
        static.cell_numbers(marks['point']), return_index=True, return_inverse=True
    )
    kept = marks[firsts]
    np.minimum.at(kept['first_seen_at'], cells, marks['first_seen_at'])
    return kept
