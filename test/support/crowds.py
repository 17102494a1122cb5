"""Seeded trips across the recorded crowds, judged from the trajectory and the recording alone."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from real_lidars import imperfect_robot
from shared_data import shared_file

from grid_astar_planner import Grid
from grid_astar_planner.sim.people import Crowd, load_people
from grid_astar_planner.sim.simulation import simulate

TOUCHING = 0.22 + 0.25  # m between the centres
WARNING = 1.5  # s for which a person must have been there to count


class Crossing(NamedTuple):
    run: object
    crowd: Crowd
    slowness: float  # the time, as a multiple of distance over top speed
    closing_speeds: list  # of the robot towards each person that counts, as they touched

    @property
    def ends_hemmed_in(self):
        """Whether a group has come to stand round the robot, within a hand's breadth."""
        time, x, y, _ = self.run.trajectory[-1]
        gaps = [abs(it - complex(x, y)) - TOUCHING for it in self.crowd.at(time).values()]
        return sum(gap < 0.1 for gap in gaps) > 1


@cache
def recording(name):
    return load_people(shared_file(f'people/{name}.csv'))


def square(has_walls):
    """Return 21 by 20 m round the recordings."""
    cells = np.pad(np.zeros((198, 208), np.int8), 1, constant_values=100 * has_walls)
    return Grid(cells, 0.1, (-3, -3, 0))


def closing_speeds(run, crowd):
    times, places = run.trajectory[:, 0], run.trajectory[:, 1] + 1j * run.trajectory[:, 2]
    velocities, speeds = np.gradient(places, times), []
    for walk in crowd.walks.values():
        offsets = np.interp(times, walk[:, 0], walk[:, 1] + 1j * walk[:, 2]) - places
        overlaps = (np.abs(offsets) < TOUCHING) & (times >= walk[0, 0]) & (times <= walk[-1, 0])
        begins = np.diff(overlaps.astype(int), prepend=0) > 0
        begins &= times >= max(walk[0, 0], 0) + WARNING
        speeds += (velocities * np.exp(-1j * np.angle(offsets))).real[begins].tolist()
    return speeds


def cross_crowd(seed, **changes):
    """Go across the pavement, or every fourth time along it, with each lidar in turn."""
    rng, speed = np.random.default_rng(seed), (0.25, 1.0)[seed % 2]
    walks, began = recording(f'zara0{1 + seed // 2 % 2}').walks, rng.uniform(0, 250)
    crowd = Crowd({name: walk - (began, 0, 0) for name, walk in walks.items()})
    if rng.random() < 0.25:
        ends = [(2.0, rng.uniform(3, 9)), (13.0, rng.uniform(3, 9))]
    else:
        ends = [(rng.uniform(3, 12), 1.0), (rng.uniform(3, 12), 11.0)]
    start, goal = rng.permutation(ends)
    heading = math.atan2(*(goal - start)[::-1])
    settings = imperfect_robot(seed // 4) | {'max_linear_speed': speed} | changes
    run = simulate(
        square(has_walls=rng.random() < 0.5),
        (*start, heading),
        goal,
        settings=settings,
        people=crowd,
        seed=seed,
    )
    slowness = run.trajectory[-1, 0] * speed / math.dist(start, goal)
    return Crossing(run, crowd, slowness, closing_speeds(run, crowd))
