"""Finding where a path goes against a one-way lane."""

from collections.abc import Sequence

import numpy as np

from grid_astar_planner.model.geometry import Bools, Floats, Pose, step_lengths
from grid_astar_planner.model.lane import Lane
from grid_astar_planner.planning.errors import PlanningError, Reason
from grid_astar_planner.planning.search_graph import SearchGraph

_TOLERANCE = 1.5  # cells; a path's exact ends may lie either way from the centres of their cells


def opposed_segments(graph: SearchGraph, points: Floats) -> Bools:
    """Tell which segments between `points`, in cell units, are on a stretch against a lane."""
    lengths, _ = graph.lines.wrong_way(points)
    stretches = ((lengths == 0) & (step_lengths(points) > 0)).cumsum()
    return np.asarray((np.bincount(stretches, lengths)[stretches] > _TOLERANCE) & (lengths > 0))


def faces_against(graph: SearchGraph, start: Sequence[float]) -> bool:
    """Whether a start has a yaw, and driving straight on from it goes against a lane."""
    grid = graph.costmap
    step = Pose(*start).to_parent([(0, 0), (grid.resolution, 0)])
    return len(start) == 3 and bool(graph.lines.wrong_way(grid.to_grid(step))[0].any())


def is_only_at_first(graph: SearchGraph, poses: Floats, slack: float) -> bool:
    """Whether a path goes against no lane once it has gone `slack` m without doing so."""
    lengths, _ = graph.lines.wrong_way(graph.costmap.to_grid(poses[:, :2]))
    lawful = np.where(lengths > 0, 0, step_lengths(poses)).cumsum()
    return not lengths[lawful > slack].any()


def error_naming_lane(
    graph: SearchGraph, lanes: Sequence[Lane], poses: Floats
) -> PlanningError | None:
    """Blame the lane that `poses`, a path that ignores all lanes, goes against the longest."""
    lengths, indices = graph.lines.wrong_way(graph.costmap.to_grid(poses[:, :2]), True)
    if not lengths.any():
        return None
    index = int(np.bincount(indices, lengths).argmax())
    x, y, _ = poses[((indices == index) & (lengths > 0)).argmax()]
    error = PlanningError(
        Reason.NO_VALID_PATH,
        'every way from the start to the goal goes against a one-way lane, the best against '
        f'{lanes[index]}; open another way, or change one_way_lanes',
    )
    error.place, error.lane = complex(x, y), lanes[index]
    return error
