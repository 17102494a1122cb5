"""Subscribing to the sensors, and reading each message into an `Observation`.

`robot()` has the present load, whose returns are removed. A message that comes less
than `period` seconds after the last one that was read from its sensor is skipped.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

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
from grid_astar_planner.wiring.topics import Header, T, cloud_topic, range_topic, scan_topic

OnReading = Callable[[Observation | SensorFault], None]


class SensorPeriods(NamedTuple):
    """The least time in seconds between two messages that a node reads from one sensor."""

    lidar: float
    camera: float
    range: float


EVERY_MESSAGE = SensorPeriods(0.0, 0.0, 0.0)


def subscribe_to_sensors(
    bus: Bus, robot: Callable[[], Robot], callback: OnReading, periods: SensorPeriods
) -> None:
    """Read every sensor's messages. A new kind of sensor adds its subscription here."""
    subscribe_to_lidars(bus, robot, callback, periods.lidar)
    subscribe_to_cameras(bus, robot, callback, periods.camera)
    subscribe_to_ranges(bus, robot, callback, periods.range)


def subscribe_to_observations(
    bus: Bus,
    robot: Callable[[], Robot],
    callback: Callable[[Observation], None],
    periods: SensorPeriods,
) -> None:
    """Like `subscribe_to_sensors`, but only log a sensor's fault: the watchdog stops for it."""

    def on_reading(reading: Observation | SensorFault) -> None:
        if isinstance(reading, SensorFault):
            bus.warn(f"ignoring '{reading.source}', which {reading.detail}")
        else:
            callback(reading)

    subscribe_to_sensors(bus, robot, on_reading, periods)


def subscribe_to_lidars(
    bus: Bus, robot: Callable[[], Robot], callback: OnReading, period: float = 0.0
) -> None:
    def on_scan(lidar: Lidar, scan: Scan, header: Header) -> None:
        mount = lidar.find_mount(robot().robot_base_frame, header.frame, bus.look_up)
        callback(without_load(scan.read(lidar, mount, header.arrival), robot()))

    for lidar in robot().lidars:
        bus.subscribe(scan_topic(lidar), _throttled(partial(on_scan, lidar), period))


def subscribe_to_cameras(
    bus: Bus, robot: Callable[[], Robot], callback: OnReading, period: float = 0.0
) -> None:
    def on_cloud(camera: Camera, reader: CloudReader, cloud: Cloud, header: Header) -> None:
        reader.robot = robot()
        mount = camera.find_mount(robot().robot_base_frame, header.frame, bus.look_up)
        callback(reader.read(cloud, mount, header.arrival))

    for camera in robot().cameras:
        reader = CloudReader(camera.topic, robot())
        bus.subscribe(cloud_topic(camera), _throttled(partial(on_cloud, camera, reader), period))


def subscribe_to_ranges(
    bus: Bus, robot: Callable[[], Robot], callback: OnReading, period: float = 0.0
) -> None:
    def on_range(sensor: RangeSensor, message: Range, header: Header) -> None:
        mount = sensor.find_mount(robot().robot_base_frame, header.frame, bus.look_up)
        callback(message.read(sensor, mount, robot(), header.arrival))

    for sensor in robot().range_sensors:
        bus.subscribe(range_topic(sensor), _throttled(partial(on_range, sensor), period))


def _throttled(read: Callable[[T, Header], None], period: float) -> Callable[[T, Header], None]:
    read_at = -math.inf

    def on_message(message: T, header: Header) -> None:
        nonlocal read_at
        if abs(header.arrival - read_at) >= period:  # the clock may jump back
            read_at = header.arrival
            read(message, header)

    return on_message
