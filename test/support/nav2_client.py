"""Talk to planner_server, and to Nav2, as Nav2's own clients do."""

import re

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rclpy.action import ActionClient


class AnyCode:
    """Stands for the error code that Humble's results lack."""

    __hash__ = None

    def __eq__(self, other):
        return isinstance(other, int)


def code_of(result):
    return getattr(result, 'error_code', AnyCode())


def tells(result, pattern):
    """Whether a result's message matches. Humble's results have none."""
    return not hasattr(result, 'error_msg') or re.search(pattern, result.error_msg)


def as_goals(poses, field):
    """Return `poses` as the type of `field`. From Kilted on, the list is a message of its own."""
    return type(field)(goals=poses) if hasattr(field, 'goals') else poses


class Action:
    def __init__(self, ros, action_type, name):
        self._ros, self._type, self._name = ros, action_type, name
        self._client = ActionClient(ros.node, action_type, name)

    def send(self, on_feedback=None, **fields):
        """Return the goal's handle, once the server has accepted or rejected it."""
        self._ros.wait_until(self._client.server_is_ready, f'the action {self._name}')
        return self._reply(self._client.send_goal_async, self._type.Goal(**fields), on_feedback)

    def outcome(self, handle):
        """Return the goal's final status and its result."""
        reply = self._reply(handle.get_result_async)
        return reply.status, reply.result

    def cancel(self, handle):
        return self._reply(handle.cancel_goal_async)

    def ask(self, **fields):
        return self.outcome(self.send(**fields))

    def _reply(self, call, *arguments):
        future = self._ros.between_callbacks(call, *arguments)
        return self._ros.result(future, f'a reply from {self._name}')


def change_state(ros, *transitions):
    """Take planner_server through transitions such as 'configure'. Tell whether all worked."""
    numbers = [getattr(Transition, f'TRANSITION_{name.upper()}') for name in transitions]
    requests = [ChangeState.Request(transition=Transition(id=number)) for number in numbers]
    service = 'planner_server/change_state'
    return all(ros.call(ChangeState, service, request).success for request in requests)


def state_of(ros, node):
    return ros.call(GetState, f'{node}/get_state').current_state.label
