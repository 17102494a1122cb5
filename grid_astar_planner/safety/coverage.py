"""The rule that the body advances only into space that a sensor shows, or has just shown (S6)."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Points, Pose, as_points, as_xy, direction_in_words
from grid_astar_planner.model.status import Cause
from grid_astar_planner.model.velocity import REST, Arc, Velocity
from grid_astar_planner.safety.decision import Stop
from grid_astar_planner.safety.docking import CRAWL
from grid_astar_planner.safety.sensor import SensorMonitor
from grid_astar_planner.sensing.view import SensorView
from grid_astar_planner.settings.watchdog import WatchdogConfig

_CAMERA_LEAD = 3.0  # a 45 deg camera sees points that are three times as far ahead as aside
_GRAZING = math.sin(math.radians(10))  # an edge that moves at a flatter angle does not advance
_TOWARDS_A_CONE = math.radians(45)  # a motion nearer than this to any beam enters the cone


class Coverage:
    """`faults` holds the sensors that are blind now. The robot may not enter their views.

    A range sensor's cone is too narrow and too unsure to show that a way is free.
    """

    def __init__(
        self,
        config: WatchdogConfig,
        sensors: Sequence[SensorMonitor],
        faults: dict[SensorMonitor, Stop],
        recent_poses: Callable[[], list[Pose]],
    ) -> None:
        self.faults, self._config, self._recent_poses = faults, config, recent_poses
        self._sensors = [it for it in sensors if not (it in faults or it.is_range)]
        self._body, self._views = config.robot.body, [sensor.view for sensor in self._sensors]

    def find_stop(self, request: Velocity, reach: float) -> Stop | None:
        """Return a stop if `request` enters unseen space. `reach` is `StoppingArea.reach`."""
        body = self._body
        distances = (self._config.robot.safety_margin, max(reach - body.radius, body.radius))
        for sensor, fault in self.faults.items():
            if request == REST or self._enters_view(sensor, request, distances):
                return fault
        if request == REST:
            return None

        straight = request._replace(yaw=0.0)
        checked = straight if self._config.allow_blind_turns else request
        unseen = unseen_ahead(body, checked, distances, self._views)
        is_crawl = body.outline_speed(request) <= CRAWL + 1e-9
        if is_crawl and unseen.size:
            unseen = self._not_recently_free(unseen, checked)
        if unseen.size:
            is_swing = not unseen_ahead(body, straight, distances, self._views).size
            return self._stop_for_blindness(_middle(unseen), is_swing)
        if not is_crawl and (unseen := self._never_shown(checked, distances)).size:
            point = _middle(unseen)
            detail = f'no sensor has yet shown what is too close {direction_in_words(point)}'
            return Stop(Cause.BLIND, detail, point=point)
        return None

    def _enters_view(
        self, sensor: SensorMonitor, request: Velocity, distances: Sequence[float]
    ) -> bool:
        """A narrow cone can slip between the points ahead, so its direction counts too."""
        if sensor.is_range and request.speed:
            cone = sensor.view.observation
            turns = np.angle(cone.directions * complex(request.x, -request.y))
            if np.abs(turns).min() < _TOWARDS_A_CONE:
                return True
        return bool(sensor.view.faces(points_ahead(self._body, request, distances)).any())

    def _not_recently_free(self, points: Points, velocity: Velocity) -> Points:
        """Drop the points that were just seen free, or all if the robot retraces its path.

        Neither exception applies if a beam faces one of the points and is invalid now.
        """
        if any(view.faces(points).any() for view in self._views):
            return points
        body, margin = self._body, self._config.robot.safety_margin
        # Check the straight course too: on a tight curve the body overlaps its old poses, and
        # could yet creep outwards.
        courses = {velocity, velocity._replace(yaw=0.0)} - {REST}
        steps = (Arc.of(course, 2 * margin / body.outline_speed(course)) for course in courses)
        ahead = as_points(np.vstack([step.end().to_parent(as_xy(body.outline)) for step in steps]))
        x, y, yaw = np.reshape(self._recent_poses(), (-1, 3)).T[..., None]
        gaps = body.clearance(((ahead - x - 1j * y) * np.exp(-1j * yaw)).ravel())
        if gaps.reshape(-1, len(ahead)).min(axis=0, initial=np.inf).max() < margin:
            return points[:0]
        for sensor in self._sensors:
            for earlier in sensor.earlier_views:
                points = points[~earlier.showed_free(points, sensor.view)]
        return points

    def _never_shown(self, velocity: Velocity, distances: Sequence[float]) -> Points:
        """Return the points ahead that have been inside the minimum range since start-up."""
        if not any(sensor.first_view for sensor in self._sensors):
            return as_points([])
        points = points_ahead(self._body, velocity, distances)
        points = points[np.any([view.covers(points) for view in self._views], axis=0)]
        for sensor in self._sensors:
            view, is_unseen = sensor.view, ~sensor.view.covers(points)
            if first := sensor.first_view:
                is_unseen |= first.was_too_near(points, view) & view.was_too_near(points, view)
            points = points[is_unseen]
        return points

    def _stop_for_blindness(self, point: complex, is_swing: bool) -> Stop:
        facing = [view.observation for view in self._views if view.faces(np.array([point]))[0]]
        if hint := next(filter(None, (each.no_return_advice for each in facing)), None):
            advice = f'; {hint}'
        elif is_swing:
            advice = ', where a corner would swing; add a lidar or set allow_blind_turns'
        else:
            advice = '; go another way, or check the field of view, scan_masks and max_blind_angle'
        names = ', '.join(f"'{sensor.source}'" for sensor in self._sensors or self.faults)
        detail = f'{names} shows nothing {direction_in_words(point)}'
        return Stop(Cause.BLIND, detail, advice, point)


def points_ahead(body: Body, velocity: Velocity, distances: Sequence[float]) -> Points:
    """Return points at each of `distances` in front of the advancing parts of the outline."""
    rate = velocity.yaw if body.swing_radius else 0.0
    motions = complex(velocity.x, velocity.y) + 1j * rate * body.outline
    advancing = (motions * body.normals.conj()).real > _GRAZING * np.abs(motions).max()
    outline, normals = body.outline[advancing], body.normals[advancing]
    return np.concatenate([outline + distance * normals for distance in distances])


def unseen_ahead(
    body: Body, velocity: Velocity, distances: Sequence[float], views: Sequence[SensorView]
) -> Points:
    """Return those of `points_ahead` that no sensor covers."""
    if any(view.covers_all_within(body.radius + max(distances)) for view in views):
        return as_points([])
    unseen = points_ahead(body, velocity, distances)
    for view in views:
        unseen = unseen[~view.covers(unseen)]
    for view in views:
        unseen = _without_front_corners(unseen, complex(velocity.x, velocity.y), view)
    return unseen


def _without_front_corners(unseen: Points, linear: complex, view: SensorView) -> Points:
    """Drop the points that a lidar misses only because it is mounted ahead of the centre.

    The lidar saw them on the way here. Without this, no robot with a 180 degree lidar at its front
    could drive forward. A camera likewise saw what is now beside its narrow view.
    """
    if not (unseen.size and linear):
        return unseen
    if view.observation.cloud_data:
        ahead = linear / abs(linear) * _CAMERA_LEAD * np.abs(unseen)
        passed = ((unseen / linear).real > 0) & view.covers(unseen + ahead, within=math.inf)
    else:
        passed = view.covers(unseen + linear * max((view.observation.origin / linear).real, 0))
    return unseen[view.faces(unseen) | ~passed]


def _middle(points: Points) -> complex:
    return complex(points[np.abs(points - points.mean()).argmin()])
