"""The planner node: a map and a goal in, a path out."""

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from grid_astar_planner.geometry import Floats
from grid_astar_planner.messages import pose_from_ros
from grid_astar_planner.navigation.background import Preparer, Worker
from grid_astar_planner.navigation.navigator import Navigator
from grid_astar_planner.ros.conversions import header_now, seconds_now
from grid_astar_planner.ros.map_topics import CostmapPublisher, feed_map
from grid_astar_planner.ros.memory import release_large_arrays
from grid_astar_planner.ros.parameters import declare_settings
from grid_astar_planner.ros.paths import serialize_path
from grid_astar_planner.ros.qos import LATCHED
from grid_astar_planner.ros.running import run_node
from grid_astar_planner.ros.sensing import Sensing, frame_of
from grid_astar_planner.ros.status import StatusPublisher, subscribe_to_watchdog
from grid_astar_planner.safety.verdict import Level
from grid_astar_planner.settings.navigation import NavigatorConfig

_PERIOD = 0.1  # s


class PlannerNode(Node):
    """Feeds a `Navigator` from topics, runs its searches on a thread, and is its outlet."""

    def __init__(self) -> None:
        super().__init__('planner')
        config = declare_settings(self, NavigatorConfig)
        sensing = Sensing(self, config)
        self._navigator = navigator = Navigator(config, sensing.localisation, self)

        self._plan = self.create_publisher(Path, 'plan', LATCHED)
        self._status = StatusPublisher(self, 'planner/status')
        self._costmap = CostmapPublisher(self, 'planner/costmap', navigator.map)
        self._preparer = Preparer(navigator.map)
        self._searcher = Worker(self._search)

        feed_map(self, navigator.map, sensing, self._tick, navigator.refuse)
        self.create_subscription(PoseStamped, 'goal_pose', self._on_goal, 1)
        subscribe_to_watchdog(self, lambda it: navigator.on_watchdog(it.level, it.cause))
        self.create_timer(_PERIOD, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def path(self, poses: Floats, frame: str) -> None:
        self._plan.publish(serialize_path(poses, header_now(self, frame)))

    def status(self, level: Level, message: str, **values: object) -> None:
        self._status.publish(level, message, **values)

    def destroy_node(self) -> None:
        self._navigator.abandon('exited: the planner is not running')
        self._searcher.close()
        self._preparer.close()
        super().destroy_node()

    def _on_goal(self, message: PoseStamped) -> None:
        self._navigator.on_goal(pose_from_ros(message.pose), frame_of(message.header))
        self._tick()

    def _tick(self) -> None:
        self._navigator.supervise(seconds_now(self))
        self._searcher.wake()

    def _search(self) -> None:
        self._navigator.replan(seconds_now(self))
        trip = self._navigator.trip
        self._preparer.update(trip.goal if trip else None)
        self._costmap.update()


def main() -> None:
    release_large_arrays()
    run_node(PlannerNode)


if __name__ == '__main__':
    main()
