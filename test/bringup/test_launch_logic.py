"""What the launch files start. test/nodes/test_nav2*.py run the result on the real Nav2."""

from pathlib import Path

import pytest
from shared_data import shared_file

from grid_astar_planner.bringup.nav2 import SERVERS, Nav2Stack
from grid_astar_planner.bringup.nodes import Arguments, planner_stack
from grid_astar_planner.bringup.simulator import SCENE, shown_scans, simulated_stack
from grid_astar_planner.files import read_yaml
from grid_astar_planner.nav2.parameters import Nav2File
from grid_astar_planner.settings.navigation import ServerConfig

DEFAULTS = {
    **dict.fromkeys(
        ('namespace', 'robot', 'map', 'graph', 'cmd_vel_topic', 'keepout_mask_topic'), ''
    ),
    **dict.fromkeys(('keepout_mask', 'speed_mask'), ''),
    **dict.fromkeys(('use_sim_time', 'use_respawn'), 'false'),
    **dict.fromkeys(('follower', 'autostart'), 'true'),
    'params_file': 'robot.yaml',
}
EVERY_PACKAGE = [package for package, _ in SERVERS.values()]
MAKERS = ['turtlebot3_burger', 'turtlebot3_waffle_pi', 'turtlebot4', 'jackal', 'linorobot2']


def by_name(nodes):
    return {node.name or node.executable: node for node in nodes}


def nav2(sections=(), maker='turtlebot4', installed=EVERY_PACKAGE, distro='', **arguments):
    tree = read_yaml(shared_file(f'robots/{maker}_nav2.yaml'), last_key_wins=True)
    for node, parameters in dict(sections).items():
        if parameters is None:
            tree.pop(node, None)
        else:
            branch = tree.setdefault(node, {'ros__parameters': {}})
            branch.get(node, branch)['ros__parameters'] |= parameters
    stack = Nav2Stack(
        Arguments(DEFAULTS | arguments), Nav2File(tree), 'file', installed, False, distro
    )
    return by_name(stack.nodes()), stack.warnings


def test_the_arguments_choose_the_nodes():
    assert list(by_name(planner_stack(Arguments(DEFAULTS)))) == ['watchdog', 'planner', 'follower']
    given = {'follower': 'False', 'map': 'a.yaml', 'robot': 'jackal', 'use_sim_time': '1'}
    nodes = by_name(planner_stack(Arguments(DEFAULTS | given)))
    assert list(nodes) == ['watchdog', 'planner', 'map_publisher']
    assert nodes['planner'].parameters == [
        'robot.yaml',
        {'robot': 'jackal'},
        {'use_sim_time': True},
    ]


def simulated(**given):
    scene = {name: default for name, (default, _) in SCENE.items()}
    defaults = DEFAULTS | scene | {'lidar': '', 'localiser': 'simulator'}
    return by_name(simulated_stack(Arguments(defaults | given)))


def values_of(node):
    return {name: value for each in node.parameters[1:] for name, value in each.items()}


@pytest.mark.parametrize(
    ('localiser', 'has_pose', 'has_map'),
    [('simulator', True, True), ('amcl', False, True), ('slam', False, False)],
)
def test_the_simulator_leaves_to_a_localiser_what_that_publishes(localiser, has_pose, has_map):
    nodes = simulated(localiser=localiser, map='a.yaml', x_pose='3')
    values = values_of(nodes['simulator'])
    assert (values['sim_localiser'], 'map_publisher' in nodes) == (has_pose, has_map)
    assert (values['sim_world'], values['sim_x']) == ('a.yaml', 3.0)


@pytest.mark.parametrize(
    ('robot', 'setting', 'topics'),
    [
        ('', 'robot_radius: 0.3', ['scan']),
        ('', 'robot: jackal', ['sensors/lidar2d_0/scan']),
        ('mir100', 'robot: jackal', ['f_scan', 'b_scan']),
        ('mir100', 'scan_topics: [front]', ['front']),
        ('mir100', 'no_such_setting: 1', ['f_scan', 'b_scan']),
    ],
)
def test_rviz_shows_the_simulated_robots_own_scans(tmp_path, robot, setting, topics):
    (file := tmp_path / 'robot.yaml').write_text(f'/**: {{ros__parameters: {{{setting}}}}}')
    remapped = dict(shown_scans(Arguments(robot=robot, params_file=str(file))))
    view = read_yaml(Path(__file__).parents[2] / 'config' / 'planner.rviz')
    displays = view['Visualization Manager']['Displays']
    shown = [it['Topic']['Value'] for it in displays if it['Class'].endswith('/LaserScan')]
    assert [remapped[topic] for topic in shown if topic in remapped] == topics


def test_a_named_lidar_sets_up_the_simulator_and_the_watchdog():
    nodes = simulated(lidar='lds_01', robot='jackal')
    assert values_of(nodes['simulator'])['sim_no_return'] == 'zero'
    assert values_of(nodes['watchdog'])['zero_range_is_clear']
    for name in ('lidar', 'localiser', 'x_pose'):
        with pytest.raises(ValueError, match=f'^{name} must be'):
            simulated(**{name: 'other'})


@pytest.mark.parametrize(('name', 'value'), [('follower', 'maybe'), ('robot', 'r2d2')])
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(ValueError, match=f'^{name} must be'):
        planner_stack(Arguments(DEFAULTS | {name: value}))


def test_s11_the_watchdog_is_never_respawned_and_its_exit_ends_the_launch():
    alone = by_name(planner_stack(Arguments(DEFAULTS | {'use_respawn': 'true'})))
    for nodes, other in ((alone, 'planner'), (nav2(use_respawn='true')[0], 'planner_server')):
        assert (nodes['watchdog'].respawn, nodes['watchdog'].is_required) == (False, True)
        assert (nodes[other].respawn, nodes[other].is_required) == (True, False)


@pytest.mark.parametrize(
    ('namespace', 'prefix'), [('', ''), ('/', ''), ('one', '/one'), ('/a/b/', '/a/b')]
)
def test_each_node_has_the_enclave_that_the_policy_names(namespace, prefix):
    nodes, _ = nav2(namespace=namespace)
    assert nodes['watchdog'].enclave == f'{prefix}/watchdog'
    assert nodes['planner_server'].enclave == f'{prefix}/planner'


@pytest.mark.parametrize('maker', MAKERS)
def test_s1_no_nav2_server_publishes_on_the_base_topic(maker):
    nodes, _ = nav2(maker=maker, cmd_vel_topic='base')
    outputs = {name: dict(node.remappings).get('cmd_vel') for name, node in nodes.items()}
    assert outputs['watchdog'] == 'base'
    assert {outputs[name] for name in nodes if name in SERVERS} <= {
        'cmd_vel_nav',
        'cmd_vel_smoothed',
        'cmd_vel_in',
        'cmd_vel_dock',
    }
    managed = nodes['lifecycle_manager_navigation'].parameters[-1]['node_names']
    assert managed == ['planner_server', *(name for name in SERVERS if name in nodes)]


def test_the_collision_monitor_or_else_the_smoother_feeds_the_watchdog():
    nodes, _ = nav2({'collision_monitor': {'cmd_vel_out_topic': 'wheels'}})
    assert dict(nodes['collision_monitor'].remappings)['wheels'] == 'cmd_vel_in'
    assert dict(nodes['watchdog'].remappings)['cmd_vel'] == 'wheels'
    assert 'cmd_vel_smoothed' not in dict(nodes['velocity_smoother'].remappings)
    nodes, _ = nav2({'collision_monitor': None})
    assert dict(nodes['velocity_smoother'].remappings)['cmd_vel_smoothed'] == 'cmd_vel_in'


def test_a_missing_server_and_disallowed_docking_each_give_a_warning():
    nodes, warnings = nav2(
        {'docking_server': {}, 'collision_monitor': {}}, installed=['opennav_docking']
    )
    assert {'docking_server', 'bt_navigator'} <= set(nodes)
    assert 'collision_monitor' not in nodes
    assert 'collision_monitor is not started: nav2_collision_monitor is not installed' in warnings
    assert warnings[-1].startswith('docking is not allowed')


@pytest.mark.parametrize(('given', 'used'), [(20, 500), (900, 900)])
def test_bt_navigator_waits_long_enough_for_a_python_server(given, used):
    nodes, _ = nav2({'bt_navigator': {'default_server_timeout': given}})
    assert nodes['bt_navigator'].parameters[-1]['default_server_timeout'] == used


def test_nav2s_own_costmap_takes_over_the_map_and_the_lidars():
    nodes, _ = nav2({'planner_server': {'map_kind': 'costmap'}}, namespace='one')
    server, costmap = nodes['planner_server'], nodes['global_costmap']
    assert dict(server.remappings)['map'] == 'global_costmap/costmap'
    assert ServerConfig.pick(server.parameters[0]).robot.lidars == ()
    assert costmap.namespace == '/one/global_costmap'
    assert dict(costmap.remappings)['/tf'] == '/one/tf'
    assert costmap.parameters[-1]['map_topic'] == '/one/map'


def test_a_mask_file_gets_a_publisher_and_becomes_required():
    nodes = by_name(planner_stack(Arguments(DEFAULTS | {'speed_mask': 'slow.yaml'})))
    assert nodes['speed_mask_publisher'].parameters[0] == {'map_file': 'slow.yaml'}
    assert ('map', 'speed_mask') in nodes['speed_mask_publisher'].remappings
    for name in ('planner', 'follower'):
        assert {'require_speed_mask': True} in nodes[name].parameters


SPEED_FILTER = {
    'global_costmap': {'filters': ['slow'], 'slow.plugin': 'nav2_costmap_2d::SpeedFilter'}
}


def test_nav2s_costmap_runs_beside_ours_for_its_other_clients():
    nodes, _ = nav2()
    server = dict(nodes['planner_server'].remappings)
    costmap = dict(nodes['global_costmap'].remappings)
    assert (server['map'], server['global_costmap/costmap']) == ('map', 'planner/costmap')
    assert costmap['clear_around_costmap'] == 'clear_around_global_costmap'
    assert nodes['global_costmap'].parameters[-1]['initial_transform_timeout'] > 1e6


def test_a_speed_filter_is_kept_or_the_launch_stops():
    nodes, _ = nav2(SPEED_FILTER)
    assert ServerConfig.pick(nodes['planner_server'].parameters[0]).planner.map_kind == 'costmap'
    with pytest.raises(
        ValueError, match=r'slow \(SpeedFilter\) would be lost .* leave out map_kind'
    ):
        nav2(SPEED_FILTER | {'planner_server': {'map_kind': 'occupancy'}})
    with pytest.raises(ValueError, match='use Jazzy or later'):
        nav2(SPEED_FILTER, distro='humble')


def test_on_humble_nav2s_costmap_is_left_out_with_a_warning():
    nodes, warnings = nav2(distro='humble')
    assert 'global_costmap' not in nodes
    assert any('SmoothPath' in warning for warning in warnings)


def test_a_keepout_mask_argument_makes_the_mask_required():
    nodes, _ = nav2(keepout_mask='zones.yaml')
    assert nodes['planner_server'].parameters[0]['require_keepout_mask']
    assert ('map', 'keepout_filter_mask') in nodes['keepout_mask_publisher'].remappings
