"""planner_server's logic in a hall with one block, without ROS."""

import math

import numpy as np

from grid_astar_planner import Grid
from grid_astar_planner.model.geometry import FramedPose, Pose
from grid_astar_planner.model.grid import Patch
from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.localisation import Localisation, StampedPose
from grid_astar_planner.nav2.requests import PathCheck, PathRequest
from grid_astar_planner.nav2.server import PathServer
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.settings.navigation import ServerConfig

START, GOAL = (1.0, 3.0, 0.5), (9.0, 3.0, 2.0)
IN_THE_BLOCK = (5.0, 3.0)


def hall():
    """10 by 6 m, with a block from (4, 2) to (6, 4)."""
    data = np.zeros((120, 200), dtype=np.int8)
    data[40:80, 80:120] = 100
    return Grid(data, 0.05)


def at(*pose, frame='map'):
    return FramedPose(Pose(*pose), frame)


class Rig:
    def __init__(self, grid=None, **settings):
        self.now, self.robot = 100.0, Pose(*START)
        config = ServerConfig().changed(**settings)
        self.server = PathServer(config, Localisation(config, self.look_up))
        if grid is not False:
            self.server.costmap.on_map(grid or hall(), 'map', self.now)

    def look_up(self, parent, child, _):
        pose = {'base_link': self.robot, 'odom': Pose(1.0, 0.5, 0.0)}.get(child)
        if pose is None:
            raise LookupError(f'no transform from {child!r} to {parent!r}')
        return StampedPose(self.now, pose)

    def ask(self, *goals, **options):
        goals = [goal if isinstance(goal, FramedPose) else at(*goal) for goal in goals]
        return self.server.compute(PathRequest(goals, **options), self.now)

    def check(self, points, frame='map', **options):
        check = PathCheck(np.array(points, dtype=float), frame, **options)
        return self.server.check(check, self.now)

    def add_wall(self, col, row, shape):
        wall = Patch(col, row, np.full(shape, 100, np.int8))
        self.server.costmap.on_patch(wall, 'map', self.now)

    def see(self, ranges):
        scan = Scan(np.resize(ranges, 360), 0.0, math.tau / 360, 0.05, 8.0, self.now)
        self.server.costmap.obstacles.on_observation(scan.read(Lidar(), Mount(), self.now))

    def side(self, y, *goals):
        """Ask with the robot at that y, and tell on which side the path passes the block."""
        self.robot = Pose(1.0, y, 0.0)
        poses = self.ask(*goals or [GOAL]).poses
        return 'left' if poses[np.abs(poses[:, 0] - 5).argmin(), 1] > 3 else 'right'
