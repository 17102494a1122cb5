from command_line import run


def test_compare_gives_the_known_counts_on_the_textbook_map():
    searches = run('compare textbook --connectivity 4 --json').data['searches']
    assert [(each['name'], each['expansions'], each['cost']) for each in searches] == [
        ('Dijkstra', 94, 18),
        ('A*', 19, 18),
        ('A*, weight 2', 19, 18),
    ]


def test_the_weight_applies_to_the_third_search_alone():
    usual = run('compare long_wall --json').data['searches']
    heavy = run('compare long_wall --heuristic-weight 5 --heuristic none --json').data['searches']
    assert [each['cells'] for each in heavy[:2]] == [each['cells'] for each in usual[:2]]
    assert heavy[2]['name'] == 'A*, weight 5'
    assert heavy[2]['expansions'] < usual[2]['expansions']


def test_a_start_that_is_the_goal_costs_nothing():
    assert run('compare empty --start 1 1 --goal 1 1').out.count(' 0.00 ') >= 3


def test_no_path_exits_with_1():
    outcome = run('compare textbook --goal 4 4 --json')
    assert (outcome.status, outcome.data['reason']) == (1, 'goal_occupied')
