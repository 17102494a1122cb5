"""Our planner_server against Nav2's, by a client's clock. It needs a sourced ROS 2 with Nav2."""

import csv
import ctypes
import math
import os
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import yaml
from ament_index_python import get_package_prefix
from geometry_msgs.msg import TransformStamped
from harness.probe import BEST_EFFORT, TRANSIENT_LOCAL, Ros
from harness.robot import goal_message, map_message, odometry_message
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav2_msgs.action import ComputePathToPose
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from unique_identifier_msgs.msg import UUID
from workloads import DATA, MAPS

from grid_astar_planner import load_map
from grid_astar_planner.model.geometry import Pose
from grid_astar_planner.ros.conversions import scan_to_ros
from grid_astar_planner.settings.simulator import SimulatorConfig
from grid_astar_planner.sim.robot import SimulatedRobot

NAVFN = 'nav2_navfn_planner::NavfnPlanner'
THEIR_SERVER = {
    'planner_plugins': ['NavFn', 'NavFnAStar'],
    'NavFn': {'plugin': NAVFN},
    'NavFnAStar': {'plugin': NAVFN, 'use_astar': True},
}
THEIR_COSTMAP = {  # as in Nav2's stock file
    'robot_radius': 0.22,
    'track_unknown_space': True,
    'update_frequency': 1.0,
    'static_layer.map_topic': '/map',
    'obstacle_layer.observation_sources': 'scan',
    'obstacle_layer.scan.topic': '/scan',
    'inflation_layer.inflation_radius': 0.7,
    'inflation_layer.cost_scaling_factor': 3.0,
}
OUR_SERVER = {'allow_unknown': True, 'unknown_cost': 98, 'goal_tolerance': 0.5}
WARM_UP, STANDING, PAUSE = 3.0, 10.0, 0.02  # s
_LIBC = ctypes.CDLL(None)


class BareClient:
    """Calls the action's two services and nothing else, to add as little time as it can."""

    def __init__(self, node, action):
        self._context, kinds = node.context, ComputePathToPose.Impl
        self._send_goal = node.create_client(kinds.SendGoalService, f'{action}/_action/send_goal')
        self._get_result = node.create_client(
            kinds.GetResultService, f'{action}/_action/get_result'
        )
        assert self._send_goal.wait_for_service(30)
        assert self._get_result.wait_for_service(30)

    def ask(self, goal):
        """Return the ms until the result arrives, and the result. Decoding it is not timed."""
        goal_id = UUID(uuid=list(os.urandom(16)))
        sending = self._send_goal.srv_type.Request(goal_id=goal_id, goal=goal)
        getting, began = self._get_result.srv_type.Request(goal_id=goal_id), time.perf_counter()
        self._call(self._send_goal, sending)
        arrived, reply = self._call(self._get_result, getting)
        return 1e3 * (arrived - began), reply.result

    def _call(self, client, request):
        client.handle.send_request(request)
        while True:  # a reply to another client can end the wait too
            waiting = rclpy_implementation.WaitSet(0, 0, 0, 1, 0, 0, self._context.handle)
            waiting.add_client(client.handle)
            waiting.wait(30 * 10**9)
            arrived = time.perf_counter()
            assert waiting.get_ready_entities('client'), 'no reply'
            if reply := client.handle.take_response(client.srv_type.Response)[1]:
                return arrived, reply


def start_their_server(ros, namespace, server, costmap):
    """Start Nav2's planner_server with those parameters for itself and its costmap."""
    sections = {'planner_server': server, 'global_costmap/global_costmap': costmap}
    file = ros.folder / f'{namespace.lstrip("/")}.yaml'
    file.write_text(
        yaml.safe_dump({f'{namespace}/{k}': {'ros__parameters': v} for k, v in sections.items()})
    )
    program = Path(get_package_prefix('nav2_planner'), 'lib', 'nav2_planner', 'planner_server')
    return ros.run(program, '--ros-args', '-r', f'__ns:={namespace}', '--params-file', file)


def activate_servers(ros, grid, namespaces):
    """Publish the map, and bring up the planner_server in each namespace."""
    ros.publish('map', map_message(grid), TRANSIENT_LOCAL)
    time.sleep(WARM_UP)  # a request that is sent during discovery can be lost
    for step in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE):
        request = ChangeState.Request(transition=Transition(id=step))
        for namespace in namespaces:
            service = f'{namespace}/planner_server/change_state'
            assert ros.call(ChangeState, service, request).success


def stream_a_robot(ros, grid, place):
    """Stand at `place`, with tf and odometry at 30 Hz and a lidar at 5 Hz."""
    robot = SimulatedRobot(grid, Pose(*place), SimulatorConfig())
    ((*_, scan),) = robot.scans(0.0)
    ranges, link = (
        scan_to_ros(scan, Header(frame_id='base_link')),
        TransformStamped(child_frame_id='base_link'),
    )
    link.transform.translation.x, link.transform.translation.y = place

    def stamped(message, frame):
        message.header = Header(stamp=ros.now(), frame_id=frame)
        return message

    return [
        ros.stream('/tf', lambda: TFMessage(transforms=[stamped(link, 'map')]), rate=30),
        ros.stream('odom', lambda: odometry_message(ros, place), rate=30, qos=BEST_EFFORT),
        ros.stream('scan', lambda: stamped(ranges, 'base_link'), rate=5),
    ]


def cpu_seconds(process):
    """Return the CPU time of all its threads. The 10 ms ticks of /proc are too coarse."""
    clock = ctypes.c_int()
    if error := _LIBC.clock_getcpuclockid(process.popen.pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error), process.name)
    return time.clock_gettime(clock.value)


def core_shares(processes, seconds):
    """Return the share of a core that each of the named processes takes over `seconds`."""
    before = {name: cpu_seconds(process) for name, process in processes.items()}
    time.sleep(seconds)
    return {name: (cpu_seconds(processes[name]) - before[name]) / seconds for name in before}


def peak_mebibytes(process):
    status = Path(f'/proc/{process.popen.pid}/status').read_text()
    return int(status.partition('VmHWM:')[2].split()[0]) / 1024


def round_trips(ros, queries):
    """Return each planner's times in ms. They take turns."""
    node = Node('client', context=ros.node.context, start_parameter_services=False)
    theirs, ours = (BareClient(node, f'{it}/compute_path_to_pose') for it in ('/theirs', ''))
    times = defaultdict(list)
    for start, goal in queries:
        ends = {'start': goal_message(*start), 'goal': goal_message(*goal), 'use_start': True}
        for planner_id, client in (('NavFn', theirs), ('NavFnAStar', theirs), ('', ours)):
            time.sleep(PAUSE)
            request = ComputePathToPose.Goal(planner_id=planner_id, **ends)
            ms, result = client.ask(request)
            times[planner_id or 'ours'].append(ms if result.path.poses else math.nan)
    node.destroy_node()
    return times


def main() -> None:
    with (DATA / 'nav2/queries.csv').open() as file:
        rows = [row for row in csv.DictReader(file) if row['planner'] == 'navfn']
    for name in ('depot', 'warehouse'):
        queries = [
            [tuple(float(row[f'{end}_{axis}']) for axis in 'xy') for end in ('start', 'goal')]
            for row in rows
            if row['map'] == name
        ]
        grid = load_map(DATA / MAPS[name])
        with Ros('/') as ros:
            streams = stream_a_robot(ros, grid, queries[0][0])
            processes = {
                "Nav2's server": start_their_server(ros, '/theirs', THEIR_SERVER, THEIR_COSTMAP),
                'our server': ros.start('planner_server', **OUR_SERVER),
            }
            activate_servers(ros, grid, ('/theirs', ''))
            processes['our watchdog'] = ros.start('watchdog')
            time.sleep(WARM_UP)
            shares = core_shares(processes, STANDING)
            for stream in streams[1:]:
                stream.cancel()
            times = round_trips(ros, queries)

            print(f'{name}: round trip in ms, as median and 95th percentile of {len(queries)}')
            for planner, each in times.items():
                median, slow = np.nanpercentile(each, (50, 95))
                ratio = median / np.nanmedian(times['ours'])
                print(f'  {planner:<15}{median:7.1f}{slow:7.1f}{ratio:7.2f} times ours')
            for each, share in shares.items():
                peak = f'{peak_mebibytes(processes[each]):6.0f} MiB at most' * ('server' in each)
                print(f'  {each:<15}{share:7.1%} of a core while standing{peak}')
