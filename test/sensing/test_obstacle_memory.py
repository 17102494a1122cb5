"""S7, rule by rule. Each test sets the scans, the robot's pose and the error of that pose."""

import math

import numpy as np
import pytest
from watchdog_rig import make_scan

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.sensing.memory import ObstacleMemory
from grid_astar_planner.sensing.viewpoint import PoseError, Viewpoint

INF = math.inf
POST, WALL = range(-3, 4), range(-20, 21)


class Bench:
    """A lidar at 10 Hz with a beam every degree, and a memory of 3 m."""

    def __init__(self, background=INF, range_min=0.05, drive='differential'):
        self.memory = ObstacleMemory(Robot(drive=drive), 3.0)
        self.scan = {'background': background, 'range_min': range_min}
        self.now, self.pose, self.drift = 0.0, Pose(), PoseError()
        self.see(0.1)

    def see(self, seconds, readings=None, *, distortion=(0, 0), late_turn=0.0, **scan):
        """Return the remembered ranges, by their bearings in degrees."""
        for _ in range(round(seconds * 10)):
            self.now += 0.1
            message = make_scan(self.now, readings, **self.scan | scan)
            viewpoint = Viewpoint(self.pose, PoseError(*distortion), self.drift, late_turn)
            known = self.memory.update(message.read(Lidar(), Mount(), self.now), viewpoint)
        first = round(math.degrees(message.angle_min))
        self.measured, remembered = (np.roll(ranges, first) for ranges in known)
        return {
            bearing: remembered[bearing]
            for bearing in range(-180, 180)
            if remembered[bearing] < INF
        }

    def move(self, x=0.0, yaw=0.0, *, shift=0.0, turn=0.0):
        self.pose = self.pose.compose(Pose(x, 0, yaw))
        self.drift = PoseError(self.drift.shift + shift, self.drift.turn + turn)

    def is_stationary(self):
        """Only a stationary obstacle is still remembered after 4 s without a return."""
        return bool(self.see(4, background=INF))


def span(remembered):
    return min(remembered), max(remembered)


@pytest.mark.parametrize(('flank', 'is_shadow'), [(7, True), (6, False)])
@pytest.mark.parametrize('side', [-1, 1])
def test_s7_a_shadow_needs_a_background_as_wide_as_itself_on_both_sides(side, flank, is_shadow):
    bench = Bench(background=5.0)
    bench.see(0.5, {POST: 1.0})
    assert bool(bench.see(4, {POST: INF, side * (4 + flank): INF})) == is_shadow


@pytest.mark.parametrize('side', [range(-30, -3), range(4, 30)])
def test_s7_a_gap_beside_something_nearer_is_no_shadow(side):
    bench = Bench(background=5.0)
    bench.see(0.5, {POST: 1.0, side: 0.5})
    assert not bench.see(4, {POST: INF, side: 0.5}).keys() & {-1, 0, 1}


@pytest.mark.parametrize(
    ('then', 'now', 'late_turn'), [(0.3, 0, 0), (0, 0.3, 0), (0.15, 0.15, 0), (0, 0, 0.3)]
)
def test_s7_a_shadow_shows_where_a_post_from_a_distorted_scan_is(then, now, late_turn):
    bench = Bench(background=5.0)
    bench.see(0.5, {POST: 1.0}, distortion=(0, then))
    remembered = bench.see(0.1, {range(18, 25): INF}, distortion=(0, now), late_turn=late_turn)
    assert remembered == pytest.approx(dict.fromkeys(range(18, 25), 1.0))


def test_s7_a_shadow_beyond_the_distortion_is_not_that_of_the_post():
    bench = Bench(background=5.0)
    bench.see(0.5, {POST: 1.0}, distortion=(0, 0.2))
    assert not bench.see(0.1, {range(18, 25): INF})


def test_s7_a_dark_post_counts_wherever_the_odometry_may_have_put_it():
    bench = Bench()
    bench.see(2.5, {POST: 1.0})
    assert span(bench.see(0.1)) == (-4, 4)
    bench.move(shift=0.2, turn=math.radians(20))
    remembered = bench.see(0.1)
    assert span(remembered) == pytest.approx((-23, 23), abs=1)
    assert len(remembered) == np.ptp(span(remembered)) + 1
    assert list(remembered.values()) == pytest.approx([0.8] * len(remembered), abs=0.01)


@pytest.mark.parametrize(
    ('drive', 'yaw', 'nearest'),
    [('differential', 0, 1.0), ('differential', 0.5, 0.9), ('omnidirectional', 0, 0.8)],
)
def test_s7_drift_lies_along_the_heading_and_turns_with_the_robot(drive, yaw, nearest):
    bench, bearing = Bench(drive=drive), 90 + round(math.degrees(yaw))
    bench.see(2.5, {(bearing, bearing + 1): 1.0})
    bench.move(shift=0.2)
    bench.see(0.1)
    bench.move(yaw=yaw)
    assert min(bench.see(0.1).values()) == pytest.approx(nearest, abs=0.01)


@pytest.mark.parametrize(('beside', 'nearest'), [(1.22, 1.0), (1.24, 0.8)])
def test_s7_a_point_does_not_spread_while_a_nearby_return_may_be_its_own(beside, nearest):
    bench = Bench()
    bench.see(2.5, {POST: 1.0})
    bench.move(shift=0.2)
    assert min(bench.see(0.1, {(6, 7): beside}).values()) == pytest.approx(nearest, abs=0.01)


@pytest.mark.parametrize(
    ('obstacle', 'turn', 'stays'), [(WALL, 0.55, False), (WALL, 0.45, True), (POST, 0.55, True)]
)
def test_s7_a_wall_with_a_large_error_is_replaced_by_a_nearby_return(obstacle, turn, stays):
    bench = Bench()
    bench.see(2.5, {obstacle: 1.0})
    bench.move(turn=turn)
    assert (0 in bench.see(0.1, {(-23, -22, 22, 23): 1.0})) == stays


@pytest.mark.parametrize(('shift', 'stays'), [(0.12, True), (0.08, False)])
def test_s7_a_point_that_may_be_inside_the_minimum_range_does_not_expire(shift, stays):
    bench = Bench(range_min=0.45)
    bench.see(0.5, {POST: 0.5})
    bench.move(0.1)
    bench.see(0.1)
    bench.move(-0.15, shift=shift)
    bench.see(4)
    bench.move(0.2)
    assert bool(bench.see(0.1)) == stays


@pytest.mark.parametrize(('shift', 'stays'), [(0.12, True), (0.04, False)])
def test_s7_one_return_does_not_replace_an_uncertain_point_inside_the_minimum_range(shift, stays):
    bench = Bench(range_min=0.45)
    bench.see(0.5, {POST: 0.46})
    bench.move(0.1)
    bench.see(0.1)
    bench.move(-0.1, shift=shift)
    bench.see(0.1, {POST: 0.46})
    bench.move(0.1)
    assert (min(bench.see(0.1).values()) < 0.3) == stays


@pytest.mark.parametrize(('dark_for', 'stays'), [(0.2, True), (0.4, False)])
def test_s7_a_point_that_had_begun_to_expire_goes_on_expiring_out_of_view(dark_for, stays):
    bench = Bench(range_min=0.45)
    bench.see(0.6, {POST: 0.5})
    bench.see(dark_for)
    bench.move(0.1)
    assert bool(bench.see(4)) == stays


@pytest.mark.parametrize(('seen_for', 'is_stationary'), [(2.5, True), (1.8, False)])
def test_s7_an_obstacle_stays_stationary_through_a_distorted_scan(seen_for, is_stationary):
    bench = Bench(background=5.0)
    bench.see(seen_for, {POST: 1.0})
    bench.see(0.3, {range(10, 17): 1.0}, distortion=(0, 0.25))
    assert bench.is_stationary() == is_stationary


@pytest.mark.parametrize(('shift', 'is_stationary'), [(0.01, True), (0.0, False)])
def test_s7_an_obstacle_that_moves_no_more_than_the_odometry_drifts_is_stationary(
    shift, is_stationary
):
    bench = Bench(background=5.0)
    for step in range(30):
        bench.move(shift=shift)
        bench.see(0.1, {POST: 1.0 + 0.01 * step})
    assert bench.is_stationary() == is_stationary


@pytest.mark.parametrize('side', [-1, 1])
@pytest.mark.parametrize(('seen_for', 'is_stationary'), [(2.5, True), (1.7, False)])
def test_s7_a_return_inherits_from_a_stationary_point_or_else_the_nearest(
    side, seen_for, is_stationary
):
    bench, (older, newer, last) = Bench(background=5.0), side * np.array([(0, 1), (4, 5), (3, 4)])
    bench.see(seen_for, {tuple(older): 1.0})
    bench.see(0.1, {tuple(older): 1.0, tuple(newer): 1.0})
    bench.see(0.4, {tuple(last): 1.0})
    assert bench.is_stationary() == is_stationary


def test_s7_only_the_nearest_return_of_a_distorted_scan_inherits_a_history():
    bench = Bench(background=5.0)
    bench.see(2.5, {POST: 1.0})
    bench.see(0.1, {range(10, 17): 1.0}, distortion=(0, 0.25))
    assert span(bench.see(4, background=INF)) == (9, 11)


def test_s7_a_point_that_may_only_have_turned_dark_keeps_its_history_to_itself():
    bench = Bench()
    bench.see(2.5, {POST: 1.0})
    bench.see(0.1, {range(10, 17): 1.0}, distortion=(0, 0.25))
    assert span(bench.see(4)) == (-4, 4)


def test_s7_a_return_replaces_the_old_point_even_at_an_obstacles_edge():
    assert not Bench().see(2.5, {POST: 1.0})


def test_s7_a_heading_error_does_not_bring_a_point_in_a_blind_sector_nearer():
    bench = Bench()
    bench.see(2.5, {(178, 179): 1.0})
    bench.move(turn=0.2)
    bench.see(0.2, view=(-90, 90))
    bench.move(1.0)
    assert min(bench.see(0.1, view=(-90, 90)).values()) == pytest.approx(2.0, abs=0.02)


@pytest.mark.parametrize(('arrival', 'is_kept'), [(range(10, 14), False), (range(10, 40), True)])
def test_s7_a_leg_has_not_walked_on_just_because_a_wall_shows_up(arrival, is_kept):
    bench = Bench()
    bench.see(0.4, {POST: 1.0})
    assert (0 in bench.see(1, {arrival: 1.2})) == is_kept


def test_s7_a_leg_has_not_walked_on_just_because_of_dust_or_an_old_obstacle():
    bench = Bench()
    bench.see(0.4, {POST: 1.0, range(10, 14): 1.0})
    bench.see(0.1, {range(10, 14): 1.0, -15: 1.0})
    assert 0 in bench.see(1, {range(10, 14): 1.0})


@pytest.mark.parametrize(('dark_for', 'counts'), [(0.8, True), (1.1, False)])
def test_s5_a_single_beam_return_awaits_confirmation_for_ten_scans(dark_for, counts):
    bench = Bench()
    bench.see(0.1, {0: 1.0})
    assert not bench.see(dark_for)
    bench.see(0.1, {0: 1.0})
    assert (bench.measured[0] == 1.0) == counts


@pytest.mark.parametrize(
    ('earlier', 'turn', 'counts'), [(POST, 0.4, True), (POST, 0.1, False), (0, 0.4, False)]
)
def test_s5_a_single_beam_counts_at_once_near_a_dark_post_but_not_near_dust(earlier, turn, counts):
    bench = Bench()
    bench.see(0.1, {earlier: 1.0})
    bench.move(turn=turn)
    bench.see(0.1)
    bench.see(0.1, {22: 1.0})
    assert (bench.measured[22] == 1.0) == counts


@pytest.mark.parametrize(('view', 'stays'), [((-180, 179), False), ((-90, 90), True)])
def test_s7_a_far_point_is_dropped_unless_it_is_out_of_view_and_may_be_nearer(view, stays):
    bench = Bench()
    bench.see(2.5, {range(85, 89): 1.0}, view=view)
    for x in (0.5, 2.6, -3.1):
        bench.move(x, shift=0.3)
        remembered = bench.see(0.1, view=view)
    assert bool(remembered) == stays


def test_s7_a_merged_point_keeps_the_older_points_drift():
    bench = Bench(range_min=0.45)
    for shift in (0.1, 0.0):
        bench.see(0.1, {POST: 0.46})
        bench.move(0.1, shift=shift, turn=shift)
        remembered = bench.see(0.2)
        bench.move(-0.1)
    assert min(remembered.values()) == pytest.approx(0.26, abs=0.03)
    assert max(remembered) > 10


def test_s7_a_merged_point_keeps_the_older_points_distortion():
    bench = Bench(range_min=0.45)
    for shift in (0.1, 0.0):
        bench.see(0.1, {POST: 0.46}, distortion=(shift, 0))
        bench.move(0.1)
        remembered = bench.see(0.2)
        bench.move(-0.1)
    assert min(remembered.values()) == pytest.approx(0.26, abs=0.03)


@pytest.mark.parametrize(('dark_for', 'stays'), [(29.8, True), (30.2, False)])
def test_s7_a_stationary_obstacle_is_kept_for_thirty_seconds_without_a_return(dark_for, stays):
    bench = Bench()
    bench.see(2.5, {POST: 1.0})
    assert bool(bench.see(dark_for)) == stays


def test_s7_time_spent_hidden_counts_neither_as_dark_nor_as_seen():
    bench = Bench()
    bench.see(0.5, {POST: 1.0})
    bench.see(5, {WALL: 0.2})  # inside the body, and so not remembered itself
    assert bench.see(0.1)[0] == pytest.approx(1.0)
    bench.see(0.1, {POST: 1.0})
    assert not bench.is_stationary()


@pytest.mark.parametrize(('width', 'is_gone'), [(range(-7, 8), True), (range(-12, 13), False)])
def test_s7_a_return_from_beyond_the_centre_clears_a_leg_but_not_a_wall(width, is_gone):
    bench = Bench()
    bench.see(2.5, {width: 1.0})
    assert (not bench.see(0.1, {0: 5.0})) == is_gone


@pytest.mark.parametrize('stood_beside_for', [0.1, 3.0])
def test_s7_someone_who_brushes_past_a_dark_post_does_not_take_it_along(stood_beside_for):
    bench = Bench()
    bench.see(10, {range(-2, 2): 1.0})
    bench.see(stood_beside_for, {range(-2, 14): 1.0})
    assert {-2, -1, 0, 1} <= bench.see(0.1, {range(4, 14): 5.0}).keys()


def test_s7_a_long_wait_between_two_scans_counts_as_half_a_second():
    bench = Bench()
    bench.see(1.3, {POST: 1.0})
    bench.now += 5
    bench.see(0.1, {POST: 1.0})
    assert not bench.is_stationary()


@pytest.mark.parametrize(('behind', 'counts'), [(1.09, True), (1.11, False)])
def test_s5_a_return_is_an_outlier_if_its_neighbours_are_on_another_surface(behind, counts):
    bench = Bench()
    bench.see(0.1, {0: 1.0, 1: behind})
    assert (bench.measured[0] == 1.0) == counts


def test_s5_a_single_beam_counts_at_once_in_the_first_scan():
    bench = Bench()
    bench.memory.clear()
    bench.see(0.1, {0: 1.0})
    assert bench.measured[0] == 1.0


def test_s7_driving_with_a_heading_error_spreads_a_point_ahead_sideways():
    bench = Bench()
    bench.see(2.5, {(0, 1): 2.0})
    bench.move(turn=0.1)
    bench.see(0.1)
    bench.move(1.0)
    assert span(bench.see(0.1)) == pytest.approx((-12, 14), abs=1)


@pytest.mark.parametrize(('drive', 'nearest'), [('differential', 1.0), ('omnidirectional', 0.9)])
def test_s7_an_out_of_view_point_spreads_by_its_distortion_but_not_into_view(drive, nearest):
    bench = Bench(drive=drive)
    bench.see(2.5, {(90, 91): 1.0}, distortion=(0.1, 0.3))
    remembered = bench.see(0.1, view=(-85, 85))
    assert min(remembered.values()) == pytest.approx(nearest, abs=0.01)
    assert min(remembered) > 78
    assert max(remembered) > 106


@pytest.mark.parametrize(
    ('other', 'turn', 'edge', 'bearing'),
    [
        ((109, 110), 0.2, 45, 109),
        ((109, 110), 0.1, 45, 100),
        ((), 0.2, 45, 100),
        ((109, 110), 0.2, 135, 100),
    ],
)
def test_s7_an_out_of_view_point_snaps_to_another_lidars_return_within_its_error(
    other, turn, edge, bearing
):
    bench = Bench()
    bench.memory = ObstacleMemory(Robot(scan_topics=('scan', 'rear')), 3.0)
    bench.see(2.5, {(100, 101): 1.0}, distortion=(0, turn))
    bench.see(0.1, view=(-edge, edge))
    rear = make_scan(bench.now, {other: 1.0}, background=INF).read(Lidar('rear'), Mount(), 0.0)
    bench.memory.update(rear, Viewpoint(bench.pose))
    assert np.mean(span(bench.see(0.1, view=(-edge, edge)))) == pytest.approx(bearing, abs=1)


@pytest.mark.parametrize(('beside', 'last'), [(5.0, 24), (1.0, 22)])
def test_s7_a_point_beside_a_return_fills_a_shadow_only_within_its_error(beside, last):
    bench = Bench(background=5.0)
    bench.see(0.5, {POST: 1.0}, distortion=(0, 0.3))
    assert span(bench.see(0.1, {range(18, 25): INF, (8, 9): beside})) == (18, last)


@pytest.mark.parametrize(
    ('rear_before', 'seen_for', 'rear_now', 'lasts'),
    [
        (1.0, 2.5, (5.0, 5.0), 0),
        (1.0, 2.5, (INF, 5.0), INF),  # a shadow
        (1.0, 2.5, (INF, INF), 30),
        (1.0, 1.8, (INF, INF), 1),  # it was moving, and both lidars count the time
        (5.0, 2.5, (5.0, 5.0), INF),
        (INF, 2.5, (INF, INF), INF),
        (5.0, 0.3, (5.0, 5.0), 0),
    ],
)
def test_s7_a_second_lidar_judges_a_blind_sector_unless_it_missed_the_obstacle(
    rear_before, seen_for, rear_now, lasts
):
    bench, post = Bench(background=5.0), range(97, 104)
    bench.memory = ObstacleMemory(Robot(scan_topics=('scan', 'rear')), 3.0)

    def rear_sees(distance, background=5.0):
        rear = make_scan(bench.now, {post: distance}, background=background)
        bench.memory.update(rear.read(Lidar('rear'), Mount(), 0.0), Viewpoint(bench.pose))

    def is_remembered_after(seconds):
        for _ in range(round(10 * seconds)):
            rear_sees(*rear_now)
            remembered = bench.see(0.1, view=(-45, 45))
        return bool(remembered)

    for _ in range(round(10 * seen_for)):
        rear_sees(rear_before)
        bench.see(0.1, {post: 1.0})
    bench.see(0.1, view=(-45, 45))
    assert is_remembered_after(min(max(lasts - 0.3, 0.1), 40)) == (lasts > 0)
    assert is_remembered_after(1.5) == (lasts == INF)
