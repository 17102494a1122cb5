"""The watchdog: observations, odometry and requests in, the base's velocity out."""

import math
from collections.abc import Callable
from functools import partial

from grid_astar_planner.model.localisation import Odometry
from grid_astar_planner.model.status import Blockage, Status
from grid_astar_planner.model.velocity import Velocity
from grid_astar_planner.safety.decision import Decision
from grid_astar_planner.safety.watchdog import PERIOD, Watchdog
from grid_astar_planner.sensing.observation import Observation, SensorFault
from grid_astar_planner.settings.watchdog import WatchdogConfig
from grid_astar_planner.wiring.bus import Bus
from grid_astar_planner.wiring.sensors import EVERY_MESSAGE, subscribe_to_sensors
from grid_astar_planner.wiring.topics import (
    DRIVE,
    LOAD,
    MOVING_OBSTACLES,
    ODOM,
    WATCHDOG_STATUS,
    WATCHDOG_STOP,
    Header,
    velocity_topic,
)


class WatchdogWiring:
    """Runs the watchdog after each sensor reading or request, and at least once each `PERIOD`."""

    def __init__(
        self,
        bus: Bus,
        config: WatchdogConfig,
        on_decision: Callable[[Decision], None] = lambda _: None,
    ) -> None:
        self.watchdog = watchdog = Watchdog(config)
        self.status_values: dict[str, str] = {}
        self._bus, self._robot, self._on_decision = bus, config.robot, on_decision
        self._frame = config.robot.robot_base_frame
        self._velocity = bus.publisher(velocity_topic('cmd_vel', config.robot))
        self._drive = bus.publisher(DRIVE) if config.publish_ackermann else None
        self._stop, self._status = bus.publisher(WATCHDOG_STOP), bus.publisher(WATCHDOG_STATUS)
        self._moving_obstacles = bus.publisher(MOVING_OBSTACLES)
        self._had_moving_obstacles = False

        def on_reading(reading: Observation | SensorFault) -> None:
            watchdog.on_observation(reading)
            bus.soon(self.decide)
            self._publish_moving_obstacles()

        def on_request(for_dock: bool, velocity: Velocity, header: Header) -> None:
            watchdog.on_request(velocity, header.arrival, header.stamp, for_dock=for_dock)
            bus.soon(self.decide)

        def on_odometry(odometry: Odometry, header: Header) -> None:
            watchdog.on_odometry(odometry.velocity, header.arrival, header.stamp)

        def on_load(name: str, _: Header) -> None:
            watchdog.on_load(name)
            bus.soon(self.decide)

        subscribe_to_sensors(bus, lambda: watchdog.robot, on_reading, EVERY_MESSAGE)
        bus.subscribe(LOAD, on_load)
        bus.subscribe(ODOM, on_odometry)
        bus.subscribe(velocity_topic('cmd_vel_in', config.robot), partial(on_request, False))
        bus.subscribe(velocity_topic('cmd_vel_dock', config.robot), partial(on_request, True))
        self._restart_timer = bus.at_least_every(PERIOD, lambda: bus.soon(self.decide))

    def decide(self) -> None:
        self._restart_timer()
        decision = self.watchdog.decide(self._bus.now(), self._bus.steady())
        self._on_decision(decision)
        self.publish(decision)

    def publish(self, decision: Decision) -> None:
        self._velocity.publish(decision.velocity, self._frame)
        if self._drive:
            curvature = decision.velocity.curvature(self._robot.minimum_turning_radius)
            angle = math.atan(self._robot.wheelbase * curvature)
            self._drive.publish((decision.velocity.x, angle), self._frame)
        self._stop.publish(decision.stop)
        blockage = Blockage(decision.obstacle, 'watchdog').values if decision.obstacle else {}
        load = {'load': self.watchdog.robot.load} if self._robot.loads else {}
        values = self.status_values | blockage | load
        self._status.publish(Status(decision.level, decision.cause, decision.detail, values))

    def _publish_moving_obstacles(self) -> None:
        """Publish while there are moving obstacles, and one empty cloud when the last has gone."""
        moving_obstacles = self.watchdog.moving_obstacles(self._bus.now())
        if moving_obstacles.points.size or self._had_moving_obstacles:
            self._moving_obstacles.publish(moving_obstacles.as_cloud(), self._frame)
        self._had_moving_obstacles = bool(moving_obstacles.points.size)
