"""The watchdog's outline follows the load, at rest."""

import math

import numpy as np
import pytest
from watchdog_rig import BACKWARD, CYCLE, FORWARD, STILL, Rig, make_scan

from grid_astar_planner.model.lidar import Mount
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.sensing.load import without_load

SHELF = 'shelf [[0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]]'
LEGS = {range(bearing - 7, bearing + 8): 0.55 for bearing in (45, 135, 225, 315)}


class LoadRig(Rig):
    def __init__(self, **settings):
        super().__init__(load_footprints=[SHELF], **settings)

    def see(self, request, readings=None, seconds=CYCLE, **scan):
        (lidar,) = self.config.robot.lidars
        for _ in range(round(seconds / CYCLE)):
            now = self.now + CYCLE
            observation = make_scan(now, readings, **scan).read(lidar, Mount(), now)
            self.watchdog.on_observation(without_load(observation, self.watchdog.robot))
            decision = self.step(request, silent=['scan'])
        return decision


def test_s5_the_outline_changes_only_at_rest_and_both_ways():
    rig, wall = LoadRig(), {range(-20, 21): 0.535}
    assert rig.see(FORWARD, wall, 1).velocity == FORWARD
    rig.watchdog.on_load('shelf')
    assert rig.see(FORWARD, wall, 0.5).reason == "changing load: to 'shelf'"
    assert rig.watchdog.robot.load == ''
    assert rig.see(FORWARD, wall, 1.5).cause == 'obstacle'
    assert rig.see(BACKWARD, wall, 1).velocity == BACKWARD
    rig.watchdog.on_load('')
    assert rig.see(BACKWARD, wall, 0.5).reason == 'changing load: to none'
    assert rig.watchdog.robot.load == 'shelf'
    assert rig.see(FORWARD, wall, 3).velocity == FORWARD


def test_s2_an_unknown_load_stops_the_robot_until_a_known_one_is_named():
    rig = LoadRig()
    rig.watchdog.on_load('shelf')
    assert rig.step(FORWARD, silent=['scan']).cause == 'no scan'
    rig.watchdog.on_load('shelv')
    decision = rig.see(FORWARD, seconds=5)
    assert (decision.cause, decision.stop, rig.watchdog.robot.load) == ('bad load', True, 'shelf')
    assert "'shelv' is not one of load_footprints (shelf)" in decision.detail
    rig.watchdog.on_load('shelf')
    assert rig.see(FORWARD, seconds=1).velocity == FORWARD


def test_s5_s7_the_legs_are_obstacles_until_they_are_lifted_and_again_afterwards():
    rig, at_a_leg = LoadRig(odometry=STILL, drive='omnidirectional'), FORWARD._replace(y=0.25)
    near_legs = dict.fromkeys(LEGS, 0.26)
    assert rig.see(at_a_leg, near_legs, 3).cause == 'obstacle'
    rig.watchdog.on_load('shelf')
    rig.odometry = None
    assert not rig.see(at_a_leg, near_legs, 3).stop
    rig.watchdog.on_load('')
    assert rig.see(at_a_leg, near_legs, 3).cause == 'obstacle'


def test_s5_noise_on_a_leg_is_the_leg_but_a_wall_at_the_outline_is_a_wall():
    rig = LoadRig(load='shelf')
    assert rig.see(FORWARD, {range(-2, 3): 0.49, 3: 0.51}).velocity == FORWARD
    assert rig.see(FORWARD, {range(-2, 3): 0.49, range(3, 10): 0.52}).cause == 'obstacle'
    assert rig.see(FORWARD, range_min=math.nan).cause == 'bad scan'


def test_s6_a_load_that_hides_the_way_makes_a_blind_sector():
    rig = LoadRig(load='shelf')
    assert rig.see(FORWARD, LEGS).velocity == FORWARD
    assert rig.see(FORWARD, {range(-20, 21): 0.4}, 6).cause == 'blind'


def test_s7_a_new_load_keeps_what_is_remembered():
    rig = LoadRig(odometry=STILL)
    rig.see(STILL, {range(-5, 6): 0.545}, 3)
    rig.watchdog.on_load('shelf')
    assert 'remembers' in rig.see(FORWARD, {range(-5, 6): np.inf}, 3).detail


@pytest.mark.parametrize(
    ('settings', 'words'),
    [
        ({'load_footprints': [SHELF], 'robot_radius': 0.6}, 'must contain the robot'),
        ({'load_footprints': ['a [[1, 1], [2, 1], [2, 2]]']}, 'must contain the robot'),
        ({'load_footprints': [SHELF, SHELF]}, 'twice'),
        ({'load_footprints': [SHELF[6:]]}, "takes 'NAME"),
        ({'load_footprints': ['shelf []']}, "takes 'NAME"),
        ({'load_footprints': ['shelf [[1, 1], [2, 2]]']}, "for 'shelf', the footprint needs"),
        ({'load_footprints': [3]}, 'quoted texts'),
        ({'load': 'shelf'}, 'there are none'),
    ],
)
def test_bad_loads_are_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        Robot(**settings)


def test_a_load_may_share_the_robots_edges():
    assert Robot(footprint=SHELF[6:], load_footprints=[SHELF], load='shelf').body.radius > 0.7


@pytest.mark.parametrize(
    ('beams', 'seen_for', 'is_held'),
    [(range(-2, 3), 3, True), (range(-2, 3), 0.5, False), (range(-3, 25), 3, False)],
)
def test_s7_only_what_stood_and_can_hide_there_is_kept_behind_a_leg(beams, seen_for, is_held):
    rig = LoadRig(load='shelf', odometry=STILL)
    rig.see(STILL, {beams: 0.54}, seen_for)
    rig.see(STILL, {range(-4, 5): 0.45}, 40)
    assert rig.see(FORWARD, {range(-4, 5): 0.45}).stop == is_held


def test_s7_what_the_odometry_cannot_place_behind_a_leg_expires_like_a_dark_obstacle():
    rig, leg = LoadRig(load='shelf', odometry=FORWARD), {range(-4, 5): 0.45}
    for step in range(100):  # a post, seen for 5 s of the approach
        rig.see(FORWARD, {range(-1, 2): 2.25 - step * FORWARD.x * CYCLE})
    rig.see(FORWARD, leg, 0.46 / FORWARD.x)
    rig.odometry = STILL
    assert 'remembers' in rig.see(FORWARD, leg, 20).reason
    assert not rig.see(FORWARD, leg, 15).stop
