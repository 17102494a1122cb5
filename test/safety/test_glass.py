"""S27, on the proving ground: glass that returns only the beams that meet it squarely."""

import math

import numpy as np
import pytest
from proving_ground import Drive, Hardware, World
from real_lidars import LIDARS, no_return_settings

from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.settings.watchdog import WatchdogConfig

SQUARELY = math.radians(8)
HALL = np.array([-2 - 2.5j, 9 - 2.5j, 9 + 2.5j, -2 + 2.5j])
NO_POSTS = np.empty(0, complex), np.empty(0)


class GlassWorld(World):
    """Its first wall is a pane."""

    def cast(self, origins, directions):
        ranges, things = super().cast(origins, directions)
        behind = World(self.starts[1:], self.ends[1:], self.posts, self.post_radii)
        further, others = behind.cast(origins, directions)
        along = np.cos(np.angle(directions / (self.ends[0] - self.starts[0])))
        passes = (things == 0) & (np.abs(along) > math.sin(SQUARELY))
        return np.where(passes, further, ranges), np.where(passes, others + 1, things)


def start(world, lidar, speed):
    config = WatchdogConfig().changed(
        max_linear_speed=speed, scan_mounts=['0 0 0'], **no_return_settings(lidar)
    )
    drive = Drive(config, Hardware.with_lidar(lidar), world, np.random.default_rng(0))
    for _ in range(20):
        drive.cycle(None)
    return drive


def drive_among(world, lidar, speed, seconds):
    """Return the least gap, and the causes that the watchdog gave."""
    drive, gaps, causes = start(world, lidar, speed), [], set()
    for _ in range(round(seconds / 0.05)):
        causes.add(drive.cycle(Velocity(speed)).cause)
        gaps.append(drive.gap())
    return min(gaps), causes


def hall_with_a_pane(crossing, degrees):
    first, last = crossing + np.exp(1j * math.radians(degrees)) * np.array([-6, 6])
    return GlassWorld(np.append(first, HALL), np.append(last, np.roll(HALL, 1)), *NO_POSTS)


@pytest.mark.slow(keep=3)
@pytest.mark.parametrize(('speed', 'degrees'), [(0.5, 45), (0.5, -20), (1.0, -65), (1.0, 35)])
@pytest.mark.parametrize('lidar', LIDARS)
def test_s27_it_stops_short_of_a_pane_that_it_meets_obliquely(lidar, speed, degrees):
    gap, _ = drive_among(hall_with_a_pane(4 * speed, degrees), lidar, speed, 9)
    assert gap > 0


@pytest.mark.slow(keep=1)
@pytest.mark.parametrize('spacing', [0.25, 0.35, 0.6])
def test_s27_a_row_of_posts_is_no_pane_across_the_way(spacing):
    posts = np.arange(0, 8, spacing) + 0.5j
    world = World(HALL, np.roll(HALL, 1), posts, np.full(len(posts), 0.02))
    _, causes = drive_among(world, 'sllidar', 0.5, 8)
    assert causes == {'clear'}


def test_s27_s18_a_pane_is_forgotten_once_it_gives_no_glint():
    world = hall_with_a_pane(2, 45)
    drive = start(world, 'sllidar', 0.5)
    verdicts = [drive.cycle(Velocity(0.5)) for _ in range(200)]
    assert verdicts[-1].stop
    world.starts[0], world.ends[0] = 20, 20 + 1j
    verdicts = [drive.cycle(Velocity(0.5)) for _ in range(60)]
    assert verdicts[-1].cause == 'clear'
