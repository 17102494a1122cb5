"""A car's paths: on the queries that Smac Hybrid was run on, and in the TPCAP parking cases."""

import math
from functools import cache

import numpy as np
import pytest
from body_oracle import CARS, assert_promises, body_queries, obstacle_squares
from parking_cases import CASES, parking_case
from shared_data import shared_file

from grid_astar_planner import Grid, Planner, PlannerConfig, PlanningError, load_map


@cache
def map_and_squares(name):
    grid = load_map(shared_file(f'ros/nav2/{name}.yaml'))
    return grid, obstacle_squares(grid)


@pytest.mark.slow
@pytest.mark.filterwarnings('ignore:.*free_thresh')
@pytest.mark.parametrize('smac', ['reeds_shepp', 'dubin'])
def test_a_car_solves_more_queries_than_smac_with_paths_as_short(smac):
    solved, solved_by_smac, lengths = 0, 0, []
    for name, robot in ((name, robot) for name in ('depot', 'warehouse') for robot in CARS):
        grid, squares = map_and_squares(name)
        config = CARS[robot].changed(
            allow_unknown=True, allow_reversing=smac == 'reeds_shepp', goal_tolerance=0
        )
        planner = Planner(grid, config)
        for query in body_queries(name, robot):
            solved_by_smac += query[f'{smac}_solved']
            try:
                plan = planner.plan(query['start'], query['goal'])
            except PlanningError:
                assert not query[f'{smac}_solved'] or query[f'{smac}_overlap_depth'], query
                continue
            solved += 1
            assert_promises(config, grid, plan, query['start'], query['goal'], squares)
            if query[f'{smac}_solved']:
                lengths.append((plan.length, query[f'{smac}_length']))
    assert (solved == 240) if smac == 'reeds_shepp' else (solved >= solved_by_smac + 20)
    ours, theirs = np.mean(lengths, axis=0)
    assert ours <= 1.02 * theirs


@pytest.mark.slow(keep=1)
@pytest.mark.parametrize('number', CASES)
def test_a_car_parks_in_each_tpcap_case(number):
    grid, config, start, goal = parking_case(number)
    assert_promises(config, grid, Planner(grid, config).plan(start, goal), start, goal)


def test_without_reversing_a_car_drives_far_to_turn_round_or_the_error_says_why():
    data = np.full((100, 400), 100, np.int8)
    data[35:65, 2:398] = 0
    config = CARS['hunter2'].changed(allow_reversing=False)
    ends = (3, 2.5, 0), (2, 2.5, math.pi)
    with pytest.raises(PlanningError, match='without reversing'):
        Planner(Grid(data, 0.05), config).plan(*ends)
    data[2:98, 300:398] = 0
    plan = Planner(Grid(data, 0.05), config).plan(*ends)
    assert_promises(config, Grid(data, 0.05), plan, *ends)
    assert plan.poses[:, 0].max() > 15


@pytest.mark.parametrize(
    ('settings', 'message'),
    [
        ({'drive': 'ackermann'}, 'needs a minimum_turning_radius'),
        ({'minimum_turning_radius': 1.0}, 'needs drive ackermann'),
    ],
)
def test_drive_ackermann_and_a_turning_radius_need_each_other(settings, message):
    with pytest.raises(ValueError, match=message):
        PlannerConfig(**settings)
