"""The TPCAP parking cases, drawn on 2 cm cells."""

import numpy as np
from body_oracle import car, rectangle, shapely
from shared_data import shared_file

from grid_astar_planner import Grid

CAR = car(rectangle(-0.929, 3.76, 1.942), 3.0, goal_tolerance=0)
CASES = range(1, 20, 2)
CELL = 0.02
MARGIN = 12.0  # m of floor round the two ends


def parking_case(number):
    """Return the map, the car, the start and the goal. Any cell that is touched is occupied."""
    values = np.loadtxt(shared_file(f'parking/Case{number}.csv'), delimiter=',')
    ends, count = values[:6].reshape(2, 3), int(values[6])
    corners = values[7 + count :].reshape(-1, 2)
    origin = ends[:, :2].min(axis=0) - MARGIN
    cols, rows = ((np.ptp(ends[:, :2], axis=0) + 2 * MARGIN) / CELL).astype(int)
    data = np.zeros((rows, cols), np.int8)
    for outline in np.split(corners, values[7 : 6 + count].cumsum().astype(int)):
        obstacle = shapely.Polygon((outline - origin) / CELL)
        rim = shapely.get_coordinates(obstacle.exterior.segmentize(0.1)).astype(int)
        (left, low), (right, top) = rim.clip(0, (cols, rows)).min(axis=0), rim.max(axis=0)
        y, x = np.ogrid[low : min(top, rows), left : min(right, cols)]
        data[y, x] |= shapely.contains_xy(obstacle, x + 0.5, y + 0.5) * np.int8(100)
        x, y = rim[((rim >= 0) & (rim < (cols, rows))).all(axis=1)].T
        data[y, x] = 100
    return Grid(data, CELL, (*origin, 0)), CAR, *map(tuple, ends.tolist())
