"""The follower: a path, the robot's pose and observations in, velocity requests out."""

import contextlib

from grid_astar_planner.control.follower import Follower
from grid_astar_planner.control.speed import PERIOD
from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.mask import MaskInput
from grid_astar_planner.model.velocity import SpeedLimit
from grid_astar_planner.settings.navigation import FollowerConfig
from grid_astar_planner.wiring.bus import (
    Bus,
    localise,
    subscribe_to_watchdog,
)
from grid_astar_planner.wiring.heartbeat import HEARTBEAT
from grid_astar_planner.wiring.sensors import subscribe_to_observations
from grid_astar_planner.wiring.topics import (
    FOLLOWER_STATUS,
    LOAD,
    PLAN,
    SPEED_LIMIT,
    SPEED_MASK,
    Header,
    velocity_topic,
)


def wire_follower(bus: Bus, config: FollowerConfig) -> Follower:
    follower = Follower(config)
    localisation = localise(bus, config, with_velocity=True)
    speed_mask = MaskInput(SPEED_MASK.name, config.require_speed_mask, localisation)
    requests = bus.publisher(velocity_topic('cmd_vel_in', config.robot))
    status = bus.publisher(FOLLOWER_STATUS)

    def tick() -> None:
        follower.heartbeat.on_cycle(bus.steady())
        if (velocity := follower.next_output(localisation, speed_mask, bus.now())) is not None:
            requests.publish(velocity, config.robot.robot_base_frame)
        status.publish(follower.status)

    def on_path(poses: Floats, header: Header) -> None:
        follower.on_path(poses, header.frame, header.stamp)
        bus.soon(tick)

    def refuse(error: ValueError) -> None:
        bus.warn(f'ignoring a speed mask or a speed limit: {error}')

    def on_mask(mask: Grid, header: Header) -> None:
        try:
            speed_mask.receive(mask, header.frame)
        except ValueError as error:
            refuse(error)

    def on_limit(limit: SpeedLimit, _: Header) -> None:
        follower.limiter.zones.limit = limit

    def on_load(name: str, _: Header) -> None:
        with contextlib.suppress(ValueError):  # the watchdog stops for it, and says why
            follower.on_load(name)

    bus.subscribe(LOAD, on_load)
    bus.subscribe(SPEED_MASK, on_mask, refuse)
    with contextlib.suppress(ImportError):  # nav2_msgs is optional
        bus.subscribe(SPEED_LIMIT, on_limit, refuse)
    subscribe_to_observations(bus, lambda: follower.robot, follower.on_observation)
    subscribe_to_watchdog(bus, follower.on_watchdog)
    bus.subscribe(HEARTBEAT, lambda end, _: follower.heartbeat.on_heartbeat(end, bus.steady()))
    bus.subscribe(PLAN, on_path)
    bus.every(PERIOD, tick, steady=False)
    return follower
