"""The follower limits its acceleration for the load, and its turning rate for the localiser."""

import numpy as np
import pytest

from grid_astar_planner import load_map
from grid_astar_planner.model.localisation import Odometry
from grid_astar_planner.sim.simulation import Drop, Simulation

BRISK = {'max_linear_speed': 1.0, 'linear_deceleration': 2.0, 'max_angular_speed': 2.0}


def drive(settings, drops=(), cancel_at=None):
    """Return the run, and the base's speed and turning rate at each step."""
    simulation, motion = Simulation(load_map('rooms'), (1.5, 1.5, 2.0), settings), []
    simulation.show(load_map('rooms'))

    def on_step(time, _):
        motion.append((simulation.robot.velocity.x, simulation.robot.velocity.yaw))
        if cancel_at and time == pytest.approx(cancel_at):
            simulation.start([(6.0, 4.0)])  # inside a wall, so the path is withdrawn

    run = simulation.run([(10.5, 5.0, 0.0)], drops, 2 * cancel_at if cancel_at else 90, on_step)
    return run, *np.transpose(motion)


@pytest.mark.slow(keep=1)
@pytest.mark.parametrize('limit', [0.3, 0.6])
def test_max_acceleration_limits_speeding_up_cornering_braking_and_jerk(limit):
    run, speeds, rates = drive(BRISK | {'max_acceleration': limit})
    assert run.reached
    assert speeds.max() > 0.6
    accelerations = np.diff(speeds) / 0.05
    assert np.abs(accelerations).max() <= 1.01 * limit
    assert np.abs(speeds * rates).max() <= 1.05 * limit
    assert np.abs(np.diff(accelerations) / 0.05).max() <= 2.02 * limit


def test_the_robot_brakes_gently_for_a_withdrawn_path_but_hard_for_an_obstacle():
    gentle = BRISK | {'max_acceleration': 0.4}
    run, speeds, _ = drive(gentle, cancel_at=5)
    assert (speeds[100] > 0.5, speeds[-1]) == (True, 0)
    assert np.diff(speeds).min() / 0.05 >= -0.41

    x, y, yaw = run.trajectory[100, 1:]
    run, speeds, _ = drive(gentle, [Drop(5, x + np.cos(yaw), y + np.sin(yaw), 0.5)], cancel_at=5)
    assert not run.collided
    assert np.diff(speeds).min() / 0.05 < -1


@pytest.mark.parametrize(('scan_rate', 'fastest'), [(5.0, 1.0), (7.0, 1.4), (40.0, 2.0)])
def test_the_turning_rate_is_limited_by_the_lidars_scan_rate(scan_rate, fastest):
    settings = BRISK | {'sim_scan_rate': scan_rate, 'sim_stamp': 'end', 'angular_deceleration': 9}
    _, _, rates = drive(settings, cancel_at=2)
    assert np.abs(rates).max() == pytest.approx(fastest)


@pytest.mark.parametrize('scale', [0.5, 2.0])
def test_odometry_that_misjudges_the_speed_does_not_move_the_end_of_a_trip(scale):
    simulation = Simulation(load_map('rooms'), (3.0, 2.0, 0.0), {})
    simulation.show(load_map('rooms'))
    robot = simulation.robot
    robot.odometry = lambda: Odometry(robot.pose, robot.velocity.scaled(scale))
    run = simulation.run([(4.5, 2.5, 2.0)])
    assert run.trajectory[-1, 1:] == pytest.approx((4.5, 2.5, 2.0), abs=0.06)
