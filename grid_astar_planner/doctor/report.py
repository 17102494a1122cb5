"""All findings, and when and how they are reported."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from grid_astar_planner.doctor.agreement import check_size, check_time
from grid_astar_planner.doctor.camera import check_cloud_delivery
from grid_astar_planner.doctor.sensors import check_sensors
from grid_astar_planner.doctor.snapshot import Finding, Snapshot, node_names
from grid_astar_planner.doctor.wiring import (
    check_qos,
    check_sensor_publishers,
    check_types,
    check_velocity_chain,
)
from grid_astar_planner.model.localisation import PoseConfig
from grid_astar_planner.model.status import Level
from grid_astar_planner.settings.catalog import declarations
from grid_astar_planner.settings.watchdog import DoctorConfig, WatchdogConfig

_LABELS = {Level.OK: 'ok', Level.WARN: 'note', Level.ERROR: 'FAIL'}


def examine(snapshot: Snapshot, config: DoctorConfig) -> list[Finding]:
    return [
        *_check_map_and_pose(snapshot),
        *check_sensors(snapshot, config),
        *check_cloud_delivery(snapshot, config),
        *check_sensor_publishers(snapshot, ('odom', *config.robot.sensor_topics)),
        *check_velocity_chain(snapshot),
        *_check_stop_button(snapshot, config),
        *check_types(snapshot),
        *check_qos(snapshot),
        *check_size(snapshot),
        *check_time(snapshot),
    ]


class Checkup:
    """Reports once after `listen_time`, or with `watch` at each change until nothing fails."""

    def __init__(self, config: DoctorConfig) -> None:
        self.finished = False
        self.passed = False
        self._config = config
        self._reported: list[tuple[Level, str]] = []

    def report(self, snapshot: Snapshot, listened: float) -> str | None:
        """Return the text to print after `listened` seconds, if any."""
        if listened < self._config.listen_time:
            return None
        findings = examine(snapshot, self._config)
        failures = sum(finding.level == Level.ERROR for finding in findings)
        self.passed = not failures
        self.finished = self.passed or not self._config.watch
        # The texts are not compared, as their measured figures vary all the time.
        outline = [(finding.level, finding.subject) for finding in findings]
        if outline == self._reported:
            return None
        self._reported = outline
        lines = [f'{_LABELS[level]:6}{subject:13}{text}' for level, subject, text, _ in findings]
        summary = f'{failures} to fix before driving.' if failures else 'No fault found.'
        file = _suggested_params_file(self._config, findings)
        return '\n'.join(
            [*lines, summary, '', '# The parameter file that the doctor would use', file, '']
        )


def _check_map_and_pose(snapshot: Snapshot) -> Iterator[Finding]:
    if snapshot.map_frame is None:
        why = "nothing publishes on 'map'"
        if senders := node_names(snapshot.topic('map').publishers):
            why = f'{senders} has sent none; is it active, and is its map transient local?'
        yield Finding(Level.ERROR, 'map', why)
        yield Finding(Level.WARN, 'pose', 'cannot be checked without a map')
    else:
        yield Finding(Level.OK, 'map', f'received, in frame {snapshot.map_frame!r}')
        level = Level.ERROR if snapshot.pose_problem else Level.OK
        yield Finding(level, 'pose', snapshot.pose_problem or "known in the map's frame")
    if snapshot.has_odometry:
        yield Finding(Level.OK, 'odometry', "received on 'odom'")
    else:
        text = "none on 'odom', so the watchdog cannot check how the base really moves"
        yield Finding(Level.WARN, 'odometry', text)


def _check_stop_button(snapshot: Snapshot, config: DoctorConfig) -> Iterator[Finding]:
    if snapshot.topic('emergency_stop').publishers:
        return
    text = "nothing publishes on 'emergency_stop'"
    if config.emergency_stop_timeout:
        yield Finding(Level.ERROR, 'stop button', f'{text}, as emergency_stop_timeout requires')
    else:
        yield Finding(Level.WARN, 'stop button', text)


def _suggested_params_file(config: DoctorConfig, findings: Iterable[Finding]) -> str:
    """Return the robot's size, the settings that are not defaults, and the findings' changes."""
    shared = declarations((WatchdogConfig, PoseConfig))
    size = 'footprint' if config.robot.corners else 'robot_radius'
    given = config.values()
    values = {
        name: given[name] for name in shared if name == size or given[name] != shared[name].default
    }
    comments = {}
    for finding in findings:
        if finding.change:
            name, value, topic = finding.change
            values[name] = _with_mask(values, config, topic, value) if topic else value
            comments[name] = f'  # changed: see "{finding.subject}" above'
    # JSON is YAML, and keeps a user's text from being read as anything else.
    lines = [f'    {name}: {json.dumps(values[name])}{comments.get(name, "")}' for name in values]
    return '\n'.join(['/**:', '  ros__parameters:', *lines])


def _with_mask(values: dict[str, Any], config: DoctorConfig, topic: str, mask: str) -> list[str]:
    masks = list(values.get('scan_masks') or [''] * len(config.robot.scan_topics))
    index = config.robot.scan_topics.index(topic)
    masks[index] = f'{masks[index]}, {mask}' if masks[index] else mask
    return masks
