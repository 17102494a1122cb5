"""Whatever is asked of the robot, it touches nothing. EPISODES=2000 runs the long form."""

import os

import pytest
from hostile_drives import CARS, ROBOTS, random_drive, run

from grid_astar_planner.model.status import Level
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.safety.decision import Decision

EPISODES = int(os.getenv('EPISODES', '60'))


@pytest.mark.parametrize('robot', ROBOTS | CARS)
@pytest.mark.slow
def test_s5_s7_no_contact_under_hostile_commands(robot):
    robots = CARS if robot in CARS else ROBOTS
    seeds = range(list(robots).index(robot), EPISODES * len(robots) // len(ROBOTS), len(robots))
    outcomes = {seed: run(random_drive(seed, robots)) for seed in seeds}
    distance = sum(outcome.distance for outcome in outcomes.values())
    closest = min(outcome.gap for outcome in outcomes.values())
    excepted = [seed for seed, outcome in outcomes.items() if outcome.is_excepted]
    print(f'{robot}: {distance:.0f} m driven, closest {closest:.3f} m, {len(excepted)} excepted')
    assert [seed for seed in seeds if outcomes[seed].gap <= 0 and seed not in excepted] == []
    assert distance > len(seeds) / 2, 'a robot that never moves proves nothing'


@pytest.mark.slow
def test_the_same_commands_crash_a_robot_that_has_only_a_speed_limit():
    class SpeedLimit:
        def on_request(self, velocity, now):
            self.velocity = velocity.limited(0.25, 1.0) if velocity.is_finite() else Velocity()

        def decide(self, now):
            return Decision(Level.OK, '', '', self.velocity)

        velocity = Velocity()
        on_observation = on_odometry = lambda *_: None

    drives = [random_drive(seed) for seed in range(len(ROBOTS))]
    for drive in drives:
        drive.watchdog = SpeedLimit()
    assert sum(run(drive).gap <= 0 for drive in drives) >= 10
