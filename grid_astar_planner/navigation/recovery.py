"""Routes for a trapped robot: backing out along its trail, and leaving a keepout zone."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Pose, as_points
from grid_astar_planner.model.grid import OBSTACLE, Grid
from grid_astar_planner.model.route import Route, joined
from grid_astar_planner.model.windows import Window
from grid_astar_planner.navigation.route_keeping import try_route
from grid_astar_planner.planning._lines import subdivide
from grid_astar_planner.planning.errors import Cancel
from grid_astar_planner.planning.planner import Planner
from grid_astar_planner.planning.search_graph import label_regions
from grid_astar_planner.settings.navigation import CostmapConfig

_EXITS_TRIED = 5


def back_out(
    planner: Planner,
    config: CostmapConfig,
    robot: Pose,
    history: list[Pose],
    goal: Sequence[float],
    cancel: Cancel,
) -> Route | None:
    """Return a route that goes back along `history`, newest last, to where there is a plan.

    The robot fits where it has just been, and the watchdog lets it crawl there even if it is
    blind behind. If its yaw matters, it backs only as far as the trail is straight.
    """
    if planner.config.needs_yaws and planner.may_reverse:
        return None  # the search over poses has already tried reversing
    ways = _ways_back(planner, config, robot, history)

    def route_from(way_back: list[Pose]) -> Route | None:
        if (onward := try_route(planner, way_back[-1], goal, cancel)) is None:
            return None
        return joined([replace(onward, poses=np.array(way_back), note='backing out'), onward])

    # If the longest way back leads nowhere, no shorter one does.
    if not ways or (longest := route_from(ways[-1])) is None:
        return None
    return next(filter(None, map(route_from, ways[:-1])), longest)


def _ways_back(
    planner: Planner, config: CostmapConfig, robot: Pose, history: list[Pose]
) -> list[list[Pose]]:
    """Return a path back to each pose of the trail, nearest first, as far as the body fits."""
    if len(history) < 2 or robot.distance_to(history[-1]) > config.max_deviation:
        return []
    costmap, ways = planner.costmap, [[robot]]
    for step in reversed(history[:-1]):
        behind = step.relative_to(robot)
        if config.robot.needs_yaws and (behind.x > 0 or abs(behind.y) > config.pose_tolerance):
            break
        place = robot.compose(Pose(behind.x)) if config.robot.needs_yaws else step
        line = subdivide(np.array([ways[-1][-1][:2], place[:2]]), costmap.resolution)
        poses = [Pose(x, y, robot.yaw) for x, y in line[1:].tolist()]
        if not all(_fits(costmap, config.robot.body, pose) for pose in poses):
            break
        if planner.goes_against_lanes(ways[-1] + poses):
            break
        ways.append(ways[-1] + poses)
    return ways[1:]


def leave_zone(
    planner: Planner,
    unzoned: Planner,
    robot: Sequence[float],
    goal: Sequence[float],
    cancel: Cancel | None,
) -> Route | None:
    """Return the shortest way out of a keepout zone that leads on to the goal.

    `unzoned` plans on the same cells, without the zones.
    """
    costmap = planner.costmap
    regions = label_regions(costmap.data, planner.config)
    if planner.config.needs_yaws:  # the robot must be able to turn at the exit
        needed = planner.config.body.radius + planner.config.footprint_padding + costmap.resolution
        clearances = ndimage.distance_transform_edt(costmap.data != OBSTACLE) * costmap.resolution
        regions[clearances <= needed] = 0
    if (here := try_route(unzoned, robot[:2], robot[:2], cancel)) is None:
        return None
    distances = unzoned.cost_to_go(here.poses[-1].tolist())
    for _ in range(_EXITS_TRIED):
        distances[regions == 0] = math.inf
        row, col = np.unravel_index(distances.argmin(), distances.shape)
        if math.isinf(distances[row, col]):
            break
        way_out = try_route(unzoned, robot, costmap.centres((col, row)).tolist(), cancel)
        if way_out and (onward := try_route(planner, way_out.poses[-1].tolist(), goal, cancel)):
            return joined([replace(way_out, note='leaving a keepout zone'), onward])
        regions[regions == regions[row, col]] = 0
    return None


def _fits(costmap: Grid, body: Body, pose: Pose) -> bool:
    cell = costmap.cells_at(pose[:2])
    if not costmap.contains(cell):
        return False
    reach = int(body.radius / costmap.resolution) + 1
    window = Window.of((1, 1), tuple(cell)).grown(reach, costmap.data.shape)
    obstacles = costmap.centres(window.cells_where(costmap.data[window] == OBSTACLE))
    return bool((body.clearance(as_points(pose.from_parent(obstacles))) > 0).all())
