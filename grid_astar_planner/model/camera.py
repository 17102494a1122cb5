"""Where a depth camera, or any other source of point clouds, sits on the robot."""

import math
from collections.abc import Callable
from typing import NamedTuple

from grid_astar_planner.model.geometry import Transform
from grid_astar_planner.model.lidar import finite_numbers

_OPTICAL = (-0.5, 0.5, -0.5, 0.5)  # z forward, x right, y down


class Camera(NamedTuple):
    """The settings of one cloud topic."""

    topic: str
    mount: Transform | None = None  # None: taken from tf2

    def find_mount(
        self, base_frame: str, frame: str, look_up: Callable[[str, str], Transform]
    ) -> Transform | str:
        """Return the pose of the cloud's frame from its setting or tf, or why it is unknown."""
        if self.mount is not None:
            return self.mount
        if base_frame.lstrip('/') == frame:
            return Transform.of_angles((0.0, 0.0, 0.0), 0.0, 0.0, 0.0)
        try:
            found = look_up(base_frame, frame)
        except (LookupError, ValueError) as error:
            return str(error)
        is_finite = all(map(math.isfinite, (*found.translation, *found.rotation)))
        if not (is_finite and any(found.rotation)):
            return 'its transform is not a rigid motion'
        return Transform(tuple(found.translation), tuple(found.rotation))


def parse_cloud_mount(text: str) -> Transform | None:
    """Read an entry of `cloud_mounts`."""
    if text == 'tf':
        return None
    numbers = finite_numbers(text.removesuffix('optical'))
    if len(numbers) != 6:
        raise ValueError(
            "cloud_mounts takes 'X Y Z ROLL PITCH YAW', the same with 'optical' after it, "
            f"or 'tf', not {text!r}"
        )
    mount = Transform.of_angles(tuple(numbers[:3]), *numbers[3:])
    return mount.turned(_OPTICAL) if text.endswith('optical') else mount
