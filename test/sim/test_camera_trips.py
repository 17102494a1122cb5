"""Whole trips among things that only a depth camera can see."""

import numpy as np
import pytest
from depth_camera import DepthCamera, box, gap, table

from grid_astar_planner import Grid, load_map
from grid_astar_planner.sim.people import Crowd
from grid_astar_planner.sim.simulation import Simulation, simulate

FLOOR = Grid(np.pad(np.zeros((98, 158), np.int8), 1, constant_values=100), 0.05)
WALLS = [box(4, 0, 8, 0.1), box(4, 5, 8, 0.1), box(0, 2.5, 0.1, 5), box(8, 2.5, 0.1, 5)]
CAMERAS = {
    'low and level': {'z': 0.2},
    'high and tilted': {'z': 1.0, 'pitch': 0.6},
    'narrow': {'z': 0.4, 'pitch': 0.1, 'view': (58, 45)},
}


def drive(things, camera, start=(1, 2.5, 0), goal=(7, 2.5), seed=0, **settings):
    """The lidar, if there is one, sees only what stands on the floor and is over 0.2 m high."""
    settings |= {'cloud_topics': ['cloud'], 'cloud_mounts': [camera.mount], 'robot_height': 1.2}
    simulation = Simulation(FLOOR, start, settings, seed)
    robot = simulation.robot
    for low, high in things:
        if low[2] < 0.2 < high[2]:
            robot.drop_box((low + high)[:2] / 2, (high - low)[0])
    robot.clouds = lambda now: [
        (robot.cameras[0].camera, camera.cloud(WALLS + things, robot.pose, now))
    ]
    simulation.show(FLOOR)
    return simulation.run([goal], time_limit=120)


@pytest.mark.slow
@pytest.mark.parametrize('scan_topic', ['scan', ''], ids=['beside a lidar', 'alone'])
@pytest.mark.parametrize('kind', CAMERAS)
def test_the_robot_goes_round_a_table_whose_legs_it_would_pass_between(kind, scan_topic):
    things = table(4, 2.5, 1.0, 1.6)
    run = drive(things, DepthCamera(pixels=(120, 60), **CAMERAS[kind]), scan_topics=[scan_topic])
    assert run.reached
    assert gap(things, run.trajectory[:, 1:3]) > 0.03
    assert run.trajectory[-1, 0] < 40


def test_a_lidar_alone_takes_it_under_that_table():
    run = simulate(FLOOR, (3, 2.5, 0), (5, 2.5))
    assert gap(table(4, 2.5, 1.0, 1.6), run.trajectory[:, 1:3]) < 0


@pytest.mark.slow
@pytest.mark.parametrize('kind', CAMERAS)
def test_the_robot_goes_round_a_pallet_and_under_a_beam_above_its_height(kind):
    pallet, beam = box(3, 2.5, 0.8, 1.2, high=0.14), box(5.5, 2.5, 0.2, 5, low=1.35, high=1.6)
    run = drive([pallet, beam], DepthCamera(pixels=(120, 60), **CAMERAS[kind]))
    assert run.reached
    assert gap([pallet], run.trajectory[:, 1:3]) > 0.03


@pytest.mark.slow
def test_the_floor_of_a_clear_room_costs_no_time():
    run = drive([], DepthCamera(z=0.6, pitch=0.5, pixels=(120, 60)))
    assert run.trajectory[-1, 0] <= 1.02 * simulate(FLOOR, (1, 2.5, 0), (7, 2.5)).trajectory[-1, 0]
    assert np.ptp(run.trajectory[:, 2]) < 0.1


@pytest.mark.slow
@pytest.mark.parametrize('mount', ['tf', '0.1 0 0.5 0 0.3 0', '0.1 0 0.5 0 0.3 0 optical'])
def test_the_simulators_own_camera_takes_the_robot_through_a_door(mount):
    settings = {'scan_topics': [''], 'cloud_topics': ['points'], 'cloud_mounts': [mount]}
    run = simulate(load_map('rooms'), (4, 1, 0), (8, 2), settings=settings)
    assert run.reached
    assert run.stops == []


@pytest.mark.slow
@pytest.mark.parametrize('ahead', [0.9, 1.1, 1.3])
def test_a_walker_who_passes_too_near_for_the_camera_leaves_no_ghost(ahead):
    crowd = Crowd({'walker': [(1, 1 + ahead, 0.5), (7.5, 1 + ahead, 4.5)]})
    settings = {'cloud_topics': ['cloud'], 'cloud_mounts': ['0.15 0 0.35 0 0.1 0']}
    run = simulate(FLOOR, (1, 2.5, 0), (4, 2.5), settings=settings, people=crowd)
    assert run.reached
    assert run.trajectory[-1, 0] < 3 / 0.25 + 8
    assert np.ptp(run.trajectory[:, 2]) < 0.15


def test_a_jackals_simulated_camera_has_the_floor_below_base_link():
    camera = {'cloud_topics': ['cloud'], 'cloud_mounts': ['0.2 0 0.2 0 0.3 0']}
    run = simulate(FLOOR, (1, 2.5, 0), (3, 2.5), settings={'robot': 'jackal', **camera})
    assert (run.reached, run.stops) == (True, []), run.status


@pytest.mark.slow
@pytest.mark.parametrize('mount', ['0.15 0 0.35 0 0.1 0', '0.1 0 1.0 0 0.4 0'])
def test_someone_who_stood_close_in_a_narrow_aisle_and_has_gone_holds_up_no_trip(mount):
    aisle = Grid(np.pad(np.zeros((18, 160), np.int8), 1, constant_values=100), 0.05)
    settings = {'cloud_topics': ['cloud'], 'cloud_mounts': [mount]}
    simulation = Simulation(aisle, (1, 0.5, 0), settings)
    simulation.people = Crowd({'visitor': [(0, 4, 0.5), (3, 1.6, 0.5), (12, 1.6, 0.5)]})
    simulation.show(aisle)
    for _ in range(80):
        simulation.step()
    run = simulation.run([(6, 0.5)], time_limit=120)
    assert run.reached, run.status
    assert run.trajectory[-1, 0] < 12 + 5 / 0.25 + 10
