"""The follower: a path, the robot's pose and observations in, velocity requests out."""

import contextlib
from functools import partial

from grid_astar_planner.control.follower import Follower
from grid_astar_planner.control.speed import PERIOD
from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.mask import MaskInput
from grid_astar_planner.model.velocity import SpeedLimit
from grid_astar_planner.nav2.behaviors import BehaviorServer
from grid_astar_planner.settings.navigation import FollowerConfig
from grid_astar_planner.wiring.bus import (
    Bus,
    localise,
    subscribe_to_watchdog,
)
from grid_astar_planner.wiring.heartbeat import HEARTBEAT
from grid_astar_planner.wiring.sensors import SensorPeriods, subscribe_to_observations
from grid_astar_planner.wiring.topics import (
    FOLLOWER_STATUS,
    KEEPOUT_MASK,
    LOAD,
    PLAN,
    SPEED_LIMIT,
    SPEED_MASK,
    Header,
    velocity_topic,
)

# About one scan for each cycle, and every range, since a single one may show a drop.
_SENSOR_PERIODS = SensorPeriods(lidar=0.03, camera=0.09, range=0.0)


def wire_follower(bus: Bus, config: FollowerConfig) -> BehaviorServer:
    follower = Follower(config)
    localisation = localise(bus, config, with_velocity=True)
    speed_mask = MaskInput(SPEED_MASK.name, config.require_speed_mask, localisation)
    keepout_mask = MaskInput(KEEPOUT_MASK.name, config.require_keepout_mask, localisation)
    requests = bus.publisher(velocity_topic('cmd_vel_in', config.robot))
    status = bus.publisher(FOLLOWER_STATUS)

    def publish_status() -> None:
        status.publish(behaviors.status)

    # The planner must hear of a behaviour before it gets any later goal.
    behaviors = BehaviorServer(follower, localisation, keepout_mask, on_start=publish_status)

    def tick() -> None:
        follower.heartbeat.on_cycle(bus.steady())
        if (velocity := follower.next_output(localisation, speed_mask, bus.now())) is not None:
            requests.publish(velocity, config.robot.robot_base_frame)
        publish_status()
        behaviors.supervise(bus.now())

    def on_path(poses: Floats, header: Header) -> None:
        behaviors.on_path(poses, header.frame, header.stamp)
        bus.soon(tick)

    def refuse(error: ValueError) -> None:
        bus.warn(f'ignoring a mask or a speed limit: {error}')

    def on_mask(own: MaskInput, mask: Grid, header: Header) -> None:
        try:
            own.receive(mask, header.frame)
        except ValueError as error:
            refuse(error)

    def on_limit(limit: SpeedLimit, _: Header) -> None:
        follower.limiter.zones.limit = limit

    def on_load(name: str, _: Header) -> None:
        with contextlib.suppress(ValueError):  # the watchdog stops for it, and says why
            follower.on_load(name)

    bus.subscribe(LOAD, on_load)
    bus.subscribe(KEEPOUT_MASK, partial(on_mask, keepout_mask), refuse)
    bus.subscribe(SPEED_MASK, partial(on_mask, speed_mask), refuse)
    with contextlib.suppress(ImportError):  # nav2_msgs is optional
        bus.subscribe(SPEED_LIMIT, on_limit, refuse)
    subscribe_to_observations(
        bus, lambda: follower.robot, follower.on_observation, _SENSOR_PERIODS
    )
    subscribe_to_watchdog(bus, behaviors.on_watchdog)
    bus.subscribe(HEARTBEAT, lambda end, _: behaviors.on_heartbeat(end, bus.steady()))
    bus.subscribe(PLAN, on_path)
    bus.every(PERIOD, tick, steady=False)
    return behaviors
