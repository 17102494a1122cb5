"""S1, S2, S4 and S10: independence, stale commands and clocks, speed limits and the latch."""

import math
import subprocess
import sys
from pathlib import Path

import pytest
from watchdog_rig import FORWARD, RECTANGLE, SPIN, STILL, Rig, first_decision, make_scan

from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.status import Level
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.safety.clock import ClockMonitor
from grid_astar_planner.safety.watchdog import PERIOD


def test_s1_the_watchdog_loads_no_planning_code():
    script = 'import sys, grid_astar_planner.safety.watchdog; print(*sys.modules)'
    root = Path(__file__).parents[2]
    modules = subprocess.check_output([sys.executable, '-c', script], cwd=root, text=True).split()
    ours = {name.split('.')[1] for name in modules if name.startswith('grid_astar_planner.')}
    assert ours == {'model', 'people', 'safety', 'sensing', 'settings'}


def test_s1_the_cycle_is_20_hz():
    assert PERIOD == 1 / 20


@pytest.mark.parametrize('request_', [None, STILL])
def test_s2_an_idle_robot_is_not_stopped_even_beside_an_obstacle(request_):
    decision = first_decision(request_, {0: 0.23})
    assert (decision.level, decision.stop, decision.cause) == (Level.OK, False, 'idle')


@pytest.mark.parametrize('pause', [0.1, 0.49, 0.5, 0.51, 2.0])
def test_s2_a_request_times_out(pause):
    rig = Rig()
    rig.step(FORWARD)
    decision = rig.step(None, elapsed=pause)
    assert decision.velocity == (FORWARD if pause <= 0.5 else STILL)
    assert not decision.stop


@pytest.mark.parametrize(('age', 'live'), [(-9.0, True), (0.49, True), (0.51, False)])
def test_s2_a_stamped_request_is_as_old_as_its_stamp_says(age, live):
    rig = Rig()
    rig.watchdog.on_request(FORWARD, rig.now, stamp=rig.now - age)
    assert (rig.step(None, elapsed=0).velocity == FORWARD) == live
    assert rig.step(None, elapsed=0.51).velocity == STILL


@pytest.mark.parametrize('value', [math.nan, math.inf, -math.inf])
@pytest.mark.parametrize('axis', Velocity._fields)
def test_s2_a_request_that_is_not_finite_gives_zero_at_once(value, axis):
    rig = Rig()
    rig.step(FORWARD)
    decision = rig.step(FORWARD._replace(**{axis: value}))
    assert decision.velocity == STILL
    assert (decision.level, decision.cause) == (Level.WARN, 'bad request')
    assert 'not finite' in decision.detail
    assert rig.run(0.6, FORWARD)[-1].velocity == FORWARD


@pytest.mark.parametrize(
    ('request_', 'output'),
    [
        ((0.249, 0, 0.999), (0.249, 0, 0.999)),
        ((0.251, 0, 0), (0.25, 0, 0)),
        ((0, 0, -1.001), (0, 0, -1)),
        ((-1, 0, 2), (-0.25, 0, 0.5)),
        ((0.2, 0, -4), (0.05, 0, -1)),
        ((3, -4, 10), (0.15, -0.2, 0.5)),
        ((1e300, 0, 1e300), (0.25, 0, 0.25)),
        ((1.7e308, 1.7e308, 0), (0, 0, 0)),
    ],
)
def test_s4_speed_is_limited_on_the_same_curve(request_, output):
    assert first_decision(Velocity(*request_)).velocity == pytest.approx(output)


def test_s4_no_rounding_takes_the_output_over_a_limit():
    for step in range(1, 2000):
        limited = Velocity(0.3 + step / 997, 0, 0).limited(0.3, 0.7)
        assert 0.3 - 1e-12 < limited.x <= 0.3
        assert Velocity(yaw=0.7 + step / 997).limited(0.3, 0.7).yaw <= 0.7


def test_s4_the_limited_request_is_the_one_that_is_checked():
    assert first_decision(Velocity(5.0), {0: 0.4}).velocity == FORWARD


def after_emergency_stop(**settings):
    rig = Rig(**settings)
    rig.step(FORWARD)
    rig.watchdog.on_request(STILL, rig.now)
    rig.watchdog.on_emergency_stop(True)
    rig.watchdog.on_emergency_stop(False)
    return rig


def test_s10_false_alone_is_no_stop():
    rig = Rig()
    rig.watchdog.on_emergency_stop(False)
    assert rig.step(FORWARD).velocity == FORWARD


@pytest.mark.parametrize('request_', [None, FORWARD, SPIN])
@pytest.mark.parametrize('readings', [None, {0: 0.3}])
def test_s10_s12_an_emergency_stop_latches_as_an_error(request_, readings):
    for decision in after_emergency_stop().run(3, request_, readings):
        assert (decision.velocity, decision.stop, decision.level) == (STILL, True, Level.ERROR)
        assert decision.reason == (
            'emergency stop: send false on emergency_stop, then call watchdog/reset'
        )


def test_s10_a_reset_is_refused_while_the_button_is_down():
    rig = after_emergency_stop()
    rig.watchdog.on_emergency_stop(True)
    success, message = rig.watchdog.reset(rig.now)
    assert (success, message.startswith('emergency_stop is still true')) == (False, True)
    assert rig.step(FORWARD).level == Level.ERROR


def test_s10_a_reset_is_refused_while_a_fault_remains():
    rig = after_emergency_stop()
    success, message = rig.watchdog.reset(rig.now + 0.6)
    assert not success
    assert message.startswith('stale scan')
    assert rig.step(FORWARD, elapsed=0.7).level == Level.ERROR


def test_s10_an_obstacle_does_not_prevent_a_reset():
    rig = after_emergency_stop()
    rig.step(FORWARD, {0: 0.3})
    assert rig.watchdog.reset(rig.now) == (True, 'released')
    assert rig.step(FORWARD, {0: 0.3}).level == Level.WARN


def test_s10_requests_from_before_the_reset_are_dropped():
    rig = after_emergency_stop()
    rig.step(FORWARD)
    rig.watchdog.reset(rig.now)
    assert {decision.velocity for decision in rig.run(0.55, None)} == {STILL}
    rig = after_emergency_stop()
    rig.watchdog.reset(rig.now)
    assert rig.step(None).cause == 'idle'
    rig.watchdog.on_request(FORWARD, rig.now, stamp=rig.now - 0.06)
    assert rig.step(None).cause == 'idle'


def test_s10_a_request_at_the_moment_of_the_reset_counts():
    rig = after_emergency_stop()
    rig.watchdog.reset(rig.now)
    assert rig.step(FORWARD, elapsed=0, silent=['scan']).cause == 'clear'


@pytest.mark.parametrize('wait', [0, 5])
@pytest.mark.parametrize('ramp_time', [1.0, 2.0])
def test_s10_speed_ramps_up_from_zero_however_long_after_the_reset(wait, ramp_time):
    rig = after_emergency_stop(**{} if ramp_time == 1 else {'ramp_time': ramp_time})
    rig.step(STILL)
    rig.watchdog.reset(rig.now)
    rig.run(wait, STILL)
    for cycle, decision in enumerate(rig.run(3, Velocity(0.2, 0.1, 1))):
        fraction = min(cycle * 0.05 / ramp_time, 1)
        assert decision.velocity == pytest.approx((0.2 * fraction, 0.1 * fraction, fraction))


def test_s10_the_ramp_starts_at_zero_even_if_nothing_was_decided_during_the_stop():
    rig = after_emergency_stop()
    rig.watchdog.reset(rig.now)
    assert rig.step(FORWARD, elapsed=0.4).velocity == STILL


def test_s10_an_interrupted_ramp_starts_again_and_a_finished_one_does_not():
    rig = after_emergency_stop()
    rig.watchdog.reset(rig.now)
    rig.run(0.9, FORWARD)
    rig.step(FORWARD, {(0, 1): 0.25})
    speeds = [decision.velocity.x for decision in rig.run(2, FORWARD) if not decision.stop]
    assert speeds[:2] == pytest.approx([0, 0.0125])
    rig.step(STILL)
    assert rig.step(FORWARD).velocity == FORWARD


def test_s10_a_needless_reset_disturbs_nothing():
    rig = Rig()
    rig.step(FORWARD)
    assert rig.watchdog.reset(rig.now) == (True, 'nothing was latched')
    assert rig.step(None).velocity == FORWARD


def test_s10_a_second_publisher_latches_a_fault_that_names_it():
    rig = Rig()
    rig.watchdog.latch.on_other_publishers([])
    assert rig.step(FORWARD).velocity == FORWARD
    rig.watchdog.latch.on_other_publishers(['/dock', '/teleop'])
    assert rig.watchdog.reset(rig.now) == (False, '/dock, /teleop still publishes on cmd_vel')
    rig.watchdog.latch.on_other_publishers([])
    decision = rig.run(2, FORWARD)[-1]
    assert (decision.level, decision.cause) == (Level.ERROR, 'second publisher')
    assert '/dock, /teleop' in decision.reason
    assert rig.watchdog.reset(rig.now)[0]
    rig.step(STILL)
    assert rig.run(2, FORWARD)[-1].velocity == FORWARD


def drive_by_clocks(watchdog, times):
    """Return a decision for each (ROS time, steady time), with a scan whenever ROS time moves."""
    decisions, last = [], None
    for now, steady in times:
        if now != last:
            watchdog.on_observation(make_scan(now).read(Lidar(), Mount(), now))
        watchdog.on_request(FORWARD, now)
        decisions.append(watchdog.decide(now, steady))
        last = now
    return decisions


@pytest.mark.parametrize('stall', [0.1, 0.5, 0.51, 60.0])
def test_s2_the_robot_stops_when_ros_time_stalls(stall):
    decision = drive_by_clocks(Rig().watchdog, [(7.0, 2.0), (7.0, 2.05), (7.0, 2 + stall)])[-1]
    assert decision.velocity == (FORWARD if stall <= 0.5 else STILL)
    assert decision.reason.startswith('clock: ROS time stands still') == decision.stop


@pytest.mark.parametrize('jump', [-100.0, -0.001, 0.001, 0.75, 0.76, 1e9])
def test_s2_the_robot_stops_when_ros_time_jumps_and_then_recovers(jump):
    times = [(500.0, 1.0), *((500 + jump + i * 0.05, 1.25 + i * 0.05) for i in range(15))]
    decisions = drive_by_clocks(Rig().watchdog, times)
    jumped = not 0 < jump <= 0.75
    assert [decision.stop for decision in decisions[1:10]] == [jumped] * 9
    assert (decisions[1].reason == f'clock: ROS time jumped by {jump:+.2f} s') == jumped
    assert decisions[1].level == (Level.WARN if jumped else Level.OK)
    assert decisions[-1].velocity == FORWARD


def test_s2_inputs_from_before_a_jump_back_in_time_are_dropped():
    rig = Rig(odometry=Velocity(1.0))
    rig.step(FORWARD)
    rig.odometry = None
    rig.step(None, elapsed=-100, silent=['scan'])
    assert rig.step(None, silent=['scan']).cause == 'no scan'
    assert rig.run(1, None, {0: 0.5})[-1].cause == 'idle'


def test_s2_a_reset_is_refused_while_ros_time_stalls():
    rig = after_emergency_stop()
    assert rig.watchdog.reset(rig.now, rig.now + 1)[1].startswith('clock')


@pytest.mark.parametrize('pace', [0.02, 0.3, 1.0, 3.0])
def test_s2_a_slow_or_fast_simulation_is_no_fault(pace):
    watchdog, scanned = Rig().watchdog, -1.0
    for cycle in range(400):
        steady = cycle * 0.05
        now = math.floor(steady * pace * 200) / 200
        if now - scanned >= 0.2:
            scanned = now
            watchdog.on_observation(make_scan(now).read(Lidar(), Mount(), now))
            watchdog.on_request(FORWARD, now)
        assert watchdog.decide(now, steady).velocity == FORWARD


@pytest.mark.parametrize(
    ('step', 'elapsed'), [(0.02, 0.02), (0.59, 0.59), (0.61, 0.1), (-0.01, 0.1)]
)
def test_s2_elapsed_time_follows_ros_time_unless_that_jumps(step, elapsed):
    clock = ClockMonitor(timeout=0.5)
    clock.advance(now=0.05, steady=0.1)
    assert clock.advance(0.05 + step, 0.2) == pytest.approx(elapsed)


@pytest.mark.parametrize('jump', [-2.0, 2.0])
def test_s10_a_jump_of_the_clock_is_no_pause_of_a_held_request(jump):
    rig = Rig()
    rig.step(FORWARD)
    rig.watchdog.on_emergency_stop(True, b'button', 1)
    rig.watchdog.on_emergency_stop(False, b'button', 2)
    assert rig.watchdog.reset(rig.now)[0]
    steady = rig.now
    rig.now += jump
    for _ in range(40):
        rig.now, steady = rig.now + 0.05, steady + 0.05
        rig.watchdog.on_observation(make_scan(rig.now).read(Lidar(), Mount(), rig.now))
        for _ in range(2):
            rig.watchdog.decide(rig.now, steady)
        rig.watchdog.on_request(FORWARD, rig.now)
        decision = rig.watchdog.decide(rig.now, steady)
    assert decision.cause == 'old request'


@pytest.mark.parametrize('footprint', ['', RECTANGLE])
@pytest.mark.parametrize('tiny', [Velocity(-1e-310, 0, 0.5), Velocity(0, 0, 1e-320)])
def test_s2_a_part_of_a_request_that_has_decayed_to_nothing_counts_as_zero(footprint, tiny):
    decisions = [
        Rig(footprint=footprint).step(request, view=(-120, 120))
        for request in (tiny, Velocity(yaw=round(tiny.yaw, 1)))
    ]
    assert decisions[0] == decisions[1]


def test_s10_a_held_request_counts_at_a_reset_though_its_stamp_has_aged():
    rig = Rig()
    rig.watchdog.on_emergency_stop(True, b'button', 1)
    rig.watchdog.on_emergency_stop(False, b'button', 2)
    rig.watchdog.on_request(FORWARD, rig.now, rig.now - 0.3)
    rig.run(0.25, None)
    assert rig.watchdog.reset(rig.now)[0]
    assert rig.step(FORWARD).cause == 'old request'
