"""The shipped SROS2 policy, held against what the real nodes use. It needs no security."""

from collections import defaultdict
from fnmatch import fnmatchcase
from importlib.util import find_spec
from xml.etree import ElementTree

import pytest
from harness.probe import BEST_EFFORT, ROOT, Ros
from rclpy.node import NodeNameNonExistentError
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from wired_watchdog import ACKERMANN

from grid_astar_planner.bringup.nodes import Arguments, our_node

POLICY = (ROOT / 'config' / 'sros2_policy.xml').read_text()
NS = '/robot1'
HAS_TF = find_spec('tf2_ros') is not None

# Each node's enclave, and the last thing that it creates.
NODES = {
    'watchdog': ('watchdog', ('reply', f'{NS}/watchdog/reset')),
    'backstop': ('watchdog', ('publish', f'{NS}/drive')),
    'planner': ('planner', ('reply', f'{NS}/lifecycle_manager_navigation/manage_nodes')),
    'planner_server': ('planner', ('publish', f'{NS}/compute_path_through_poses/_action/status')),
    'follower': ('follower', ('publish', f'{NS}/drive_on_heading/_action/status')),
    'simulator': ('simulator', ('subscribe', f'{NS}/clicked_point')),
    'map_publisher': ('map_publisher', ('publish', f'{NS}/map')),
    'doctor': ('doctor', ('request', f'{NS}/watchdog/get_parameters')),
}
WATCHDOGS_TOPICS = ('cmd_vel', 'drive', 'watchdog/stop', 'watchdog/status', 'watchdog/area')
REQUESTS = {('subscribe', f'{NS}/cmd_vel_in')}
HARMLESS = {'/rosout', '/parameter_events', '/diagnostics'}


def read_policy(text=POLICY):
    """Return each enclave's pairs of a verb and a pattern, with the namespace NS."""
    grants = defaultdict(set)
    root = ElementTree.fromstring(text.replace('<!ENTITY ns "">', f'<!ENTITY ns "{NS}">'))
    for enclave in root.iter('enclave'):
        for profile in enclave.iter('profile'):
            for rule in profile:
                assert set(rule.attrib.values()) == {'ALLOW'}, 'this reader knows no DENY'
                grants[enclave.get('path').removeprefix(f'{NS}/')].update(
                    grant
                    for verb in rule.attrib
                    for entry in rule
                    for grant in spelt_out(verb, resolve(entry.text, profile))
                )
    return grants


def resolve(name, profile):
    namespace = profile.get('ns').rstrip('/')
    if name.startswith('~'):
        return f'{namespace}/{profile.get("node")}{name[1:]}'
    return name if name.startswith('/') else f'{namespace}/{name}'


def spelt_out(verb, name):
    """An action stands for three services and two topics."""
    if verb not in ('execute', 'call'):
        return [(verb, name)]
    service, topic = ('reply', 'publish') if verb == 'execute' else ('request', 'subscribe')
    parts = dict.fromkeys(('send_goal', 'cancel_goal', 'get_result'), service)
    parts |= dict.fromkeys(('feedback', 'status'), topic)
    return [(way, f'{name}/_action/{part}') for part, way in parts.items()]


def allowed(grants, uses):
    return {
        (verb, name)
        for verb, name in uses
        if any(verb == granted and fnmatchcase(name, pattern) for granted, pattern in grants)
    }


def forbidden(watchdog):
    """Return all ways to feed, call or pose as the watchdog, other than to request motion."""
    named = ('scan', 'load', 'odom', 'tf', 'tf_static', 'emergency_stop', 'cmd_vel_dock')
    topics = {'/clock', '/tf', '/tf_static', *(f'{NS}/{n}' for n in (*named, *WATCHDOGS_TOPICS))}
    topics |= {name for verb, name in watchdog - REQUESTS if verb in ('publish', 'subscribe')}
    services = {name for verb, name in watchdog if verb == 'reply'}
    assert {f'{NS}/watchdog/{name}' for name in ('reset', 'set_parameters')} <= services
    return {('publish', name) for name in topics - HARMLESS} | {
        (verb, name) for name in services for verb in ('request', 'reply')
    }


def uses_of(ros, node):
    graph = ros.node
    listings = {
        'publish': graph.get_publisher_names_and_types_by_node,
        'subscribe': graph.get_subscriber_names_and_types_by_node,
        'reply': graph.get_service_names_and_types_by_node,
        'request': graph.get_client_names_and_types_by_node,
    }
    try:
        return {(verb, name) for verb, of in listings.items() for name, _ in of(node, NS)}
    except NodeNameNonExistentError:
        return set()


@pytest.fixture(scope='module')
def graph():
    """Each node's uses, and the enclave that it is in."""
    uses, enclaves = {}, {}

    def start(node):
        tf = ['-r', '/tf:=tf', '-r', '/tf_static:=tf_static']  # as the launch files do
        own = {'map_file': 'empty'} if node == 'map_publisher' else {'pose_source': 'odometry'}
        own |= ACKERMANN if node == 'watchdog' else {}
        enclave = f'{NS}/{NODES[node][0]}'
        ros.start(node, *tf, '--enclave', enclave, use_sim_time=True, **own)

    def read(node):
        awaited = {NODES[node][1]}
        if HAS_TF and node not in ('backstop', 'map_publisher', 'simulator'):
            awaited |= {('subscribe', f'{NS}/tf'), ('subscribe', f'{NS}/tf_static')}
        ros.wait_until(lambda: awaited <= uses_of(ros, node), f'{node} to use {awaited}')
        uses[node] = uses_of(ros, node)
        listed = ros.node.get_node_names_and_namespaces_with_enclaves()
        enclaves[node] = next(enclave for *name, enclave in listed if name == [node, NS])

    with Ros(NS) as ros:
        scan = LaserScan(header=Header(frame_id='laser'))  # for which the watchdog turns to tf
        ros.stream('scan', lambda: scan, rate=2.0, qos=BEST_EFFORT)
        for node in NODES.keys() - {'backstop', 'doctor'}:
            start(node)
        for node in NODES:
            if node == 'doctor':  # last, as it soon ends by itself
                start(node)
            read(node)
    return uses, enclaves


@pytest.fixture
def uses(graph):
    return graph[0]


def test_every_node_is_covered():
    shipped = {file.stem for file in (ROOT / 'grid_astar_planner' / 'nodes').glob('[!_]*.py')}
    assert shipped | {'backstop'} == set(NODES)


@pytest.mark.parametrize('node', NODES)
def test_the_policy_allows_all_that_a_node_uses(uses, node):
    assert not uses[node] - allowed(read_policy()[NODES[node][0]], uses[node])


def test_the_backstop_is_in_the_watchdogs_enclave(graph):
    assert graph[1]['backstop'] == f'{NS}/watchdog'


@pytest.mark.parametrize('enclave', ['planner', 'follower', 'map_publisher'])
def test_the_policy_lets_no_other_node_feed_call_or_pose_as_the_watchdog(uses, enclave):
    assert not allowed(read_policy()[enclave], forbidden(uses['watchdog']))


def test_the_doctor_may_only_read_the_watchdogs_parameters(uses):
    reading = {('request', f'{NS}/watchdog/{verb}_parameters') for verb in ('list', 'get')}
    assert allowed(read_policy()['doctor'], forbidden(uses['watchdog'])) == reading


@pytest.mark.parametrize('topic', WATCHDOGS_TOPICS)
def test_not_even_the_examples_may_publish_the_watchdogs_topics(topic):
    use = {('publish', f'{NS}/{topic}')}
    assert [name for name, grants in read_policy().items() if allowed(grants, use)] == ['watchdog']


@pytest.mark.parametrize(
    ('old', 'new'),
    [
        ('<topic>planner/costmap</topic>', '<topic>cmd_vel</topic>'),
        ('<topic>planner/costmap</topic>', '<topic>*/status</topic>'),
        ('<topic>planner/costmap</topic>', '&sensors;'),
        ('*/_action/cancel_goal', 'watchdog/set_*'),
    ],
)
def test_a_wrong_policy_fails_both_checks(uses, old, new):
    grants = read_policy(POLICY.replace(old, new))['planner']
    needed = uses['planner'] | uses['planner_server']
    assert needed - allowed(grants, needed)
    assert allowed(grants, forbidden(uses['watchdog']))


@pytest.mark.parametrize('namespace', ['', '/', 'robot1', '/robot1/'])
def test_the_launch_files_use_these_enclaves(namespace):
    arguments = Arguments(namespace=namespace, use_sim_time='false', use_respawn='false')
    prefix = NS if namespace.strip('/') else ''
    for node in NODES.keys() - {'backstop'}:
        assert our_node(arguments, node, []).enclave == f'{prefix}/{NODES[node][0]}'
