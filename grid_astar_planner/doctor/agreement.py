"""Findings about settings on which all nodes must agree."""

from collections.abc import Iterator, Mapping
from typing import Any

from grid_astar_planner.doctor.snapshot import Finding, Snapshot, node_names
from grid_astar_planner.model.robot import Robot
from grid_astar_planner.model.status import Level


def check_size(snapshot: Snapshot) -> Iterator[Finding]:
    """Compare our nodes and Nav2's costmaps, which all have `robot_radius` and `footprint`."""
    sizes = {
        node: _size(values)
        for node, values in snapshot.parameters.items()
        if 'robot_radius' in values
    }
    yield _compare('robot size', sizes)
    loads = {
        node: ' and '.join(sorted(filter(None, values['load_footprints'] or ()))) or 'none'
        for node, values in snapshot.parameters.items()
        if 'load_footprints' in values
    }
    if set(loads.values()) - {'none'}:
        yield _compare('loads', loads)


def check_time(snapshot: Snapshot) -> Iterator[Finding]:
    clocks = {
        node: f'use_sim_time {str(values["use_sim_time"]).lower()}'
        for node, values in snapshot.parameters.items()
        if 'use_sim_time' in values
    }
    yield _compare('time', clocks)
    simulators = snapshot.topic('/clock').publishers
    simulated = any(values.get('use_sim_time') for values in snapshot.parameters.values())
    if simulated and not simulators:
        yield Finding(Level.ERROR, 'time', 'use_sim_time is set, but nothing publishes /clock')
    if simulators and not simulated:
        text = f'{node_names(simulators)} publishes /clock, but no node has use_sim_time'
        yield Finding(Level.WARN, 'time', text)


def _size(values: Mapping[str, Any]) -> str:
    try:
        return Robot.pick(values).size
    except ValueError:
        return 'an unreadable size'


def _compare(subject: str, by_node: Mapping[str, str]) -> Finding:
    groups = [
        f'{value} for {", ".join(sorted(node for node in by_node if by_node[node] == value))}'
        for value in sorted(set(by_node.values()))
    ]
    return Finding(Level.ERROR if len(groups) > 1 else Level.OK, subject, ' but '.join(groups))
