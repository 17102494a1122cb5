"""Findings about who talks to whom."""

from collections.abc import Iterable, Iterator

from grid_astar_planner.doctor.survey import (
    Change,
    Endpoint,
    Finding,
    Survey,
    Topic,
    VelocityPorts,
    names,
)
from grid_astar_planner.model.node_names import other_publishers
from grid_astar_planner.model.status import Level


def check_types(survey: Survey) -> Iterator[Finding]:
    problems = []
    for name, topic in survey.topics.items():
        ends = topic.publishers + topic.subscribers
        types = sorted({end.type for end in ends})
        if len(types) > 1:
            users = (f'{kind} for {names([e for e in ends if e.type == kind])}' for kind in types)
            advice = '; see enable_stamped_cmd_vel' if name.startswith('cmd_vel') else ''
            problems.append(f"'{name}' is {' but '.join(users)}{advice}")
    findings = _or_else('types', problems, 'publishers and subscribers agree')
    sent, heard = ({end.type for end in ends} for ends in survey.topic('cmd_vel'))
    if sent and heard - sent:
        change = Change('enable_stamped_cmd_vel', 'TwistStamped' in heard - sent)
        findings[0] = findings[0]._replace(change=change)
    yield from findings


def check_qos(survey: Survey) -> Iterator[Finding]:
    problems = [
        f"on '{name}', {problem}"
        for name, topic in survey.topics.items()
        for problem in _deaf_subscribers(topic)
    ]
    yield from _or_else('QoS', problems, 'every subscriber can hear its publishers')


def check_velocity_chain(survey: Survey) -> Iterator[Finding]:
    """Check that requests go through one watchdog, and that nothing goes round it."""
    topic = survey.base_topic
    watchdogs, output = survey.topic('watchdog/stop').publishers, survey.topic(topic)
    guarding = {end.node for end in watchdogs}
    problems = []
    if len(watchdogs) != 1:
        problems.append(f'{len(watchdogs)} watchdogs are running; start exactly one')
    elif not guarding & {end.node for end in output.publishers}:
        problems.append(
            f"the watchdog does not publish on '{topic}'; remap the doctor as you did it"
        )
    if others := other_publishers(
        [end.node for end in output.publishers], [end.node for end in watchdogs]
    ):
        problems.append(
            f"{', '.join(sorted({*others}))} bypasses the watchdog; remap it to 'cmd_vel_in'"
        )
    bases = [end for end in output.subscribers if end.node not in guarding]
    if not bases:
        problems.append(f"no base subscribes to '{topic}'")
    if bypasses := list(_check_bypasses(survey, {end.node for end in bases})):
        yield from (Finding(Level.ERROR, 'cmd_vel', problem) for problem in problems)
        yield from bypasses
    else:
        good = f'the watchdog is the only publisher to {names(bases)}'
        yield from _or_else('cmd_vel', problems, good)
    if not survey.topic('emergency_stop').publishers:
        yield Finding(Level.WARN, 'stop button', "nothing publishes on 'emergency_stop'")


def _check_bypasses(survey: Survey, bases: set[str]) -> Iterator[Finding]:
    for node in sorted(bases):
        inputs, outputs = survey.ports.get(node, VelocityPorts())
        text = f'the stop can be bypassed: {node} also takes {", ".join(inputs)}'
        if inputs and outputs:
            advice = f'if it is a mux, put the watchdog between it and {", ".join(outputs)}'
            yield Finding(Level.ERROR, 'cmd_vel', f'{text}; {advice}')
        elif inputs:
            yield Finding(Level.WARN, 'cmd_vel', f'{text}; if it is the base, leave that unused')


def check_sensor_publishers(survey: Survey, topics: Iterable[str]) -> Iterator[Finding]:
    for name in topics:
        if len(publishers := survey.topic(name).publishers) > 1:
            text = f"'{name}' has {len(publishers)} publishers ({names(publishers)}); leave one"
            yield Finding(Level.ERROR, 'sensors', text)


def _deaf_subscribers(topic: Topic) -> Iterator[str]:
    """A node may subscribe several times, and one subscription that matches is enough."""
    for node in sorted({end.node for end in topic.subscribers}):
        for publisher in topic.publishers:
            clashes = [_clash(publisher, end) for end in topic.subscribers if end.node == node]
            if all(clashes):
                yield f'{node} cannot hear {publisher.node}: {clashes[0]}'


def _clash(publisher: Endpoint, subscriber: Endpoint) -> str | None:
    if subscriber.reliable and not publisher.reliable:
        return 'it asks for reliable, and is offered best effort'
    if subscriber.transient_local and not publisher.transient_local:
        return 'it asks for transient local, and is offered volatile'
    return None


def _or_else(subject: str, problems: list[str], good: str) -> list[Finding]:
    failures = [Finding(Level.ERROR, subject, problem) for problem in problems]
    return failures or [Finding(Level.OK, subject, good)]
