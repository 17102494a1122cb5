"""A recording's tf tree, for finding where its lidars are mounted."""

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
        for each in message.transforms:
            link = bare_frame(each.header.frame_id), each.transform
            self._links.setdefault(bare_frame(each.child_frame_id), link)

    def look_up(self, parent: str, child: str) -> Transform | None:
        """Return None if no chain joins the two frames.

        Raise ValueError if a link is not a rigid motion.
        """
        above_parent, above_child = self._ancestry(parent), self._ancestry(child)
        shared = next((frame for frame in above_child if frame in above_parent), None)
        if shared is None:
            return None
        parent_turn, parent_shift = self._compose(above_parent[: above_parent.index(shared)])
        child_turn, child_shift = self._compose(above_child[: above_child.index(shared)])
        shift = parent_turn.inv().apply(child_shift - parent_shift).tolist()
        turn = (parent_turn.inv() * child_turn).as_quat().tolist()
        return Transform(shift, turn)

    def _ancestry(self, frame: str) -> list[str]:
        """Return the frame and all above it, up to the root or to where they form a loop."""
        frames = [bare_frame(frame)]
        while (link := self._links.get(frames[-1])) and link[0] not in frames:
            frames.append(link[0])
        return frames

    def _compose(self, frames: list[str]) -> tuple[Rotation, Floats]:
        """Return the pose of the first of `frames` in the parent of the last."""
        turn, shift = Rotation.identity(), np.zeros(3)
        for frame in frames:
            _, transform = self._links[frame]
            p, q = transform.translation, transform.rotation
            if not 0.9 < math.hypot(q.x, q.y, q.z, q.w) < 1.1:
                raise ValueError(f'the rotation of {frame!r} is not a unit quaternion')
            step = Rotation.from_quat([q.x, q.y, q.z, q.w])
            turn, shift = step * turn, np.add(step.apply(shift), (p.x, p.y, p.z))
        return turn, shift
