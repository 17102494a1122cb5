"""The watchdog node: the only publisher of the base's velocity (S1)."""

import time
from functools import partial
from itertools import combinations

from geometry_msgs.msg import Point32, PolygonStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from grid_astar_planner.messages import scan_from_ros, seconds_from_ros, velocity_from_ros
from grid_astar_planner.ros import backstop
from grid_astar_planner.ros.conversions import (
    header_now,
    seconds_now,
    velocity_to_ros,
    velocity_type,
)
from grid_astar_planner.ros.frames import Frames
from grid_astar_planner.ros.graph import publishers_beyond, without_own
from grid_astar_planner.ros.parameters import declare_settings, freeze_parameters
from grid_astar_planner.ros.qos import LATCHED, NEWEST, subscribe_unserved
from grid_astar_planner.ros.running import run_node
from grid_astar_planner.ros.status import StatusPublisher
from grid_astar_planner.ros.stop_topic import StopTopic
from grid_astar_planner.safety.verdict import Level, Verdict
from grid_astar_planner.safety.watchdog import PERIOD, Watchdog
from grid_astar_planner.settings.lidar import Lidar
from grid_astar_planner.settings.watchdog import WatchdogConfig

_EXITED = Verdict(Level.ERROR, 'exited', 'the watchdog is not running')
_FAREWELL = Duration(seconds=1)  # longest wait for the base to acknowledge the last zero


class WatchdogNode(Node):
    """Feeds a `Watchdog` from topics, and publishes each verdict."""

    def __init__(self) -> None:
        super().__init__('watchdog')
        self._config = config = declare_settings(self, WatchdogConfig)
        freeze_parameters(self)
        names = ('cmd_vel_in', 'cmd_vel_dock', 'cmd_vel')
        for first, second in combinations(names, 2):
            if self.resolve_topic_name(first) == self.resolve_topic_name(second):
                raise ValueError(f'{first} and {second} are remapped to the same topic')
        self._backstop = backstop.Backstop(
            self.resolve_topic_name('cmd_vel'),
            config.enable_stamped_cmd_vel,
            config.robot_base_frame,
            self.get_namespace(),
        )
        self._watchdog = Watchdog(config)
        self._frames = Frames(self)
        self._status_values: dict[str, int] = {}

        twist = velocity_type(config.enable_stamped_cmd_vel)
        self._velocity = self.create_publisher(twist, 'cmd_vel', 1)
        self._stop = self.create_publisher(Bool, 'watchdog/stop', LATCHED)
        self._area = self.create_publisher(PolygonStamped, 'watchdog/area', 1)
        self._status = StatusPublisher(self, 'watchdog/status')

        self._backstop.wait_until_ready()
        self._own_names = self.get_fully_qualified_name(), backstop.full_name(self.get_namespace())
        self._sensor_topics = {
            topic: self.resolve_topic_name(topic)
            for topic in ('odom', *(lidar.topic for lidar in config.lidars))
        }

        self._stop_topic = StopTopic(self, 'emergency_stop')
        self.create_subscription(Bool, 'emergency_stop', self._on_emergency_stop, NEWEST)
        for lidar in config.lidars:
            self.create_subscription(LaserScan, lidar.topic, partial(self._on_scan, lidar), NEWEST)
        self.create_subscription(Odometry, 'odom', self._on_odometry, NEWEST)
        self.create_subscription(twist, 'cmd_vel_in', partial(self._on_request, False), NEWEST)
        self.create_subscription(twist, 'cmd_vel_dock', partial(self._on_request, True), NEWEST)
        # A Discovery Server tells a node of a topic's publishers only if it subscribes (S14).
        subscribe_unserved(self, twist, 'cmd_vel', NEWEST)
        self.create_service(Trigger, 'watchdog/reset', self._on_reset)
        self.create_timer(PERIOD, self._on_tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def destroy_node(self) -> None:
        """Stop the base before leaving (S15)."""
        self._publish(_EXITED)
        self._velocity.wait_for_all_acked(_FAREWELL)
        self._stop.wait_for_all_acked(_FAREWELL)
        self._backstop.close()
        super().destroy_node()

    def _on_scan(self, lidar: Lidar, message: LaserScan) -> None:
        mount = self._frames.mount(lidar, self._config.robot_base_frame, message.header.frame_id)
        self._watchdog.on_scan(lidar.topic, scan_from_ros(message), mount, seconds_now(self))
        self._decide()

    def _on_request(self, for_dock: bool, message: Twist | TwistStamped) -> None:
        stamp = seconds_from_ros(message.header.stamp) if hasattr(message, 'header') else 0.0
        velocity, now = velocity_from_ros(message), seconds_now(self)
        self._watchdog.on_request(velocity, now, stamp, for_dock=for_dock)
        self._decide()

    def _on_odometry(self, message: Odometry) -> None:
        self._watchdog.on_odometry(velocity_from_ros(message.twist.twist), seconds_now(self))

    def _on_emergency_stop(self, message: Bool) -> None:
        """Stop at once. `_read_stop_topic` learns who sent this, and all that it misses."""
        self._watchdog.on_emergency_stop(message.data, source=None)
        self._read_stop_topic()
        self._decide()

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._read_stop_topic()
        was_latched = self._watchdog.is_latched
        response.success, response.message = self._watchdog.reset(
            seconds_now(self), time.monotonic()
        )
        if response.success and was_latched:
            self._status_values['last_reset_ns'] = self.get_clock().now().nanoseconds
        self._decide()
        return response

    def _on_tick(self) -> None:
        self._read_stop_topic()
        self._read_graph()
        self._decide()
        if self._area.get_subscription_count():
            area = PolygonStamped(header=header_now(self, self._config.robot_base_frame))
            outline = self._watchdog.checked_area().tolist()
            area.polygon.points = [Point32(x=x, y=y) for x, y in outline]
            self._area.publish(area)

    def _read_stop_topic(self) -> None:
        self._watchdog.on_stop_publishers(self._stop_topic.publishers())
        for message in self._stop_topic.take():
            self._watchdog.on_emergency_stop(*message)

    def _read_graph(self) -> None:
        to_base = publishers_beyond(self, self._velocity.topic_name, len(self._own_names))
        self._watchdog.on_other_publishers(without_own(to_base, self._own_names))
        for topic, resolved in self._sensor_topics.items():
            self._watchdog.on_sensor_publishers(topic, publishers_beyond(self, resolved, 1))

    def _decide(self) -> None:
        if not self._backstop.beat(self.get_clock().now().nanoseconds):
            raise SystemExit('error: the backstop has died, so the watchdog ends too')
        self._publish(self._watchdog.decide(seconds_now(self), time.monotonic()))

    def _publish(self, verdict: Verdict) -> None:
        stamped = self._config.enable_stamped_cmd_vel
        header = header_now(self, self._config.robot_base_frame) if stamped else None
        self._velocity.publish(velocity_to_ros(verdict.velocity, header))
        self._stop.publish(Bool(data=verdict.stop))
        self._status.publish(verdict.level, verdict.reason, **self._status_values)


def main() -> None:
    run_node(WatchdogNode)


if __name__ == '__main__':
    main()
