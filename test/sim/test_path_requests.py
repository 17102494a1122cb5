"""A client asks the planner node for a path, while the robot is on a trip."""

from stepping import QUICK, floor, running, wait

from grid_astar_planner.model.geometry import FramedPose, Pose
from grid_astar_planner.nav2.requests import PathRequest
from grid_astar_planner.nav2.server import PathServer
from grid_astar_planner.settings.navigation import ServerConfig
from grid_astar_planner.sim.simulation import Simulation


def ask(simulation, start, *goals):
    planner, config = simulation.planner, ServerConfig.pick(simulation.config.values())
    server = PathServer(
        config, planner.localisation, planner.navigator, planner.worker.take_inputs
    )
    start, *goals = (FramedPose(Pose(*place), 'map') for place in (start, *goals))
    return server.compute(PathRequest(goals, start), simulation.bus.now())


def on_a_trip(goal=(8, 3.5), world=None, **settings):
    simulation = running(world or floor(), Pose(3, 3.5), **QUICK | settings)
    simulation.start([goal])
    wait(simulation, 0.7)
    return simulation


def test_it_lets_no_mark_of_the_trip_expire():
    simulation = on_a_trip(obstacle_lifetime=0.5)
    (obstacles := simulation.planner.navigator.costmap.obstacles).report([(8, 6)], 'odom', 0)
    wait(simulation, 1)
    assert ask(simulation, (3, 3.5), (2, 2)).error is None
    assert obstacles.is_reported(obstacles.marks).sum() == 1


def test_it_neither_forgets_nor_passes_a_shut_door_that_is_out_of_view():
    wall = (4, 0, 4.2, 1), (4, 2, 4.2, 7)
    simulation = Simulation(floor(*wall, (4, 1, 4.2, 2)), (3, 1.5, 0), QUICK)
    simulation.show(floor(*wall))
    wait(simulation, 3)
    simulation.start([(1, 6, 1.5)])
    wait(simulation, 9)
    obstacles = simulation.planner.navigator.costmap.obstacles
    before = len(obstacles.marks)
    assert ask(simulation, (3, 1.5), (7, 1.5)).error == 'no_valid_path'
    assert len(obstacles.marks) == before > 0


def test_it_does_not_borrow_the_border_of_a_trip_that_explores():
    simulation = on_a_trip((14, 3), floor(walls=False), allow_unknown=True, allow_empty_world=True)
    assert ask(simulation, (3, 3), (50, 3), (4, 3)).error == 'goal_outside_map'


def test_a_pause_does_not_wait_for_its_answer():
    simulation = on_a_trip()
    simulation.planner.pause(True)
    assert simulation.planner.navigator.output.is_path_published
    assert ask(simulation, (3, 3), (8, 6)).error is None
    assert not simulation.planner.navigator.output.is_path_published


def test_it_is_answered_though_the_marks_are_cleared_during_its_search(monkeypatch):
    simulation = on_a_trip((3, 3.7), floor((5, 0, 5.2, 3), (5, 4, 5.2, 7)))
    simulation.planner.pause(True)
    simulation.robot.drop_box((5.1, 3.5), 1.0)
    wait(simulation, 1)
    assert ask(simulation, (3, 3.5), (8, 3.5)).error == 'no_valid_path'
    costmap = simulation.planner.navigator.costmap

    def clear_and_hide(marks, only_marks=costmap.only_marks):
        simulation.planner.clear_obstacles()
        return only_marks(marks)

    monkeypatch.setattr(costmap, 'only_marks', clear_and_hide)
    assert ask(simulation, (3, 3.5), (8, 3.5)).error is None
