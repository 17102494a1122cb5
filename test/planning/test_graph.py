import pytest

from grid_astar_planner import PlanningError, astar


def solve(edges, estimates=None):
    return astar(
        'S', 'G', lambda v: edges.get(v, {}).items(), lambda v: (estimates or {}).get(v, 0)
    )


def test_an_open_vertex_gets_a_cheaper_parent():
    edges = {'S': {'A': 1, 'B': 5}, 'A': {'B': 1}, 'B': {'G': 1}}
    assert solve(edges) == (['S', 'A', 'B', 'G'], 3)


def test_the_cheapest_path_wins_though_a_costlier_one_reaches_the_goal_first():
    edges = {'S': {'G': 10, 'A': 2}, 'A': {'G': 2}}
    assert solve(edges, {'A': 2}) == (['S', 'A', 'G'], 4)


def test_an_inconsistent_heuristic_reopens_a_closed_vertex():
    edges = {'S': {'A': 1, 'B': 3}, 'A': {'B': 1}, 'B': {'G': 5}}
    assert solve(edges, {'A': 6}) == (['S', 'A', 'B', 'G'], 7)


def test_the_start_may_be_the_goal():
    assert astar(1, 1, lambda _: []) == ([1], 0)


def test_no_path_is_a_planning_error():
    with pytest.raises(PlanningError) as failure:
        solve({'S': {'A': 1}, 'A': {'S': 1}})
    assert failure.value.reason == 'no_valid_path'


def test_a_negative_edge_is_refused():
    with pytest.raises(ValueError, match="from 'S' to 'G' costs -1"):
        solve({'S': {'G': -1}})
