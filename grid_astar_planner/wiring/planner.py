"""The planner: a map, a goal and observations in, a path out."""

from collections.abc import Callable
from functools import partial

import numpy as np

from grid_astar_planner.costmap.layered import LayeredCostmap
from grid_astar_planner.model.geometry import FramedPose, Pose, as_xy
from grid_astar_planner.model.grid import Grid
from grid_astar_planner.model.status import Blockage, Cause, Status
from grid_astar_planner.model.watchdog_state import WatchdogState
from grid_astar_planner.navigation.navigator import Navigator, TripRequest
from grid_astar_planner.navigation.rounds import Round
from grid_astar_planner.settings.navigation import NavigatorConfig
from grid_astar_planner.wiring.bus import (
    Bus,
    localise,
    subscribe_to_moving_obstacles,
    subscribe_to_watchdog,
)
from grid_astar_planner.wiring.heartbeat import PathPublisher
from grid_astar_planner.wiring.sensors import SensorPeriods, subscribe_to_observations
from grid_astar_planner.wiring.topics import (
    BLOCKAGE,
    COSTMAP,
    FOLLOWER_STATUS,
    GOAL_POSE,
    KEEPOUT_MASK,
    LANES,
    LOAD,
    MAP,
    MAP_UPDATES,
    PLANNER_STATUS,
    SPEED_MASK,
    Header,
    T,
    Topic,
)
from grid_astar_planner.wiring.worker import Worker

PERIOD = 0.1  # s

_COSTMAP_PERIOD = 1.0  # s
_SENSOR_PERIODS = SensorPeriods(lidar=0.09, camera=0.09, range=0.09)  # about one for each cycle
_RING = 0.3 * np.exp(2j * np.pi * np.arange(16) / 16)  # m; the marker round a blockage


class PlannerWiring:
    """Connects a `Navigator`, which publishes through `publish_path` and `publish_status`.

    The navigator, its costmap and its trip belong to the worker's thread.
    """

    def __init__(
        self, bus: Bus, config: NavigatorConfig, after_step: Callable[[], None] = lambda: None
    ) -> None:
        self._bus, self._after_step = bus, after_step
        self.publish_path = PathPublisher(bus, lambda: navigator.trip is not None).publish
        self.publish_status = PlannerStatusPublisher(bus, lambda: navigator.costmap.frame).publish
        self.localisation = localise(bus, config, with_velocity=True)
        self.navigator = navigator = Navigator(config, self.localisation, self)
        self.worker = worker = bus.worker(self._step)
        self._costmap = CostmapWiring(
            bus,
            navigator.costmap,
            navigator.on_load,
            COSTMAP,
            worker,
            navigator.output.refuse,
            self._tick,
        )
        bus.subscribe(GOAL_POSE, self._on_goal)
        bus.subscribe(
            FOLLOWER_STATUS, lambda status, _: worker.post(navigator.on_follower, status)
        )
        subscribe_to_watchdog(bus, self._on_watchdog)
        bus.every(PERIOD, self._tick)

    def start(self, request: TripRequest | Round) -> None:
        if isinstance(request, Round):
            self._post(request.start)
        else:
            self._post(partial(self.navigator.start, request))

    def cancel(self, request: TripRequest | Round) -> None:
        if isinstance(request, Round):
            self._post(request.cancel)
        else:
            self._post(partial(self.navigator.cancel, request))

    def pause(self, is_paused: bool) -> None:
        self._post(partial(setattr, self.navigator, 'is_paused', is_paused))

    def clear_obstacles(self) -> None:
        self._post(self.navigator.costmap.obstacles.clear)

    def _post(self, call: Callable[[], None]) -> None:
        self.worker.post(call)
        self._tick()

    def _on_goal(self, goal: Pose, header: Header) -> None:
        self.start(TripRequest([FramedPose(goal, header.frame)]))

    def _on_watchdog(self, state: WatchdogState) -> None:
        self.worker.post(self.navigator.on_watchdog, state)
        if state.is_latched:
            self.worker.wake()

    def _tick(self) -> None:
        """Queue `supervise` as an input, so that it also runs during a long search."""
        self.worker.post(lambda: self.navigator.supervise(self._bus.now()))
        self.worker.wake()

    def _step(self) -> None:
        self.navigator.replan(self._bus.now(), self.worker.take_inputs)
        self._costmap.publish()
        self._after_step()


class PlannerStatusPublisher:
    """Publishes a planner's status, and for RViz a ring round any blockage that it reports."""

    def __init__(self, bus: Bus, map_frame: Callable[[], str]) -> None:
        self._status, self._ring = bus.publisher(PLANNER_STATUS), bus.publisher(BLOCKAGE)
        self._map_frame = map_frame
        self._shown: Blockage | None = None

    def publish(self, status: Status) -> None:
        self._status.publish(status)
        if (blockage := Blockage.of(status)) != self._shown:
            self._shown = blockage
            corners = as_xy(np.asarray(blockage.place + _RING)) if blockage else np.empty((0, 2))
            self._ring.publish(corners, self._map_frame())


class CostmapWiring:
    """Feeds a costmap on the `worker`'s thread, and publishes it on `output`.

    `refuse` is called for malformed input, and `on_change` after a map, mask or load is queued.
    """

    def __init__(
        self,
        bus: Bus,
        costmap: LayeredCostmap,
        on_load: Callable[[str], None],
        output: Topic[Grid],
        worker: Worker,
        refuse: Callable[[Cause, Exception], None],
        on_change: Callable[[], None],
    ) -> None:
        self._bus, self._costmap, self._publisher = bus, costmap, bus.publisher(output)
        self._published_revision, self._next_publish_at = 0, 0.0
        self._lanes, self._lanes_frame = bus.publisher(LANES), ''

        def subscribe(
            topic: Topic[T], cause: Cause, take: Callable[[T, str, float, float], None]
        ) -> None:
            def take_or_refuse(value: T, header: Header) -> None:
                try:
                    take(value, header.frame, header.arrival, header.stamp)
                except ValueError as error:
                    refuse(cause, error)

            def on_message(value: T, header: Header) -> None:
                worker.post(take_or_refuse, value, header)
                on_change()

            bus.subscribe(topic, on_message, partial(worker.post, refuse, cause))

        subscribe(MAP, Cause.BAD_MAP, costmap.on_map)
        subscribe(MAP_UPDATES, Cause.BAD_PATCH, costmap.on_patch)
        subscribe(
            KEEPOUT_MASK,
            Cause.BAD_KEEPOUT_MASK,
            lambda mask, frame, *_: costmap.on_keepout(mask, frame),
        )
        subscribe(
            SPEED_MASK,
            Cause.BAD_SPEED_MASK,
            lambda mask, frame, *_: costmap.on_speed_mask(mask, frame),
        )
        subscribe(LOAD, Cause.BAD_LOAD, lambda name, *_: on_load(name))
        subscribe_to_observations(
            bus,
            lambda: costmap.config.robot,
            partial(worker.post, costmap.obstacles.on_observation),
            _SENSOR_PERIODS,
        )
        subscribe_to_moving_obstacles(
            bus, partial(worker.post, costmap.obstacles.moving_obstacle_layer.on_moving_obstacles)
        )

    def publish(self) -> None:
        """Publish changed costs, at most once a second. Call this on the worker's thread."""
        costmap, now = self._costmap, self._bus.steady()
        if costmap.frame != self._lanes_frame and (lanes := costmap.config.planner.lanes):
            self._lanes_frame = costmap.frame
            self._lanes.publish(np.vstack([lane.arrows for lane in lanes]), costmap.frame)
        is_due = costmap.revision != self._published_revision and now >= self._next_publish_at
        if is_due and costmap.planner and self._publisher.has_subscribers():
            self._published_revision = costmap.revision
            self._next_publish_at = now + _COSTMAP_PERIOD
            self._publisher.publish(costmap.planner.costmap, costmap.frame)
