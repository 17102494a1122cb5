"""Cancelling Nav2's goals. One action type stands in for all, as cancelling is the same."""

import pytest
from shared_data import skip_or_fail

from grid_astar_planner.model.status import Level

try:
    from nav2_msgs.action import ComputePathToPose, NavigateToPose
except ImportError:
    skip_or_fail('this needs nav2_msgs')

from action_msgs.msg import GoalStatus
from action_msgs.srv import CancelGoal
from nav2_client import Action
from rclpy.action import ActionServer, CancelResponse
from watchdog_news import teller

from grid_astar_planner.ros.nav2_goals import TripStatuses, goal_canceller
from grid_astar_planner.ros.rclpy_private import mark_executing

TASK, STEP = 'navigate_through_poses', 'follow_path'


class Rig:
    def __init__(self, ros):
        self.ros, self._goals, self._clients = ros, [], {}
        for name in (TASK, STEP):
            ActionServer(
                ros.node,
                ComputePathToPose,
                name,
                lambda _: None,
                handle_accepted_callback=self._goals.append,
                cancel_callback=lambda _: CancelResponse.ACCEPT,
            )
            self._clients[name] = Action(ros, ComputePathToPose, name)
        self.tasks = goal_canceller(ros.node, TripStatuses(ros.node))
        self._tell = teller(self.tasks.on_watchdog)
        self._cancellers = [each for each in ros.node.clients if each.srv_type is CancelGoal]
        ros.wait_until(lambda: sum(each.service_is_ready() for each in self._cancellers) == 2)

    def start(self, name):
        """Return the server's handle of a new goal."""
        count = len(self._goals)
        self._clients[name].send()
        return self.ros.wait_until(lambda: self._goals[count:], 'the goal')[0]

    def now(self):
        return self.ros.node.get_clock().now().nanoseconds

    def tick(self):
        self._do(self.tasks.tick)

    def latch(self):
        self._do(self._tell, Level.ERROR)

    def reset(self, moment):
        self._do(self._tell, Level.OK, 'idle', moment)

    def _do(self, call, *arguments):
        """Return once every request that the call leads to has been answered."""
        self.ros.between_callbacks(call, *arguments)
        for _ in ('the tasks', 'the steps'):
            self.ros.wait_until(lambda: not any(c._pending_requests for c in self._cancellers))
            for _ in ("this round of the executor, with the replies' callbacks", 'the next'):
                self.ros.between_callbacks(lambda: None)


@pytest.fixture
def rig(ros):
    return Rig(ros)


def cancelled(*goals):
    return [goal.is_cancel_requested for goal in goals]


def test_nothing_is_cancelled_without_a_latch(rig):
    goals = rig.start(TASK), rig.start(STEP)
    rig.reset(rig.now())
    rig.tick()
    assert cancelled(*goals) == [False, False]


def test_a_step_is_cancelled_only_after_its_task(rig):
    goals = rig.start(TASK), rig.start(STEP)
    rig.latch()
    rig.tick()
    assert cancelled(*goals) == [True, False]
    rig.tick()
    assert cancelled(*goals) == [True, True]


@pytest.mark.parametrize('name', [TASK, STEP])
def test_a_reset_cancels_the_goals_from_before_it_and_spares_those_after_it(rig, name):
    rig.latch()
    rig.tick()
    before, moment, after = rig.start(name), rig.now(), rig.start(name)
    rig.reset(moment)
    assert cancelled(before, after) == [True, False]


def test_a_goal_is_safe_right_after_a_reset_that_found_nothing_running(rig):
    rig.start(TASK)
    rig.latch()
    rig.tick()
    rig.tick()
    rig.reset(rig.now())
    goals = rig.start(TASK), rig.start(STEP)
    rig.tick()
    assert cancelled(*goals) == [False, False]


def test_a_step_that_a_task_leaves_behind_after_a_quick_reset_is_cancelled(rig):
    task = rig.start(TASK)
    rig.latch()
    rig.reset(rig.now())
    left_behind = rig.start(STEP)
    rig.tick()
    wanted = rig.start(STEP)
    rig.tick()
    assert cancelled(task, left_behind, wanted) == [True, True, False]


def test_a_client_that_retries_at_once_gets_going_after_the_reset(rig):
    rig.latch()
    rig.start(TASK)
    rig.reset(rig.now())
    attempts = []
    for _ in range(6):
        attempts.append(rig.start(TASK))
        rig.tick()
    assert cancelled(*attempts) == [True] * 5 + [False]


def test_a_latch_that_ends_without_a_reset_cancels_every_goal(rig):
    rig.latch()
    task = rig.start(TASK)
    rig.reset(None)
    assert cancelled(task) == [True]


@pytest.mark.parametrize('takes_preemption', [True, False])
def test_a_trip_is_aborted_by_preemption_or_else_cancelled(rig, takes_preemption):
    ros, goals = rig.ros, []

    def on_accepted(goal):
        if goals and takes_preemption and goals[-1].is_active:  # as bt_navigator does
            goals[-1].abort()
        goals.append(goal)
        mark_executing(goal)

    ActionServer(
        ros.node,
        NavigateToPose,
        'navigate_to_pose',
        lambda _: None,
        handle_accepted_callback=on_accepted,
        cancel_callback=lambda _: CancelResponse.ACCEPT,
    )
    Action(ros, NavigateToPose, 'navigate_to_pose').send()
    rig.latch()
    running = GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING
    ros.wait_until(lambda: rig.tick() or (goals and all(it.status not in running for it in goals)))
    ending = GoalStatus.STATUS_ABORTED if takes_preemption else GoalStatus.STATUS_CANCELING
    assert goals[0].status == ending
