"""One start and goal on one map, as `plan` and `compare` take them."""

import argparse
import dataclasses
import time
from pathlib import Path
from typing import Any

import numpy as np

from grid_astar_planner.cli.options import Position, read_position
from grid_astar_planner.costmap.keepout import Keepout
from grid_astar_planner.maps.loading import load_map, read_map_file
from grid_astar_planner.maps.map_file import MapFile
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.planning.planner import Plan, Planner
from grid_astar_planner.settings.planner import PlannerConfig


@dataclasses.dataclass(frozen=True)
class Query:
    """A map with its masks, a start and a goal."""

    name: str  # of the map, for a picture's title
    file: MapFile
    start: Position
    goal: Position
    keepout_mask: Grid | None = None
    speed_mask: Grid | None = None

    @classmethod
    def from_arguments(cls, args: argparse.Namespace) -> 'Query':
        file = read_map_file(args.map)
        start = read_position('--start', args.start, file.start)
        goal = read_position('--goal', args.goal, file.goal)
        masks = (load_map(path) if path else None for path in (args.keepout_mask, args.speed_mask))
        return cls(Path(args.map).name, file, start, goal, *masks)

    def planner(self, config: PlannerConfig, grid: Grid | None = None) -> Planner:
        """Return a planner with the masks applied, on `grid` or by default on the map."""
        grid = grid or self.file.grid
        if self.keepout_mask:
            keepout = Keepout(self.keepout_mask, grid, config.inscribed)
            grid = grid.with_data(keepout.over(grid.data))
        return Planner(grid, config, speed_mask=self.speed_mask)


@dataclasses.dataclass(frozen=True)
class TimedPlan:
    """A plan, with its planner and the planning time."""

    planner: Planner
    plan: Plan
    seconds: float

    def as_data(self) -> dict[str, Any]:
        fields = {name: np.asarray(value).tolist() for name, value in vars(self.plan).items()}
        return fields | {'seconds': self.seconds}


def timed_plan(planner: Planner, start: Position, goal: Position) -> TimedPlan:
    began = time.perf_counter()
    plan = planner.plan(start, goal)
    return TimedPlan(planner, plan, time.perf_counter() - began)
