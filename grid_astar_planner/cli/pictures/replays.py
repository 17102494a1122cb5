"""A recorded drive, and where the watchdog would have stopped it."""

import numpy as np

from grid_astar_planner.cli.pictures import colours
from grid_astar_planner.cli.pictures.panel import View
from grid_astar_planner.cli.pictures.sheet import Sheet
from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.replay.bag_info import BagInfo
from grid_astar_planner.replay.playback import Playback

_SURROUNDINGS = 2.0  # m round the track in which hits are shown
_MARGIN = 0.3  # m
_MIN_ASPECT = 0.4  # of the shorter side to the longer


def replay_sheet(name: str, summary: str, info: BagInfo, playback: Playback) -> Sheet:
    config, poses, hits = info.config, playback.trajectory.poses, playback.trajectory.hits
    view = _view(poses[:, :2], hits, config.robot.body.radius)
    sheet = Sheet(view, name, summary)
    panel = sheet.panels[0]
    panel.axes.set_facecolor(colours.FLOOR)
    style = {'markersize': 2, 'markeredgewidth': 0, 'alpha': 0.5, 'zorder': 1, 'rasterized': True}
    shown = ((hits > (view.left, view.low)) & (hits < (view.right, view.high))).all(axis=1)
    panel.marks(hits[shown], colours.OBSTACLE, 'lidar hit', **style)
    source = 'odometry' if info.topics.odometry else 'dead reckoning'
    panel.path(poses, colours.DRIVEN, source)
    panel.marks(poses[0], colours.START, 'start', markersize=10, markeredgewidth=1.5)
    panel.robot(poses[-1], config.robot.robot_radius, config.robot.corners)
    for stop in playback.stops:
        refused = np.vstack([stop.pose, playback.trajectory.between(stop.time, stop.end)])
        panel.path(refused, colours.ALARM, 'refused', linewidth=3.2, zorder=4)
    places = [stop.pose for stop in playback.stops]
    panel.cross(places, 'watchdog stop')
    panel.numbers(np.reshape(places, (-1, 3)), colours.ALARM)
    sheet.add_legend()
    return sheet


def _view(trajectory: Floats, hits: Floats, radius: float) -> View:
    """Frame the robot all along its track, and the hits near that."""
    least, most = trajectory.min(axis=0) - radius, trajectory.max(axis=0) + radius
    near = ((hits > least - _SURROUNDINGS) & (hits < most + _SURROUNDINGS)).all(axis=1)
    points = np.vstack([least, most, hits[near]])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    half = np.ptp(points, axis=0) / 2 + _MARGIN
    half = np.maximum(half, _MIN_ASPECT * half.max())
    (left, low), (right, high) = centre - half, centre + half
    return View(left, right, low, high)
