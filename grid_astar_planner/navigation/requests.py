"""What a client such as Nav2's behaviour tree asks of a planner, and what it gets back."""

import math
import time
from dataclasses import dataclass, field
from threading import Event
from typing import NamedTuple

import numpy as np

from grid_astar_planner.geometry import Floats, Pose
from grid_astar_planner.planning.grid import INSCRIBED
from grid_astar_planner.safety.verdict import Level


class FramedPose(NamedTuple):
    """A pose and the name of its frame."""

    pose: Pose
    frame: str


@dataclass(frozen=True)
class PathRequest:
    """A path through `goals`, from `start` or else from the robot."""

    goals: list[FramedPose]
    start: FramedPose | None = None
    planner_id: str = ''
    may_end_early: bool = False  # if allow_partial_planning is set too
    cancel: Event = field(default_factory=Event)
    received: float = field(default_factory=time.monotonic)


@dataclass(frozen=True, eq=False)
class PathAnswer:
    """A path, or why there is none."""

    error: str = ''  # the name of one of Nav2's error codes, in lower case
    message: str = ''  # why it failed, or how the path falls short of the request
    poses: Floats = field(default_factory=lambda: np.empty((0, 3)))
    frame: str = ''
    goals_reached: int = 0
    seconds: float = 0.0  # spent on planning

    @property
    def level(self) -> Level:
        return Level.WARN if self.message else Level.OK

    @property
    def summary(self) -> str:
        """The answer as a status, 'cause: detail'."""
        if not self.message:
            return 'planned: the path reaches its goal'
        return f'{self.error or "fell short"}: {self.message}'


@dataclass(frozen=True, eq=False)
class PathCheck:
    """A path to check. Cells that the planner treats as blocked always fail it."""

    poses: Floats
    frame: str
    failing_cost: int = INSCRIBED
    unknown_fails: bool = False
    lookahead: float = math.inf  # m along the path from the robot
