"""The watchdog node: the only publisher of the base's velocity (S1)."""

import sys
from itertools import combinations

from geometry_msgs.msg import PolygonStamped
from rclpy.duration import Duration
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from grid_astar_planner.model.node_names import other_publishers
from grid_astar_planner.model.status import Cause, Level
from grid_astar_planner.model.watchdog_state import LAST_RESET
from grid_astar_planner.ros import backstop
from grid_astar_planner.ros.bus import RosBus, message_type
from grid_astar_planner.ros.conversions import header_now, polygon_to_ros, ros_time_ns
from grid_astar_planner.ros.cyclone import ask_for_quick_resends
from grid_astar_planner.ros.graph import publishers_if_more_than
from grid_astar_planner.ros.parameters import declare_settings, freeze_parameters
from grid_astar_planner.ros.qos import NEWEST, PollingNode
from grid_astar_planner.ros.rclpy_private import StopTopic
from grid_astar_planner.ros.running import fastest_executor, run_node
from grid_astar_planner.safety.decision import Decision
from grid_astar_planner.safety.watchdog import PERIOD
from grid_astar_planner.settings.watchdog import WatchdogConfig
from grid_astar_planner.wiring.topics import DRIVE, WATCHDOG_STOP, velocity_topic
from grid_astar_planner.wiring.watchdog import WatchdogWiring

_EXITED = Decision(Level.ERROR, Cause.EXITED, 'the watchdog is not running')
_ACK_TIMEOUT = Duration(seconds=1)  # for the base to acknowledge the last zero


class WatchdogNode(PollingNode):
    """The watchdog's wiring, with the stop button, the ROS graph and the backstop."""

    def __init__(self) -> None:
        super().__init__('watchdog')
        self._config = config = declare_settings(self, WatchdogConfig)
        freeze_parameters(self)
        outputs = _output_types(config)
        for first, second in combinations(('cmd_vel_in', 'cmd_vel_dock', *outputs), 2):
            if self.resolve_topic_name(first) == self.resolve_topic_name(second):
                raise ValueError(f'{first} and {second} are remapped to the same topic')
        self._base_topics = {topic: self.resolve_topic_name(topic) for topic in outputs}
        self._backstop = backstop.Backstop(
            {self._base_topics[topic]: kind for topic, kind in outputs.items()},
            config.robot.robot_base_frame,
            self.get_namespace(),
        )
        self._bus = RosBus(self)
        self._wiring = WatchdogWiring(self._bus, config, self._send_heartbeat)
        self._bus.every(PERIOD, self._on_tick)
        self._watchdog = self._wiring.watchdog
        self._area = self.create_publisher(PolygonStamped, 'watchdog/area', 1)

        self._backstop.wait_until_ready()
        self._sensor_topics = {
            topic: self.resolve_topic_name(topic)
            for topic in ('odom', *config.robot.sensor_topics)
        }
        self._stop_topic = StopTopic(self, 'emergency_stop')
        self._stop_name = self.resolve_topic_name('emergency_stop')
        self._stop_count: int | None = None  # of the publishers; None makes us list them again
        self._stop_publishers: set[bytes] = set()
        self.create_subscription(Bool, 'emergency_stop', self._on_emergency_stop, NEWEST)
        # A Discovery Server tells a node of a topic's publishers only if it subscribes (S10).
        for topic, kind in outputs.items():
            self.subscribe_polled(kind, topic, NEWEST)
        self.create_service(Trigger, 'watchdog/reset', self._on_reset)

    def destroy_node(self) -> None:
        """Stop the base before leaving (S11)."""
        self._wiring.publish(_EXITED)
        stop_outputs = *self._base_topics.values(), self.resolve_topic_name(WATCHDOG_STOP.name)
        for publisher in self.publishers:
            if publisher.topic_name in stop_outputs:
                publisher.wait_for_all_acked(_ACK_TIMEOUT)
        self._backstop.close()
        super().destroy_node()

    def _on_emergency_stop(self, message: Bool) -> None:
        """Stop at once. `_read_stop_topic` then finds the sender, and any dropped messages."""
        self._watchdog.on_emergency_stop(message.data, source=None)
        self._read_stop_topic()
        self._wiring.decide()

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._read_stop_topic()
        was_latched = self._watchdog.latch.decision is not None
        response.success, response.message = self._watchdog.reset(
            self._bus.now(), self._bus.steady()
        )
        if response.success and was_latched:
            self._wiring.status_values = {LAST_RESET: str(ros_time_ns(self))}
        self._wiring.decide()
        return response

    def _on_tick(self) -> None:
        latched = self._watchdog.latch.decision
        self._read_stop_topic()
        self._read_graph()
        if self._watchdog.latch.decision != latched:
            self._wiring.decide()
        if self._area.get_subscription_count():
            header = header_now(self, self._config.robot.robot_base_frame)
            self._area.publish(polygon_to_ros(self._watchdog.checked_area(), header))

    def _read_stop_topic(self) -> None:
        """Listing publishers is slow, so do that only after a message or a change in number."""
        messages, count = self._stop_topic.take(), self.count_publishers(self._stop_name)
        if messages or count != self._stop_count:
            publishers = self._stop_topic.publishers()
            self._watchdog.latch.sources.on_publishers(publishers)
            # After a change, list them once more, so that a publisher which left is forgotten.
            self._stop_count = count if set(publishers) == self._stop_publishers else None
            self._stop_publishers = set(publishers)
        for message in messages:
            self._watchdog.on_emergency_stop(*message)

    def _read_graph(self) -> None:
        own = [self.get_fully_qualified_name()]
        for topic, resolved in self._base_topics.items():
            names = publishers_if_more_than(self, resolved, 2)  # we and the backstop
            self._watchdog.latch.on_other_publishers(other_publishers(names, own), topic)
        for topic, resolved in self._sensor_topics.items():
            names = publishers_if_more_than(self, resolved, 1)
            self._watchdog.latch.on_sensor_publishers(topic, names)

    def _send_heartbeat(self, _: Decision) -> None:
        if not self._backstop.send_heartbeat(ros_time_ns(self)):
            raise SystemExit('error: the backstop has died, so the watchdog ends too')


def _output_types(config: WatchdogConfig) -> dict[str, type]:
    """Return the message type of each topic that the base may listen to."""
    types = {'cmd_vel': message_type(velocity_topic('cmd_vel', config.robot))}
    if config.publish_ackermann:
        try:
            types[DRIVE.name] = message_type(DRIVE)
        except ImportError:
            remedy = 'sudo apt install ros-$ROS_DISTRO-ackermann-msgs'
            raise ValueError(f'publish_ackermann needs ackermann_msgs: {remedy}') from None
    return types


def main() -> None:
    ask_for_quick_resends(sys.argv)
    run_node(WatchdogNode, fastest_executor)


if __name__ == '__main__':
    main()
