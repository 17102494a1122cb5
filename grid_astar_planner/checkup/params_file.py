"""The parameter file that the doctor would use."""

import json
from collections.abc import Iterable
from typing import Any

from grid_astar_planner.checkup.survey import Finding
from grid_astar_planner.settings.catalog import declarations
from grid_astar_planner.settings.doctor import DoctorConfig
from grid_astar_planner.settings.navigation import PoseConfig
from grid_astar_planner.settings.watchdog import WatchdogConfig


def suggested_params_file(config: DoctorConfig, findings: Iterable[Finding]) -> str:
    """Return the robot's size, the settings that are not defaults, and the findings' changes."""
    shared = declarations((WatchdogConfig, PoseConfig))
    size = 'footprint' if config.corners else 'robot_radius'
    values: dict[str, Any] = {
        name: getattr(config, name)
        for name, declaration in shared.items()
        if name == size or getattr(config, name) != declaration.default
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
    masks = list(values.get('scan_masks') or [''] * len(config.scan_topics))
    index = config.scan_topics.index(topic)
    masks[index] = ', '.join(filter(None, (masks[index], mask)))
    return masks
