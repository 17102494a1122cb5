"""Reading a Range into an `Observation`. The obstacle may be anywhere on the cone's arc."""

import cmath
import math
from dataclasses import dataclass, field

import numpy as np

from grid_astar_planner.model.body import Body
from grid_astar_planner.model.geometry import Bools, Floats, Points, as_points
from grid_astar_planner.model.lidar import Mount
from grid_astar_planner.model.range_sensor import RangeSensor
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.status import Cause
from grid_astar_planner.sensing._beams import RANGE_NOISE
from grid_astar_planner.sensing.observation import Observation, SensorFault
from grid_astar_planner.sensing.obstacles import INSIDE_CLEARANCE
from grid_astar_planner.sensing.scan import beam_layout

_STEP = math.radians(1)  # between the beams that stand for a cone


@dataclass(frozen=True, eq=False)
class RangeObservation(Observation):
    """A cone whose beams all end at one range. It is free up to `range_max`."""

    echo: Points = field(default_factory=lambda: as_points([]))  # where the obstacle may be

    def shows(self, points: Points) -> Bools:
        """Tell which points are in the cone, and not behind its echo."""
        local = (points - self.origin) * cmath.rect(1, -self.mount.yaw)
        is_in_cone = np.abs(np.angle(local)) <= (len(self.ranges) - 1) * _STEP / 2 + 1e-6
        is_on_axis = (local.real > 0) & (np.abs(local.imag) < RANGE_NOISE)
        is_near = np.abs(local) < self.range_max + RANGE_NOISE
        return np.asarray((is_in_cone | is_on_axis) & is_near)


@dataclass(frozen=True)
class Range:
    """The fields of a Range."""

    range: float
    min_range: float
    max_range: float
    field_of_view: float
    stamp: float

    def defect(self) -> str | None:
        if not (0 <= self.min_range <= self.max_range and self.max_range > 0):
            return f'min_range is {self.min_range:g} and max_range is {self.max_range:g}'
        if not 0 <= self.field_of_view <= np.float32(math.pi):
            return f'field_of_view is {self.field_of_view:g} rad'
        return None

    @property
    def distance(self) -> float:
        """By REP 117: 0 is too close to measure, inf is no echo, and NaN is invalid."""
        if math.isnan(self.range) or -math.inf < self.range <= 0:
            return math.nan
        if self.range > self.max_range or self.range == self.max_range > self.min_range:
            return math.inf
        return self.range if self.range >= self.min_range else 0.0

    def read(
        self, sensor: RangeSensor, mount: Mount | str, robot: Robot, arrival: float
    ) -> RangeObservation | SensorFault:
        """`mount` is the sensor's mounting, or why that is unknown."""
        if defect := self.defect():
            return SensorFault(sensor.topic, arrival, Cause.BAD_RANGE, f'is malformed: {defect}')
        if isinstance(mount, str):
            detail = f'cannot be placed: {mount}; set range_mounts'
            return SensorFault(sensor.topic, arrival, Cause.UNKNOWN_MOUNTING, detail)
        cone, width, distance, free = (
            self._as_cliff(mount, robot)
            if sensor.is_cliff
            else self._as_cone(mount._replace(upside_down=False), robot)
        )
        side = math.ceil(width / 2 / _STEP)
        directions, masked = beam_layout(-side * _STEP, _STEP, 2 * side + 1, cone, ())
        origin = complex(cone.x, cone.y)
        ranges = np.maximum(distance, to_outline(robot.body, origin, directions))
        echo = origin + directions * ranges if math.isfinite(distance) else as_points([])
        if sensor.is_cliff and echo.size:  # the drop is known only in the sensor's own track
            place, onwards = complex(mount.x, mount.y), np.array([1 + 0j if mount.x >= 0 else -1])
            echo = place + onwards * to_outline(robot.body, place, onwards)
        return RangeObservation(
            source=sensor.topic,
            mount=cone,
            stamp=self.stamp,
            arrival=arrival,
            sweep_time=0.0,
            directions=directions,
            step=_STEP,
            ranges=ranges,
            masked=masked,
            range_min=0.0,
            range_max=free,
            raw_ranges=np.ones(len(ranges)),
            is_cliff=sensor.is_cliff,
            echo=echo,
        )

    def _as_cone(self, mount: Mount, robot: Robot) -> tuple[Mount, float, float, float]:
        """Return the cone's pose and width, the echo's distance, and how far the cone is free."""
        distance, free = self.distance, float(np.fmin(self.distance, self.max_range))
        if robot.load and math.isfinite(distance):
            on_axis = complex(mount.x, mount.y) + cmath.rect(
                max(distance, self.min_range), mount.yaw
            )
            if robot.body.clearance(np.array([on_axis]))[0] < 0:  # the load's own echo
                distance = math.inf
        return mount, self.field_of_view, distance, free

    def _as_cliff(self, mount: Mount, robot: Robot) -> tuple[Mount, float, float, float]:
        """A drop is an obstacle that touches the robot's front or back, wherever the sensor is.

        If the base can slide, the obstacle also reaches round to the sensor's side.
        """
        straight_on = 0.0 if mount.x >= 0 else math.pi
        bearing = 0.0
        if robot.drive == 'omnidirectional' and mount.y:
            side = math.copysign(1, mount.y * math.cos(straight_on))
            bearing = side * _reach_round(robot.body, cmath.rect(1, straight_on), side)
        distance = self.distance
        if not math.isnan(distance):
            distance = 0.0 if distance > robot.cliff_range else math.inf
        return Mount(yaw=straight_on + bearing / 2), abs(bearing), distance, 0.0


def _reach_round(body: Body, onwards: complex, side: float) -> float:
    """Return how far round to one side a point may touch the body, and yet let it back away."""
    bearings = side * np.angle(body.outline / onwards)
    is_in_the_way = ((body.normals / onwards).real < -1e-9) & (bearings > 0)
    return max(float(bearings[is_in_the_way].min(initial=math.pi / 2)) - 3 * _STEP, 0.0)


def to_outline(body: Body, origin: complex | Points, directions: Points) -> Floats:
    """Return the shortest range of each beam that lies outside the body."""
    origins = np.full(len(directions), origin)
    depths = np.where(body.clearance(origins) < 0, body.exit_distance(origins, directions), 0)
    return np.asarray(depths + INSIDE_CLEARANCE)
