"""Where a sensor that sends `Range` messages sits on the robot: a sonar, or a cliff sensor."""

from collections.abc import Callable
from typing import NamedTuple

from grid_astar_planner.model.geometry import Transform
from grid_astar_planner.model.lidar import Lidar, Mount, finite_numbers


class RangeSensor(NamedTuple):
    """The settings of one range topic or cliff topic."""

    topic: str
    mount: Mount | None = None  # None: taken from tf2
    is_cliff: bool = False  # whether it looks down, in which case its yaw means nothing

    def find_mount(
        self, base_frame: str, frame: str, look_up: Callable[[str, str], Transform]
    ) -> Mount | str:
        """Return the mounting from its setting or from tf, or else why it is unknown."""
        return Lidar(self.topic, self.mount).find_mount(base_frame, frame, look_up)


def parse_range_mount(text: str) -> Mount | None:
    if text == 'tf':
        return None
    if len(numbers := finite_numbers(text)) != 3:
        raise ValueError(f"range_mounts takes 'X Y YAW' or 'tf', not {text!r}")
    x, y, yaw = numbers
    return Mount(x, y, yaw)


def parse_cliff_mount(text: str) -> Mount:
    if len(numbers := finite_numbers(text)) != 2:
        raise ValueError(f"cliff_mounts takes 'X Y' for each of cliff_topics, not {text!r}")
    x, y = numbers
    return Mount(x, y)
