"""One start and goal on one map, as `plan` and `compare` take them."""

import argparse
import dataclasses
import time
from pathlib import Path
from typing import Any

import numpy as np

from grid_astar_planner.cli.options import Position, read_ends
from grid_astar_planner.maps.loading import read_map_file
from grid_astar_planner.maps.map_file import MapFile
from grid_astar_planner.planning.planner import Plan, Planner


@dataclasses.dataclass(frozen=True)
class Query:
    """What the user asked for."""

    name: str  # of the map, for a picture's title
    file: MapFile
    start: Position
    goal: Position

    @classmethod
    def from_arguments(cls, args: argparse.Namespace) -> 'Query':
        file = read_map_file(args.map)
        return cls(Path(args.map).name, file, *read_ends(args, file))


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
