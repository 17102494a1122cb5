"""Publishing a simulated robot's sensors, on the light simulator's bus or on ROS."""

from grid_astar_planner.model.geometry import Transform
from grid_astar_planner.model.lidar import Mount
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.sim.robot import SimulatedRobot
from grid_astar_planner.wiring.bus import Bus
from grid_astar_planner.wiring.topics import cloud_topic, range_topic, scan_topic

_SLOW_PERIOD = 0.1  # s, of a camera, a sonar and a cliff sensor


def sensor_mounts(robot: SimulatedRobot, config: SimulatorConfig) -> dict[str, Transform]:
    """Return each sensor's place on the base, by its frame, which has its topic's name."""
    mounts = {lidar.topic: config.mount_of(lidar).transform for lidar in config.robot.lidars}
    mounts |= {sensor.camera.topic: sensor.mount for sensor in robot.cameras}
    return mounts | {
        it.topic: (it.mount or Mount()).transform for it in config.robot.range_sensors
    }


class SensorPublisher:
    """Call `publish` at each step of the robot, which lasts `period` seconds."""

    def __init__(
        self, bus: Bus, robot: SimulatedRobot, config: SimulatorConfig, period: float
    ) -> None:
        self._robot, self._steps, self._slow_steps = robot, 0, round(_SLOW_PERIOD / period)
        self._scans = {it.topic: bus.publisher(scan_topic(it)) for it in config.robot.lidars}
        self._clouds = {it.topic: bus.publisher(cloud_topic(it)) for it in config.robot.cameras}
        self._ranges = {
            it.topic: bus.publisher(range_topic(it)) for it in config.robot.range_sensors
        }

    def publish(self, now: float) -> None:
        for lidar, _, scan in self._robot.due_scans(now):
            self._scans[lidar.topic].publish(scan, lidar.topic)
        if self._steps % self._slow_steps == 0:
            for camera, cloud in self._robot.clouds(now):
                self._clouds[camera.topic].publish(cloud, camera.topic)
            for sensor, reading in self._robot.ranges(now):
                self._ranges[sensor.topic].publish(reading, sensor.topic)
        self._steps += 1
