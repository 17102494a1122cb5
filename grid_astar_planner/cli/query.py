"""One start and goal on one map, as `plan` and `compare` take them."""

import argparse
import dataclasses
import time
from pathlib import Path
from typing import Any

import numpy as np

from grid_astar_planner.cli.options import Position, read_ends
from grid_astar_planner.costmap.keepout import Keepout
from grid_astar_planner.maps.loading import load_map, read_map_file
from grid_astar_planner.maps.map_file import MapFile
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.planning.planner import Plan, Planner
from grid_astar_planner.settings.planner import PlannerConfig


@dataclasses.dataclass(frozen=True)
class Query:
    """What the user asked for."""

    name: str  # of the map, for a picture's title
    file: MapFile
    start: Position
    goal: Position
    keepout_mask: Grid | None = None
    speed_mask: Grid | None = None

    @classmethod
    def from_arguments(cls, args: argparse.Namespace) -> 'Query':
        file = read_map_file(args.map)
        masks = (load_map(it) if it else None for it in (args.keepout_mask, args.speed_mask))
        return cls(Path(args.map).name, file, *read_ends(args, file), *masks)

    def planner(self, config: PlannerConfig, grid: Grid | None = None) -> Planner:
        """Return a planner with the zones, on the map or on `grid` in its place."""
        grid = grid or self.file.grid
        if self.keepout_mask:
            grid = grid.with_data(
                Keepout(self.keepout_mask, grid, config.inscribed).over(grid.data)
            )
        return Planner(grid, config, speed_mask=self.speed_mask)


@dataclasses.dataclass(frozen=True)
class Answer:
    """A plan, who made it and how long that took."""

    planner: Planner
    plan: Plan
    seconds: float

    def as_data(self) -> dict[str, Any]:
        fields = {name: np.asarray(value).tolist() for name, value in vars(self.plan).items()}
        return fields | {'seconds': self.seconds}


def answer(planner: Planner, start: Position, goal: Position) -> Answer:
    began = time.perf_counter()
    plan = planner.plan(start, goal)
    return Answer(planner, plan, time.perf_counter() - began)
