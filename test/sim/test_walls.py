import numpy as np
import pytest
from shared_data import shared_file

from grid_astar_planner import Grid, load_map
from grid_astar_planner.sim.walls import HEIGHT, Box, distance_to, mesh_stl, wall_boxes


def painted(boxes, grid):
    cells = np.zeros(grid.data.shape, bool)
    for x, y, size_x, size_y in np.reshape(boxes, (-1, 4)) / grid.resolution:
        rows = slice(round(y - size_y / 2), round(y + size_y / 2))
        cells[rows, round(x - size_x / 2) : round(x + size_x / 2)] = True
    return cells


@pytest.mark.parametrize('seed', range(20))
def test_the_boxes_cover_exactly_the_obstacles(seed):
    random = np.random.default_rng(seed)
    grid = Grid(random.integers(-1, 101, random.integers(1, 30, 2)), 0.05)
    threshold = int(random.integers(1, 101))
    assert np.array_equal(painted(wall_boxes(grid, threshold), grid), grid.data >= threshold)


def test_a_room_is_four_boxes_and_a_bump_one_more():
    cells = np.full((20, 30), 100)
    cells[2:-2, 2:-2] = 0
    assert len(wall_boxes(Grid(cells, 1), 65)) == 4
    cells[10, 2] = 100
    assert len(wall_boxes(Grid(cells, 1), 65)) == 5


def test_the_warehouse_needs_a_tenth_as_many_boxes_as_cells():
    grid = load_map(shared_file('ros/nav2/warehouse.yaml'))
    boxes = wall_boxes(grid, 65)
    assert np.array_equal(painted(boxes, grid), grid.data >= 65)
    assert len(boxes) < np.count_nonzero(grid.data >= 65) / 10


def test_distances_to_a_side_a_corner_the_inside_and_nothing():
    boxes = [Box(0, 0, 2, 4), Box(100, 0, 1, 1)]
    assert distance_to(boxes, [(3, 1), (4, 6), (0.5, -1)]).tolist() == [2, 5, 0]
    assert distance_to([], (0, 0)) == np.inf


def test_the_mesh_is_closed_and_faces_outwards():
    stl = mesh_stl([Box(1, 2, 0.5, 4), Box(-3, 0, 1, 1)])
    facets = np.frombuffer(stl, [('points', '<f4', (4, 3)), ('unused', '<u2')], offset=84)
    normals, a, b, c = facets['points'].transpose(1, 0, 2)
    assert int.from_bytes(stl[80:84], 'little') == len(facets) == 24
    assert np.sum(a * np.cross(b, c)) / 6 == pytest.approx(3 * HEIGHT)  # the enclosed volume
    assert (np.sum(normals * np.cross(b - a, c - a), axis=1) > 0).all()
    corners = np.vstack([a, b, c])
    assert corners.min(axis=0).tolist() == [-3.5, -0.5, 0]
    assert corners.max(axis=0).tolist() == [1.25, 4, HEIGHT]
