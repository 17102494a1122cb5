import pytest
import yaml

from grid_astar_planner.nav2.parameters import Nav2File
from grid_astar_planner.settings.navigation import ServerConfig
from grid_astar_planner.settings.watchdog import WatchdogConfig

BOX = '[[0.4, 0.3], [-0.4, 0.3], [-0.4, -0.3], [0.4, -0.3]]'
SAME_BOX = '[ [-0.40,-0.3], [-0.4,0.3], [0.4,0.3], [0.4,-0.3] ]'
ROBOT = """
planner_server:
  ros__parameters:
    expected_planner_frequency: 5.0
    planner_plugins: [Floor]
    Floor: {plugin: nav2_navfn_planner/NavfnPlanner, tolerance: 0.4, allow_unknown: false}
global_costmap:
  global_costmap:
    ros__parameters:
      robot_base_frame: chassis
      robot_radius: 0.3
      track_unknown_space: true
      plugins: [walls, lidar, margin]
      walls: {plugin: 'nav2_costmap_2d::StaticLayer', map_topic: /floor_plan}
      margin: {plugin: 'nav2_costmap_2d::InflationLayer', inflation_radius: 1.0}
      lidar:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: front
        front: {topic: /front_scan, data_type: LaserScan}
local_costmap:
  local_costmap:
    ros__parameters:
      robot_radius: 0.3
      plugins: [voxels]
      voxels:
        plugin: nav2_costmap_2d::VoxelLayer
        observation_sources: front rear camera
        front.topic: front_scan
        rear.topic: rear_scan
        camera: {topic: points, data_type: PointCloud2}
"""
SENSOR_NOTES = [
    'the watchdog stops the robot while any of /front_scan, rear_scan is silent; '
    'if one is switched off, set scan_topics to the others',
    "only Nav2's costmaps use points; set cloud_topics for the watchdog to do so too",
]


def robot(**changes):
    tree = yaml.safe_load(ROBOT)
    for node, parameters in changes.items():
        branch = tree.setdefault('/**' if node == 'every_node' else node, {'ros__parameters': {}})
        branch.get(node, branch)['ros__parameters'].update(parameters)
    return Nav2File(tree)


def test_a_file_is_translated():
    file = robot()
    assert file.settings() == {
        'planner_ids': ['Floor'],
        'goal_tolerance': 0.4,
        'allow_unknown': False,
        'unknown_cost': 98,
        'inflation_radius': 1.0,
        'cost_scaling_factor': 10.0,
        'scan_topics': ['/front_scan', 'rear_scan'],
        'robot_base_frame': 'chassis',
        'robot_radius': 0.3,
        'footprint': '',
    }
    assert file.topics() == {'map': '/floor_plan'}
    assert file.notes == SENSOR_NOTES
    assert file.settings('/one')['scan_topics'] == ['/front_scan', 'front_scan', 'rear_scan']


def test_missing_parameters_take_the_defaults_of_nav2():
    file = Nav2File({'one/global_costmap/global_costmap': {'ros__parameters': None}})
    config = ServerConfig.pick(file.settings())
    assert config.robot.robot_radius == 0.1
    assert (config.planner.goal_tolerance, config.planner.inflation_radius) == (0.5, 0.55)
    assert (config.planner.allow_unknown, config.planner.unknown_cost) == (True, 0)
    assert config.planner_ids == ('GridBased',)


def test_the_first_plugin_gives_the_settings_and_the_others_get_notes():
    smac = {
        'plugin': 'nav2_smac_planner::SmacPlanner2D',
        'cost_travel_multiplier': 3.0,
        'max_planning_time': 2.0,
    }
    car = {'plugin': 'nav2_smac_planner::SmacPlannerHybrid'}
    file = robot(planner_server={'planner_plugins': ['A', 'B'], 'A': smac, 'B': car})
    config = ServerConfig.pick(file.settings())
    assert (config.planner.cost_weight, config.planner.max_planning_time) == (3, 2)
    assert config.planner.goal_tolerance == 0.125
    assert config.planner_ids == ('A', 'B')
    assert 'B was SmacPlannerHybrid' in file.notes[0]
    assert 'the settings of A' in file.notes[1]


def test_our_own_settings_come_first_and_reach_both_nodes():
    file = robot(
        planner_server={'goal_tolerance': 0.1, 'alow_unknown': True},
        watchdog={'safety_margin': 0.1},
        every_node={'enable_stamped_cmd_vel': True, 'bond_heartbeat_period': 0.2},
    )
    settings = file.settings()
    server, watchdog = ServerConfig.pick(settings), WatchdogConfig.pick(settings)
    assert server.planner.goal_tolerance == 0.1
    assert server.robot.safety_margin == watchdog.robot.safety_margin == 0.1
    assert watchdog.robot.enable_stamped_cmd_vel
    assert file.notes == [
        'alow_unknown is not our setting; did you mean allow_unknown?',
        *SENSOR_NOTES,
    ]


@pytest.mark.parametrize(
    ('changes', 'radius', 'footprint', 'note'),
    [
        ({'local_costmap': {'robot_radius': 0.35}}, 0.35, '', 'use robot_radius 0.35, but'),
        ({'local_costmap': {'footprint': BOX}}, 0.5, '', 'local_costmap has footprint'),
        (
            {'local_costmap': {'footprint': BOX}, 'global_costmap': {'footprint': SAME_BOX}},
            0.5,
            SAME_BOX,
            None,
        ),
        (
            {'local_costmap': {'footprint': BOX}, 'watchdog': {'footprint': SAME_BOX}},
            0.5,
            SAME_BOX,
            'global_costmap has robot_radius 0.3',
        ),
        ({'watchdog': {'robot_radius': 0.4}}, 0.4, '', 'use robot_radius 0.4, but'),
    ],
)
def test_the_size_contains_the_robot_and_any_difference_gets_a_note(
    changes, radius, footprint, note
):
    file = robot(**changes)
    settings = file.settings()
    assert (settings['robot_radius'], settings['footprint']) == (radius, footprint)
    assert (note in file.notes[0]) if note else (file.notes == SENSOR_NOTES)


@pytest.mark.parametrize(
    ('changes', 'complaint'),
    [
        ({'every_node': {'robot_radius': 0.22}}, 'robot_radius 0.22 differs from what Nav2'),
        ({'watchdog': {'footprint': BOX}}, 'footprint .* differs from what Nav2'),
        ({'watchdog': {'max_linear_sped': 0.1}}, 'did you mean max_linear_speed'),
        (
            {'watchdog': {'smooth': True}, 'planner_server': {'smooth': False}},
            'smooth is given as',
        ),
        (
            {'watchdog': {'map_kind': 'costmap'}, 'global_costmap': {'publish_frequency': 0.0}},
            'publish_frequency and update_frequency must exceed 0',
        ),
        ({'local_costmap': {'footprint': '[[0, 1]]'}}, 'footprint needs at least three'),
    ],
)
def test_a_contradiction_is_refused(changes, complaint):
    with pytest.raises(ValueError, match=complaint):
        robot(**changes).settings()


@pytest.mark.parametrize(
    ('text', 'complaint'),
    [
        ('robot_radius: 0.3', 'ros__parameters under it'),
        ('amcl: {ros__parameters: {}}', "no costmap gives the robot's size"),
        ('/**: {ros__parameters: {map_kind: costmap}}', 'no section for global_costmap'),
    ],
)
def test_a_file_that_is_not_nav2s_is_refused(text, complaint):
    with pytest.raises(ValueError, match=complaint):
        Nav2File(yaml.safe_load(text)).settings()


@pytest.mark.parametrize('enabled', [True, False])
def test_nav2_applies_a_keepout_filter_unless_map_kind_is_occupancy(enabled):
    zones = {'plugin': 'nav2_costmap_2d::KeepoutFilter', 'enabled': enabled}
    file = robot(
        global_costmap={'filters': ['zones'], 'zones': zones},
        zone_info={'type': 0, 'mask_topic': '/zones'},
        speed_info={'type': 1, 'mask_topic': '/speeds'},
    )
    config = ServerConfig.pick(file.settings())
    assert (config.planner.map_kind == 'costmap', config.require_keepout_mask) == (enabled, False)
    assert file.settings(map_kind='occupancy')['require_keepout_mask'] == enabled
    assert file.topics()['keepout_mask'] == '/zones'
    assert any('until the keepout mask arrives' in note for note in file.notes) == enabled


@pytest.mark.parametrize(
    ('changes', 'note'),
    [
        ({'planner_server': {'Floor.use_final_approach_orientation': True}}, "goal's yaw"),
        (
            {'local_costmap': {'voxels.rear.obstacle_min_range': 0.7}},
            'rear_scan shows within obstacle_min_range',
        ),
        (
            {
                'global_costmap': {'plugins': ['walls', 'margin']},
                'local_costmap': {'voxels.observation_sources': 'camera'},
            },
            'no costmap names a lidar',
        ),
    ],
)
def test_each_difference_in_behaviour_gets_a_note(changes, note):
    file = robot(**changes)
    file.settings()
    assert note in ' '.join(file.notes)


@pytest.mark.parametrize(
    ('changes', 'seconds'),
    [
        ({}, 10),
        ({'global_costmap': {'publish_frequency': 0.1}}, 50),
        ({'global_costmap': {'update_frequency': 0.25}}, 20),
        ({'watchdog': {'map_timeout': 3.0}}, 3),
    ],
)
def test_a_costmap_of_nav2s_that_falls_silent_goes_stale(changes, seconds):
    file = robot(planner_server={'map_kind': 'costmap'}, **changes)
    assert file.settings()['map_timeout'] == seconds


def test_numbers_with_an_exponent_are_read_as_ros_reads_them():
    file = robot(
        watchdog=yaml.safe_load('safety_margin: 5e-2'),
        global_costmap=yaml.safe_load('footprint_padding: 2.e-2'),
    )
    config = ServerConfig.pick(file.settings())
    assert (config.robot.safety_margin, config.planning_padding) == (0.05, 0.02)


@pytest.mark.parametrize(
    ('costmap', 'name'),
    [
        ({'filters': ['slow'], 'slow.plugin': 'nav2_costmap_2d::SpeedFilter'}, 'slow'),
        ({'lidar.front.data_type': 'PointCloud2'}, 'front'),
        ({'lidar.front.obstacle_min_range': 0.7}, 'front'),
        ({'rolling_window': True}, 'planning without a map'),
    ],
)
def test_nav2s_costmap_is_used_if_it_has_a_feature_that_ours_lacks(costmap, name):
    file = robot(global_costmap=costmap)
    assert list(file.unsupported_features()) == [name]
    assert (file.settings()['map_kind'], file.settings()['map_timeout']) == ('costmap', 10)


def test_a_source_without_marking_is_left_out_of_scan_topics():
    file = robot(local_costmap={'voxels.rear.marking': False})
    assert file.settings()['scan_topics'] == ['/front_scan']


def test_cmd_vel_and_odom_take_their_topics_from_the_file():
    file = robot(
        collision_monitor={'cmd_vel_out_topic': 'base/cmd_vel'},
        bt_navigator={'odom_topic': 'wheels'},
    )
    assert file.topics() == {'map': '/floor_plan', 'cmd_vel': 'base/cmd_vel', 'odom': 'wheels'}


def test_nodes_may_be_nested_under_the_wildcard():
    tree = {'/**': {'ros__parameters': {'smooth': False}, **yaml.safe_load(ROBOT)}}
    assert Nav2File(tree).settings() == robot().settings() | {'smooth': False}
