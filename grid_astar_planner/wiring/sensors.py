"""Subscribing to the sensors, and reading each message into an `Observation`.

`robot` returns the robot with its present load, which is no obstacle.
"""

import math
from collections.abc import Callable
from functools import partial

from grid_astar_planner.model.camera import Camera
from grid_astar_planner.model.lidar import Lidar
from grid_astar_planner.model.range_sensor import RangeSensor
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.sensing.cloud import Cloud, CloudReader
from grid_astar_planner.sensing.load import without_load
from grid_astar_planner.sensing.observation import Observation, SensorFault
from grid_astar_planner.sensing.range import Range
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.wiring.bus import Bus
from grid_astar_planner.wiring.topics import Header, cloud_topic, range_topic, scan_topic

OnReading = Callable[[Observation | SensorFault], None]

_MIN_CLOUD_PERIOD = 0.09  # s between clouds that are read; only the watchdog needs every one


def subscribe_to_sensors(
    bus: Bus, robot: Callable[[], Robot], callback: OnReading, cloud_period: float = 0.0
) -> None:
    """Read every sensor's messages. A new kind of sensor adds its reader here."""
    subscribe_to_lidars(bus, robot, callback)
    subscribe_to_cameras(bus, robot, callback, cloud_period)
    subscribe_to_ranges(bus, robot, callback)


def subscribe_to_observations(
    bus: Bus, robot: Callable[[], Robot], callback: Callable[[Observation], None]
) -> None:
    """Like `subscribe_to_sensors`, but only log a sensor's fault: the watchdog stops for it."""

    def on_reading(reading: Observation | SensorFault) -> None:
        if isinstance(reading, SensorFault):
            bus.warn(f"ignoring '{reading.source}', which {reading.detail}")
        else:
            callback(reading)

    subscribe_to_sensors(bus, robot, on_reading, _MIN_CLOUD_PERIOD)


def subscribe_to_lidars(bus: Bus, robot: Callable[[], Robot], callback: OnReading) -> None:
    def on_scan(lidar: Lidar, scan: Scan, header: Header) -> None:
        mount = lidar.find_mount(robot().robot_base_frame, header.frame, bus.look_up)
        callback(without_load(scan.read(lidar, mount, header.arrival), robot()))

    for lidar in robot().lidars:
        bus.subscribe(scan_topic(lidar), partial(on_scan, lidar))


def subscribe_to_cameras(
    bus: Bus, robot: Callable[[], Robot], callback: OnReading, period: float = 0.0
) -> None:
    """Read each camera's clouds, but at most one in each `period`."""
    read_at: dict[str, float] = {}

    def on_cloud(camera: Camera, reader: CloudReader, cloud: Cloud, header: Header) -> None:
        if abs(header.arrival - read_at.get(camera.topic, -math.inf)) >= period:
            read_at[camera.topic], reader.robot = header.arrival, robot()
            mount = camera.find_mount(robot().robot_base_frame, header.frame, bus.look_up)
            callback(reader.read(cloud, mount, header.arrival))

    for camera in robot().cameras:
        reader = CloudReader(camera.topic, robot())
        bus.subscribe(cloud_topic(camera), partial(on_cloud, camera, reader))


def subscribe_to_ranges(bus: Bus, robot: Callable[[], Robot], callback: OnReading) -> None:
    def on_range(sensor: RangeSensor, message: Range, header: Header) -> None:
        mount = sensor.find_mount(robot().robot_base_frame, header.frame, bus.look_up)
        callback(message.read(sensor, mount, robot(), header.arrival))

    for sensor in robot().range_sensors:
        bus.subscribe(range_topic(sensor), partial(on_range, sensor))
