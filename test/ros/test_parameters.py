import pytest
import rclpy
from rclpy.parameter import Parameter

from grid_astar_planner.model.robot import Robot
from grid_astar_planner.ros.parameters import declare_settings
from grid_astar_planner.settings.planner import PlannerConfig


@pytest.fixture
def node_with(ros):
    nodes = []

    def make(**values):
        overrides = [Parameter(name, value=value) for name, value in values.items()]
        context = ros.node.context
        nodes.append(rclpy.create_node('node', context=context, parameter_overrides=overrides))
        return nodes[-1]

    yield make
    for node in nodes:
        node.destroy_node()


def test_groups_share_a_setting_and_a_whole_number_serves_as_a_float(node_with):
    node = node_with(robot_radius=1, scan_topics=['a', 'b'], scan_timeout=0.3)
    assert declare_settings(node, PlannerConfig) == PlannerConfig(robot_radius=1.0)
    assert declare_settings(node, Robot).scan_topics == ('a', 'b')
    assert node.get_parameter('robot_radius').type_ == Parameter.Type.DOUBLE
    assert not node.has_parameter('scan_timeout')


def test_a_parameter_describes_itself_and_is_read_only(node_with):
    node = node_with()
    declare_settings(node, PlannerConfig)
    (span,) = node.describe_parameter('unknown_cost').integer_range
    assert (span.from_value, span.to_value) == (0, 98)
    (span,) = node.describe_parameter('heuristic_weight').floating_point_range
    assert (span.from_value, span.to_value) == (1, 100)
    assert node.describe_parameter('connectivity').additional_constraints == 'one of 4, 8'
    assert not node.set_parameters([Parameter('smooth', value=False)])[0].successful


@pytest.mark.parametrize(
    ('values', 'words'),
    [({'robot_radis': 0.3}, 'did you mean robot_radius'), ({'smooth': 'no'}, 'true or false')],
)
def test_a_bad_parameter_is_named(node_with, values, words):
    with pytest.raises(ValueError, match=words):
        declare_settings(node_with(**values), PlannerConfig)
