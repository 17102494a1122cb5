"""What real lidars and their drivers send, as settings of the light simulator.

The no-return values and stamps are from the drivers' source. Other figures are typical ones.
"""

import math
from typing import Any

_FULL, _THREE_QUARTERS = math.tau, 0.75 * math.tau
_FIELDS = ('field_of_view', 'beams', 'scan_rate', 'range_min', 'range_max', 'no_return', 'stamp')
_TABLE = {
    'rplidar_a1': (_FULL, 720, 7.7, 0.15, 12.0, 'inf', 'end'),
    'sllidar': (_FULL, 720, 10.0, 0.05, 16.0, 'inf', 'start'),
    'lds_01': (_FULL, 360, 5.0, 0.12, 3.5, 'zero', 'end'),
    'lds_02': (_FULL, 230, 10.0, 0.16, 8.0, 'nan', 'end'),
    'ld19': (_FULL, 450, 10.0, 0.02, 12.0, 'nan', 'end'),
    'ydlidar_x4': (_FULL, 719, 7.0, 0.12, 10.0, 'zero', 'start'),
    'hokuyo_ust': (_THREE_QUARTERS, 1081, 40.0, 0.06, 10.0, 'nan', 'start'),
    'isaac_sim': (_FULL, 720, 10.0, 0.05, 25.0, 'negative', 'instant'),
    'pointcloud_to_laserscan': (_FULL, 720, 10.0, 0.45, 30.0, 'inf', 'start'),
    'gazebo': (_FULL, 360, 5.0, 0.164, 20.0, 'inf', 'instant'),
}
LIDARS = {
    name: {f'sim_{field}': value for field, value in zip(_FIELDS, row, strict=True)}
    for name, row in _TABLE.items()
}


def no_return_settings(lidar: str) -> dict[str, bool]:
    """Return what the doctor would tell the lidar's owner to set."""
    spelling = LIDARS[lidar]['sim_no_return']
    return {
        'zero_range_is_clear': spelling in ('zero', 'negative'),
        'nan_range_is_clear': spelling == 'nan',
    }


def lidar_settings(lidar: str) -> dict[str, Any]:
    """Return the simulator's and the nodes' settings for a lidar, or none for ''."""
    if lidar and lidar not in LIDARS:
        raise ValueError(f'lidar must be one of {", ".join(LIDARS)}, not {lidar[:40]!r}')
    return LIDARS[lidar] | no_return_settings(lidar) if lidar else {}
