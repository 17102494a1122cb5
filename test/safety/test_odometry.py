"""S3: odometry is trusted while it agrees with the commands. Otherwise the commands are used."""

import numpy as np
import pytest
from scenes import HALL, ROOM, push, scene, start
from watchdog_rig import BACKWARD, FORWARD, RECTANGLE, SPIN, STILL, Rig, make_scan

from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.safety.motion import MotionEstimator
from grid_astar_planner.settings.watchdog import WatchdogConfig


def follow(motion, command, seconds, odometry=lambda _: None):
    motion.command = command
    for cycle in range(round(seconds / 0.05)):
        if twist := odometry(cycle):
            motion.on_odometry(twist, 0.0)
        motion.advance(0.0, 0.05)
    return sorted(np.round(motion.velocities, 6).tolist())


@pytest.mark.parametrize('sign', [1, -1])
def test_s3_without_odometry_a_base_may_obey_at_once_or_as_slowly_as_allowed(sign):
    motion, command = MotionEstimator(WatchdogConfig()), Velocity(0.25, -0.2, 1.0).scaled(sign)

    def corners(xs, ys, rates):
        return sorted([sign * x, sign * y, sign * rate] for x in xs for y in ys for rate in rates)

    # 0.2 s of reaction, then 0.1 s at 0.5 m/s^2 and 2 rad/s^2
    assert follow(motion, command, 0.3) == corners((0.05, 0.25), (-0.05, -0.2), (0.2, 1.0))
    assert follow(motion, command, 0.5) == [list(command)]
    assert follow(motion, Velocity(yaw=-sign), 0.4) == corners((0, 0.15), (0, -0.1), (0.6, -1.0))


def test_s3_the_estimate_lies_between_the_extremes_and_its_error_reaches_both():
    motion = MotionEstimator(WatchdogConfig())
    follow(motion, Velocity(0.2, 0, 1.0), 0.2)
    assert motion.moved(0.1).yaw == pytest.approx(0.05)
    assert motion.drift == pytest.approx(np.array([0.02, 0.1]) * 1.04)


def test_s3_odometry_replaces_the_commands_and_drifts_by_four_per_cent():
    motion = MotionEstimator(WatchdogConfig())
    assert follow(motion, STILL, 0.2, lambda _: Velocity(0.5, 0.005, -0.3)) == [[0.5, 0, -0.3]]
    assert motion.drift == pytest.approx(np.array([0.1, 0.06]) * 0.04)


@pytest.mark.parametrize('axis', Velocity._fields)
@pytest.mark.parametrize('sign', [1, -1])
@pytest.mark.parametrize(
    ('speed', 'wobble', 'is_trusted'),
    [
        (0.091, 0.0, True),
        (0.089, 0.0, False),
        (0.085, 0.002, False),
        (-0.2, 0.002, False),
        (0.309, 0.0, True),
        (0.311, 0.0, False),
        (0.311, 0.002, True),
    ],
)
def test_s3_odometry_must_show_half_the_commanded_speed_and_if_faster_must_not_be_frozen(
    axis, sign, speed, wobble, is_trusted
):
    def odometry(cycle):
        return Velocity(**{axis: sign * (speed + wobble * (cycle % 2))})

    motion = MotionEstimator(WatchdogConfig())
    follow(motion, Velocity(**{axis: sign * 0.2}), 2, odometry)
    assert (motion.problem == '') == is_trusted
    moved = getattr(motion.moved(0.1), axis)
    assert moved == pytest.approx(sign * 0.1 * (speed + wobble / 2 if is_trusted else 0.2))


@pytest.mark.parametrize(('seconds', 'is_trusted'), [(0.75, True), (0.9, False)])
def test_s3_a_base_may_briefly_lag_behind_its_commands(seconds, is_trusted):
    motion = MotionEstimator(WatchdogConfig())
    follow(motion, Velocity(0.2), 1, lambda cycle: Velocity(0.2 + 1e-6 * cycle))
    before = motion.drift.shift
    speeds = follow(motion, Velocity(0.2), seconds, lambda cycle: Velocity(0.05 + 1e-6 * cycle))
    assert speeds[-1] == [0.2, 0, 0]
    assert (motion.problem == '') == is_trusted
    assert motion.moved(0.05).x == pytest.approx(0.0025 if is_trusted else 0.01, rel=0.01)
    lost = motion.drift.shift - before
    assert lost == pytest.approx(0.002 if is_trusted else 0.15 * seconds, abs=0.01)


def test_s3_odometry_that_drops_to_zero_is_distrusted_at_once():
    motion = MotionEstimator(WatchdogConfig())
    follow(motion, Velocity(0.2), 1, lambda cycle: Velocity(0.2 + 1e-6 * cycle))
    follow(motion, Velocity(0.2), 0.05, lambda _: STILL)
    assert motion.moved(0.05).x == pytest.approx(0.01)


def test_s3_stuck_odometry_is_trusted_again_only_when_it_changes():
    rig = Rig(odometry=STILL)
    assert rig.run(0.7, FORWARD)[-1].cause == 'clear'
    decision = rig.run(0.2, FORWARD)[-1]
    assert (decision.velocity, decision.stop) == (FORWARD, False)
    assert decision.reason == (
        "bad odometry: estimating motion from the commands, as 'odom' disagrees with the "
        'commands; check the encoders, and that the base obeys'
    )
    assert rig.run(3, STILL)[-1].reason.startswith('idle: no motion is requested; estimating')
    rig.odometry = Velocity(0.02)
    assert rig.step(FORWARD).cause == 'clear'


def test_s3_lost_odometry_is_reported_but_odometry_that_never_came_is_not():
    rig = Rig()
    assert rig.run(2, FORWARD)[-1].cause == 'clear'
    rig.odometry = FORWARD
    rig.step(FORWARD)
    rig.odometry = None
    assert rig.run(0.95, FORWARD)[-1].cause == 'clear'
    assert rig.run(0.15, FORWARD)[-1].detail.endswith(
        "'odom' has stopped publishing; check the driver"
    )


@pytest.mark.parametrize(('age', 'is_reported'), [(-9, False), (0.44, False), (0.46, True)])
def test_s3_an_old_stamp_is_reported(age, is_reported):
    rig = Rig()
    for _ in range(20):
        rig.watchdog.on_odometry(FORWARD, rig.now, rig.now - age)
        decision = rig.step(FORWARD)
    assert ("'odom' has old stamps" in decision.detail) == is_reported


@pytest.mark.parametrize('speed', [0.05, 0.25])
@pytest.mark.parametrize('fault', [STILL, None, Velocity(0.02)], ids=['zero', 'silent', 'frozen'])
@pytest.mark.parametrize('fails_after', [0.0, 0.3])
@pytest.mark.slow(keep=3)
def test_s3_s7_a_post_inside_the_minimum_range_is_not_hit_when_odometry_fails(
    speed, fault, fails_after
):
    drive = start(scene(HALL, posts=[0.8]), range_min=0.45)
    drive.odometry = lambda true: true if drive.distance < fails_after else fault
    decision = push(drive, 14, Velocity(speed))
    assert (decision.cause, drive.distance > 0.3) == ('obstacle', True)


def test_s3_s7_a_post_inside_the_minimum_range_is_not_hit_after_the_base_stalls():
    drive = start(scene(HALL, posts=[0.8]), range_min=0.45)
    push(drive, 9)
    drive.is_stalled = True
    push(drive, 2, BACKWARD)
    push(drive, 1, STILL)
    drive.is_stalled = False
    assert push(drive, 6).cause == 'obstacle'


@pytest.mark.parametrize(('axis', 'limit'), [('x', 0.25), ('y', 0.25), ('yaw', 1.0)])
@pytest.mark.parametrize('offset', [-0.01, 0.01])
def test_s3_a_single_jump_beyond_the_limit_is_ignored(axis, limit, offset):
    motion, jump = MotionEstimator(WatchdogConfig()), Velocity(**{axis: limit + offset})
    velocities = follow(motion, STILL, 0.1, lambda cycle: (STILL, jump)[cycle])
    assert velocities == [pytest.approx(jump if offset < 0 else STILL)]


def test_s3_impossible_odometry_stops_the_robot_only_while_it_keeps_coming():
    rig = Rig(odometry=Velocity(1000.0))
    assert rig.step(FORWARD).stop
    rig.odometry = None
    assert rig.run(1.2, FORWARD)[-1].velocity == FORWARD


@pytest.mark.parametrize(('axis', 'limit'), [('x', 3.25), ('y', 3.25), ('yaw', 7.0)])
@pytest.mark.parametrize('offset', [-0.01, 0.01])
def test_s3_odometry_far_over_top_speed_is_impossible(axis, limit, offset):
    motion = MotionEstimator(WatchdogConfig())
    motion.on_odometry(Velocity(**{axis: -limit - offset}), 1.0)
    assert motion.is_impossible(1.0) == (offset > 0)


@pytest.mark.parametrize('scale', np.arange(2, 11) / 10)
def test_s3_gazebos_first_odometry_leaves_nothing_remembered_in_a_blind_sector(scale):
    """It counts the jump from the origin to the robot's start as motion."""
    rig = Rig(odometry=STILL, footprint=RECTANGLE, max_linear_speed=2.0, allow_blind_turns=True)
    room = {'view': (-135, 135), 'background': 2.0}
    for twist in (Velocity(75.0, 56.2, 39.3), Velocity(33.4, 25.0, 17.5), STILL):
        rig.odometry = twist.scaled(scale)
        rig.step(STILL, **room)
    rig.run(1, STILL, **room)
    assert rig.step(SPIN, **room).velocity == SPIN


def test_s3_a_tiny_speed_is_noise_unless_it_is_commanded():
    for command, moved in ((0.008, 0.0008), (-0.008, 0.0)):
        motion = MotionEstimator(WatchdogConfig())
        follow(motion, Velocity(command), 0.15, lambda _: Velocity(0.008))
        assert motion.moved(0.1).x == pytest.approx(moved)


@pytest.mark.parametrize('axis', ['x', 'y'])
def test_s3_the_drift_of_distrusted_odometry_counts_from_its_last_change(axis):
    """The base may or may not have moved yet, so the estimate is 0.05 m/s for four cycles."""
    motion = MotionEstimator(WatchdogConfig())
    follow(motion, Velocity(**{axis: 0.1}), 0.2, lambda _: STILL)
    assert motion.drift.shift == 0
    follow(motion, Velocity(**{axis: 0.1}), 0.8, lambda _: STILL)
    assert motion.drift.shift == pytest.approx(0.1, abs=0.006)


@pytest.mark.parametrize('speed', [0.15, 0.25])
def test_s3_frozen_odometry_that_is_trusted_drifts_by_its_difference_from_the_command(speed):
    motion = MotionEstimator(WatchdogConfig())
    follow(motion, Velocity(0.2), 2, lambda _: Velocity(speed))
    before = motion.drift.shift
    follow(motion, Velocity(0.2), 1, lambda _: Velocity(speed))
    assert motion.drift.shift - before == pytest.approx(0.05 + 0.04 * speed)


@pytest.mark.parametrize('is_slowing', [False, True])
def test_s3_s7_a_scan_is_distorted_by_the_motion_in_half_its_sweep_and_a_cycle(is_slowing):
    motion, fast = MotionEstimator(WatchdogConfig()), Velocity(0.2, 0, 0.8)
    velocities = [fast] * 3 + [STILL] * 3 if is_slowing else [STILL] * 3 + [fast] * 3
    for cycle, velocity in enumerate(velocities):
        motion.on_odometry(velocity.scaled(1 + 1e-9 * cycle), 0.05 * cycle)
        motion.advance(0.05 * cycle, 0.05)
    observation = make_scan(0.2, scan_time=0.2).read(Lidar(), Mount(), 0.25)
    slip = 0.0 if is_slowing else 0.04 * 0.25  # over the scan's age
    assert motion.viewpoint(observation).distortion == pytest.approx(
        np.multiply((0.2, 0.8), 0.15 + slip), rel=0.01
    )


@pytest.mark.parametrize(('latency', 'seconds'), [(0.05, 0.15), (0.2, 0.35)])
def test_s3_s7_a_late_scan_may_be_a_sweep_older_than_it_seems(latency, seconds):
    motion = MotionEstimator(WatchdogConfig())
    for now in np.arange(0, 1.01, 0.05):
        motion.on_odometry(Velocity(yaw=0.8 + 1e-9 * now), now)
        motion.advance(now, 0.05)
    observation = make_scan(1 - latency, scan_time=0.2).read(Lidar(), Mount(), 1.0)
    assert motion.viewpoint(observation).late_turn == pytest.approx(0.8 * seconds)


@pytest.mark.parametrize('bearing', range(15, 90, 15))
@pytest.mark.slow(keep=1)
def test_s3_s7_a_base_does_not_move_sideways_into_a_post_whose_position_is_uncertain(bearing):
    direction = np.exp(1j * np.radians(bearing))
    settings = {'drive': 'omnidirectional', 'allow_empty_world': True}
    drive = start(
        scene(ROOM, posts=[0.8 * direction]), settings=settings, range_min=0.45, acceleration=5
    )
    push(drive, 3, STILL)
    slide = Velocity(0.25 * direction.real, 0.25 * direction.imag)
    push(drive, 1.6, slide)
    push(drive, 1, STILL)
    drive.odometry = lambda true: None
    for _ in range(12):  # in nudges, the base goes further than the commands suggest
        push(drive, 0.15, slide)
        push(drive, 0.6, STILL)
    assert drive.distance > 0.3


@pytest.mark.parametrize('seconds', [4.0, 5.5, 7.0])
@pytest.mark.slow(keep=1)
def test_s3_s7_a_base_does_not_drive_into_a_post_whose_bearing_is_uncertain(seconds):
    drive = start(scene(ROOM, posts=[0.75]), settings={'drive': 'omnidirectional'}, range_min=0.45)
    push(drive, 3, STILL)
    push(drive, 1.6)
    push(drive, 1, STILL)
    drive.is_stalled = True
    push(drive, seconds, Velocity(yaw=1.0))
    push(drive, 1, STILL)
    drive.is_stalled = False
    push(drive, 6)
    assert drive.distance > 0.3


def test_s3_odometry_that_is_frozen_at_a_low_speed_is_distrusted_at_once():
    motion = MotionEstimator(WatchdogConfig())
    follow(motion, FORWARD, 0.7, lambda _: Velocity(0.05))
    assert motion.moved(0.1).x == pytest.approx(0.025, abs=0.002)


def test_s3_the_drift_of_odometry_that_froze_counts_once_it_falls_silent():
    def drift(later):
        motion = MotionEstimator(WatchdogConfig())
        follow(motion, FORWARD, 2, lambda _: Velocity(0.15))
        motion.advance(later, 0.0)
        return motion.drift.shift

    assert drift(later=1.0) - drift(later=0.0) == pytest.approx(0.2, abs=0.02)
