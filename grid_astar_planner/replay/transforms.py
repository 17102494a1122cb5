"""A recording's tf tree, for finding where its sensors are mounted."""

import math
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from grid_astar_planner.model.geometry import Floats, Transform
from grid_astar_planner.model.messages import bare_frame


class TransformTree:
    """The first recorded transform of each frame, static or not."""

    def __init__(self) -> None:
        self._links: dict[str, tuple[str, Any]] = {}  # by child: its parent and their Transform

    def add(self, message: Any) -> None:
        """Take a TFMessage."""
        for stamped in message.transforms:
            link = bare_frame(stamped.header.frame_id), stamped.transform
            self._links.setdefault(bare_frame(stamped.child_frame_id), link)

    def look_up(self, parent: str, child: str) -> Transform:
        """Raise LookupError if no chain joins the frames, or ValueError for a bad rotation."""
        above_parent, above_child = self._ancestry(parent), self._ancestry(child)
        shared = next((frame for frame in above_child if frame in above_parent), None)
        if shared is None:
            raise LookupError(f'there is no transform from {child!r} to {parent!r}')
        parent_rotation, parent_origin = self._compose(above_parent[: above_parent.index(shared)])
        child_rotation, child_origin = self._compose(above_child[: above_child.index(shared)])
        translation = parent_rotation.inv().apply(child_origin - parent_origin).tolist()
        return Transform(translation, (parent_rotation.inv() * child_rotation).as_quat().tolist())

    def _ancestry(self, frame: str) -> list[str]:
        """Return the frame and all above it, up to the root or to where they form a loop."""
        frames = [bare_frame(frame)]
        while (link := self._links.get(frames[-1])) and link[0] not in frames:
            frames.append(link[0])
        return frames

    def _compose(self, frames: list[str]) -> tuple[Rotation, Floats]:
        """Return the pose of the first of `frames` in the parent of the last."""
        rotation, origin = Rotation.identity(), np.zeros(3)
        for frame in frames:
            _, transform = self._links[frame]
            p, q = transform.translation, transform.rotation
            if not 0.9 < math.hypot(q.x, q.y, q.z, q.w) < 1.1:
                raise ValueError(f'the rotation of {frame!r} is not a unit quaternion')
            step = Rotation.from_quat([q.x, q.y, q.z, q.w])
            rotation, origin = step * rotation, np.add(step.apply(origin), (p.x, p.y, p.z))
        return rotation, origin
