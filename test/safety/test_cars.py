"""The watchdog limits requests to what a car can drive, and checks the area that a car sweeps."""

import cmath
import math

import numpy as np
import pytest
from hostile_drives import LONG_CAR
from watchdog_rig import STILL, Rig, first_decision

from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.status import Level
from grid_astar_planner.model.stopping import Obstacles, StoppingArea, StoppingInputs
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.safety.motion import MotionEstimator
from grid_astar_planner.settings.watchdog import WatchdogConfig

BODY = {'footprint': LONG_CAR, 'max_linear_speed': 1.0, 'linear_deceleration': 1.0}
CAR = BODY | {'drive': 'ackermann', 'minimum_turning_radius': 1.25, 'steering_time': 1.0}
LEFT, AHEAD = Velocity(1.0, 0.0, 0.8), Velocity(1.0)


def is_free(settings, point, request, current=STILL, steering=()):
    area = StoppingArea(WatchdogConfig().changed(**settings).robot)
    inputs = StoppingInputs(request, current, 0.0, Pose(), steering=steering)
    return area.first_in_way(Obstacles.of(area.body, np.array([point])), inputs) is None


@pytest.mark.parametrize(
    ('asked', 'passed'),
    [
        ((0.5, 0.0, 0.39), (0.5, 0.0, 0.39)),
        ((0.5, 0.0, 0.41), (0.5, 0.0, 0.4)),
        ((-0.5, 0.0, 9.0), (-0.5, 0.0, 0.4)),
        ((0.5, 9.0, -9.0), (0.5, 0.0, -0.4)),
        ((4.0, 0.0, 2.0), (1.0, 0.0, 0.5)),
    ],
)
def test_s4_a_request_is_limited_to_the_turning_radius_and_never_goes_sideways(asked, passed):
    decision = first_decision(Velocity(*asked), settings=CAR)
    assert (decision.cause, decision.velocity) == ('clear', pytest.approx(passed))


@pytest.mark.parametrize('asked', [Velocity(yaw=0.5), Velocity(y=0.2), Velocity(5e-324, 0, 1)])
def test_s4_s12_a_turn_on_the_spot_or_a_slide_is_refused_and_delays_nothing(asked):
    rig = Rig(**CAR)
    decision = rig.step(asked)
    assert (decision.level, decision.velocity) == (Level.WARN, STILL)
    assert decision.reason == 'bad request: a car cannot turn on the spot or move sideways'
    assert rig.step(STILL).cause == 'idle'
    assert rig.step(AHEAD).velocity == AHEAD


@pytest.mark.parametrize('asked', [Velocity(0.5, math.nan), Velocity(0.5, 0.0, math.inf)])
def test_s2_a_cars_limits_do_not_hide_a_request_that_is_not_finite(asked):
    assert 'not finite' in first_decision(asked, settings=CAR).detail


def test_s5_slowing_keeps_the_curve():
    decision = first_decision(LEFT, {range(-5, 30): 1.3}, settings=CAR)
    assert decision.cause == 'slowed'
    assert decision.velocity.yaw / decision.velocity.x == pytest.approx(0.8)


def test_s5_the_wheels_count_at_their_earlier_angle_until_they_have_had_time_to_turn():
    """The car stops after steering left, then must drive straight past a post on its left."""

    def cause_after(pause):
        rig = Rig(odometry=STILL, **CAR)
        rig.run(0.5, LEFT.scaled(0.005))
        rig.run(pause, STILL)
        return rig.step(AHEAD, {range(20, 23): 1.3}).cause

    assert [cause_after(pause) for pause in (0.1, 0.9, 1.5)] == ['slowed', 'slowed', 'clear']


def test_s5_a_stop_in_a_bend_may_run_straight_on():
    outside = 1.25 - 0.3j
    assert is_free(BODY, outside, LEFT, LEFT)
    assert not is_free(CAR, outside, LEFT, LEFT)
    assert is_free(CAR, outside - 0.15j, LEFT, LEFT)


def test_s5_a_car_stops_turning_when_it_stops_driving():
    slow, inside, weak = LEFT.scaled(0.5), 0.8 + 0.8j, {'angular_deceleration': 0.1}
    assert not is_free(BODY | weak, inside, slow, slow)
    assert is_free(CAR | weak, inside, slow, slow)


@pytest.mark.parametrize('seed', [*range(30), 159, 340])  # the last two end between two sweeps
def test_s5_the_stopping_area_contains_a_car_that_steers_and_brakes_at_any_moment(seed):
    """Follow the car's corners in small steps, as the wheels obey the request and then centre."""
    random = np.random.default_rng(seed)
    speed = random.choice([-1, 1]) * random.uniform(0.4, 1)
    wheels, asked = random.choice([-0.8, -0.3, 0.0, 0.8], 2)
    corners = np.array([0.8 + 0.37j, -0.17 + 0.37j, -0.17 - 0.37j, 0.8 - 0.37j])
    step, rate = 0.005, random.choice([0.8, 3.0, 100.0])
    steers_at, stops_at = np.sort(random.uniform(0, 0.6, 2))
    position, yaw, curvature, touched = 0j, 0.0, wheels, []
    for time in np.arange(0, stops_at + abs(speed), step):
        wanted = wheels if time < steers_at else asked if time < stops_at else 0.0
        curvature += np.clip(wanted - curvature, -rate * step, rate * step)
        distance = math.copysign(abs(speed) - max(time - stops_at, 0), speed) * step
        position, yaw = position + cmath.rect(distance, yaw), yaw + distance * curvature
        touched.extend(position + corners * cmath.rect(1, yaw))
    area = StoppingArea(WatchdogConfig().changed(**CAR).robot)
    points = np.array(touched)[area.body.clearance(np.array(touched)) > 0.03][::5]
    assert points.size
    inputs = StoppingInputs(
        Velocity(speed, 0.0, speed * asked), STILL, 0.0, Pose(), 0.4, (wheels,)
    )
    for point in points:
        assert area.first_in_way(Obstacles.of(area.body, np.array([point])), inputs)


def test_s3_wheels_that_keep_their_angle_while_the_car_brakes_are_allowed_for():
    rig = Rig(**CAR)
    rig.run(2.0, LEFT)
    rig.run(1.0, STILL)
    assert rig.watchdog.motion.steering == pytest.approx((0.0, 0.8))
    rig.run(1.6, STILL)
    assert rig.watchdog.motion.steering == (0.0, 0.0)


def test_s3_odometry_that_lags_with_the_steering_is_trusted():
    rig = Rig(odometry=AHEAD, **CAR)
    rig.run(1.0, AHEAD)
    for cycle in range(40):
        rig.odometry = Velocity(1.0 - cycle * 1e-4, 0.0, 0.8 * np.clip((cycle - 3) / 20, 0, 1))
        assert rig.step(LEFT).cause == 'clear'
    for cycle in range(20):
        rig.odometry = Velocity(1.0 - cycle * 1e-4)
        decision = rig.step(LEFT)
    assert decision.cause == 'bad odometry'


@pytest.mark.parametrize('settings', [CAR, {'wheelbase': 0.65}])
def test_publish_ackermann_needs_a_car_and_its_wheelbase(settings):
    with pytest.raises(ValueError, match='needs drive ackermann and a wheelbase'):
        WatchdogConfig().changed(publish_ackermann=True, **settings)


def test_the_steering_is_taken_to_straighten_from_full_lock_in_steering_time():
    config = WatchdogConfig().changed(**CAR | {'steering_time': 2.0})
    motion = MotionEstimator(config)
    for command, seconds in ((LEFT, 3.0), (AHEAD, config.robot.reaction_time + 1.0)):
        motion.command = command
        motion.advance(0.0, seconds)
    assert max(motion.steering) == pytest.approx(0.4)
