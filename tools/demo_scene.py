"""A trip for the demo on any map: with a door to close, and room for a box."""

import contextlib
import math
from typing import NamedTuple

import numpy as np

from grid_astar_planner import Grid, Planner, PlannerConfig, PlanningError
from grid_astar_planner.model.geometry import Floats, Pose
from grid_astar_planner.model.grid import FREE, OBSTACLE
from grid_astar_planner.model.windows import Window

BOX_SIZE = 0.4  # m
_DOOR_HALF_WIDTH, _DOOR_HALF_DEPTH = 0.7, 0.08  # m
_ROOMY = PlannerConfig(robot_radius=0.36, goal_tolerance=0)
_TRIES = 500


class Scene(NamedTuple):
    """After the door has closed, the box stands on the new path."""

    start: Pose
    goal: Pose
    door: Window
    box: Floats


def stage(grid: Grid, start: Pose, goal: Pose) -> Scene:
    """Close the tightest part of the path. Raises PlanningError if no way is then left."""
    planner = Planner(grid, _ROOMY)
    cells = planner.plan(start, goal).cells
    middle = cells[len(cells) // 3 : 2 * len(cells) // 3 + 1]
    tightest = middle[planner.costmap.data[middle[:, 1], middle[:, 0]].argmax()]
    across, along = np.abs(middle[-1] - middle[0]).argsort()
    reach = np.empty(2, dtype=int)
    reach[[across, along]] = np.array([_DOOR_HALF_WIDTH, _DOOR_HALF_DEPTH]) / grid.resolution
    door = Window.of(tuple(2 * reach[::-1] + 1), tuple(tightest - reach)).grown(0, grid.data.shape)
    planner.patch(*door.corner, np.full_like(grid.data[door], OBSTACLE))

    detour = planner.plan(start, goal).poses
    box = detour[3 * len(detour) // 4, :2]
    planner.set_obstacles(box + np.mgrid[-1:1:9j, -1:1:9j].reshape(2, -1).T * BOX_SIZE / 2)
    planner.plan(start, goal)
    return Scene(start, goal, door, box)


def find_scene(grid: Grid) -> Scene:
    """Try trips of 5 to 7 m until one can be staged."""
    planner = Planner(grid, _ROOMY)
    places = grid.centres(np.argwhere(planner.costmap.data == FREE)[:, ::-1])
    rng = np.random.default_rng(0)
    for start in rng.permutation(places)[:_TRIES]:
        goals = places[np.abs(np.linalg.norm(places - start, axis=1) - 6) < 1]
        for goal in rng.permutation(goals)[:1]:
            with contextlib.suppress(PlanningError):
                if planner.plan(start, goal).length < 8:
                    return stage(grid, Pose(*start), Pose(*goal, math.pi / 2))
    raise ValueError('the map has no room for a trip of 5 to 7 m with a way round a closed door')
