import math

import numpy as np
import pytest
from watchdog_news import teller

from grid_astar_planner import Grid, Planner, PlanningError, Reason
from grid_astar_planner.model.geometry import FramedPose, Pose
from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.localisation import Localisation, StampedPose
from grid_astar_planner.model.status import Blockage, Cause, Level, Status
from grid_astar_planner.model.watchdog_state import WatchdogMonitor
from grid_astar_planner.navigation.navigator import Navigator, TripRequest
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.settings.navigation import NavigatorConfig

GOAL = Pose(5.0, 1.0, 0.5)


def doors(*closed):
    """Two rooms with a 'near' and a 'far' door."""
    data = np.zeros((120, 120), dtype=np.int8)
    data[:, 60] = 100
    for name, row in (('near', 10), ('far', 90)):
        data[row : row + 20, 60] = 100 if name in closed else 0
    return Grid(data, 0.05)


class Rig:
    def __init__(self, *closed, lookup=None, **settings):
        config = NavigatorConfig().changed(
            pose_source='odometry', **{'progress_timeout': 1000} | settings
        )
        self.localisation = Localisation(config, *filter(None, [lookup]))
        self.navigator = Navigator(config, self.localisation, self)
        self.tell = teller(self.navigator.on_watchdog)
        self.paths, self.message, self.now, self.pose = [], '', 1.0, Pose(1.0, 1.0)
        self.send_map(*closed)
        self.go(GOAL, 'map')

    def go(self, goal, frame):
        self.navigator.start(TripRequest([FramedPose(goal, frame)]))

    def publish_path(self, poses, frame):
        self.paths.append(poses)

    def publish_status(self, status):
        self.message = status.message

    def send_map(self, *closed):
        self.navigator.costmap.on_map(doors(*closed), 'map', self.now)

    def run(self, seconds=0.1):
        """Return the door of each path that is published, or None for an empty one."""
        self.paths = []
        for _ in range(round(seconds * 10)):
            self.now += 0.1
            if self.pose:
                self.localisation.on_odometry(self.pose, 'map', self.now, self.now)
            self.navigator.supervise(self.now)
            self.navigator.replan(self.now)
        return [
            ('far' if poses[:, 1].max() > 4 else 'near') if len(poses) else None
            for poses in self.paths
        ]


@pytest.fixture
def rig():
    rig = Rig()
    assert rig.run() == ['near']
    return rig


def test_scans_on_another_clock_are_reported_until_the_clock_is_corrected(rig):
    def scan_for(seconds, clock_offset):
        for _ in range(seconds * 10):
            scan = Scan(np.full(360, math.inf), 0, math.tau / 360, 0.1, 8, rig.now + clock_offset)
            rig.navigator.costmap.obstacles.on_observation(scan.read(Lidar(), Mount(), rig.now))
            rig.run()
        return rig.message.partition(':')[0]

    assert scan_for(5, clock_offset=0.5) == 'following'  # their pose comes late, but it comes
    assert scan_for(5, clock_offset=1000) == 'bad scan'
    assert scan_for(6, clock_offset=0) == 'following'


def during_the_next_search(monkeypatch, event):
    plan = Planner.plan

    def interrupted(*args, **options):
        monkeypatch.undo()
        try:
            return plan(*args, **options)
        finally:
            event()

    monkeypatch.setattr(Planner, 'plan', interrupted)


def test_the_path_changes_as_doors_close_and_open(rig):
    for closed, published in [
        ((), []),
        (('far',), []),
        (('near',), ['far']),
        (('near', 'far'), [None]),
        (('near', 'far'), []),
        (('near',), ['far']),
        ((), ['near']),
    ]:
        rig.send_map(*closed)
        assert rig.run(1) == published
        assert rig.message.startswith('no_valid_path' if len(closed) == 2 else 'following')


def test_each_unreachable_goal_is_answered_once():
    rig = Rig('near', 'far')
    assert rig.run(2) == [None]
    rig.go(GOAL, 'map')
    assert rig.run(2) == [None]


def test_of_a_burst_of_maps_only_the_newest_counts(rig):
    for closed in [('near', 'far'), (), ('near',)]:
        rig.send_map(*closed)
    assert rig.run(1) == ['far']


def test_a_path_that_a_newer_map_blocks_is_never_published(monkeypatch):
    rig = Rig()
    during_the_next_search(monkeypatch, lambda: rig.send_map('near'))
    assert rig.run(1) == ['far']


def test_a_failure_that_a_newer_map_resolves_is_never_published(monkeypatch):
    rig = Rig('near', 'far')
    during_the_next_search(monkeypatch, rig.send_map)
    assert rig.run(1) == ['near']


def test_a_path_to_a_replaced_goal_is_never_published(monkeypatch):
    rig = Rig()
    during_the_next_search(monkeypatch, lambda: rig.go(Pose(5, 5), 'map'))
    assert rig.run(1) == ['far']


def test_a_robot_that_strays_gets_a_new_path(rig):
    rig.pose = Pose(1.0, 1.45)
    assert rig.run(1) == []
    rig.pose = Pose(1.0, 1.55)
    assert rig.run(1) == ['near']
    assert rig.paths[0][0].tolist() == list(rig.pose)


def test_the_trip_ends_once_the_robot_rests_at_the_goals_yaw(rig):
    rig.pose = Pose(4.8, 1.0)
    assert (rig.run(2), rig.message) == ([], 'following: the route is clear')
    for yaw in np.linspace(0.1, 0.5, 9):
        rig.pose = Pose(4.9, 1.0, yaw)
        assert rig.run() == []
    assert (rig.run(0.5), rig.message) == ([None], 'arrived: at the goal')
    rig.send_map('near')
    rig.pose = Pose(1.0, 3.0)
    assert (rig.run(1), rig.message) == ([], 'arrived: at the goal')


def test_a_blocked_path_is_withdrawn_during_a_long_search(rig, monkeypatch):
    during_the_next_search(monkeypatch, lambda: rig.navigator.supervise(rig.now + 0.3))
    rig.send_map('near')
    assert rig.run() == [None, 'far']


def test_a_new_map_cancels_a_long_search_for_a_better_route(rig, monkeypatch):
    def long_search(*_, cancel):
        monkeypatch.undo()
        rig.navigator.supervise(rig.now + 0.3)
        assert not cancel.is_set()
        rig.send_map('near', 'far')
        rig.navigator.supervise(rig.now + 0.4)
        assert cancel.is_set()
        raise PlanningError(Reason.CANCELLED, '')

    monkeypatch.setattr(Planner, 'plan', long_search)
    rig.send_map('far')
    assert rig.run(0.2) == [None]


def test_a_search_that_timed_out_is_tried_again(monkeypatch):
    def time_out():
        raise PlanningError(Reason.TIMEOUT, 'too slow')

    rig = Rig()
    during_the_next_search(monkeypatch, time_out)
    assert rig.run(1) == [None, 'near']


def test_a_map_in_a_new_frame_drops_the_search_under_way(monkeypatch):
    def change_frame():
        rig.navigator.costmap.on_map(doors(), 'upstairs', rig.now)
        rig.navigator.supervise(rig.now)

    rig = Rig(lookup=lambda *_: StampedPose(0, Pose(0, 0.3)))
    during_the_next_search(monkeypatch, change_frame)
    assert rig.run(1) == ['near']
    assert rig.paths[0][-1] == pytest.approx((5, 1.3, 0.5))


@pytest.mark.parametrize('decision', [(Level.OK, 'clear'), (Level.ERROR, 'emergency stop')])
def test_s10_a_restarted_planner_withdraws_its_predecessors_path(decision):
    rig = Rig()
    rig.tell(*decision)
    rig.tell(*decision)
    assert [len(poses) for poses in rig.paths] == [0]


def test_a_stale_pose_withdraws_the_path_until_it_is_back(rig):
    rig.pose = None
    assert (rig.run(0.9), rig.run(1)) == ([], [None])
    assert 'pose_timeout' in rig.message
    rig.pose = Pose(1.0, 1.0)
    assert rig.run() == ['near']


def test_a_stale_map_withdraws_the_path_until_the_next():
    rig = Rig(map_timeout=2)
    assert (rig.run(1.9), rig.run(1)) == (['near'], [None])
    assert 'map_timeout' in rig.message
    rig.send_map()
    assert rig.run() == ['near']
    rig.now -= 500
    assert (rig.run(3), 'map_timeout' in rig.message) == ([None], True)


@pytest.mark.parametrize(
    ('goal', 'frame', 'cause'),
    [(Pose(math.nan), 'map', 'finite'), (GOAL, 'odom', "from 'odom'"), (GOAL, '', 'empty')],
)
def test_a_bad_goal_is_refused_and_the_trip_goes_on(rig, goal, frame, cause):
    rig.go(goal, frame)
    assert rig.run(1) == []
    assert rig.message.startswith('bad goal')
    assert cause in rig.message
    assert (rig.run(5), rig.message) == ([], 'following: the route is clear')
    rig.send_map('near')
    assert rig.run() == ['far']


@pytest.mark.parametrize('pose', [Pose(1.0, 1.0), Pose(4.8, 1.0)])
def test_s10_a_latched_stop_drops_the_goal_and_a_reset_starts_nothing(rig, pose):
    rig.pose = pose
    rig.run()
    rig.tell(Level.ERROR, 'emergency stop')
    assert [len(poses) for poses in rig.paths] == [0]
    rig.go(GOAL, 'map')
    assert 'reset it first' in rig.message
    rig.tell(Level.OK, 'idle')
    assert rig.run(1) == []
    rig.go(GOAL, 'map')
    assert rig.run() == ['near']


def hold_at_near_door(rig, node):
    """Make `node` report that it holds the robot at an obstacle in the near door."""
    rig.pose, values = Pose(2.8, 1.0), Blockage(0.26 + 0j, node).values
    if node == 'watchdog':
        status = Status(Level.WARN, Cause.OBSTACLE, '', values)
        WatchdogMonitor(rig.navigator.on_watchdog).on_status(status)
    else:
        rig.navigator.on_follower(Status(Level.WARN, Cause.BLOCKED, '', values))


@pytest.mark.parametrize('node', ['watchdog', 'follower'])
def test_a_robot_that_is_held_keeps_its_path_for_as_long_as_the_detour_would_take(rig, node):
    hold_at_near_door(rig, node)
    assert rig.run(15) == []
    assert Blockage.of(rig.navigator.output.status) == (3.06 + 1j, node)
    assert rig.run(15)[0] == 'far'


def test_a_sensor_fault_causes_no_detour(rig):
    rig.pose = Pose(2.8, 1.0)
    rig.tell(Level.WARN, 'stale scan')
    assert rig.run(40) == []


def test_a_goal_that_is_sent_again_and_again_does_not_prolong_a_stand_off():
    rig = Rig(max_wait_time=0)
    hold_at_near_door(rig, 'watchdog')
    for _ in range(5):
        rig.go(GOAL, 'map')
        doors_taken = rig.run(1)
    assert doors_taken == ['far']


def test_marks_do_not_expire_while_the_robot_is_on_its_detour(rig):
    rig.navigator.costmap.obstacles.report(np.array([(3.0, 1.0)]), 'odom', math.inf)
    assert rig.run() == ['far']
    for x, y, _ in rig.paths[0][:50]:
        rig.pose = Pose(x, y)
        assert rig.run(1) == []
    rig.go(GOAL._replace(y=1.2), 'map')  # a slightly moved goal keeps the marks
    assert rig.run() == ['far']
    rig.pose = None  # and so does a late pose
    assert rig.run(2) == [None]
    assert rig.navigator.costmap.planner.costmap.data[20, 60] == 100
    rig.pose = Pose(1.0, 1.0)
    rig.go(Pose(5.0, 2.0), 'map')
    assert rig.run() == ['near']


def test_a_new_goal_ends_the_search_under_way():
    rig, goals = Rig(), [Pose(5, 5)]
    rig.localisation.on_odometry(rig.pose, 'map', rig.now, rig.now)
    rig.navigator.supervise(rig.now)
    rig.navigator.replan(rig.now, lambda: goals and rig.go(goals.pop(), 'map'))
    assert (rig.paths, rig.run()) == ([], ['far'])


def test_a_new_load_keeps_the_trips_remarks_and_its_count_of_recoveries():
    rig = Rig(load_footprints=['box [[0.25, 0.25], [-0.25, 0.25], [-0.25, -0.25], [0.25, -0.25]]'])
    feedback, goal = [], FramedPose(GOAL, 'map')
    rig.navigator.start(TripRequest([goal], on_feedback=feedback.append))
    rig.run()
    rig.navigator.trip.past_notes.append('waypoint 0: the goal was moved by 0.20 m')
    rig.navigator._task.supervisor.recoveries = 2
    rig.navigator.on_load('box')
    rig.run(0.3)
    assert feedback[-1].recoveries == 2
    assert rig.navigator.trip.past_notes == ['waypoint 0: the goal was moved by 0.20 m']
