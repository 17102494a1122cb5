"""Without odometry, the two estimates bracket every base that keeps its settings' promises."""

import numpy as np
import pytest

from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.safety.motion import Motion
from grid_astar_planner.settings.watchdog import WatchdogConfig


def follow(motion, command, seconds):
    motion.command(command)
    for _ in range(round(seconds / 0.05)):
        motion.advance(0.0, 0.05)
    return np.array([velocity for velocity, _ in motion.estimates(0.1)])


def rows(velocities):
    return sorted(np.round(velocities, 6).tolist())


@pytest.mark.parametrize('sign', [1, -1])
def test_s4_a_base_may_obey_at_once_or_as_late_and_gently_as_allowed(sign):
    motion, command = Motion(WatchdogConfig()), Velocity(0.25, -0.2, 1.0).scaled(sign)
    rates = sorted([sign * 0.2, sign * 1.0])  # 0.2 s of reaction, then 0.1 s at 2 rad/s^2
    slow_x, slow_y = sign * 0.05, sign * -0.05  # either axis may lag behind the other
    slides = [(command.x, command.y), (command.x, slow_y), (slow_x, command.y)]
    assert rows(follow(motion, command, 0.3)) == rows(
        [(*xy, rate) for xy in slides for rate in rates]
    )
    assert follow(motion, command, 0.5) == pytest.approx(np.array([command]))

    rates = sorted([sign * 0.6, sign * -1.0])
    slides = sign * np.array([(0.15, -0.1), (0.15, 0), (0, -0.1)])
    expected = [(*xy, rate) for xy in slides for rate in rates]
    assert rows(follow(motion, Velocity(yaw=-sign), 0.4)) == rows(expected)


def test_s4_each_estimate_has_its_own_track():
    motion = Motion(WatchdogConfig())
    follow(motion, Velocity(yaw=1.0), 0.2)
    assert [moved.yaw for _, moved in motion.estimates(0.1)] == pytest.approx([0, 0.1])


def test_s4_odometry_replaces_both_estimates():
    motion = Motion(WatchdogConfig())
    motion.measure(Velocity(0.5, 0.005, -0.3), 0.0)
    assert follow(motion, Velocity(yaw=1.0), 0.2).tolist() == [[0.5, 0, -0.3]]
