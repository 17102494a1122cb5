"""The planner dies, or its link to the follower is cut. All times are simulated."""

import numpy as np
import pytest

from grid_astar_planner import Grid
from grid_astar_planner.model.velocity import REST
from grid_astar_planner.settings.robots import ROBOTS
from grid_astar_planner.sim.bus import SimulatedBus
from grid_astar_planner.sim.simulation import Simulation
from grid_astar_planner.wiring.heartbeat import HEARTBEAT
from grid_astar_planner.wiring.planner import PlannerWiring
from grid_astar_planner.wiring.topics import FOLLOWER_STATUS, PLAN

HALL = Grid(np.pad(np.zeros((58, 238), np.int8), 1, constant_values=100), 0.05)
START, GOAL = (1.0, 1.5, 0.0), (11.0, 1.5, 0.0)
STEP = 0.05  # s


class PlannersBus:
    """The planner's side of the bus. What it sends waits while `is_cut`, as if reliable."""

    def __init__(self, bus):
        self.bus, self.is_cut, self.waiting = bus, False, {}

    def __getattr__(self, name):
        return getattr(self.bus, name)

    def publisher(self, topic):
        link, publisher = self, self.bus.publisher(topic)

        class Publisher:
            has_subscribers = publisher.has_subscribers

            def publish(self, *message):
                if link.is_cut:
                    link.waiting[topic] = message
                else:
                    publisher.publish(*message)

        return Publisher()

    def deliver(self, topic):
        self.bus.publisher(topic).publish(*self.waiting.pop(topic))


@pytest.fixture
def trip(monkeypatch):
    class Trip(Simulation):
        def __init__(self, **settings):
            def wire_planner(bus, config):
                self.link = PlannersBus(bus)
                self.planner = PlannerWiring(self.link, config)
                return self.planner

            monkeypatch.setattr('grid_astar_planner.sim.simulation.PlannerWiring', wire_planner)
            super().__init__(HALL, START, settings)
            self.causes = []
            self.bus.subscribe(FOLLOWER_STATUS, lambda it, _: self.causes.append(it.cause))
            self.show(HALL)
            self.endings = self.start([GOAL])

        def go_on(self, seconds):
            """Return whether the robot then moves."""
            for _ in range(round(seconds / STEP)):
                self.step()
            return self.robot.velocity != REST

    return Trip


@pytest.mark.slow(keep=2)
@pytest.mark.parametrize('robot', ['', *ROBOTS])
def test_from_top_speed_the_robot_is_at_rest_within_2_s(trip, robot):
    trip = trip(robot=robot)
    trip.go_on(3.05)  # so that a heartbeat has just gone out
    assert trip.robot.velocity.x > 0.95 * ROBOTS.get(robot, {}).get('max_linear_speed', 0.25)
    trip.link.is_cut = True
    assert not trip.go_on(2)
    assert not trip.go_on(2)
    assert trip.causes[-1] == 'no planner'


@pytest.mark.parametrize('order', [(HEARTBEAT, PLAN), (PLAN, HEARTBEAT)])
def test_the_robot_stops_if_the_planner_dies_as_its_path_goes_out(trip, order):
    trip = trip()
    trip.link.is_cut = True
    while PLAN not in trip.link.waiting:
        trip.step()
    for topic in order:
        trip.link.deliver(topic)
    assert trip.go_on(0.5)
    assert not trip.go_on(1.5)


def test_the_robot_stops_if_the_heartbeat_of_a_new_path_arrives_and_that_path_does_not(trip):
    trip = trip()
    assert trip.go_on(1)
    trip.link.is_cut = True
    trip.start([(5, 2)])
    while PLAN not in trip.link.waiting:
        trip.step()
    trip.link.deliver(HEARTBEAT)
    assert not trip.go_on(2)


def test_the_trip_goes_on_when_the_link_is_back(trip):
    trip = trip(max_linear_speed=1.0, linear_deceleration=2.0)
    trip.go_on(1)
    trip.link.is_cut = True
    assert not trip.go_on(3)
    trip.link.is_cut = False
    while not trip.endings:
        trip.step()
    assert trip.endings[0].cause == 'arrived'


@pytest.mark.parametrize('planner', ['has withdrawn its path', 'is dead', 'dies afterwards'])
def test_a_path_that_another_program_sends_once_needs_no_heartbeat(trip, planner):
    trip, paths = trip(), []
    trip.bus.subscribe(PLAN, lambda poses, _: paths.append(poses))
    trip.go_on(1)
    path = paths[0]  # even the planner's own, from a recording
    if planner == 'has withdrawn its path':
        trip.planner.navigator.output.withdraw('map')
    trip.link.is_cut = True
    if planner == 'is dead':
        assert not trip.go_on(2)
    if planner == 'dies afterwards':
        path = path[:-10]
    trip.bus.publisher(PLAN).publish(path, 'map')
    assert trip.go_on(3)


def test_a_long_search_does_not_stop_the_robot(trip):
    trip = trip()
    trip.go_on(1)
    trip.planner.worker.run = lambda: None  # it is busy
    assert trip.go_on(3)
    assert 'no planner' not in trip.causes


@pytest.mark.parametrize(('pace', 'gap'), [(0.05, 0.5), (10, 5.0)], ids=['slow', 'fast'])
def test_a_gap_that_is_long_on_only_one_clock_stops_nothing(trip, monkeypatch, pace, gap):
    monkeypatch.setattr(SimulatedBus, 'steady', lambda bus: bus.ticks * STEP / pace)
    trip = trip()
    trip.go_on(1)
    trip.link.is_cut = True
    assert trip.go_on(gap)
    assert 'no planner' not in trip.causes
    assert not trip.go_on(gap + 1.5)
