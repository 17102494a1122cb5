"""The commands take each kind of drive, from flags and from parameter files."""

import math

import numpy as np
import pytest
import yaml
from command_line import assert_bad_input, run
from shared_data import shared_file

from grid_astar_planner.model.route import Route

BOX = '[[0.82, 0.37], [-0.16, 0.37], [-0.16, -0.37], [0.82, -0.37]]'
DWB = {'plugin': 'dwb_core::DWBLocalPlanner'}
CAR = {
    'plugin': 'nav2_mppi_controller::MPPIController',
    'motion_model': 'Ackermann',
    'vx_max': 0.8,
    'AckermannConstraints': {'min_turning_r': 1.6},
}


@pytest.fixture
def floor(tmp_path):
    (tmp_path / 'floor.pgm').write_bytes(b'P5 120 120 255\n' + b'\xfe' * 120**2)
    (tmp_path / 'floor.yaml').write_text(
        '{image: floor.pgm, resolution: 0.1, origin: [-6, -6, 0], negate: 0,'
        ' occupied_thresh: 0.65, free_thresh: 0.2}'
    )
    return tmp_path / 'floor.yaml'


def nav2_file(folder, controller):
    sections = {
        'controller_server': {'FollowPath': controller},
        'global_costmap': {'footprint': BOX},
    }
    tree = {node: {'ros__parameters': section} for node, section in sections.items()}
    (folder / 'nav2.yaml').write_text(yaml.safe_dump(tree))
    return folder / 'nav2.yaml'


def tightest_radius(poses):
    route = Route(np.array(poses)[:, -3:])
    turns = np.abs(np.diff(route.yaws))
    return (np.diff(route.distances)[turns > 1e-4] / turns[turns > 1e-4]).min()


@pytest.mark.parametrize(
    'flags', ['--robot hunter2', '--drive ackermann --minimum-turning-radius 1.31']
)
def test_plan_takes_a_car(floor, flags):
    poses = run('plan', floor, '--start 0 0 0 --goal 0 0 3.14 --json', flags).data['poses']
    assert tightest_radius(poses) == pytest.approx(1.31, abs=0.01)


@pytest.mark.parametrize('flags', ['--robot-radius 0.3', '--robot mir100', '--robot hunter2'])
def test_plan_leads_out_of_a_keepout_zone_by_its_nearest_side(floor, flags):
    mask = floor.with_name('mask.yaml')
    mask.write_text(floor.read_text().replace('floor.pgm', 'mask.pgm'))
    floor.with_name('mask.pgm').write_bytes(
        b'P5 120 120 255\n' + (b'\xfe' * 60 + b'\0' * 60) * 120
    )
    ends = '--start 0.5 0 3.14 --goal -3 4 1.57 --json --keepout-mask'
    plan = run('plan', floor, ends, mask, flags).data
    poses = np.array(plan['poses'])
    assert (poses[0].tolist(), poses[-1].tolist()) == ([0.5, 0, 3.14], [-3, 4, 1.57])
    assert np.abs(poses[poses[:, 0] > 0, 1]).max() < 0.2
    assert plan['length'] <= plan['cost'] < 3 * plan['length']


def test_a_car_without_its_radius_is_refused():
    assert_bad_input(run('plan pocket --drive ackermann'), 'needs a minimum_turning_radius')


@pytest.mark.slow
def test_a_cars_nav2_file_sets_its_turning_radius_and_speed(floor):
    file = nav2_file(floor.parent, CAR)
    outcome = run('simulate', floor, '--start 0 0 0 --goal -3 0 3.14 --json --params-file', file)
    rows = np.array(outcome.data['trajectory'])
    assert outcome.data['reached']
    assert 'nav2.yaml' not in outcome.err
    assert tightest_radius(rows) > 1.55
    assert np.linalg.norm(np.diff(rows[:, 1:3], axis=0), axis=1).max() / 0.05 > 0.7


@pytest.mark.parametrize(
    ('controller', 'goal', 'travel_angle'),
    [
        ({'min_vel_x': 0.0}, '-0.3 0 0', 0),
        ({'min_vel_x': -0.2}, '-0.3 0 0', math.pi),
        ({'min_vel_x': -0.2, 'max_vel_y': 0.2}, '0 0.5 0', math.pi / 2),
    ],
)
def test_a_path_reverses_or_strafes_only_if_nav2_can(floor, controller, goal, travel_angle):
    file = nav2_file(floor.parent, DWB | controller)
    plan = run('plan', floor, f'--start 0 0 0 --goal {goal} --json --params-file', file).data
    angles = Route(np.array(plan['poses'])).travel_angles
    assert np.nanmax(np.abs(angles)) == pytest.approx(travel_angle, abs=0.05)


def test_a_makers_nav2_file_gives_its_top_speed_and_no_warning():
    file = shared_file('robots/turtlebot3_burger_nav2.yaml')  # its controller allows 0.3 m/s
    outcome = run(
        'simulate rooms --start 1 1 --goal 4 1 --time-limit 2 --json --params-file', file
    )
    steps = np.diff(np.array(outcome.data['trajectory'])[:, 1:3], axis=0)
    assert np.linalg.norm(steps, axis=1).max() / 0.05 == pytest.approx(0.3, abs=0.005)
    assert 'warning' not in outcome.err


@pytest.mark.parametrize('body', ['--robot-radius 0.3', f"--footprint '{BOX}'"])
def test_an_omnidirectional_base_slides_to_a_goal_beside_it(floor, body):
    trip = '--start 0 0 0 --goal 0 0.5 0 --drive omnidirectional --json'
    data = run('simulate', floor, trip, body).data
    assert data['reached']
    assert np.abs(np.array(data['trajectory'])[:, 3]).max() < 0.05
