"""Settings that let Cyclone DDS receive large clouds. Apply them before creating a node."""

import contextlib
import os
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import yaml

from grid_astar_planner.files import read_yaml
from grid_astar_planner.settings.params_file import ParamsFile

_LARGE_BUFFERS = '<SocketReceiveBufferSize max="32MiB"/>'
_QUICK_RESENDS = '<NackDelay>1ms</NackDelay><AutoReschedNackDelay>1ms</AutoReschedNackDelay>'


def ask_for_large_buffers() -> None:
    """Take what net.core.rmem_max allows. Cyclone's default of 1 MiB is less than one cloud."""
    _set_default(_LARGE_BUFFERS)


def ask_for_quick_resends(arguments: Sequence[str]) -> None:
    """If the command line sets up a camera, keep asking for lost packets without a pause.

    A batch of resent packets can overflow a small buffer too. That loses the DDS heartbeat at its
    end, and by default Cyclone waits for the next one. Quick resends would flood a slow link, and
    several nodes would compete for the publisher, so the planner and the follower do without.
    """
    if _names_a_camera(arguments):
        _set_default(_QUICK_RESENDS)


def _set_default(setting: str) -> None:
    """Cyclone reads a list in which the last entry wins, so the user's own settings hold."""
    ours = f'<CycloneDDS><Domain><Internal>{setting}</Internal></Domain></CycloneDDS>'
    os.environ['CYCLONEDDS_URI'] = f'{ours},{os.getenv("CYCLONEDDS_URI", "")}'


def _names_a_camera(arguments: Sequence[str]) -> bool:
    """Parse the arguments here: once a node has its parameters, DDS has read its settings."""
    given = []
    for flag, text in pairwise(arguments):
        name, _, value = text.partition(':=')
        with contextlib.suppress(ValueError, OSError, yaml.YAMLError):  # rclpy will say why
            if flag == '--params-file':
                file = ParamsFile(read_yaml(Path(text), last_key_wins=True))
                given += [file.own(node).get('cloud_topics') for node in file.nodes]
            elif flag in ('-p', '--param') and name.rpartition(':')[2] == 'cloud_topics':
                given.append(yaml.safe_load(value))
    return any(topics and topics != [''] for topics in given)
