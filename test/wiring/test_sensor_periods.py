"""Which of a fast sensor's messages are read."""

import pytest
from watchdog_rig import make_scan

from grid_astar_planner.model.robot import Robot
from grid_astar_planner.sim.bus import SimulatedBus
from grid_astar_planner.wiring.sensors import EVERY_MESSAGE, SensorPeriods, subscribe_to_sensors
from grid_astar_planner.wiring.topics import scan_topic

ROBOT = Robot(scan_topics=('front', 'rear'), scan_mounts=('0.1 0 0', '-0.1 0 3.14'))


def read_of(times, periods):
    """Both lidars send a scan at each of `times`. Return those that were read, by topic."""
    bus, read = SimulatedBus(0.0, 0.025, {}), {'front': [], 'rear': []}
    subscribe_to_sensors(bus, lambda: ROBOT, lambda it: read[it.source].append(it.stamp), periods)
    for bus.time in times:
        for lidar in ROBOT.lidars:
            bus.publisher(scan_topic(lidar)).publish(make_scan(bus.time))
    return read


@pytest.mark.parametrize(
    ('periods', 'step'),
    [(EVERY_MESSAGE, 1), (SensorPeriods(0.03, 1, 1), 2), (SensorPeriods(0.09, 0, 0), 4)],
)
def test_each_lidar_is_thinned_on_its_own(periods, step):
    times = [10 + index / 40 for index in range(40)]
    assert read_of(times, periods) == {'front': times[::step], 'rear': times[::step]}


def test_scans_are_read_again_at_once_when_the_clock_jumps_back():
    times = [10.0, 10.025, 2.0, 2.025, 2.1]
    assert read_of(times, SensorPeriods(0.09, 0, 0))['front'] == [10.0, 2.0, 2.1]
