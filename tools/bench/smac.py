"""Our planner_server against Nav2's with Smac, for a cart and two cars. It needs Nav2 sourced."""

import os
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from ament_index_python import get_package_share_directory
from bodies import COMPARISONS, Comparison, Row, start_and_goal
from harness.probe import Process, Ros
from harness.robot import goal_message
from nav2 import (
    PAUSE,
    THEIR_COSTMAP,
    WARM_UP,
    BareClient,
    activate_servers,
    core_shares,
    cpu_seconds,
    start_their_server,
    stream_a_robot,
)
from nav2_msgs.action import ComputePathToPose
from rclpy.node import Node
from workloads import DATA, MAPS, report

from grid_astar_planner import PlannerConfig, load_map

OURS = 'ours'
LATTICE, HYBRID = 'nav2_smac_planner::SmacPlannerLattice', 'nav2_smac_planner::SmacPlannerHybrid'
CART_PRIMITIVES = 'sample_primitives/5cm_resolution/0.5m_turning_radius/diff/output.json'
CART_TURNING_RADIUS = 0.5  # m
IDLE_SHARE = 0.1  # of a core, below which a server has finished starting


@dataclass
class Measurements:
    """One planner's results for each query, and its servers' CPU time outside the queries."""

    error_codes: list[int] = field(default_factory=list)
    wall_ms: list[float] = field(default_factory=list)
    query_cpu: list[float] = field(default_factory=list)  # s
    start_cpu: float = 0.0  # s
    process_cpu: float = 0.0  # s, with starting and waiting for the other planners


def main() -> None:
    for comparison in COMPARISONS:
        results: dict[str, Measurements] = defaultdict(Measurements)
        loads = []
        for _, rows in groupby(comparison.rows(), lambda row: (row['map'], row.get('robot'))):
            _measure(comparison, list(rows), results)
            loads.append(os.getloadavg()[0])
        _print(comparison, results)
        print(f'  load average {min(loads):.1f} to {max(loads):.1f}, {os.cpu_count()} cores')


def _smac_parameters(peer: str, config: PlannerConfig) -> dict[str, Any]:
    """Return what differs from Smac's defaults, as in the recorded runs."""
    if peer == 'lattice':
        primitives = Path(get_package_share_directory('nav2_smac_planner'), CART_PRIMITIVES)
        return {'plugin': LATTICE, 'lattice_filepath': str(primitives)}
    model = 'REEDS_SHEPP' if config.allow_reversing else 'DUBIN'
    hybrid = {'plugin': HYBRID, 'motion_model_for_search': model}
    if not config.is_car:
        return hybrid | {'minimum_turning_radius': CART_TURNING_RADIUS}
    return hybrid | {
        'minimum_turning_radius': config.minimum_turning_radius,
        'analytic_expansion_max_length': max(3.0, 5 * config.minimum_turning_radius),
        'max_planning_time': 3600.0,  # its million iterations end a search, whatever the load
    }


def _start_servers(ros: Ros, peers: tuple[str, ...], config: PlannerConfig) -> dict[str, Process]:
    """Give each Smac planner a process, since they share static data."""
    costmap = THEIR_COSTMAP | {
        'footprint': config.footprint,
        'inflation_layer.inflation_radius': config.inflation_radius,
    }
    servers = {
        peer: start_their_server(
            ros, _namespace(peer), {'GridBased': _smac_parameters(peer, config)}, costmap
        )
        for peer in peers
    }
    defaults = PlannerConfig().values()
    changed = {name: value for name, value in config.values().items() if value != defaults[name]}
    return servers | {OURS: ros.start('planner_server', **changed)}


def _namespace(planner: str) -> str:
    return '' if planner == OURS else f'/{planner}'


def _measure(comparison: Comparison, rows: list[Row], results: dict[str, Measurements]) -> None:
    """Add the queries of one map and robot to `results`. The servers take turns at each."""
    grid = load_map(DATA / MAPS[rows[0]['map']])
    with Ros('/') as ros:
        streams = stream_a_robot(ros, grid, start_and_goal(rows[0])[0][:2])
        servers = _start_servers(ros, comparison.peers, comparison.config(rows[0]))
        activate_servers(ros, grid, [_namespace(name) for name in servers])
        node = Node('client', context=ros.node.context, start_parameter_services=False)
        clients = {
            name: BareClient(node, f'{_namespace(name)}/compute_path_to_pose') for name in servers
        }
        ros.wait_until(
            lambda: max(core_shares(servers, WARM_UP).values()) < IDLE_SHARE, 'idle servers'
        )
        for stream in streams[1:]:
            stream.cancel()
        for name, server in servers.items():
            results[name].start_cpu += cpu_seconds(server)
        for row in rows:
            for name, server in servers.items():
                _query(row, clients[name], server, results[name])
        for name, server in servers.items():
            results[name].process_cpu += cpu_seconds(server)
        node.destroy_node()


def _query(row: Row, client: BareClient, server: Process, results: Measurements) -> None:
    start, goal = (goal_message(*pose) for pose in start_and_goal(row))
    before = cpu_seconds(server)
    ms, result = client.ask(ComputePathToPose.Goal(start=start, goal=goal, use_start=True))
    time.sleep(PAUSE)  # what a server does just after its reply counts too
    results.query_cpu.append(cpu_seconds(server) - before)
    results.wall_ms.append(ms)
    results.error_codes.append(result.error_code)
    assert result.error_code or result.path.poses, 'a success without a path'


def _print(comparison: Comparison, results: dict[str, Measurements]) -> None:
    by_all = ~np.any([each.error_codes for each in results.values()], axis=0)
    print(f'{comparison.title}: {len(by_all)} queries, of which all planners solve {by_all.sum()}')
    print(f'{"":22}{"wall time":^24}{"CPU time in s":^40}')
    print(f'{"solved":>22}{"p50 ms":>8}{"p95 ms":>8}{"all s":>8}', end='')
    print(f'{"queries":>10}{"all solve":>10}{"starting":>10}{"process":>10}  error codes')
    for name, each in results.items():
        median, slow = np.percentile(each.wall_ms, (50, 95))
        wall = f'{median:8.1f}{slow:8.1f}{sum(each.wall_ms) / 1000:8.2f}'
        queries = np.array(each.query_cpu)
        totals = (queries.sum(), queries[by_all].sum(), each.start_cpu, each.process_cpu)
        cpu = ''.join(f'{seconds:10.2f}' for seconds in totals)
        errors = Counter(each.error_codes)
        print(f'  {name:<14}{errors.pop(0, 0):6}{wall}{cpu}  {dict(errors) or ""}')
    for peer in comparison.peers:
        ratio = sum(results[peer].query_cpu) / sum(results[OURS].query_cpu)
        report(f"{peer}: CPU time for the queries, over our server's", ratio, at_least=20)
