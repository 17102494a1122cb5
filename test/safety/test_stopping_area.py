"""The stopping area, and the dead reckoning that says where it starts."""

import math

import numpy as np
import pytest
from watchdog_rig import FORWARD, RECTANGLE, Rig

from grid_astar_planner.model.geometry import Pose, as_points
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.stopping import Obstacles, StoppingArea, StoppingInputs
from grid_astar_planner.model.velocity import REST, DeadReckoning, Velocity

FAST = Robot(max_linear_speed=2.0, max_angular_speed=2.0, linear_deceleration=1.0)


def on_arc(length, turn, lateral=0.0):
    """Return the point that lies `lateral` to the left of the end of an arc."""
    radius = length / turn
    return [(radius - lateral) * math.sin(turn), radius - (radius - lateral) * math.cos(turn)]


@pytest.mark.parametrize('footprint', ['', RECTANGLE])
def test_point_in_way_agrees_with_the_watchdog(footprint):
    random, answers = np.random.default_rng(3), []
    for _ in range(150):
        request, current = (Velocity(*random.uniform(-1, 1, 3) * (0.2, 0.1, 1)) for _ in 'ab')
        current = Velocity(*(part if abs(part) > 0.01 else 0 for part in current))
        bearing, reading = random.integers(360), random.uniform(0.37, 0.5)
        reading -= 0 if footprint else 0.14
        age, rig = random.random() / 4, Rig(footprint=footprint, odometry=current)
        for cycle, wanted in enumerate([current] * 6 + [request]):
            rig.odometry = current.scaled(1 + 1e-12 * cycle)  # real odometry is never frozen
            decision = rig.step(wanted, {bearing: reading} if cycle > 4 else {}, age=age)
        point = Pose(yaw=math.radians(bearing)).to_parent([[reading, 0]])
        area = StoppingArea(rig.config.robot)
        answers.append(area.point_in_way(request, point, age, current) is None)
        assert answers[-1] or decision.velocity != request
        # With the follower's lookahead, a free request is never refused.
        if not any(area.point_in_way(v, point, age, current, 0.45) for v in (current, request)):
            assert decision.velocity == request
    assert 10 < sum(answers) < 140


def test_nothing_is_in_the_way_on_an_empty_floor():
    assert not StoppingArea(Robot()).point_in_way(FORWARD, np.empty((0, 2)), 0.1)


def test_points_may_be_whole_numbers():
    area = StoppingArea(Robot(robot_radius=0.9))
    assert area.point_in_way(FORWARD, [[1, 0]], 0.0)
    assert not area.point_in_way(FORWARD, [[2, 0]], 0.0)


@pytest.mark.parametrize('moved', [Pose(0.6, 0, 0), Pose(0, 0.6, 1.5), Pose(-0.4, -0.5, -2.0)])
@pytest.mark.parametrize(('ahead', 'in_the_way'), [(0.36, True), (0.365, False)])
def test_s5_the_area_starts_where_the_robot_has_got_to_since_the_scan(moved, ahead, in_the_way):
    """The robot rolls 0.1125 m, and has 0.25 m of radius and margin."""
    area, inputs = StoppingArea(Robot()), StoppingInputs(FORWARD, REST, 0.0, moved)
    points = as_points(moved.to_parent([[ahead, 0]]))
    near = points[np.abs(points) < area.reach(inputs)]
    assert (area.first_in_way(Obstacles.of(area.body, near), inputs) is not None) == in_the_way


def test_s5_a_long_body_runs_wide_even_in_a_slight_turn():
    area = StoppingArea(Robot(footprint='[[3, 0.2], [-0.2, 0.2], [-0.2, -0.2], [3, -0.2]]'))
    curve, turn = Velocity(0.25, 0, 0.03), 0.03 * (0.2 + 0.03 / 2 / 2)
    beside_the_nose = Pose(*on_arc(0.1125, turn), turn).to_parent([[3, -0.222]])
    assert area.point_in_way(curve, beside_the_nose, 0.0, curve)


def test_s5_a_base_that_brakes_its_turn_first_runs_wide():
    area, curve = StoppingArea(FAST), Velocity(2.0, 0, 1.0)
    # It rolls 2.4 m, but turns for only 0.2 s and half of its 0.5 s of braking.
    assert area.point_in_way(curve, [on_arc(2.4, 0.45, lateral=-0.245)], 0.0, curve)
    assert not area.point_in_way(curve, [on_arc(2.4, 0.45, lateral=-0.255)], 0.0, curve)


@pytest.mark.parametrize('speed', np.linspace(0.25, 0.7, 10))
def test_s5_running_wide_costs_at_most_a_quarter_of_the_margin(speed):
    curve, length = Velocity(speed, 0, 0.6), speed * (0.2 + speed)
    point = on_arc(length, 0.6 * 0.35, lateral=-0.242)
    assert StoppingArea(Robot()).point_in_way(curve, [point], 0.0, curve)


def test_s5_a_base_that_brakes_along_its_curve_takes_as_long_as_its_slower_brake():
    area = StoppingArea(Robot(angular_deceleration=0.1))
    curve = Velocity(0.25, 0, 0.4)  # 0.2 s, and half of 4 s
    assert area.point_in_way(curve, [on_arc(0.55, 0.88, lateral=-0.245)], 0.0, curve)
    assert not area.point_in_way(curve, [on_arc(0.55, 0.88, lateral=-0.255)], 0.0, curve)


@pytest.mark.parametrize(('speed', 'braking'), [(0.5, 0.25), (1.0, 0.5), (2.0, 0.5), (3.0, 4.0)])
def test_s5_nothing_hides_between_the_current_curve_and_the_requested_one(speed, braking):
    duration = 0.2 + speed / braking / 2
    rate = 0.6 / duration
    # Brakes that are matched like this keep the curve.
    robot = Robot(linear_deceleration=braking, angular_deceleration=rate * braking / speed)
    area, left, right = StoppingArea(robot), Velocity(speed, 0, rate), Velocity(speed, 0, -rate)
    for turn in np.linspace(-0.6, 0.6, 40):
        end = Pose(*on_arc(speed * duration, turn), turn)
        assert area.point_in_way(left, end.to_parent([[0.235, 0]]), 0.0, right)
        assert not area.point_in_way(left, end.to_parent([[0.3, 0]]), 0.0, right)


def test_s5_a_base_may_turn_on_before_it_picks_up_speed():
    area, request, spin = StoppingArea(FAST), Velocity(1.0, 0, 2.0), Velocity(yaw=2.0)
    point = Pose(yaw=0.4).to_parent([on_arc(0.5, 1.0, lateral=0.245)])
    assert area.point_in_way(request, point, 0.0, spin)
    assert not area.point_in_way(request, point, 0.0, request)


def test_s5_a_wild_measured_speed_takes_bounded_work():
    wild = Velocity(99.0, 0, 99.0)
    assert StoppingArea(Robot()).point_in_way(FORWARD, [[1, 1]], 0.1, wild)


def test_dead_reckoning_gives_the_motion_over_any_recent_span():
    track = DeadReckoning(memory=3.0)
    track.extend(Velocity(5.0, 1.0, 1.0), 7.0)
    track.extend(Velocity(1.0), 1.0)
    track.extend(Velocity(yaw=math.pi / 2), 1.0)
    track.extend(Velocity(2.0), 0.5)
    assert track.moved(0.0) == pytest.approx((0, 0, 0))
    assert track.moved(0.25) == pytest.approx((0.5, 0, 0))
    assert track.moved(1.0) == pytest.approx((0.5**0.5, 0.5**0.5, math.pi / 4))
    assert track.moved(2.0) == pytest.approx((0.5, 1, math.pi / 2))
    assert track.moved(2.5) == pytest.approx((1, 1, math.pi / 2))


def test_dead_reckoning_forgets_what_is_older_than_its_memory():
    track = DeadReckoning(memory=1.0)
    track.extend(Velocity(100.0), 1.0)
    track.extend(Velocity(1.0), 1.25)
    assert track.moved(2.0) == pytest.approx((2, 0, 0))
