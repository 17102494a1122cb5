import numpy as np
import pytest
from command_line import assert_bad_input, run
from map_files import write_map
from PIL import Image
from shared_data import shared_file

from grid_astar_planner.cli.pictures import colours

ACROSS = '--start 0.6 1.5 --goal 3.4 1.5 --max-linear-speed 0.5'


def room(folder, pillar=False):
    """A walled floor of 4 m by 3 m, with perhaps a pillar of 0.4 m in the middle."""
    shades = np.pad(np.full((58, 78), 254), 1)
    shades[26:34, 36:44] = 0 if pillar else 254
    folder.mkdir(exist_ok=True)
    return write_map(folder, shades, origin=[0, 0, 0])


def detour(outcome):
    return np.abs(np.array(outcome.data['trajectory'])[:, 2] - 1.5).max()


def has_colour(picture, colour):
    found = picture.convert('RGB').getcolors(2**24)
    return tuple(bytes.fromhex(colour[1:])) in {rgb for _, rgb in found}


def test_the_json_describes_the_trip(tmp_path):
    outcome = run('simulate', room(tmp_path), ACROSS, '--goal 3.4 1.5 1.0 --json')
    trip = outcome.data
    assert (outcome.status, trip['reached'], trip['collided']) == (0, True, False)
    assert trip['trajectory'][0] == [0, 0.6, 1.5, 0]
    assert trip['trajectory'][-1] == pytest.approx([trip['seconds'], 3.4, 1.5, 1.0], abs=0.1)
    assert 2.7 < trip['driven'] < 0.5 * trip['seconds']
    assert trip['driven'] > 0.25 * (trip['seconds'] - 2), 'faster than the default top speed'


def test_a_dropped_box_is_avoided_and_drawn(tmp_path):
    image = tmp_path / 'trip.png'
    outcome = run('simulate', room(tmp_path), ACROSS, '--drop 0.5 2 1.5 --json --image', image)
    assert outcome.status == 0
    assert detour(outcome) > 0.2 + 0.22
    with Image.open(image) as picture:
        assert has_colour(picture, colours.UNMAPPED)


@pytest.mark.slow
def test_the_first_path_follows_the_planners_map_and_not_the_world(tmp_path):
    world, bare = room(tmp_path / 'world', pillar=True), room(tmp_path / 'bare')
    short_sighted = ACROSS, '--obstacle-range 1.0 --json'
    paths = [
        run('simulate', world, *short_sighted, *map_flags).data['paths']
        for map_flags in ([], ['--no-map'], ['--map', bare])
    ]
    assert paths[0] == 1 < min(paths[1:])
    assert detour(run('simulate', bare, *short_sighted, '--map', world)) > 0.2 + 0.22


def test_a_collision_exits_with_1(tmp_path):
    outcome = run('simulate', room(tmp_path), ACROSS, '--drop 0 0.6 1.5 --json')
    assert (outcome.status, outcome.data['reached'], outcome.data['collided']) == (1, False, True)


@pytest.mark.slow
def test_an_animation_shows_a_box_from_its_time_on(tmp_path):
    image = tmp_path / 'trip.gif'
    flags = '--drop 0.2 3 0.6 --time-limit 0.4 --image'
    outcome = run('simulate', room(tmp_path), ACROSS, flags, image)
    assert outcome.status == 1
    assert 'did not arrive (out of time' in outcome.out
    with Image.open(image) as gif:
        above_the_legend = (0, 0, gif.width, gif.height - 60)
        assert not has_colour(gif.crop(above_the_legend), colours.UNMAPPED)
        gif.seek(gif.n_frames - 1)
        assert has_colour(gif.crop(above_the_legend), colours.UNMAPPED)


def test_nodes_that_would_disagree_are_reported(tmp_path):
    params = tmp_path / 'params.yaml'
    params.write_text('planner:\n  ros__parameters:\n    robot_radius: 0.3\n')
    outcome = run('simulate', room(tmp_path), ACROSS, '--time-limit 0.1 --params-file', params)
    assert 'the watchdog would have robot_radius 0.22, but here all nodes have 0.3' in outcome.err


def test_a_lidar_by_name_brings_the_settings_that_its_driver_needs():
    trip = 'simulate empty --start 5 5 0 --goal 6 5 0'
    assert run(trip, '--lidar lds_01').status == 0
    assert run(trip, '--lidar lds_01 --no-zero-range-is-clear --time-limit 30').status == 1
    assert run(trip, '--sim-no-return zero --sim-range-max 3.5 --time-limit 10').status == 1


@pytest.mark.parametrize('maker', ['turtlebot3_burger', 'turtlebot4', 'jackal', 'linorobot2'])
@pytest.mark.slow(keep=1)
def test_a_makers_nav2_file_gives_no_warning_that_the_nodes_would_differ(maker):
    file = shared_file(f'robots/{maker}_nav2.yaml')
    outcome = run('simulate rooms --start 2 2 --goal 3 2 --time-limit 0.1 --params-file', file)
    assert 'out of time' in outcome.out
    assert 'but here all nodes' not in outcome.err


@pytest.mark.parametrize(
    ('flags', 'cause'),
    [
        ('--drop 1 2', 'give --drop SECONDS X Y'),
        ('--drop 1 200 2', 'a place on the map'),
        ('--drop 1 2 2 -1', 'a size above 0'),
        ('--start 1e308 1', 'the start is over 100 km from the map'),
        ('--footprint [[1e18,0],[0,1],[0,-1]]', 'footprint reaches over 1000 m'),
        ('--lidar other', 'invalid choice'),
        ('--map empty --no-map', 'not allowed with'),
        ('--map gone.yaml', 'gone.yaml: No such file'),
        ('--time-limit inf', '--time-limit must be'),
        ('--scan-timeout 9', 'scan_timeout must be from'),
    ],
)
def test_bad_input_gets_one_line(flags, cause):
    assert_bad_input(run('simulate empty', flags), cause)


def test_people_are_played_counted_and_drawn(tmp_path):
    walks, image = tmp_path / 'walks.csv', tmp_path / 'trip.png'
    walks.write_text('t,id,x,y\n0,Ann,3.5,1.5\n2.5,Ann,0.3,1.5\n')
    outcome = run('simulate', room(tmp_path), ACROSS, '--json --people', walks, '--image', image)
    (touch,) = outcome.data['touches']
    assert (outcome.status, touch['person'], touch['speed'] < 0.05) == (0, 'Ann', True)
    assert has_colour(Image.open(image), colours.PERSON)


def test_masks_reach_the_trip_and_its_picture(tmp_path):
    world, image = room(tmp_path), tmp_path / 'trip.png'
    (tmp_path / 'slow').mkdir()
    slow = write_map(tmp_path / 'slow', np.full((60, 80), 50), origin=[0, 0, 0], mode='raw')
    masks = '--keepout-mask', room(tmp_path / 'keepout', pillar=True), '--speed-mask', slow
    outcome = run('simulate', world, ACROSS, *masks, '--json --image', image)
    assert outcome.data['reached']
    assert detour(outcome) > 0.2 + 0.22
    assert outcome.data['driven'] < 0.25 * outcome.data['seconds']
    plan = 'plan', world, '--start 0.6 1.5 --goal 3.4 1.5 --json'
    plain, zoned = run(*plan), run(*plan, *masks)
    assert zoned.data['cost'] > 2 * plain.data['cost']


def test_a_long_run_shows_progress_without_a_terminal_too(monkeypatch):
    trip = 'simulate rooms --start 1 1 --goal 4 1 --time-limit 0.2 --json'
    monkeypatch.setattr('grid_astar_planner.cli.simulate._LINE_PERIOD', 0.0)
    outcome = run(trip)
    assert outcome.err.startswith('0 s simulated, 3.0 m from the goal\n')
    assert not outcome.data['reached']


def test_waypoints_come_before_the_goal_and_a_missed_one_is_reported(tmp_path):
    picture = tmp_path / 'round.png'
    flags = '--waypoint 2 1 0 --waypoint 6 4 --goal 2 2 --route-timeout 1 --json --image'
    outcome = run('simulate rooms --start 1 1', "--one-way-lanes '1 1 3 1 1'", flags, picture)
    assert (outcome.status, outcome.data['reached'], picture.exists()) == (1, True, True)
    assert [miss['waypoint'] for miss in outcome.data['missed']] == [1]
    assert any(row[1:] == pytest.approx([2, 1, 0], abs=0.06) for row in outcome.data['trajectory'])
    assert_bad_input(run('simulate rooms --start 1 1 --goal 2 2 --waypoint 1'), '--waypoint X Y')


def test_stairs_and_glass_come_from_map_files():
    trip = 'simulate rooms --start 5 4 --goal 7 4 --no-map --max-linear-speed 1'
    assert 'fell' in run(trip.replace('rooms', 'empty', 1), '--stairs rooms').out
    assert 'touched' in run(trip.replace('rooms', 'empty', 1), '--glass rooms').out
