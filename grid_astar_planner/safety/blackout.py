"""Telling a covered or failed lidar from one that has nothing in range (S19)."""

import math

import numpy as np

from grid_astar_planner.model._points import distances_to_nearest
from grid_astar_planner.safety.memory import Record, Snapshot

_LEFT_OVER = 0.1  # of the returns; a covered lidar may still give a few
_FEWEST = 10  # degrees of returns whose loss means anything
_FEWEST_IF_EMPTY = 60  # in a world that may be empty; a simulation's people vanish in groups
_WIDER_THAN_A_PERSON = 1.0  # m
_SHADE = 0.1  # rad to each side of something too near
_FRINGE, _LEAST_FRINGE = 0.2, 1.0  # of range_max, and m; returns come and go there


def returns_owed(scan: Snapshot, earlier: Record, may_be_empty: bool) -> int:
    """Return how many returns `scan` would need in order to be believed, after `earlier`.

    Earlier hits are excused if the robot has turned from them or left them at the end of its
    range, or if they are behind something too near to measure. So is one thing alone, which may
    have walked off.
    """
    before, beams = earlier.scan.beams, scan.beams
    if beams.return_count > _LEFT_OVER * before.return_count:
        return 0
    hits = before.sparse_hits()
    farthest = np.abs(hits - before.origin).max(initial=0) + 1e-6
    horizon = min(farthest, (1 - _FRINGE) * beams.range_max, beams.range_max - _LEAST_FRINGE)
    step = scan.whereabouts.since(earlier.scan.whereabouts)
    hits, known = step.carry(hits), beams.towards(step.carry(earlier.known))
    numbers, distances, _ = beams.towards(hits)
    screens = np.exp(1j * beams.step * known.numbers[known.distances < beams.range_min])
    is_hidden = distances_to_nearest(np.exp(1j * beams.step * numbers), screens) < _SHADE
    due = hits[beams.faced[numbers] & ~is_hidden & (distances <= horizon)]
    fewest = _FEWEST_IF_EMPTY if may_be_empty else _FEWEST
    if len(due) < fewest or math.hypot(np.ptp(due.real), np.ptp(due.imag)) < _WIDER_THAN_A_PERSON:
        return 0
    return 1 if may_be_empty else math.ceil(_LEFT_OVER * len(due))
