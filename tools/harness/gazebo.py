"""Our robot in real Gazebo, behind the real watchdog, and what Gazebo knows to be true of it."""

import bisect
import collections
import contextlib
import os
from typing import NamedTuple
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

import numpy as np
from devenv.cache import CACHE
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from gz.msgs11.boolean_pb2 import Boolean
from gz.msgs11.contacts_pb2 import Contacts
from gz.msgs11.double_pb2 import Double
from gz.msgs11.empty_pb2 import Empty
from gz.msgs11.entity_factory_pb2 import EntityFactory
from gz.msgs11.entity_pb2 import Entity
from gz.msgs11.odometry_pb2 import Odometry
from gz.msgs11.pose_v_pb2 import Pose_V
from gz.transport14 import Node as GazeboNode
from gz.transport14 import SubscribeOptions
from nav_msgs.msg import Path
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from grid_astar_planner.model.geometry import Pose, as_xy, wrap_angle
from grid_astar_planner.model.messages import pose_from_ros, seconds_from_ros
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.ros.conversions import grid_to_ros, pose_to_ros
from grid_astar_planner.settings.planner import PlannerConfig
from grid_astar_planner.sim.gazebo import ROBOT_RADIUS, write_world
from grid_astar_planner.sim.walls import HEIGHT, Box, distance_to
from harness.probe import DEADLINE, ROOT, TRANSIENT_LOCAL

PARAMETERS = ('--params-file', ROOT / 'config' / 'params.yaml', '-p', 'use_sim_time:=true')
# Rendering without a GPU can hold Gazebo's clock, and with it the robot, for a second or so.
CLOCK_TIMEOUT = 5.0  # s
# Emulated nodes keep up only at half of real time.
STEPS_PER_SECOND = 50 if 'QEMU_LD_PREFIX' in os.environ else 100
STANDSTILL = 0.002  # m and rad
CAMERA_MOUNT = '0.15 0 0.35 0 0.1 0'
CAMERA = f"""<sensor name="camera" type="depth_camera">
  <pose>{CAMERA_MOUNT}</pose><topic>camera</topic><update_rate>5</update_rate>
  <camera>
    <horizontal_fov>1.5</horizontal_fov><clip><near>0.2</near><far>6</far></clip>
    <image><width>128</width><height>80</height><format>R_FLOAT32</format></image>
  </camera>
</sensor>"""
STEP_HEIGHT = 0.17  # m
CLIFF_SENSOR = """<sensor name="cliff" type="gpu_lidar">
  <pose>0.21 0 0.035 0 1.5708 0</pose><topic>cliff</topic><update_rate>10</update_rate>
  <lidar>
    <scan><horizontal><samples>3</samples><min_angle>-0.02</min_angle><max_angle>0.02</max_angle>
    </horizontal></scan><range><min>0.01</min><max>0.5</max></range>
  </lidar>
</sensor>"""


class State(NamedTuple):
    """What Gazebo knows of the robot at one time."""

    time: float  # s of simulation time
    pose: Pose
    speed: float


class Gazebo:
    """A world made from `grid`, with the robot at `start`. All waits are in simulation time.

    With a `size`, which is a length and a width, the robot's body is a box. With `car`, which
    holds settings, it is that car. With `step_at`, the floor drops by a step at that x. `edits`
    gives other values to elements of the world's file, by XPath.
    """

    def __init__(
        self, ros, grid, start, size=None, has_camera=False, car=None, step_at=None, edits=None
    ):
        self.ros = ros
        self.grid = grid
        self.track = []
        self.contacts = []
        self._gazebo = GazeboNode()
        self._gazebo.subscribe(Odometry, '/odom', self._on_truth)
        self._gazebo.subscribe(Contacts, '/bumper', self.contacts.append)
        self._poses = self.latest(Pose_V, '/world/map/pose/info')
        self.watchdog_status = ros.record(DiagnosticStatus, 'watchdog/status', TRANSIENT_LOCAL)
        self.planner_status = ros.record(DiagnosticStatus, 'planner/status', TRANSIENT_LOCAL)
        self.plans = ros.record(Path, 'plan', TRANSIENT_LOCAL)

        world = ros.folder / 'world.sdf'
        model = Robot.pick(car) if car else None
        self.walls = write_world(world, grid, PlannerConfig.occupied_threshold, start, model)
        self._settings, self._outline, self._radius = {}, [(0.0, 0.0)], ROBOT_RADIUS
        if car:
            self._settings, self._outline, self._radius = dict(car), as_xy(model.body.outline), 0.0
        document = ElementTree.parse(world)
        if size:
            self._make_a_box(document, *size)
        if has_camera:
            self._add_camera(document)
        if step_at:
            self._add_step(document, step_at)
        for path, value in (edits or {}).items():
            document.find(path).text = str(value)
        document.write(world)
        home = CACHE / 'gazebo-home'  # for its logs and compiled shaders
        home.mkdir(parents=True, exist_ok=True)
        headless = ['-s', '--headless-rendering', '-z', STEPS_PER_SECOND]
        ros.run('gz', 'sim', '-r', *headless, world, variables={'HOME': str(home)})
        ros.start('gazebo_bridge', config_file=str(ROOT / 'config' / 'gazebo_bridge.yaml'))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for topic in self._gazebo.subscribed_topics():
            self._gazebo.unsubscribe(topic)

    def _make_a_box(self, document, length, width):
        for geometry in document.iterfind(".//*[@name='body']/geometry"):
            geometry[:] = [ElementTree.XML(f'<box><size>{length} {width} 0.2</size></box>')]
        corners = np.multiply([(1, 1), (-1, 1), (-1, -1), (1, -1)], (length / 2, width / 2))
        self._settings, self._radius = {'footprint': str(corners.tolist())}, 0.0
        self._outline = np.linspace(corners, np.roll(corners, 1, axis=0), 100).reshape(-1, 2)

    def _add_camera(self, document):
        document.find(".//link[@name='base_link']").append(ElementTree.XML(CAMERA))
        self._settings |= {
            'cloud_topics': ['cloud'],
            'cloud_mounts': [CAMERA_MOUNT],
            'robot_height': 1.0,
        }

    def _add_step(self, document, edge):
        """Lower the floor, put a landing under the robot, and give that a cliff sensor."""
        document.find(".//link[@name='base_link']").append(ElementTree.XML(CLIFF_SENSOR))
        document.find(".//model[@name='floor']/pose").text = f'0 0 {-STEP_HEIGHT} 0 0 0'
        landing = obstacle_sdf('landing', Box(edge - 5, 0, 10, 10), (-STEP_HEIGHT, 0), None)
        document.find('world').extend(ElementTree.XML(landing))
        self._settings |= {'cliff_topics': ['cliff'], 'cliff_mounts': ['0.21 0']}

    def _on_truth(self, odometry):
        time = odometry.header.stamp.sec + odometry.header.stamp.nsec * 1e-9
        pose = pose_from_ros(odometry.pose)
        speed = pose.distance_to(self.now.pose) / (time - self.now.time) if self.track else 0.0
        self.track.append(State(time, pose, speed))

    def start_nodes(self, *navigation, **settings):
        """Start the watchdog and any of 'planner' and 'follower', and wait until it lets go."""
        settings |= self._settings
        self.ros.start('watchdog', *PARAMETERS, clock_timeout=CLOCK_TIMEOUT, **settings)
        for node in navigation:
            self.ros.start(node, *PARAMETERS, pose_source='odometry', **settings)
        self.let_pass(1.0)  # Gazebo's first velocities count the jump from (0, 0) to the start
        self.wait_for_status(self.watchdog_status, 'idle')
        if 'follower' in navigation:  # a trip fails if nothing drives the robot
            self.ros.record(DiagnosticStatus, 'follower/status', TRANSIENT_LOCAL).wait_for()

    def navigate_to(self, goal, planner_map=None):
        """Send a map, by default the true one, and a goal. Return the first path."""
        header = Header(frame_id='map')
        self.ros.publish('map', grid_to_ros(planner_map or self.grid, header), TRANSIENT_LOCAL)
        self.ros.publish('goal_pose', PoseStamped(header=header, pose=pose_to_ros(goal)))
        return self.plans.wait_for(lambda path: path.poses)

    def wait_for_status(self, status, cause):
        """Wait until the latest message of the recording `status` begins with `cause`."""
        self.wait_until(
            lambda: status.messages and status.last.message.startswith(cause), f'status {cause!r}'
        )

    @property
    def now(self):
        """The latest true state, once Gazebo has started."""
        return (self.track or self.ros.wait_until(lambda: self.track, 'Gazebo to start'))[-1]

    def state_at(self, moment):
        """Return the last true state up to `moment`."""
        return self.track[bisect.bisect(self.track, moment, key=lambda state: state.time) - 1]

    def wait_until(self, condition, what, within=90.0):
        """Wait for at most `within` simulated seconds, however long Gazebo takes over them."""
        deadline = self.now.time + within
        while not condition():
            assert self.now.time < deadline, f'{within:g} simulated seconds passed without {what}'
            known = len(self.track)
            self.ros.wait_until(lambda known=known: len(self.track) > known, 'Gazebo to step')

    def stood_still_for(self, seconds):
        since = bisect.bisect(self.track, self.now.time - seconds, key=lambda state: state.time)
        here = self.now.pose
        return since > 0 and all(
            here.distance_to(state.pose) < STANDSTILL
            and abs(wrap_angle(here.yaw - state.pose.yaw)) < STANDSTILL
            for state in self.track[since - 1 :]
        )

    def wait_for_standstill(self):
        self.wait_until(lambda: self.stood_still_for(1.0), 'a standstill')
        return self.now

    def let_pass(self, seconds):
        end = self.now.time + seconds
        self.wait_until(lambda: self.now.time >= end, 'the time passing', seconds + 1)

    def least_gap(self, *boxes):
        """Return how near the body has come to `boxes`, or without any to the walls."""
        points = np.vstack([state.pose.to_parent(self._outline) for state in self.track])
        if not boxes:
            boxes, points = self.walls, self.grid.origin.from_parent(points)
        return float(distance_to(boxes, points).min()) - self._radius

    def latest(self, message_type, topic):
        """Return a queue that holds only Gazebo's latest message on one of its own topics."""
        holder, options = collections.deque(maxlen=1), SubscribeOptions()
        options.msgs_per_sec = 10
        self._gazebo.subscribe(message_type, topic, holder.append, options)
        return holder

    def spawn(self, name, box, heights=(0.0, HEIGHT), velocity=None):
        request = EntityFactory(sdf=obstacle_sdf(name, box, heights, velocity))
        self._ask('/world/map/create', request, Boolean, lambda: self.place_of(name))

    def remove(self, name):
        request = Entity(name=name, type=Entity.MODEL)
        self._ask('/world/map/remove', request, Boolean, lambda: not self.place_of(name))

    def silence_lidar(self):
        """Slow it to one scan in ten days, and return the true state at its last scan."""
        scans = self.ros.record(LaserScan, 'scan')
        scans.wait_for()

        def last_stamp():
            return seconds_from_ros(scans.last.header.stamp)

        rate = Double(data=1e-6)
        self._ask('/scan/set_rate', rate, Empty, lambda: self.now.time > last_stamp() + 2.0)
        return self.state_at(last_stamp())

    def place_of(self, name):
        """Return a model's latest x and y, or None if there is no such model."""
        found = (
            pose.position
            for poses in list(self._poses)
            for pose in poses.pose
            if pose.name == name
        )
        return next(((place.x, place.y) for place in found), None)

    def _ask(self, service, request, reply_type, done):
        """Repeat a request until it shows its effect.

        Waiting for the reply can deadlock: the bindings keep the GIL, which a subscription needs.
        """
        for _ in range(int(DEADLINE)):
            self._gazebo.request(service, request, type(request), reply_type, 1)
            with contextlib.suppress(TimeoutError):
                self.ros.wait_until(done, timeout=1.0)
                return
        raise TimeoutError(f'{service} had no effect')


def obstacle_sdf(name, box, heights, velocity):
    """Return a block for Gazebo's `create` service. With a velocity it glides through anything."""
    low, high = heights
    shape = f'<geometry><box><size>{box.size_x} {box.size_y} {high - low}</size></box></geometry>'
    model, link = '<static>true</static>', f'<collision name="collision">{shape}</collision>'
    if velocity:
        link = '<gravity>false</gravity>'
        model = (
            '<plugin filename="gz-sim-velocity-control-system" '
            'name="gz::sim::systems::VelocityControl">'
            f'<initial_linear>{velocity[0]} {velocity[1]} 0</initial_linear></plugin>'
        )
    return (
        f'<sdf version="1.9"><model name={quoteattr(name)}>{model}'
        f'<pose>{box.x} {box.y} {(low + high) / 2} 0 0 0</pose><link name="link">'
        f'{link}<visual name="visual">{shape}</visual></link></model></sdf>'
    )
