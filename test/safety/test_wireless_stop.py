"""With emergency_stop_timeout, silence on the emergency stop latches it."""

from watchdog_rig import FORWARD, STILL, Rig

from grid_astar_planner.model.status import Level


def hear(rig, seconds, *sources, request=FORWARD):
    for _ in range(round(seconds * 20)):
        for source in sources:
            rig.watchdog.on_emergency_stop(False, source, round(rig.now * 1e9))
        decision = rig.step(request)
    return decision


def test_s10_the_robot_waits_for_the_remote_and_latches_when_that_goes_out_of_range():
    rig = Rig(emergency_stop_timeout=0.5)
    assert hear(rig, 5)[:2] == (Level.WARN, 'emergency stop')
    assert hear(rig, 1, b'remote').velocity == FORWARD
    assert hear(rig, 0.45).velocity == FORWARD
    lost = hear(rig, 0.15)
    assert (lost.level, 'emergency_stop_timeout' in lost.detail) == (Level.ERROR, True)
    assert rig.watchdog.reset(rig.now)[0] is False
    assert hear(rig, 1, b'remote', request=STILL).level == Level.ERROR
    assert rig.watchdog.reset(rig.now) == (True, 'released')
    assert hear(rig, 2, b'remote').velocity == FORWARD


def test_s10_a_wired_button_does_not_hide_the_remotes_silence():
    rig = Rig(emergency_stop_timeout=0.5)
    assert hear(rig, 1, b'remote', b'button').velocity == FORWARD
    assert hear(rig, 0.6, b'button').level == Level.ERROR
    hear(rig, 0.2, b'restarted remote', b'button', request=STILL)
    assert rig.watchdog.reset(rig.now)[0]
    assert hear(rig, 2, b'restarted remote', b'button').velocity == FORWARD


def test_s10_a_source_that_speaks_once_is_no_heartbeat():
    rig = Rig(emergency_stop_timeout=0.5)
    hear(rig, 0.05, b'remote', b'once', b'once', b'once')  # a copy for each QoS
    assert hear(rig, 2, b'remote').velocity == FORWARD
    alone = Rig(emergency_stop_timeout=0.5)
    hear(alone, 0.05, b'once')
    assert hear(alone, 0.6).level == Level.ERROR


def test_s10_by_default_no_heartbeat_is_expected():
    rig = Rig()
    hear(rig, 1, b'remote')
    assert hear(rig, 5).velocity == FORWARD
