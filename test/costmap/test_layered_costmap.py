import math

import numpy as np
import pytest

from grid_astar_planner import Grid
from grid_astar_planner.costmap import obstacle_layer
from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.grid import Patch
from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.localisation import Localisation
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.settings.navigation import NavigatorConfig

HERE = Pose(1.025, 2.525, 0.0)


def room():
    data = np.zeros((100, 100), dtype=np.int8)
    data[:, 70] = 100
    return Grid(data, 0.05)


class Rig:
    def __init__(self, **settings):
        config = NavigatorConfig().changed(pose_source='odometry', **settings)
        (self.lidar,) = config.robot.lidars
        self.localisation = Localisation(config)
        self.map = LayeredCostmap(config, self.localisation)
        self.map.on_map(room(), 'map', 1.0)

    def scan(self, now, ahead, elsewhere=math.inf, pose=HERE, mount=None, **limits):
        limits = {'range_min': 0.05, 'range_max': 8.0} | limits
        ranges = np.full(360, elsewhere)
        ranges[180] = ahead
        scan = Scan(ranges, -math.pi, math.tau / 360, stamp=now, **limits)
        if pose:
            self.localisation.on_odometry(pose, 'map', now, now)
        self.map.obstacles.on_observation(scan.read(self.lidar, mount or Mount(), now))
        return self.marks(now)

    def marks(self, now):
        """The centres of the obstacle cells that are not the wall, which must be whole."""
        costmap = self.map.update(now).costmap
        centres = costmap.centres(np.argwhere(costmap.data == 100)[:, ::-1]).round(3).tolist()
        assert sum(x == 3.525 for x, _ in centres) == 100
        return [centre for centre in centres if centre[0] != 3.525]


def test_a_hit_is_marked_and_a_beam_through_it_clears_it():
    rig = Rig()
    assert rig.scan(2, 1.0) == [[2.025, 2.525]]
    assert rig.scan(3, 4.0, elsewhere=4.0) == []  # and that beam ran through the map's wall


@pytest.mark.parametrize(
    ('range_', 'short_of_the_wall', 'marks'),
    [(2.2, 0.3, 0), (2.1, 0.4, 1), (0.4, 0.12, 0), (0.4, 0.16, 1)],
)
def test_a_hit_within_pose_tolerance_of_a_wall_is_not_marked(range_, short_of_the_wall, marks):
    pose = HERE._replace(x=3.5 - short_of_the_wall - range_)
    assert len(Rig().scan(2, range_, pose=pose)) == marks
    assert len(Rig(pose_tolerance=0.03).scan(2, range_, pose=pose)) == 1


def test_no_mark_expires_on_a_trip():
    rig = Rig()
    rig.scan(2, 1.0)
    rig.map.update(100, is_on_trip=True)
    assert len(rig.map.obstacles.marks) == 1


def test_a_mark_stays_in_view_while_hit_or_hidden_by_a_hit_and_records_its_duration():
    rig = Rig()
    obstacles = rig.map.obstacles
    for now, ahead in ((2, 1.5), (5, 1.0), (8, 1.01)):
        rig.scan(now, ahead, elsewhere=math.nan)
    assert obstacles.is_in_view(obstacles.marks).all()
    assert max(obstacles.marks['seen_at'] - obstacles.marks['first_seen_at']) == 6
    rig.scan(11, math.nan, elsewhere=math.nan)
    assert not obstacles.is_in_view(obstacles.marks).any()


def test_a_reported_place_does_not_stay_in_view_behind_other_things():
    rig = Rig()
    obstacles = rig.map.obstacles
    rig.marks(2)
    obstacles.report(np.array([(2.525, 2.525)]), 'follower', 3.0)
    rig.scan(5, 1.0)
    assert obstacles.is_in_view(obstacles.marks).tolist() == [True, False]


def open_space(rig, now, **scan):
    """Scan with no returns except from a far wall behind the robot."""
    return rig.scan(now, math.inf, elsewhere=np.where(np.arange(360) < 30, 6.0, math.inf), **scan)


def test_a_beam_without_a_return_clears_a_mark_only_after_a_while():
    rig = Rig()
    rig.scan(2, 1.0)
    assert open_space(rig, 3.9) == [[2.025, 2.525]]
    assert open_space(rig, 4.0) == []


def test_a_stationary_mark_outlasts_no_returns_for_as_long_as_the_watchdog_remembers():
    rig = Rig(obstacle_lifetime=100)
    for now in (2, 4):
        rig.scan(now, 1.0)
    assert open_space(rig, 33.9)
    assert not open_space(rig, 34.0)


@pytest.mark.parametrize(
    ('setting', 'nothing'),
    [
        ('zero_range_is_clear', 0.0),
        ('zero_range_is_clear', -1.0),
        ('nan_range_is_clear', math.nan),
    ],
)
@pytest.mark.parametrize('is_set', [False, True])
def test_every_spelling_of_no_return_is_read_as_the_watchdog_reads_it(setting, nothing, is_set):
    rig = Rig(**{setting: is_set})
    rig.scan(2, 1.0)
    marks = rig.scan(9, nothing, elsewhere=np.where(np.arange(360) < 30, 6.0, nothing))
    assert marks == ([] if is_set else [[2.025, 2.525]])


def test_no_return_clears_nothing_within_range_min_in_a_shadow_or_from_a_dead_lidar():
    rig = Rig()
    rig.scan(2, 1.0)
    assert open_space(rig, 9, range_min=1.1) == [[2.025, 2.525]]
    assert rig.scan(10, math.inf, elsewhere=4.0) == [[2.025, 2.525]]
    assert rig.scan(11, math.inf) == [[2.025, 2.525]]


@pytest.mark.parametrize(('aside', 'marks'), [(5, 1), (7, 0)])
def test_a_yaw_error_does_not_clear_a_mark_beyond_obstacle_range(aside, marks):
    rig = Rig(obstacle_range=1.5)
    rig.scan(2, 1.0)
    ranges = np.where(np.arange(360) == 180 + aside, 2.0, 6.0)
    assert len(rig.scan(6, 6.0, elsewhere=ranges, pose=HERE._replace(x=0.025))) == marks


@pytest.mark.parametrize(('stamp', 'arrival'), [(2.0, 2.22), (2.2, 2.22)])
def test_a_sweep_is_placed_at_its_middle_whichever_end_is_stamped(stamp, arrival):
    rig = Rig()
    for time, y in ((2.0, -0.2), (2.2, 0.2)):
        rig.localisation.on_odometry(HERE._replace(y=HERE.y + y), 'map', time, time)
    scan = Scan(np.array([1.0, math.inf]), 0.0, 0.1, 0.05, 8.0, stamp, scan_time=0.2)
    rig.map.obstacles.on_observation(scan.read(Lidar(), Mount(), arrival))
    assert rig.marks(arrival) == [[2.025, 2.525]]


@pytest.mark.parametrize(('turn', 'marks'), [(0.05, 1), (0.07, 0)])
def test_a_hit_that_a_fast_turn_distorts_is_not_marked(turn, marks):
    rig = Rig()
    for time, yaw in ((2.0, -turn / 2), (2.2, turn / 2)):
        rig.localisation.on_odometry(HERE._replace(yaw=yaw), 'map', time, time)
    scan = Scan(np.array([1.0, math.inf]), 0.0, 0.1, 0.05, 8.0, 2.2, scan_time=0.2)
    rig.map.obstacles.on_observation(scan.read(Lidar(), Mount(), 2.2))
    assert len(rig.marks(2.2)) == marks


@pytest.mark.parametrize(
    'scan',
    [
        {'ahead': math.nan},
        {'ahead': 0.0},
        {'ahead': -math.inf},
        {'ahead': math.inf, 'range_max': 0.9},
        {'ahead': math.inf, 'elsewhere': math.nan},
    ],
)
def test_a_beam_that_does_not_show_the_place_free_clears_nothing(scan):
    rig = Rig()
    rig.scan(2, 1.0)
    assert rig.scan(3, **scan) == [[2.025, 2.525]]


def test_a_noisy_hit_does_not_thicken_the_maps_wall():
    assert Rig().scan(2, 2.45) == []


def test_a_hit_is_placed_by_the_lidars_mount():
    assert Rig().scan(2, 1.0, mount=Mount(0.2, 0.0, math.pi / 2)) == [[1.225, 3.525]]


def test_a_scan_is_placed_by_the_pose_at_its_stamp():
    rig = Rig()
    rig.localisation.on_odometry(HERE._replace(yaw=-1.0), 'map', 1.9, 1.9)
    assert rig.scan(2.0, 1.0, pose=None) == []
    rig.localisation.on_odometry(HERE._replace(yaw=1.0), 'map', 2.1, 2.1)
    assert rig.marks(2.1) == [[2.025, 2.525]]


def test_marks_outlast_a_new_map_and_then_expire():
    rig = Rig()
    rig.scan(2, 1.0)
    rig.map.on_map(Grid(np.pad(room().data, ((0, 0), (20, 0))), 0.05, (-1, 0, 0)), 'map', 3)
    assert rig.marks(31.9) == [[2.025, 2.525]]
    assert rig.marks(32.1) == []


def test_marks_and_bare_lethal_cells_on_a_nav2_costmap_are_inflated():
    rig = Rig(map_kind='costmap')
    rig.scan(2, 1.0)
    assert rig.map.planner.costmap.data[50, [35, 40, 69]].tolist() == [99, 100, 99]


def test_the_body_and_the_watchdogs_margin_decide_what_is_blocked():
    rig = Rig(robot_radius=0.5, safety_margin=0.1)
    assert (rig.map.update(2).costmap.data[0] == 99).sum() == 2 * 12  # 0.6 m on each side
    rig = Rig(footprint='[[0.4, 0.3], [-0.4, 0.3], [-0.4, -0.3], [0.4, -0.3]]', safety_margin=0.1)
    assert rig.map.update(2).config.footprint_padding == pytest.approx(0.11)


@pytest.mark.parametrize('resolution', [1e-30, 1e30])
def test_an_absurd_resolution_is_refused(resolution):
    with pytest.raises(ValueError, match='resolution must be from'):
        Rig().map.on_map(Grid([[0]], resolution), 'map', 2)


@pytest.mark.parametrize(
    ('resolution', 'side', 'planned_on'),
    [
        (0.02, 10, 0.02),
        (0.07, 10, 0.07),
        (0.075, 10, 0.0375),
        (np.float32(0.1), 10, 0.05),
        (1.0, 10, 0.05),
        (1.0, 1000, 0.5),
        (0.1, 1001, 0.1),
    ],
)
def test_coarse_cells_are_split_while_that_is_affordable(resolution, side, planned_on):
    rig = Rig()
    rig.map.on_map(Grid(np.zeros((side, side), np.int8), resolution, (1, 2, 3)), 'map', 2)
    costmap = rig.map.update(2).costmap
    assert (costmap.resolution, costmap.origin) == (pytest.approx(planned_on), (1, 2, 3))
    assert np.multiply(costmap.data.shape, planned_on) == pytest.approx(side * resolution)


def test_walls_patches_and_keepout_zones_keep_their_places_on_split_cells():
    rig, (walls, zone) = Rig(), np.zeros((2, 20, 30), dtype=np.int8)
    walls[3, 5] = zone[15, 25] = 100
    rig.map.on_map(Grid(walls, 0.1), 'map', 2)
    rig.map.on_keepout(Grid(zone, 0.1), 'map')
    rig.map.update(2)
    rig.map.on_patch(Patch(24, 15, np.array([[100, 0, 0]], dtype=np.int8)), 'map', 3)
    walls[15, 24] = 100
    expected = np.kron(walls | zone, np.ones((2, 2))) == 100
    np.testing.assert_array_equal(rig.map.update(3).costmap.data == 100, expected)


def test_the_revision_rises_only_when_a_cost_changes():
    rig = Rig()
    rig.map.update(2)
    rig.map.on_map(room(), 'map', 3)
    rig.map.on_patch(Patch(70, 0, np.full((3, 1), 100, dtype=np.int8)), 'map', 3)
    rig.map.update(3)
    assert rig.map.revision == 1
    rig.map.on_patch(Patch(5, 5, np.full((1, 1), 100, dtype=np.int8)), '', 4)
    assert rig.marks(4) == [[0.275, 0.275]]
    assert rig.map.revision == 2


def test_a_patch_from_before_the_map_is_refused():
    rig, block = Rig(), np.full((1, 1), 100, dtype=np.int8)
    rig.map.on_map(room(), 'map', 3, stamp=2.5)
    with pytest.raises(ValueError, match='older than the map'):
        rig.map.on_patch(Patch(5, 5, block), 'map', 3, stamp=2.4)
    assert rig.marks(3) == []
    rig.map.on_patch(Patch(5, 5, block), 'map', 3, stamp=2.5)
    rig.map.on_patch(Patch(6, 5, block), 'map', 3, stamp=0.0)
    assert len(rig.marks(3)) == 2


def test_nothing_inside_the_body_is_marked_and_a_mark_that_it_stands_on_goes():
    rig = Rig()
    assert rig.scan(2, 0.13) == []
    assert len(rig.scan(3, 1.0)) == 1
    assert rig.scan(9, math.nan, pose=HERE._replace(x=2.0)) == []


def observe(rig, topic, now, ahead, pose=HERE):
    scan = Scan(np.where(np.arange(360) == 0, ahead, 6.0), 0.0, math.tau / 360, 0.05, 8.0, now)
    if pose:
        rig.localisation.on_odometry(pose, 'map', now, now)
    rig.map.obstacles.on_observation(scan.read(Lidar(topic), Mount(), now))


@pytest.mark.parametrize('order', [('high', 'low'), ('low', 'high')])
def test_a_high_lidar_does_not_clear_what_a_low_one_sees(order):
    rig = Rig()
    for topic in order:
        observe(rig, topic, 2, 1.0 if topic == 'low' else 6.0)
    observe(rig, 'high', 3, 6.0)
    assert rig.marks(3) == [[2.025, 2.525]]
    observe(rig, 'low', 4, 6.0)
    assert rig.marks(4) == []


def test_two_fast_lidars_are_marked_though_the_pose_comes_late():
    rig = Rig()
    for now in np.arange(2, 3, 0.025):
        observe(rig, 'front', now, 1.0, pose=None)
        observe(rig, 'rear', now, 0.5, pose=None)
        rig.localisation.on_odometry(HERE, 'map', now - 0.3, now)
        marks = rig.marks(now)
    assert marks == [[1.525, 2.525], [2.025, 2.525]]


@pytest.mark.parametrize(('jump', 'left'), [(0.3, 2), (0.8, 0)])
def test_a_jump_of_the_pose_clears_all_marks(jump, left):
    rig = Rig()
    for now, ahead in ((2, 2.0), (20, 1.0), (20.1, math.nan), (20.2, math.nan)):
        rig.scan(now, ahead, elsewhere=math.nan)
    assert len(rig.scan(20.3, math.nan, math.nan, HERE._replace(y=HERE.y + jump))) == left


@pytest.mark.slow
def test_the_marks_checked_per_scan_do_not_grow_over_a_kilometre_and_none_is_lost(monkeypatch):
    rig, counts, is_gone = Rig(max_linear_speed=1.0), [], obstacle_layer.is_gone
    rig.map.on_map(Grid(np.zeros((40, 20_100), np.int8), 0.05), 'map', 1.0)
    monkeypatch.setattr(
        obstacle_layer, 'is_gone', lambda *args: counts.append(len(args[1])) or is_gone(*args)
    )
    for metre in range(1000):
        now = 2.0 + metre
        rig.localisation.on_odometry(Pose(1.02 + metre, 0.5, math.pi / 2), 'map', now, now)
        scan = Scan(np.array([1.0, math.nan]), 0.0, 0.01, 0.05, 8.0, now)
        rig.map.obstacles.on_observation(scan.read(Lidar(), Mount(), now))
        planner = rig.map.update(now, is_on_trip=True)
    assert max(counts) == max(counts[:30]) < 20
    assert (planner.costmap.data == 100).sum() == 1000


def test_patches_are_taken_after_the_clock_has_jumped_back():
    rig = Rig()
    rig.map.on_map(room(), 'map', 100, stamp=100)
    rig.map.on_patch(Patch(5, 5, np.full((1, 1), 100, dtype=np.int8)), 'map', 40, stamp=40)
    assert len(rig.marks(40)) == 1
