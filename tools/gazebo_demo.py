"""Drive a robot through Gazebo with the real nodes, round a box that is not on its map."""

import argparse
import sys
from pathlib import Path

from harness.gazebo import Gazebo
from harness.probe import Ros

from grid_astar_planner import load_map
from grid_astar_planner.cli.options import add_image
from grid_astar_planner.cli.pictures import colours
from grid_astar_planner.cli.pictures.panel import View
from grid_astar_planner.cli.pictures.sheet import Sheet
from grid_astar_planner.model.geometry import Floats, Pose
from grid_astar_planner.model.messages import poses_from_ros
from grid_astar_planner.sim.gazebo import ROBOT_RADIUS
from grid_astar_planner.sim.walls import Box

START, GOAL = Pose(1.5, 1.5, 0.0), Pose(9.5, 2.5, 0.0)
BOX_SIDE = 0.5  # m


def drive(gazebo: Gazebo) -> tuple[Floats, Box]:
    """Return the first path and the box that was put on it, once the robot has arrived."""
    print('Starting Gazebo, the planner, the follower and the watchdog')
    gazebo.start_nodes('planner', 'follower')
    path = poses_from_ros(gazebo.navigate_to(GOAL))
    print(f'Planned from ({START.x}, {START.y}) to ({GOAL.x}, {GOAL.y})')

    x, y, _ = path[len(path) // 4]
    box = Box(x, y, BOX_SIDE, BOX_SIDE)
    gazebo.spawn('box', box)
    print(f'Put a box on the path, at ({x:.1f}, {y:.1f})')

    gazebo.wait_until(lambda: gazebo.now.pose.x > box.x, 'reaching the box')
    print(f'Passing the box, after {gazebo.now.time:.0f} simulated seconds')
    gazebo.wait_for_status(gazebo.planner_status, 'arrived')
    gazebo.wait_for_standstill()
    return path, box


def draw(gazebo: Gazebo, path: Floats, box: Box, summary: str, file: Path) -> None:
    sheet = Sheet(View.of(gazebo.grid), 'In Gazebo', summary, width=8, dpi=100)
    [panel] = sheet.panels
    panel.map(gazebo.grid)
    panel.path(path, colours.OLD_PATH, 'first plan')
    panel.path([state.pose for state in gazebo.track], colours.DRIVEN, 'true track')
    half = BOX_SIDE / 2
    corners = Pose(box.x, box.y).to_parent(
        [(-half, -half), (half, -half), (half, half), (-half, half)]
    )
    [panel.legend_keys['not on the map']] = panel.axes.fill(*corners.T, color=colours.UNMAPPED)
    panel.ends(START, GOAL)
    panel.robot(gazebo.now.pose, ROBOT_RADIUS)
    sheet.add_legend()
    sheet.save(file)


def main() -> int:
    parser = argparse.ArgumentParser('./dev demo --gazebo', description=__doc__)
    add_image(parser, 'the drive')
    parser.set_defaults(image=Path('demo_gazebo.png'))
    image = parser.parse_args().image

    sys.stdout.reconfigure(line_buffering=True)
    with Ros() as ros, Gazebo(ros, load_map('rooms'), START) as gazebo:
        path, box = drive(gazebo)
    gap = min(gazebo.least_gap(), gazebo.least_gap(box))
    summary = (
        f'Stopped {gazebo.now.pose.distance_to(GOAL):.2f} m from the goal, '
        f'with {len(gazebo.contacts)} contacts and at least {gap:.2f} m to spare'
    )
    draw(gazebo, path, box, summary, image)
    print(f'{summary}\nSaved {image}')
    return 1 if gazebo.contacts else 0


if __name__ == '__main__':
    sys.exit(main())
