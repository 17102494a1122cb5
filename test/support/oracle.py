"""The cost model written again on scipy, with no code of the planner's, and random maps."""

import math

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from grid_astar_planner import Grid


def inflate(grid, config):
    data = grid.data.astype(int)
    obstacles = data >= config.occupied_threshold
    if not obstacles.any():
        return data
    distance = ndimage.distance_transform_edt(~obstacles) * grid.resolution
    raw = np.floor(252 * np.exp(-config.cost_scaling_factor * (distance - config.robot_radius)))
    costly = (distance <= config.inflation_radius + 1e-9) & (raw >= 1)
    costs = np.where(costly, np.maximum(data, 1 + np.floor(97 * (raw - 1) / 251)), data)
    costs[(data < 0) & (costs <= (config.unknown_cost if config.allow_unknown else 98))] = -1
    costs[distance <= config.robot_radius + 1e-9] = 99
    costs[obstacles] = 100
    return costs.astype(int)


def weights(costs, config):
    costs = np.where(costs < 0, config.unknown_cost if config.allow_unknown else 100, costs)
    return np.where(costs < 99, 1 + config.cost_weight * costs.astype(float) / 98, math.inf)


def costs_from(costmap, config, cell):
    """scipy's Dijkstra from (col, row)."""
    weight = np.pad(weights(costmap.data, config), 1, constant_values=math.inf)
    width, flat = weight.shape[1], weight.ravel()
    here = np.flatnonzero(np.isfinite(flat))
    edges = []
    for col, row in [(1, 0), (0, 1), (1, 1), (-1, 1)][: config.connectivity // 2]:
        there = here + row * width + col
        ok = np.isfinite(flat[there] + flat[here + col] + flat[here + row * width])
        cost = math.hypot(col, row) * costmap.resolution * (flat[here] + flat[there]) / 2
        edges.append((cost[ok], here[ok], there[ok]))
    cost, tails, heads = map(np.concatenate, zip(*edges, strict=True))
    graph = sparse.csr_matrix((cost, (tails, heads)), shape=(flat.size, flat.size))
    field = dijkstra(graph, directed=False, indices=(cell[1] + 1) * width + cell[0] + 1)
    return field.reshape(weight.shape)[1:-1, 1:-1]


def random_costs(rng, largest=40):
    """Speckle over patches of even cost, so that both ties and uneven ground are common."""
    rows, cols = rng.integers(1, largest, size=2)
    data = np.zeros((rows, cols), dtype=np.int8)
    values = [0, 0, 1, 30, 50, 98, 99, 100, 100, -1]
    for _ in range(rng.integers(8)):
        row, col = rng.integers(rows), rng.integers(cols)
        data[row : row + rng.integers(1, 15), col : col + rng.integers(1, 15)] = rng.choice(values)
    speckle = rng.random(data.shape) < rng.choice([0, 0.05, 0.3, 1])
    palette = [values, [100], np.arange(101)][rng.integers(3)]
    data[speckle] = rng.choice(palette, size=speckle.sum())
    data[rng.integers(rows), rng.integers(cols)] = 0
    return data


def random_rooms(rng):
    """Boxes, thin slanted walls and unknown patches, at any origin."""
    rows, cols = rng.integers(50, 110, size=2)
    data = np.zeros((rows, cols), dtype=np.int8)
    for _ in range(rng.integers(2, 9)):
        row, col = rng.integers(rows), rng.integers(cols)
        box = np.s_[row : row + rng.integers(1, 14), col : col + rng.integers(1, 14)]
        data[box] = rng.choice([100, 100, 100, 40, -1])
    for _ in range(rng.integers(3)):
        ends = rng.uniform(0, 1, (2, 2)) * (rows, cols)
        data[tuple(np.linspace(*ends, 300).astype(int).T)] = 100
    return Grid(data, 0.05, (*rng.uniform(-20, 20, 2), rng.choice([0, rng.uniform(-3, 3)])))


def free_cell(rng, costmap, config):
    cells = np.argwhere(np.isfinite(weights(costmap.data, config)))
    return tuple(cells[rng.integers(len(cells))][::-1])


def samples(poses, spacing):
    """Evenly spaced points on the inside of each segment, and the length each stands for."""
    points, lengths = [np.empty((0, 2))], [[]]
    for a, b in zip(poses[:-1, :2], poses[1:, :2], strict=True):
        count = math.ceil(math.dist(a, b) / spacing)
        points.append(a + np.outer((np.arange(count) + 0.5) / max(count, 1), b - a))
        lengths.append(np.full(count, math.dist(a, b) / max(count, 1)))
    return np.concatenate(points), np.concatenate(lengths)


def values_under(grid, points):
    """The cell values under world points, without the grid's own conversions."""
    x, y, yaw = grid.origin
    local = (points[:, 0] - x + 1j * (points[:, 1] - y)) * np.exp(-1j * yaw) / grid.resolution
    assert (local.real >= 0).all()
    assert (local.imag >= 0).all()
    return grid.data[local.imag.astype(int), local.real.astype(int)]


def turning(poses):
    """The sum of all changes of direction, in radians."""
    steps = np.diff(poses[:, 0] + 1j * poses[:, 1])
    return np.abs(np.angle(steps[1:] / steps[:-1])).sum()
