"""S12, without ROS. test/ros/test_nav2_tasks.py does the same to real action servers."""

import pytest
from watchdog_news import teller

from grid_astar_planner.model.node_names import UNNAMED, other_publishers
from grid_astar_planner.model.status import Level
from grid_astar_planner.nav2.goal_cancelling import TASKS, GoalCanceller


class Nav2:
    """Records what is cancelled. Tasks have goals for as many sweeps as `busy` says."""

    def __init__(self, busy=0):
        self.busy, self.cancelled, self.trips = busy, [], []
        self.canceller = GoalCanceller(self.cancel, self.abort_trips)
        self.tell = teller(self.canceller.on_watchdog)

    def cancel(self, actions, until_ns, then):
        self.cancelled.append(('tasks' if actions == TASKS else 'steps', until_ns))
        self.busy -= actions == TASKS
        then(self.busy >= 0)

    def abort_trips(self, until_ns):
        aborted = [stamp for stamp in self.trips if stamp <= (until_ns or stamp)]
        self.trips = [stamp for stamp in self.trips if stamp not in aborted]
        return bool(aborted)

    def tick(self, count=1):
        for _ in range(count):
            self.canceller.tick()
        cancelled, self.cancelled = self.cancelled, []
        return cancelled


def test_s10_steps_are_cancelled_during_a_latch_once_no_task_is_left():
    nav2 = Nav2(busy=1)
    nav2.tell(Level.WARN)
    assert nav2.tick() == []
    nav2.tell(Level.ERROR)
    assert nav2.tick(2) == [('tasks', 0), ('tasks', 0), ('steps', 0)]


def test_s10_a_trip_is_aborted_after_the_tasks_and_before_the_steps():
    nav2 = Nav2(busy=1)
    nav2.trips = [100]
    nav2.tell(Level.ERROR)
    assert (nav2.tick(), nav2.trips) == ([('tasks', 0)], [100])
    assert (nav2.tick(), nav2.trips) == ([('tasks', 0)], [])
    assert nav2.tick() == [('tasks', 0), ('steps', 0)]


@pytest.mark.parametrize(('stamp', 'left'), [(499, []), (500, [500])])
def test_s10_a_trip_from_before_the_reset_is_aborted_even_if_its_news_comes_late(stamp, left):
    nav2 = Nav2()
    nav2.tell(Level.ERROR)
    nav2.tell(Level.OK, reset_ns=500)
    nav2.trips = [stamp]
    nav2.tick()
    assert nav2.trips == left


@pytest.mark.parametrize(('reset_ns', 'until_ns'), [(500, 499), (None, 0)])
def test_s10_a_reset_cancels_up_to_its_own_time_and_then_no_more(reset_ns, until_ns):
    nav2 = Nav2()
    nav2.tell(Level.ERROR)
    nav2.tell(Level.OK, reset_ns=reset_ns)
    assert nav2.tick(3) == [('tasks', until_ns), ('steps', until_ns)]


def test_s10_cancelling_goes_on_for_at_most_five_ticks_after_a_reset_that_found_a_task():
    nav2 = Nav2(busy=100)
    nav2.tell(Level.ERROR)
    nav2.tell(Level.OK, reset_ns=500)
    assert nav2.tick(20) == [('tasks', 499)] + [('tasks', 0)] * 5


def test_s10_a_new_reset_stamp_reveals_a_latch_that_no_status_showed():
    states = []
    tell = teller(states.append)
    for reset_ns in (100, None, 100, 200):
        tell(Level.OK, reset_ns=reset_ns)
    flags = [(state.is_latched, state.is_released) for state in states]
    assert flags == [(False, False)] * 3 + [(True, False), (False, True)]


@pytest.mark.parametrize(
    ('names', 'others'),
    [
        (['/r/watchdog', '/r/backstop', '/r/joystick'], ['/r/joystick']),
        (['/r/watchdog', '/r/backstop', '/r/watchdog'], ['/r/watchdog']),
        (['/r/watchdog', UNNAMED], []),
        (['/r/watchdog', UNNAMED, UNNAMED], [UNNAMED]),
        (['/backstop'], ['/backstop']),
    ],
)
def test_s10_only_the_watchdog_and_its_backstop_may_publish_to_the_base(names, others):
    assert other_publishers(names, ['/r/watchdog']) == others
