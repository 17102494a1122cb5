"""Sonars and cliff sensors, on the bench: the test sets each reading, and the robot's odometry."""

import math

import pytest
from watchdog_rig import BACKWARD, CYCLE, FORWARD, LEFTWARD, RECTANGLE, SPIN, STILL, Rig

from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.sensing.range import Range

INF, FLOOR = math.inf, 0.03
SONAR = {'range_topics': ['sonar'], 'range_mounts': ['0.2 0 0']}
CLIFF = {'cliff_topics': ['cliff'], 'cliff_mounts': ['0.2 0']}


class RangeRig(Rig):
    def hear(self, request, distance, readings=None, *, limits=(0.02, 2.0, 0.5), seconds=CYCLE):
        """With a `distance` of None the sensor is silent."""
        (sensor,) = self.config.robot.range_sensors
        for _ in range(round(seconds / CYCLE)):
            if distance is not None:
                message = Range(distance, *limits, self.now + CYCLE)
                mount, robot = sensor.mount or 'there is no tf', self.watchdog.robot
                self.watchdog.on_observation(message.read(sensor, mount, robot, self.now + CYCLE))
            decision = self.step(request, readings)
        return decision

    def drive(self, velocity, seconds, distance, readings=None):
        """Move as if pushed, whatever the watchdog says."""
        for step in range(round(seconds / CYCLE)):
            self.odometry = velocity.scaled(1 + 0.001 * (step % 2))
            self.hear(velocity, distance(step * CYCLE), readings)
        self.odometry = STILL


@pytest.mark.parametrize(
    ('distance', 'limits', 'cause'),
    [
        (0.04, (0.02, 2.0, 0.5), 'obstacle'),
        (0.12, (0.02, 2.0, 0.5), 'slowed'),
        (1.0, (0.02, 2.0, 0.5), 'clear'),
        (INF, (0.02, 2.0, 0.5), 'clear'),
        (0.05, (0.02, 0.05, 0.5), 'clear'),  # drivers that send max_range for no echo
        (0.1, (0.2, 2.0, 0.5), 'obstacle'),  # too close to measure
        (-INF, (0.3, 0.3, 0.0), 'obstacle'),  # a fixed-distance ranger
        (INF, (0.3, 0.3, 0.0), 'clear'),
        (math.nan, (0.02, 2.0, 0.5), 'blind'),
        (0.0, (0.02, 2.0, 0.5), 'blind'),
        (1.0, (0.0, 0.0, 0.5), 'bad range'),
        (1.0, (0.02, 2.0, 30.0), 'bad range'),
        (1.0, (0.02, 2.0, 3.1415927410125732), 'clear'),  # half a turn, as a float32
    ],
)
def test_s2_s5_what_a_range_means(distance, limits, cause):
    assert RangeRig(**SONAR).hear(FORWARD, distance, limits=limits).cause == cause


def test_s5_a_sonar_stops_only_motion_towards_its_echo():
    rig = RangeRig(**SONAR)
    assert "'sonar' sees something" in rig.hear(FORWARD, 0.04).detail
    assert rig.hear(BACKWARD, 0.04).velocity == BACKWARD


@pytest.mark.parametrize('settings', [SONAR, CLIFF])
def test_s2_a_silent_sensor_stops_all_motion(settings):
    rig = RangeRig(**settings)
    assert 'range_topics or cliff_topics' in rig.hear(BACKWARD, None).detail
    assert rig.hear(BACKWARD, FLOOR, seconds=1).velocity == BACKWARD
    assert rig.hear(BACKWARD, None, seconds=0.6).cause == 'stale scan'


def test_s2_a_sensor_that_cannot_be_placed_stops_the_robot():
    assert 'set range_mounts' in RangeRig(range_topics=['sonar']).hear(FORWARD, 1.0).detail


def test_s6_an_invalid_sonar_lets_the_robot_back_away_and_a_valid_one_covers_nothing():
    rig = RangeRig(**SONAR)
    rig.hear(STILL, 1.0)
    assert rig.hear(FORWARD, math.nan, seconds=0.2).cause == 'blind'
    assert rig.hear(BACKWARD, math.nan, seconds=1).velocity == BACKWARD
    behind = RangeRig(range_topics=['sonar'], range_mounts=['-0.2 0 3.14'])
    unseen = {range(90, 271): math.nan}
    assert behind.hear(BACKWARD, 1.5, unseen, limits=(0.02, 2, 3.1)).cause == 'blind'


@pytest.mark.parametrize(('lidar_sees_it', 'cause'), [(False, 'obstacle'), (True, 'clear')])
def test_s7_what_has_left_the_cone_is_remembered_unless_a_lidar_showed_it(lidar_sees_it, cause):
    rig = RangeRig(odometry=STILL, **SONAR)
    rig.drive(FORWARD, 0.4, lambda t: 0.4 - t / 4, {range(8, 12): 0.52} if lidar_sees_it else None)
    rig.drive(FORWARD, 1.0, lambda t: INF)
    rig.hear(STILL, INF, seconds=40)
    decision = rig.hear(FORWARD, INF)
    assert decision.cause == cause
    assert lidar_sees_it or "'sonar' no longer sees but remembers" in decision.detail


def test_s7_a_glass_door_that_opens_is_forgotten():
    rig = RangeRig(odometry=STILL, **SONAR)
    rig.drive(FORWARD, 3.8, lambda t: 1.0 - t / 4)
    assert rig.hear(FORWARD, 0.04, seconds=1).cause == 'obstacle'
    rig.odometry = None
    assert rig.hear(FORWARD, INF, seconds=2).velocity == FORWARD


@pytest.mark.parametrize('drop', [0.11, INF, 2.0])
@pytest.mark.parametrize('footprint', ['', RECTANGLE])
@pytest.mark.parametrize('mount', ['0.2 0', '0.15 0.15', '0.15 -0.19', '0.4 0.1', '-0.2 0.05'])
def test_s5_a_drop_stops_motion_towards_it_and_lets_the_robot_back_away(drop, footprint, mount):
    rig = RangeRig(footprint=footprint, cliff_topics=['cliff'], cliff_mounts=[mount])
    towards, away = (BACKWARD, FORWARD) if mount.startswith('-') else (FORWARD, BACKWARD)
    assert rig.hear(towards, FLOOR).velocity == towards
    decision = rig.hear(towards, drop, seconds=1)
    assert (decision.stop, "'cliff' sees a drop" in decision.detail) == (True, True)
    assert rig.hear(away, drop, seconds=1).velocity == away


def test_s7_a_drop_is_remembered_after_backing_away_but_not_after_being_lifted():
    rig = RangeRig(odometry=STILL, **CLIFF)
    assert rig.hear(FORWARD, INF).stop
    assert rig.hear(FORWARD, FLOOR, seconds=0.6).velocity == FORWARD
    rig.hear(STILL, INF, seconds=1)
    rig.drive(Velocity(-0.1), 0.2, lambda t: INF if t < 0.1 else FLOOR)
    assert 'remembers a drop' in rig.hear(FORWARD, FLOOR, seconds=40).detail
    assert rig.hear(SPIN, FLOOR).velocity == SPIN
    assert rig.hear(FORWARD, math.nan, seconds=1).cause == 'blind'


@pytest.mark.parametrize(
    ('distance', 'cause'), [(0.2, 'clear'), (-INF, 'clear'), (0.32, 'obstacle')]
)
def test_s5_a_sonar_does_not_stop_for_the_robots_own_load(distance, cause):
    shelf = 'shelf [[0.5, 0.4], [-0.4, 0.4], [-0.4, -0.4], [0.5, -0.4]]'
    rig = RangeRig(load_footprints=[shelf], load='shelf', **SONAR)
    assert rig.hear(FORWARD, distance).cause == cause


def test_s4_cliff_sensors_limit_the_speed_to_what_stops_before_the_axle():
    with pytest.warns(UserWarning, match='max_linear_speed is lowered to 0.32'):
        speed = Robot(max_linear_speed=1.0, **CLIFF).max_linear_speed
    assert speed * (0.1 + 0.2) + speed**2 / (2 * 0.5) == pytest.approx(0.2)


@pytest.mark.parametrize(
    ('settings', 'words'),
    [
        ({'cliff_topics': ['cliff']}, "cliff_mounts takes 'X Y'"),
        ({'cliff_topics': ['cliff'], 'cliff_mounts': ['tf']}, "cliff_mounts takes 'X Y'"),
        ({'range_topics': ['a'], 'range_mounts': ['1 2']}, 'range_mounts takes'),
        ({'range_topics': ['a', 'b'], 'range_mounts': ['tf']}, 'one entry for each'),
        ({'range_topics': ['scan']}, 'names a topic twice'),
        ({'scan_topics': [''], **SONAR}, 'needs a lidar'),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        Rig(**settings)


def test_s2_a_max_blind_angle_for_a_fine_lidar_does_not_reject_a_sonar():
    rig = RangeRig(max_blind_angle=0.01, **SONAR)
    (sonar,) = rig.config.robot.range_sensors
    echo = Range(1.0, 0.02, 2.0, 0.5, rig.now).read(sonar, sonar.mount, rig.config.robot, rig.now)
    assert rig.watchdog.sensors['sonar'].receive(echo)


def test_s8_docking_does_not_crawl_over_a_drop():
    rig = RangeRig(docking_distance=0.3, **CLIFF)
    for _ in range(40):
        rig.watchdog.on_request(FORWARD, rig.now, for_dock=True)
        assert rig.hear(None, INF).velocity == STILL


@pytest.mark.parametrize('half', [0.2, 0.25, 0.3, 0.37])
def test_s2_a_blind_cliff_sensor_forbids_its_way_whatever_the_footprint(half):
    corners = [[half, half], [-half, half], [-half, -half], [half, -half]]
    rig = RangeRig(footprint=str(corners), **CLIFF)
    rig.hear(STILL, FLOOR)
    assert rig.hear(FORWARD, math.nan, seconds=1).cause == 'blind'
    assert rig.hear(BACKWARD, math.nan, seconds=1).velocity == BACKWARD


def test_s2_a_blind_sensor_may_be_left_after_a_clock_jump_but_not_once_it_is_silent():
    rig = RangeRig(**SONAR)
    rig.hear(STILL, 1.0)
    rig.now -= 2
    assert rig.hear(BACKWARD, math.nan, seconds=2).velocity == BACKWARD
    assert rig.hear(BACKWARD, None, seconds=0.6).cause == 'stale scan'


@pytest.mark.parametrize('footprint', ['', RECTANGLE])
def test_s5_a_base_does_not_slide_towards_the_side_of_a_drop(footprint):
    cliff = CLIFF | {'cliff_mounts': ['0.2 0.08']}
    rig = RangeRig(drive='omnidirectional', footprint=footprint, **cliff)
    assert rig.hear(LEFTWARD, INF).stop
    assert rig.hear(BACKWARD, INF, seconds=1).velocity == BACKWARD


def test_s7_a_narrow_hole_that_passes_under_the_body_during_braking_is_not_forgotten():
    rig = RangeRig(odometry=STILL, **CLIFF)
    rig.drive(FORWARD, 0.6, lambda t: INF if 0.1 < t < 0.3 else FLOOR)
    assert 'remembers a drop' in rig.hear(FORWARD, FLOOR, seconds=5).detail
    for turn in (SPIN, SPIN.scaled(-1)):
        rig.drive(turn, 2.0, lambda t: FLOOR)
    assert 'remembers a drop' in rig.hear(FORWARD, FLOOR, seconds=2).detail
    assert rig.hear(BACKWARD, FLOOR).velocity == BACKWARD


CAR = {'drive': 'ackermann', 'minimum_turning_radius': 1.0, 'footprint': RECTANGLE}


@pytest.mark.parametrize(
    ('places', 'settings', 'lead'),
    [((0.48, 0.3, -0.1), {}, 0.1), ((0.8,), CAR | {'wheelbase': 0.65}, 0.15)],
)
def test_s4_the_speed_limit_is_for_the_axle_nearest_to_either_ends_sensors(places, settings, lead):
    cliffs = {
        'cliff_topics': tuple('abc'[: len(places)]),
        'cliff_mounts': tuple(f'{x} 0' for x in places),
    }
    with pytest.warns(UserWarning, match='lowered'):
        speed = Robot(max_linear_speed=1.0, **cliffs, **settings).max_linear_speed
    assert speed * (0.1 + 0.2) + speed**2 / (2 * 0.5) == pytest.approx(lead)


def test_s4_a_car_with_cliff_sensors_crawls_until_its_wheelbase_is_known():
    with pytest.warns(UserWarning, match='lowered to 0.05 m/s.*set wheelbase'):
        Robot(**CAR, **CLIFF)


@pytest.mark.parametrize(
    ('mount', 'footprint', 'refused', 'passed'),
    [
        ('0.3 0 0', '', Velocity(0.05), BACKWARD),  # beyond the outline
        ('0.2 0 0', RECTANGLE, FORWARD, Velocity(-0.2, 0, 0.002)),
        ('0 0.2 1.5708', '', LEFTWARD, FORWARD),
    ],
)
def test_s2_a_blind_sonar_forbids_its_own_way_and_no_other(mount, footprint, refused, passed):
    rig = RangeRig(
        drive='omnidirectional', footprint=footprint, **SONAR | {'range_mounts': [mount]}
    )
    rig.hear(STILL, 1.0)
    assert rig.hear(refused, math.nan, seconds=1).cause == 'blind'
    assert rig.hear(passed, math.nan, seconds=1).velocity == passed


def test_s5_a_sliding_base_that_narrows_towards_the_rear_can_back_away_from_a_drop():
    wedge = '[[0.3, 0.25], [-0.3, 0.2], [-0.3, -0.2], [0.3, -0.25]]'
    rig = RangeRig(
        drive='omnidirectional', footprint=wedge, **CLIFF | {'cliff_mounts': ['0.28 0.1']}
    )
    assert rig.hear(FORWARD, INF).stop
    assert rig.hear(BACKWARD, INF, seconds=1).velocity == BACKWARD
