"""The real nodes, as separate processes, drive a simulated robot past a door, a box and a stop."""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from demo_picture import Story
from demo_scene import BOX_SIZE, find_scene, stage
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, Vector3
from harness.probe import ROOT, TRANSIENT_LOCAL, Ros
from harness.robot import RosRobot, goal_message, map_message, patch_message
from nav_msgs.msg import Path as PathMessage
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from grid_astar_planner import load_map
from grid_astar_planner.model.geometry import Pose, step_lengths
from grid_astar_planner.model.grid import OBSTACLE
from grid_astar_planner.model.messages import poses_from_ros
from grid_astar_planner.model.velocity import REST

_DRIVE_TIME = 900.0  # s; a deadline for a slow machine
_HELD_COMMANDS = 200


class Demo:
    """Each step waits for what it shows, and fails if that does not happen."""

    def __init__(self, ros: Ros, story: Story) -> None:
        self._ros, self._story, self._scene = ros, story, story.scene
        self._plans = ros.record(PathMessage, 'plan', TRANSIENT_LOCAL)
        self._status = ros.record(DiagnosticStatus, 'planner/status', TRANSIENT_LOCAL)
        self._robot = RosRobot(ros, story.grid, story.scene.start)

    def run(self) -> None:
        print('Starting the planner, the follower and the watchdog ...', flush=True)
        for node in ('watchdog', 'planner', 'follower'):
            params = ROOT / 'config' / 'params.yaml'
            self._ros.start(node, '--params-file', params, pose_source='odometry')
        self._robot.wait_for_nodes()
        self._plan()
        self._close_the_door()
        self._drop_the_box()
        self._hold_an_emergency_stop()
        self._arrive()
        plans = zip(self._plans.times, self._plans.messages, strict=False)
        self._story.paths = [(when, poses_from_ros(plan)) for when, plan in plans]
        self._story.trajectory = np.array(self._robot.trajectory)

    def _plan(self) -> None:
        self._ros.publish('map', map_message(self._story.grid), TRANSIENT_LOCAL)
        self._ros.publish('goal_pose', goal_message(*self._scene.goal))
        self._tell('plan', f'The planner finds a path of {self._next_length():.1f} m.')
        self._drive(0.6)

    def _close_the_door(self) -> None:
        door, world = self._scene.door, self._robot.body.world
        world.data[door] = OBSTACLE
        self._plans.skip_past()
        self._ros.publish('map_updates', patch_message(*door.corner, world.data[door]))
        self._tell(
            'door', f'A door closes on the map. The new path is {self._next_length():.1f} m.'
        )

    def _drop_the_box(self) -> None:
        body, box = self._robot.body, Pose(*self._scene.box)
        self._while_driving(lambda: body.pose.distance_to(box) < 2, 'the box')
        self._plans.skip_past()
        body.drop_box(box[:2], BOX_SIZE)
        self._next_length()
        self._tell('box', 'The lidar sees a box that is not on the map. The path goes round it.')
        self._drive(1.0)

    def _hold_an_emergency_stop(self) -> None:
        ros = self._ros
        status = ros.record(DiagnosticStatus, 'watchdog/status', TRANSIENT_LOCAL)
        ros.publish('emergency_stop', Bool(data=True), TRANSIENT_LOCAL)
        status.wait_for(lambda message: message.level == DiagnosticStatus.ERROR)
        self._plans.wait_for(lambda plan: not plan.poses)
        self._tell(
            'stop', 'Emergency stop. The path is withdrawn, and drive commands are refused.'
        )

        output = ros.record(Twist, 'cmd_vel')
        commands = ros.stream('cmd_vel_in', lambda: Twist(linear=Vector3(x=1.0)), rate=30)
        if any(message != Twist() for message in output.take(_HELD_COMMANDS)):
            sys.exit('The stop did not hold.')
        commands.cancel()
        ros.publish('cmd_vel_in', Twist())  # after a reset, the watchdog waits for this or a pause
        print(f'  Under a stream of commands for 1 m/s, {_HELD_COMMANDS} outputs were all zero.')
        ros.wait_until(lambda: self._robot.body.velocity == REST, 'the robot to rest')

    def _arrive(self) -> None:
        ros, robot, goal = self._ros, self._robot, self._scene.goal
        self._status.skip_past()
        ros.publish('emergency_stop', Bool(data=False))
        ros.wait_until(lambda: ros.call(Trigger, 'watchdog/reset').success, 'the reset')
        self._status.wait_for(lambda message: message.message.startswith('idle'))
        ros.publish('goal_pose', goal_message(*goal))
        self._tell('reset', f'After a reset and a new goal, {self._next_length():.1f} m are left.')
        self._while_driving(lambda: robot.rests_at(goal), 'the robot to arrive')
        if robot.collided:
            sys.exit('The robot touched an obstacle.')
        miss = robot.body.pose.distance_to(goal)
        self._tell('arrival', f'The robot arrives, {miss:.2f} m from the goal, with no contact.')
        steps = len(robot.trajectory)
        ros.wait_until(lambda: len(robot.trajectory) > steps + 20, 'a last look')

    def _drive(self, metres: float) -> None:
        body, origin = self._robot.body, self._robot.body.pose
        self._while_driving(lambda: body.pose.distance_to(origin) > metres, 'motion')

    def _while_driving(self, condition: Callable[[], bool], what: str) -> None:
        """Wait for `condition`, or exit as soon as the planner gives up."""

        def is_met() -> bool:
            if self._status.messages and self._status.last.level == DiagnosticStatus.ERROR:
                sys.exit(f'The trip failed. {self._status.last.message}')
            return condition()

        self._ros.wait_until(is_met, what, _DRIVE_TIME)

    def _next_length(self) -> float:
        plan = self._plans.wait_for(lambda plan: plan.poses, _DRIVE_TIME)
        return float(step_lengths(poses_from_ros(plan)).sum())

    def _tell(self, event: str, caption: str) -> None:
        self._story.events[event] = time.monotonic(), caption
        print(caption, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog='./dev demo', description=__doc__)
    parser.add_argument('--map', metavar='FILE', help='any map file; by default two rooms')
    parser.add_argument('--image', type=Path, default='demo.png', help='a picture, or a .gif')
    options = parser.parse_args()
    try:
        grid = load_map(options.map or 'rooms')
        in_rooms = Pose(3.0, 1.2, 0.0), Pose(9.5, 2.2, 0.0)
        story = Story(grid, find_scene(grid) if options.map else stage(grid, *in_rooms))
    except ValueError as error:
        parser.error(str(error))
    with Ros() as ros:
        Demo(ros, story).run()
    story.save(options.image)
    print(f'Saved {options.image}')


if __name__ == '__main__':
    main()
