"""A simulated trip, as one picture or as an animation."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from grid_astar_planner.cli.pictures import colours
from grid_astar_planner.cli.pictures.gif import save_gif
from grid_astar_planner.cli.pictures.panel import Panel, View
from grid_astar_planner.cli.pictures.sheet import Sheet
from grid_astar_planner.cli.query import Query
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.windows import Mask
from grid_astar_planner.settings.navigation import NavigatorConfig
from grid_astar_planner.sim.people import PERSON_RADIUS, Crowd
from grid_astar_planner.sim.simulation import Run

_MAX_FRAMES = 100
_FRAME_RATE = 12.5  # per second; a GIF counts in hundredths
_UNIT_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


class TripPicture:
    """Draws the world, how the planner's map differs from it, and what happened."""

    def __init__(
        self,
        query: Query,
        run: Run,
        config: NavigatorConfig,
        planner_map: Grid | None = None,
        people: Crowd | None = None,
    ) -> None:
        self._query, self._run, self._config = query, run, config
        self._planner_map, self._people = planner_map, people
        self._end = len(run.trajectory) - 1
        self.waypoints: Sequence[Sequence[float]] = ()
        self.glass: Grid | None = None
        self.stairs: Grid | None = None

    def save(self, path: Path) -> None:
        if path.suffix.lower() == '.gif':
            sheet = self._background(dpi=90)
            steps = np.unique(np.linspace(0, self._end, _MAX_FRAMES).round().astype(int)).tolist()
            frames = sheet.animate(partial(self._draw_moment, sheet), steps)
            save_gif(frames, path, rate=_FRAME_RATE)
        else:
            sheet = self._background(dpi=130)
            if self._people:
                self._draw_walks(sheet.panels[0], self._people)
            self._draw_moment(sheet, self._end)
            sheet.add_legend()
            sheet.save(path)

    def _background(self, dpi: int) -> Sheet:
        query, world = self._query, self._query.file.grid
        driven = self._run.trajectory[:, 1:]
        view = View.of(world, query.goal, driven, y_down=query.file.y_down)
        paths = [path for _, path in self._run.paths]
        view = view.around(query.goal, driven, *self.waypoints, *paths)
        sheet = Sheet(view, query.name, self._caption(self._end), dpi=dpi)
        panel = sheet.panels[0]
        panel.map(world)
        if planner_map := self._planner_map:
            mapped_only = self._walls_only_in(planner_map, world)
            panel.cells(planner_map, mapped_only, colours.TOO_CLOSE, 'only on the map')
            unmapped = self._walls_only_in(world, planner_map)
            panel.cells(world, unmapped, colours.UNMAPPED, 'not on the map', alpha=1.0)
        panel.zones(query.keepout_mask, query.speed_mask)
        panel.lanes(self._config.planner.lanes)
        threshold = self._config.planner.occupied_threshold
        hazards = (self.glass, colours.GLASS, 'glass'), (self.stairs, colours.STAIRS, 'stairs')
        for grid, colour, label in hazards:
            if grid:
                panel.cells(grid, grid.data >= threshold, colour, label)
        return sheet

    def _draw_walks(self, panel: Panel, people: Crowd) -> None:
        """Draw where each person went during the trip."""
        end = self._run.trajectory[-1, 0]
        for walk in people.walks.values():
            if walk[0, 0] <= end and walk[-1, 0] >= 0:
                times = walk[:, 0].clip(0, end)
                places = np.column_stack([np.interp(times, walk[:, 0], xy) for xy in walk.T[1:]])
                panel.path(places, colours.PERSON, 'walk', linewidth=0.8, alpha=0.35, zorder=2)

    def _draw_moment(self, sheet: Sheet, step: int) -> None:
        """Draw all that has happened up to that row of the trajectory."""
        run, config, panel = self._run, self._config, sheet.panels[0]
        times, poses = run.trajectory[: step + 1, 0], run.trajectory[: step + 1, 1:]
        now = times[-1]
        panel.ends(self._query.start, self._query.goal)
        for index, waypoint in enumerate(self.waypoints):
            panel.marks(waypoint, colours.GOAL, 'waypoint', markersize=8)
            panel.note(waypoint, str(index), colours.GOAL)
        for drop in run.drops:
            if drop.time <= now:
                box = Pose(drop.x, drop.y, self._query.file.grid.origin.yaw)
                corners = box.to_parent(drop.size * _UNIT_SQUARE)
                panel.area(corners, colours.UNMAPPED, 'not on the map')
        paths = [path for time, path in run.paths if time <= now]
        if run.reached and step == self._end:
            paths.pop()  # the empty one that ends the trip
        for path in paths[:-1]:
            panel.path(path, colours.OLD_PATH, 'earlier path', linewidth=1.0, zorder=2)
        for path in paths[-1:]:
            panel.path(path, colours.PATH, 'path', linewidth=1.6)
        panel.path(poses, colours.DRIVEN, 'driven', linewidth=2.6, zorder=4)
        panel.reversing(poses)
        panel.outlines(poses, config.robot.corners, colours.DRIVEN)
        stops = [time for time, _ in run.stops if time <= now]
        panel.cross(stopped_at := poses[np.searchsorted(times, stops)], 'watchdog stop')
        panel.numbers(stopped_at, colours.ALARM)
        if self._people:
            panel.discs(self._people.at(now).values(), PERSON_RADIUS, colours.PERSON, 'person')
            touches = np.searchsorted(times, [t.time for t in run.touches if t.time <= now])
            panel.marks(poses[touches], colours.PERSON, 'touch', marker='D')

        failed = step == self._end and not run.reached
        colour = colours.ALARM if failed else colours.DRIVEN
        panel.robot(poses[-1], config.robot.robot_radius, config.robot.corners, colour)
        sheet.set_subtitle(self._caption(step), colours.ALARM if failed else colours.NOTE)

    def _caption(self, step: int) -> str:
        clock = f'{self._run.trajectory[step, 0]:.1f} s'
        return clock if step < self._end else f'{clock}  ·  {self._run.status}'

    def _walls_only_in(self, grid: Grid, other: Grid) -> Mask:
        """Return the obstacle cells of `grid` whose centres are not obstacles in `other`."""
        threshold = self._config.planner.occupied_threshold
        walls = grid.data >= threshold
        cells = other.cells_at(grid.centres(np.argwhere(walls)[:, ::-1]))
        shared = other.contains(cells)
        cols, rows = cells[shared].T
        shared[shared.copy()] = other.data[rows, cols] >= threshold
        walls[walls.copy()] = ~shared
        return walls
