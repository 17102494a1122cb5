"""A simulated base with its sensors, in an occupancy grid."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from grid_astar_planner.model.camera import Camera
from grid_astar_planner.model.geometry import Pose, as_points, as_xy, wrap_angle
from grid_astar_planner.model.grid import FREE, OBSTACLE, Grid
from grid_astar_planner.model.lidar import Lidar, Mount
from grid_astar_planner.model.localisation import Odometry
from grid_astar_planner.model.range_sensor import RangeSensor
from grid_astar_planner.model.steering import Steering
from grid_astar_planner.model.velocity import REST, DeadReckoning, Velocity
from grid_astar_planner.model.windows import Window
from grid_astar_planner.sensing.cloud import Cloud
from grid_astar_planner.sensing.range import Range
from grid_astar_planner.sensing.scan import Scan
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.sim.camera import SimulatedCamera
from grid_astar_planner.sim.lidar import SimulatedLidar
from grid_astar_planner.sim.people import PERSON_RADIUS
from grid_astar_planner.sim.range_sensors import cliff_reading, is_over, sonar_reading

_SWEEP_SLICE = 0.0125  # s of a lidar's sweep whose beams are cast from one pose
_CORRELATION_TIME = 2.0  # s, of the pose error
LEG_RADIUS, _LEG_INSET = 0.02, 0.07  # m; a load has a leg that far inside each corner
_MAX_DISTANCE = 100_000.0  # m
_JUMP_PERIOD = 10.0  # s between jumps of the pose error, on average


class SimulatedRobot:
    """The base speeds up, brakes and steers at the worst rates that its settings allow."""

    def __init__(
        self, world: Grid, pose: Pose, config: SimulatorConfig, threshold: int = 65, seed: int = 0
    ) -> None:
        if not pose.distance_to(world.origin) <= _MAX_DISTANCE:
            raise ValueError(f'the start is over {_MAX_DISTANCE / 1000:g} km from the map')
        self.pose, self.velocity = pose, REST
        self.world = solid_cells(world, threshold)
        self.glass: Grid | None = None  # obstacles that only sonars detect
        self.stairs: Grid | None = None  # where the floor drops away
        self.people: dict[str, complex] = {}  # their centres
        self._config = config
        self._steering = Steering(config.robot) if config.robot.is_car else None
        self._rng = rng = np.random.default_rng(seed)
        self._lidars = [SimulatedLidar(lidar, config, rng) for lidar in config.robot.lidars]
        self.cameras = [
            SimulatedCamera(camera, config.sim_range_noise, rng, config.sim_base_height)
            for camera in config.robot.cameras
        ]
        self._pose_error = PoseError(config, rng)
        self._track = DeadReckoning(1 / config.sim_scan_rate)
        self._next_scan_in = 0.0
        self.carry(config.robot.load)

    def carry(self, load: str) -> None:
        """Take a load's outline and legs, or with '' the robot's own outline."""
        robot = self._config.robot.changed(load=load)
        corners = as_points(robot.corners if load else [])
        inwards = corners.sum() / max(len(corners), 1) - corners
        self._body, self.legs = robot.body, corners + _LEG_INSET * inwards / np.abs(inwards)
        for lidar in self._lidars:
            lidar.set_legs(self.legs.tolist(), LEG_RADIUS)

    def odometry(self) -> Odometry:
        """Return the estimated pose, which includes the `PoseError`, and the true velocity."""
        return Odometry(self._pose_error.applied_to(self.pose), self.velocity)

    def drop_box(self, centre: Sequence[float], size: float, value: int = OBSTACLE) -> None:
        """Fill the cells under a square that is aligned with the grid."""
        self.world.data[_cells_near(self.world, centre, size / 2)] = value

    def drive(self, command: Velocity, seconds: float) -> None:
        robot, old = self._config.robot, self.velocity
        sideways = command.y if robot.drive == 'omnidirectional' else 0.0
        x = _approach(old.x, command.x, robot.linear_deceleration * seconds)
        y = _approach(old.y, sideways, robot.linear_deceleration * seconds)
        if self._steering:
            self._steering.follow(command, seconds)
            yaw = x * self._steering.curvature
        else:
            yaw = _approach(old.yaw, command.yaw, robot.angular_deceleration * seconds)
        self.velocity = new = Velocity(x, y, yaw)
        self._track.extend(Velocity(*np.add(old, new).tolist()).scaled(0.5), seconds)
        self.pose = self.pose.compose(self._track.moved(seconds))
        self._pose_error.advance(seconds)
        self._next_scan_in -= seconds

    def due_scans(self, now: float) -> list[tuple[Lidar, Mount, Scan]]:
        """Return a scan from each lidar if it is time for one, and otherwise none."""
        if self._next_scan_in > 1e-9:
            return []
        self._next_scan_in = max(self._next_scan_in + 1 / self._config.sim_scan_rate, 0.0)
        return self.scans(now)

    def scans(self, now: float) -> list[tuple[Lidar, Mount, Scan]]:
        """Return the sweep that each lidar has just made."""
        people = list(self.people.values())
        scans = []
        for sensor in self._lidars:
            scan = sensor.scan(self.world, self._poses_over(sensor.sweep_time), now, people)
            scans.append((sensor.lidar, sensor.mount, scan))
        return scans

    def clouds(self, now: float) -> list[tuple[Camera, Cloud]]:
        people = list(self.people.values())
        return [
            (sensor.camera, sensor.cloud(self.world, self.pose, now, people))
            for sensor in self.cameras
        ]

    def ranges(self, now: float) -> list[tuple[RangeSensor, Range]]:
        robot, readings = self._config.robot, []
        for sensor in robot.range_sensors:
            pose = self.pose.compose(Pose(*(sensor.mount or Mount())[:3]))
            if sensor.is_cliff:
                reading = cliff_reading(pose, self.stairs, robot.cliff_range, now)
            else:
                noise = self._rng.normal(0, self._config.sim_range_noise)
                reading = sonar_reading(pose, self._solids, [*self.people.values()], noise, now)
            readings.append((sensor, reading))
        return readings

    @property
    def _solids(self) -> list[Grid]:
        return [self.world, self.glass] if self.glass else [self.world]

    def _poses_over(self, duration: float) -> list[Pose]:
        """Return the robot's poses in the last `duration` seconds, oldest first."""
        count = max(round(duration / _SWEEP_SLICE), 1)
        ages = duration * (np.arange(count, 0, -1) - 0.5) / count
        moves = map(self._track.moved, ages.tolist())
        return [self.pose.compose(Pose().relative_to(moved)) for moved in moves]

    def touches(self) -> bool:
        """Whether the body overlaps an obstacle's cell."""
        return any(map(self._touches, self._solids))

    def has_fallen(self) -> bool:
        """Whether the middle of the axle is beyond the top of the stairs."""
        return is_over(self.stairs, self.pose)

    def _touches(self, world: Grid) -> bool:
        window = _cells_near(world, self.pose[:2], self._body.radius)
        solid = world.data[window] == OBSTACLE
        if not solid.any():
            return False
        cells = window.cells_where(solid)
        nearest = np.clip(world.to_grid(self.pose[:2]), cells, cells + 1)
        points = self.pose.from_parent(world.to_world(np.concatenate([nearest, cells + 0.5])))
        if (self._body.clearance(as_points(points)) < 0).any():
            return True
        outline = world.cells_at(self.pose.to_parent(as_xy(self._body.outline)))
        cols, rows = outline[world.contains(outline)].T
        return bool((world.data[rows, cols] == OBSTACLE).any())

    def people_touched(self) -> dict[str, float]:
        """Return each person who overlaps the body, with the body's speed towards them there."""
        if not self.people:
            return {}
        centres = as_points(self.pose.from_parent(as_xy(np.array(list(self.people.values())))))
        gaps, outline = self._body.clearance(centres), self._body.outline
        x, y, yaw_rate = self.velocity
        touched = {}
        for name, centre, gap in zip(self.people, centres, gaps, strict=True):
            if gap < PERSON_RADIUS:
                nearest = outline[np.abs(outline - centre).argmin()]
                towards = cmath.rect(1, -cmath.phase((centre - nearest) * np.sign(gap)))
                touched[name] = float(((complex(x, y) + 1j * yaw_rate * nearest) * towards).real)
        return touched


def solid_cells(grid: Grid, threshold: int) -> Grid:
    return grid.with_data(np.where(grid.data >= threshold, OBSTACLE, FREE))


def _cells_near(grid: Grid, point: Sequence[float], reach: float) -> Window:
    centre, cells = grid.to_grid(point), reach / grid.resolution - 1e-9
    left, top = np.maximum(np.floor(centre - cells), 0).astype(int).tolist()
    right, bottom = np.maximum(np.ceil(centre + cells), 0).astype(int).tolist()
    return Window(slice(top, bottom), slice(left, right))


def _approach(value: float, target: float, max_step: float) -> float:
    return value + max(-max_step, min(max_step, target - value))


class PoseError:
    """The error of a localiser such as AMCL: Gauss-Markov noise, with occasional jumps."""

    def __init__(self, config: SimulatorConfig, rng: np.random.Generator) -> None:
        self._noise, self._jump, self._rng = config.sim_pose_noise, config.sim_pose_jump, rng
        self._error = rng.normal(0, self._noise, 3)

    def advance(self, seconds: float) -> None:
        kept = math.exp(-seconds / _CORRELATION_TIME)
        fresh = self._rng.normal(0, self._noise * math.sqrt(1 - kept**2), 3)
        self._error = kept * self._error + fresh
        if self._rng.random() < seconds / _JUMP_PERIOD:
            bearing = self._rng.uniform(0, math.tau)
            self._error[:2] += self._jump * math.cos(bearing), self._jump * math.sin(bearing)

    def applied_to(self, pose: Pose) -> Pose:
        x, y, yaw = (self._error + pose).tolist()
        return Pose(x, y, wrap_angle(yaw))
