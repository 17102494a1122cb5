import re

import pytest
from harness.probe import ROOT

BUILT_IN = {'/rosout', '/parameter_events', '/diagnostics', '/tf', '/tf_static'}


@pytest.mark.parametrize('node', ['planner', 'follower'])
def test_the_manual_lists_exactly_the_nodes_topics(ros, node):
    section = (ROOT / 'docs' / 'nodes.md').read_text().split(f'## `{node}`')[1].split('\n## ')[0]
    documented = set(
        re.findall(r'^\| `([\w/]+)`[^|]*\| (in|out)[^|]*\| `([\w/]+)`', section, re.M)
    )
    ros.start(node, pose_source='odometry')
    ros.wait_until(lambda: (node, ros.namespace) in ros.node.get_node_names_and_namespaces())

    def live():
        graph = ros.node
        return {
            (topic.removeprefix(f'{ros.namespace}/'), way, types[0].replace('/msg', ''))
            for way, topics in (
                ('in', graph.get_subscriber_names_and_types_by_node(node, ros.namespace)),
                ('out', graph.get_publisher_names_and_types_by_node(node, ros.namespace)),
            )
            for topic, types in topics
            if topic not in BUILT_IN and '/_action/' not in topic
        }

    ros.wait_until(lambda: live() >= documented, f'the topics {documented}')
    assert live() == documented
