"""A node that Nav2's lifecycle manager can manage."""

import uuid
from collections.abc import Callable
from functools import partial

from bond.msg import Status
from lifecycle_msgs.srv import ChangeState
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from grid_astar_planner.ros.conversions import header_now
from grid_astar_planner.ros.qos import PollingNode

_HEARTBEAT_PERIOD = 0.1  # s
_HEARTBEAT_TIMEOUT = 4.0  # s; the manager's default


class ManagedNode(LifecycleNode, PollingNode):
    """Keeps a bond with the lifecycle manager while `active`, and survives an invalid transition.

    It does without bondpy, which would subscribe to every node's heartbeat for no gain.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._bond_instance: str | None = None
        self._bond = self.create_publisher(Status, 'bond', 5)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_HEARTBEAT_PERIOD, lambda: self._publish_bond(active=True), clock=steady)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(self._change_state_or_refuse, service.callback)

    @property
    def active(self) -> bool:
        return self._bond_instance is not None

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._bond_instance = str(uuid.uuid4())
        return super().on_activate(state)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop_work()
        return super().on_deactivate(state)

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop_work()
        return super().on_shutdown(state)

    def destroy_node(self) -> None:
        self.stop_work()
        super().destroy_node()

    def stop_work(self) -> None:
        """Break the bond. This is called on deactivation, shutdown and destruction."""
        self._publish_bond(active=False)
        self._bond_instance = None

    def _publish_bond(self, active: bool) -> None:
        if self._bond_instance is not None:
            self._bond.publish(
                Status(
                    header=header_now(self, ''),
                    id=self.get_name(),
                    instance_id=self._bond_instance,
                    active=active,
                    heartbeat_timeout=_HEARTBEAT_TIMEOUT,
                    heartbeat_period=_HEARTBEAT_PERIOD,
                )
            )

    def _change_state_or_refuse(
        self,
        change_state: Callable[..., ChangeState.Response],
        request: ChangeState.Request,
        response: ChangeState.Response,
    ) -> ChangeState.Response:
        try:
            return change_state(request, response)
        except RuntimeError as error:  # up to Jazzy, this would end the process
            self.get_logger().warning(f'refused transition {request.transition.id}: {error}')
            return ChangeState.Response(success=False)
