"""Findings about the ROS graph: message types, QoS, and the route of cmd_vel to the base."""

from collections.abc import Iterable, Iterator

from grid_astar_planner.doctor.snapshot import (
    Change,
    Endpoint,
    Finding,
    Snapshot,
    Topic,
    VelocityTopics,
    node_names,
)
from grid_astar_planner.model.node_names import other_publishers
from grid_astar_planner.model.status import Level


def check_types(snapshot: Snapshot) -> Iterator[Finding]:
    problems = []
    for name, topic in snapshot.topics.items():
        ends = topic.publishers + topic.subscribers
        types = sorted({end.type for end in ends})
        if len(types) > 1:
            users = (f'{t} for {node_names(e for e in ends if e.type == t)}' for t in types)
            advice = '; see enable_stamped_cmd_vel' if name.startswith('cmd_vel') else ''
            problems.append(f"'{name}' is {' but '.join(users)}{advice}")
    findings = _errors_or_ok('types', problems, 'publishers and subscribers agree')
    sent, expected = ({end.type for end in ends} for ends in snapshot.topic('cmd_vel'))
    if sent and expected - sent:
        change = Change('enable_stamped_cmd_vel', 'TwistStamped' in expected - sent)
        findings[0] = findings[0]._replace(change=change)
    yield from findings


def check_qos(snapshot: Snapshot) -> Iterator[Finding]:
    problems = [
        f"on '{name}', {problem}"
        for name, topic in snapshot.topics.items()
        for problem in _unmatched_subscribers(topic)
    ]
    yield from _errors_or_ok('QoS', problems, 'every subscriber can hear its publishers')


def check_velocity_chain(snapshot: Snapshot) -> Iterator[Finding]:
    """Check that requests go through one watchdog, and that nothing bypasses it."""
    topic = snapshot.base_topic
    output = snapshot.topic(topic)
    watchdogs = [end.node for end in snapshot.topic('watchdog/stop').publishers]
    publishers = [end.node for end in output.publishers]
    problems = []
    if len(watchdogs) != 1:
        problems.append(f'{len(watchdogs)} watchdogs are running; start exactly one')
    elif watchdogs[0] not in publishers:
        problems.append(
            f"the watchdog does not publish on '{topic}'; give the doctor the same remappings"
        )
    if others := other_publishers(publishers, watchdogs):
        problems.append(
            f"{', '.join(sorted({*others}))} bypasses the watchdog; remap it to 'cmd_vel_in'"
        )
    bases = [end for end in output.subscribers if end.node not in watchdogs]
    if not bases:
        problems.append(f"no base subscribes to '{topic}'")
    if bypasses := list(_check_bypasses(snapshot, {end.node for end in bases})):
        yield from (Finding(Level.ERROR, 'cmd_vel', problem) for problem in problems)
        yield from bypasses
    else:
        good = f'the watchdog is the only publisher to {node_names(bases)}'
        yield from _errors_or_ok('cmd_vel', problems, good)


def _check_bypasses(snapshot: Snapshot, bases: set[str]) -> Iterator[Finding]:
    for node in sorted(bases):
        inputs, outputs = snapshot.bases.get(node, VelocityTopics())
        text = f'the stop can be bypassed: {node} also takes {", ".join(inputs)}'
        if inputs and outputs:
            advice = f'if it is a mux, put the watchdog between it and {", ".join(outputs)}'
            yield Finding(Level.ERROR, 'cmd_vel', f'{text}; {advice}')
        elif inputs:
            yield Finding(Level.WARN, 'cmd_vel', f'{text}; if it is the base, leave that unused')


def check_sensor_publishers(snapshot: Snapshot, topics: Iterable[str]) -> Iterator[Finding]:
    for name in topics:
        if len(publishers := snapshot.topic(name).publishers) > 1:
            text = f"'{name}' has {len(publishers)} publishers ({node_names(publishers)})"
            yield Finding(Level.ERROR, 'sensors', f'{text}; leave one')


def _unmatched_subscribers(topic: Topic) -> Iterator[str]:
    """A node may subscribe several times, and one subscription that matches is enough."""
    for node in sorted({end.node for end in topic.subscribers}):
        subscriptions = [end for end in topic.subscribers if end.node == node]
        for publisher in topic.publishers:
            mismatches = [_qos_mismatch(publisher, end) for end in subscriptions]
            if all(mismatches):
                yield f'{node} cannot hear {publisher.node}: {mismatches[0]}'


def _qos_mismatch(publisher: Endpoint, subscriber: Endpoint) -> str | None:
    if subscriber.reliable and not publisher.reliable:
        return 'it asks for reliable, and is offered best effort'
    if subscriber.transient_local and not publisher.transient_local:
        return 'it asks for transient local, and is offered volatile'
    return None


def _errors_or_ok(subject: str, problems: list[str], good: str) -> list[Finding]:
    failures = [Finding(Level.ERROR, subject, problem) for problem in problems]
    return failures or [Finding(Level.OK, subject, good)]
