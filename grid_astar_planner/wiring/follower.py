"""The follower: a path, the robot's pose and observations in, velocity requests out."""

from grid_astar_planner.control.follower import Follower
from grid_astar_planner.control.speed import PERIOD
from grid_astar_planner.model.geometry import Floats
from grid_astar_planner.settings.navigation import FollowerConfig
from grid_astar_planner.wiring.bus import (
    Bus,
    localise,
    subscribe_to_observations,
    subscribe_to_watchdog,
)
from grid_astar_planner.wiring.topics import FOLLOWER_STATUS, PLAN, Header, velocity_topic


def wire_follower(bus: Bus, config: FollowerConfig) -> Follower:
    follower, localisation = Follower(config), localise(bus, config)
    requests = bus.publisher(velocity_topic('cmd_vel_in', config.robot))
    status = bus.publisher(FOLLOWER_STATUS)

    def tick() -> None:
        if (velocity := follower.request(localisation, bus.now())) is not None:
            requests.publish(velocity, config.robot.robot_base_frame)
        status.publish(follower.status)

    def on_path(poses: Floats, header: Header) -> None:
        follower.on_path(poses, header.frame, header.stamp)
        bus.soon(tick)

    subscribe_to_observations(bus, config.robot, follower.on_observation)
    subscribe_to_watchdog(bus, follower.on_watchdog)
    bus.subscribe(PLAN, on_path)
    bus.every(PERIOD, tick, steady=False)
    return follower
