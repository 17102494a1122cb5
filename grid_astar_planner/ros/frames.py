"""Looking up frames in tf2, which is loaded only when a lookup needs it."""

from functools import cached_property
from typing import Any

from builtin_interfaces.msg import Time as Stamp
from rclpy.node import Node
from rclpy.time import Time

from grid_astar_planner.messages import bare_frame, find_mount
from grid_astar_planner.settings.lidar import Lidar, Mount


class FrameError(LookupError):
    """A transform is not known. The message says why."""


class Frames:
    """Lookups that never wait. Listening starts with `listen` or with the first lookup."""

    def __init__(self, node: Node) -> None:
        self._node = node

    def listen(self) -> None:
        """Start collecting transforms, or raise FrameError if tf2_ros is not installed."""
        if self._listener is None:
            raise FrameError('tf2_ros is not installed')

    def mount(self, lidar: Lidar, base_frame: str, scan_frame: str) -> Mount | str:
        """Return a lidar's mounting from its setting or from tf2, or else why it is unknown."""
        return find_mount(
            lidar, base_frame, scan_frame, lambda *frames: self.lookup(*frames).transform
        )

    def lookup(self, parent: str, child: str, stamp: Stamp | None = None) -> Any:
        """Return the TransformStamped, whose stamp tells how old it is, or raise FrameError."""
        failure = f'no transform from {child!r} to {parent!r}'
        if self._listener is None:
            raise FrameError(f'{failure} (tf2_ros is not installed)')
        from tf2_ros import TransformException

        when = Time() if stamp is None else Time.from_msg(stamp)
        try:
            return self._listener.buffer.lookup_transform(
                bare_frame(parent), bare_frame(child), when
            )
        except TransformException as error:
            raise FrameError(f'{failure} ({str(error).strip()})') from None

    @cached_property
    def _listener(self) -> Any:
        try:
            from tf2_ros import Buffer, TransformListener
        except ImportError:
            return None
        return TransformListener(Buffer(), self._node)
