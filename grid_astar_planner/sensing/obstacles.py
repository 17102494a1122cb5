"""From a range on each beam to the points that the body must keep clear of."""

import numpy as np

from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Floats, Points
from grid_astar_planner.sensing.observation import Indices, Observation

INSIDE_CLEARANCE = 0.001  # m; a hit inside the body is moved this far outside the outline

_SHADOW_STEP = 0.08  # m between the points along a shadow's edge; no robot fits between two


def obstacle_points(observation: Observation, ranges: Floats, body: Body, reach: float) -> Points:
    """Return where `ranges` end within `reach` of the robot, and the edges of their shadows.

    `ranges` cover a full turn. A hit that is too close to measure, or seems to be inside the body,
    is placed where its beam leaves the body, and so forbids motion in that direction.
    """
    longest = reach + abs(observation.origin)
    beams = np.flatnonzero(ranges < longest)
    if not beams.size:
        return np.empty(0, np.complex128)
    beams, lengths = _with_shadows(ranges, beams, longest)
    directions = observation.direction_of(beams)
    if missing := observation.missing_beams:
        # Either angle_increment or angle_max is wrong, so each hit has two possible bearings.
        corrections = 1j * observation.step * beams * missing / (len(observation.ranges) - 1)
        directions = np.concatenate((directions, directions * np.exp(corrections)))
        lengths = np.tile(lengths, 2)
    points: Points = observation.origin + directions * lengths
    if (inside := body.clearance(points) <= 0).any():
        depths = body.exit_distance(points[inside], directions[inside])
        points[inside] += directions[inside] * (depths + INSIDE_CLEARANCE)
    return points


def _with_shadows(ranges: Floats, beams: Indices, longest: float) -> tuple[Indices, Floats]:
    """Return `beams` and their ranges, repeating a beam at steps along the edge of its shadow.

    A fast robot could otherwise swing round a corner into something that the corner hides.
    """
    hits = ranges[beams]
    beside = np.fmax(ranges[beams - 1], ranges[(beams + 1) % len(ranges)])
    ends = np.minimum(beside, longest)
    edges = np.flatnonzero(ends > hits + _SHADOW_STEP)
    behind = hits[edges, None] + np.arange(_SHADOW_STEP, longest, _SHADOW_STEP)
    shaded = behind < ends[edges, None]
    repeated = np.repeat(beams[edges], shaded.sum(axis=1))
    return np.concatenate((beams, repeated)), np.concatenate((hits, behind[shaded]))
