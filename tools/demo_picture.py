"""The demo as a picture, or as an animation."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from demo_scene import BOX_SIZE, Scene

from grid_astar_planner import Grid
from grid_astar_planner.cli.pictures import colours
from grid_astar_planner.cli.pictures.gif import save_gif
from grid_astar_planner.cli.pictures.panel import View
from grid_astar_planner.cli.pictures.sheet import Sheet
from grid_astar_planner.model.geometry import Floats, Pose
from grid_astar_planner.planning.costs import build_costmap
from grid_astar_planner.settings.planner import PlannerConfig

_FRAMES = 110
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


@dataclass
class Story:
    """What happened and when, by `time.monotonic`."""

    grid: Grid
    scene: Scene
    events: dict[str, tuple[float, str]] = field(default_factory=dict)  # name: when, caption
    paths: list[tuple[float, Floats]] = field(default_factory=list)
    trajectory: Floats = field(default_factory=lambda: np.empty((0, 4)))  # time, x, y, yaw

    def save(self, path: Path) -> None:
        animated = path.suffix.lower() == '.gif'
        view = View.of(self.grid)
        if max(view.right - view.left, view.high - view.low) > 20:
            (left, low), (right, high) = np.percentile(self.trajectory[:, 1:3], [0, 100], axis=0)
            view = View(left - 4, right + 4, low - 3, high + 3)
        sheet = Sheet(view, 'Planner, follower and watchdog on ROS 2', dpi=90 if animated else 130)
        panel = sheet.panels[0]
        panel.map(build_costmap(self.grid, PlannerConfig()))
        if animated:
            times = np.linspace(self.events['plan'][0], self.trajectory[-1, 0], _FRAMES).tolist()
            save_gif(sheet.animate(partial(self._draw, sheet), times), path, rate=10)
        else:
            self._draw(sheet, self.trajectory[-1, 0])
            sheet.add_legend()
            sheet.save(path)

    def _draw(self, sheet: Sheet, now: float) -> None:
        panel, grid, scene = sheet.panels[0], self.grid, self.scene
        panel.ends(scene.start, scene.goal)
        past = {name: event for name, event in self.events.items() if event[0] <= now}
        if 'door' in past:
            rows, cols = scene.door
            low, size = np.array([cols.start, rows.start]), grid.data[scene.door].shape[::-1]
            panel.area(grid.to_world(low + (_SQUARE + 0.5) * size), colours.NOTE, 'closed door')
        if 'box' in past:
            box = Pose(*scene.box, grid.origin.yaw).to_parent(BOX_SIZE * _SQUARE)
            panel.area(box, colours.UNMAPPED, 'box')
        paths = [poses for time, poses in self.paths if time <= now]
        for poses in paths[:-1]:
            panel.path(poses, colours.OLD_PATH, 'earlier path', linewidth=1.0, zorder=2)
        for poses in paths[-1:]:
            panel.path(poses, colours.PATH, 'path', linewidth=1.6)
        driven = self.trajectory[self.trajectory[:, 0] <= now]
        panel.path(driven[:, 1:], colours.DRIVEN, 'driven', linewidth=2.6, zorder=4)
        if 'stop' in past:
            panel.cross(driven[driven[:, 0] <= past['stop'][0]][-1, 1:], 'e-stop')
        stopped = 'stop' in past and 'reset' not in past
        colour = colours.ALARM if stopped else colours.DRIVEN
        panel.robot(driven[-1, 1:], PlannerConfig().robot_radius, colour=colour)
        sheet.set_subtitle(max(past.values())[1], colours.ALARM if stopped else colours.NOTE)
