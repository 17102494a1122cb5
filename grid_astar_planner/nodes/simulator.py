"""The simulator node: the light simulator's robot, in place of a base, its sensors and AMCL."""

import contextlib
from typing import Any

from geometry_msgs.msg import PointStamped
from tf2_msgs.msg import TFMessage

from grid_astar_planner.control.speed import PERIOD
from grid_astar_planner.maps.loading import load_map
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.model.grid import FREE, OBSTACLE
from grid_astar_planner.model.lidar import Mount
from grid_astar_planner.model.localisation import Odometry
from grid_astar_planner.model.velocity import REST, Velocity
from grid_astar_planner.ros.bus import RosBus
from grid_astar_planner.ros.conversions import header_now, transform_to_ros
from grid_astar_planner.ros.parameters import declare_settings
from grid_astar_planner.ros.qos import TRANSIENT_LOCAL, PollingNode
from grid_astar_planner.ros.running import fastest_executor, run_node
from grid_astar_planner.settings.planner import PlannerConfig
from grid_astar_planner.settings.simulator import SimulatorNodeConfig
from grid_astar_planner.sim.robot import SimulatedRobot
from grid_astar_planner.sim.sensors import SensorPublisher, sensor_mounts
from grid_astar_planner.wiring.topics import LOAD, ODOM, Header, velocity_topic

_COMMAND_TIMEOUT = 0.5  # s after which the base stops, as a real one's driver does
_BOX = 0.4  # m
_BASE_FRAMES = ('base_link', 'base_footprint')  # AMCL and slam_toolbox default to the second


class SimulatorNode(PollingNode):
    """Runs in real time. The frame `odom` begins at the robot's start, as on a real base."""

    def __init__(self) -> None:
        super().__init__('simulator')
        self._config = config = declare_settings(self, SimulatorNodeConfig)
        self._start = Pose(config.sim_x, config.sim_y, config.sim_yaw)
        threshold = PlannerConfig.occupied_threshold
        self._robot = SimulatedRobot(load_map(config.sim_world), self._start, config, threshold)
        if self._robot.touches():
            raise ValueError(f'the start ({self._start.x:g}, {self._start.y:g}) is in an obstacle')
        self._bus = bus = RosBus(self)
        self._command, self._commanded_at, self._stepped_at = REST, 0.0, bus.now()
        period = min(PERIOD, 1 / config.sim_scan_rate)
        self._sensors = SensorPublisher(bus, self._robot, config, period)
        self._odometry = bus.publisher(ODOM)
        self._tf = self.create_publisher(TFMessage, '/tf', 100)
        base = header_now(self, config.robot.robot_base_frame)
        mounts = sensor_mounts(self._robot, config)
        mounts |= {frame: Mount().transform for frame in _BASE_FRAMES if frame != base.frame_id}
        links = [transform_to_ros(mount, base, frame) for frame, mount in mounts.items()]
        self.create_publisher(TFMessage, '/tf_static', TRANSIENT_LOCAL).publish(
            TFMessage(transforms=links)
        )
        bus.subscribe(velocity_topic('cmd_vel', config.robot), self._on_command)
        bus.subscribe(LOAD, self._on_load)
        self.create_subscription(PointStamped, 'clicked_point', self._on_click, 10)
        bus.every(period, self._step, steady=False)

    def _step(self) -> None:
        robot, now = self._robot, self._bus.now()
        elapsed, self._stepped_at = min(max(now - self._stepped_at, 0.0), 2 * PERIOD), now
        before, was_touching = robot.pose, robot.touches()
        robot.drive(
            self._command if now - self._commanded_at < _COMMAND_TIMEOUT else REST, elapsed
        )
        if robot.touches() and not was_touching:
            robot.pose, robot.velocity = before, REST
            self._bus.warn('the robot has hit an obstacle')
        self._publish_pose()
        self._sensors.publish(now)

    def _publish_pose(self) -> None:
        """A localiser's error goes into the link from `map` to `odom`, as with AMCL."""
        base, located = self._config.robot.robot_base_frame, self._robot.odometry()
        in_odom = self._robot.pose.relative_to(self._start)
        links = [('odom', base, in_odom)]
        if self._config.sim_localiser:
            links.append(('map', 'odom', located.pose.compose(Pose().relative_to(in_odom))))
        transforms = [
            transform_to_ros(Mount(*pose).transform, header_now(self, parent), child)
            for parent, child, pose in links
        ]
        self._tf.publish(TFMessage(transforms=transforms))
        self._odometry.publish(Odometry(in_odom, located.velocity, base), 'odom')

    def _on_command(self, velocity: Velocity, header: Header) -> None:
        self._command = velocity if velocity.is_finite() else REST
        self._commanded_at = header.arrival

    def _on_load(self, name: str, _: Header) -> None:
        with contextlib.suppress(ValueError):  # the watchdog stops for it, and says why
            self._robot.carry(name)

    def _on_click(self, message: Any) -> None:
        """Put a box where RViz's Publish Point tool has clicked, or take away what is there."""
        world, place = self._robot.world, (message.point.x, message.point.y)
        if world.contains(world.to_grid(place)):
            col, row = world.cells_at(place)
            if world.data[row, col] == OBSTACLE:
                self._robot.drop_box(place, 2 * _BOX, FREE)
            else:
                self._robot.drop_box(place, _BOX)


def main() -> None:
    run_node(SimulatorNode, fastest_executor)


if __name__ == '__main__':
    main()
