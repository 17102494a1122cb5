"""The rule that the robot moves only into space that a lidar sees (S7)."""

import math
from collections.abc import Sequence

import numpy as np

from grid_astar_planner.safety.body import Body
from grid_astar_planner.safety.sweep import Points
from grid_astar_planner.safety.velocity import Velocity
from grid_astar_planner.safety.view import View

_GRAZING = math.sin(math.radians(10))  # an edge that moves at a flatter angle only slides


def unseen_ahead(
    body: Body, velocity: Velocity, distances: Sequence[float], views: Sequence[View]
) -> complex | None:
    """Return a point that the body is heading into and no lidar sees, if there is one.

    The points examined lie at each of `distances` out from where the outline advances.
    """
    if any(view.sees_all_within(body.radius + max(distances)) for view in views):
        return None
    linear = complex(velocity.x, velocity.y)
    rate = velocity.yaw if body.swing else 0.0
    motions = linear + 1j * rate * body.rim
    advancing = (motions * body.rim_normals.conj()).real > _GRAZING * np.abs(motions).max()
    rim, normals = body.rim[advancing], body.rim_normals[advancing]
    unseen = np.concatenate([rim + distance * normals for distance in distances])
    for view in views:
        unseen = unseen[~view.sees(unseen)]
    for view in views:
        unseen = _without_shoulders(unseen, linear, view)
    return complex(unseen[np.abs(unseen - unseen.mean()).argmin()]) if unseen.size else None


def _without_shoulders(unseen: Points, linear: complex, view: View) -> Points:
    """Drop the points that a lidar misses only because it is mounted ahead of the centre.

    It passed them on the way here. Without this, no robot with a 180 degree lidar on its nose
    could drive forward.
    """
    if not (unseen.size and linear):
        return unseen
    lead = linear * max((view.beams.origin / linear).real, 0)
    return unseen[view.faces(unseen) | ~view.sees(unseen + lead)]
