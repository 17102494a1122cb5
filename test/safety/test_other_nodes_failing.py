"""S2 and S10: the stop holds whatever other publishers do."""

import math

import pytest
from watchdog_rig import FORWARD, STILL, Rig, make_scan

from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.status import Level
from grid_astar_planner.safety.stop_sources import StopSources


class Buttons:
    """Publishers on emergency_stop. Under some middleware the graph has other ids for them."""

    def __init__(self, same_ids):
        self.rig, self._present, self._stamp = Rig(), set(), 0
        self._prefix = b'' if same_ids else b'graph '
        self.rig.step(None)

    def send(self, name, pressed, *, listed=True):
        self._present |= {name} if listed else set()
        self._list()
        self._stamp += 1
        self.rig.watchdog.on_emergency_stop(pressed, name.encode(), self._stamp)

    def send_once(self, name, pressed):
        self.send(name, pressed)
        self.leave(name)

    def leave(self, name):
        self._present.remove(name)
        for _ in range(2):
            self._list()

    def resets(self):
        return self.rig.watchdog.reset(self.rig.now)[0]

    def _list(self):
        ids = [self._prefix + name.encode() for name in self._present]
        self.rig.watchdog.latch.sources.on_publishers(ids)


@pytest.fixture(params=[True, False], ids=['same ids', 'other ids'])
def buttons(request):
    return Buttons(request.param)


def test_s10_no_other_source_releases_a_button_that_is_held(buttons):
    buttons.send('remote', False)
    buttons.send('button', True)
    buttons.send('remote', False)
    buttons.send_once('terminal', False)
    assert not buttons.resets()
    buttons.send('button', False)
    assert buttons.resets()


def test_s10_each_of_several_buttons_must_be_released(buttons):
    for name in 'abc':
        buttons.send(name, True)
    for left, name in zip((3, 2, 1), 'bca', strict=True):
        assert f'at {left} of its sources' in buttons.rig.watchdog.reset(buttons.rig.now)[1]
        buttons.send(name, False)
    assert buttons.resets()


@pytest.mark.parametrize('with_remote', [False, True])
def test_s10_a_publisher_that_exits_while_pressed_is_released_only_by_a_new_one(
    buttons, with_remote
):
    def remote():
        if with_remote:
            buttons.send('remote', False)

    remote()
    buttons.send_once('first terminal', True)
    remote()
    assert not buttons.resets()
    buttons.send_once('second terminal', False)
    assert buttons.resets()


def test_s10_a_remote_that_came_after_the_press_does_not_release_a_button_that_drops_out(buttons):
    buttons.send('button', True)
    buttons.send('remote', False)
    buttons.leave('button')
    buttons.send('remote', False)
    assert not buttons.resets()


def test_s10_a_source_that_the_graph_never_listed_can_be_released(buttons):
    buttons.send('quick', True, listed=False)
    buttons.send_once('terminal', False)
    assert buttons.resets()


def test_s10_another_publishers_exit_releases_nothing_if_the_graph_has_the_same_ids():
    buttons = Buttons(same_ids=True)
    buttons.send('remote', False)
    buttons.send('button', True)
    buttons.leave('remote')
    buttons.send('terminal', False, listed=False)
    assert not buttons.resets()


def test_s10_a_late_copy_of_an_old_message_releases_nothing():
    rig = Rig()
    rig.step(None)
    for pressed, stamp in ((True, 1), (False, 2), (True, 3), (True, 1), (False, 2)):
        rig.watchdog.on_emergency_stop(pressed, b'button', stamp)
    assert not rig.watchdog.reset(rig.now)[0]


def test_s10_a_message_of_unknown_origin_stops_but_releases_nothing():
    rig = Rig()
    rig.watchdog.on_emergency_stop(True, source=None)
    assert rig.step(FORWARD).level == Level.ERROR
    rig.watchdog.on_emergency_stop(True)
    rig.watchdog.on_emergency_stop(False, source=None)
    assert not rig.watchdog.reset(rig.now)[0]


@pytest.mark.parametrize('pause', [[STILL], [None] * 11])
def test_s10_requests_that_go_on_through_a_reset_start_nothing_until_they_pause(pause):
    rig = Rig()
    for pressed in (True, False):
        rig.watchdog.on_emergency_stop(pressed)
    rig.step(FORWARD)
    assert rig.watchdog.reset(rig.now)[0]
    held = {
        (decision.cause, decision.stop, decision.velocity) for decision in rig.run(60, FORWARD)
    }
    assert held == {('old request', True, STILL)}
    for request in pause:
        rig.step(request)
    assert rig.run(1.1, FORWARD)[-1].velocity == FORWARD


def test_s10_a_second_publisher_on_a_sensors_topic_latches():
    rig = Rig()
    rig.watchdog.latch.on_sensor_publishers('scan', ['/lidar'])
    assert rig.step(FORWARD).velocity == FORWARD
    rig.watchdog.latch.on_sensor_publishers('scan', ['/bag', '/lidar'])
    rig.watchdog.latch.on_sensor_publishers('odom', [])
    assert rig.watchdog.reset(rig.now) == (False, "/bag and /lidar still publish on 'scan'")
    rig.watchdog.latch.on_sensor_publishers('scan', ['/bag'])
    decision = rig.run(1, FORWARD)[-1]
    assert (decision.level, decision.velocity) == (Level.ERROR, STILL)
    assert decision.reason.startswith(
        "second publisher: leave only one of /bag and /lidar on 'scan'"
    )
    assert rig.watchdog.reset(rig.now)[0]


def drive_with(rig, mount, seconds=1.0):
    for _ in range(round(seconds / 0.05)):
        rig.watchdog.on_observation(make_scan(rig.now).read(Lidar(), mount, rig.now))
        decision = rig.step(FORWARD, silent=['scan'])
    return decision


@pytest.mark.parametrize(
    ('mount', 'words'),
    [
        (Mount(0.1, 0, math.pi), 'by 0.00 m and 180 deg;'),
        (Mount(5.1), 'by 5.00 m and 0 deg;'),
        (Mount(0.1, 0.011), 'by 0.01 m'),
        (Mount(0.1, 0, -0.011), 'and 1 deg'),
        (Mount(0.1, upside_down=True), 'by 0.00 m and 180 deg;'),
    ],
)
def test_s2_a_changed_mounting_stops_the_robot_until_it_is_restored(mount, words):
    rig = Rig()
    assert drive_with(rig, Mount(0.1)).velocity == FORWARD
    decision = drive_with(rig, mount, 5)
    assert (decision.cause, decision.velocity) == ('bad mounting', STILL)
    assert words in decision.detail
    assert drive_with(rig, Mount(0.1)).velocity == FORWARD


def test_s2_a_mounting_cannot_creep_away_in_small_steps():
    rig = Rig()
    causes = [drive_with(rig, Mount(0.004 * step, 0, math.tau)).cause for step in range(5)]
    assert causes == ['clear'] * 3 + ['bad mounting'] * 2


@pytest.mark.parametrize(('x', 'possible'), [(-0.51, True), (-0.53, False), (5.0, False)])
def test_s2_a_lidar_cannot_be_far_outside_the_body(x, possible):
    rig = Rig()
    assert ('m outside the body' in drive_with(rig, Mount(x)).reason) != possible
    assert drive_with(rig, Mount()).stop == possible


def test_s10_a_press_whose_source_was_never_listed_is_released_by_a_new_listed_source():
    sources = StopSources()
    sources.on_publishers([b'remote'])
    sources.on_message(True, b'gone at once', 1)
    sources.on_publishers([b'remote', b'terminal'])
    sources.on_message(False, b'terminal', 2)
    assert sources.pressed_count == 0
