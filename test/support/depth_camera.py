"""A depth camera among boxes at any height. It shares no geometry with the product."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from grid_astar_planner.sensing.cloud import Cloud

OPTICAL = Rotation.from_matrix([(0, 0, 1), (-1, 0, 0), (0, -1, 0)])


def box(x, y, size_x, size_y, low=0.0, high=2.5):
    return np.array(
        [(x - size_x / 2, y - size_y / 2, low), (x + size_x / 2, y + size_y / 2, high)]
    )


def table(x, y, size_x=0.8, size_y=1.2, height=0.7):
    """Return a top 3 cm thick, and its four legs."""
    corners = np.multiply([(1, 1), (1, -1), (-1, 1), (-1, -1)], (size_x - 0.06, size_y - 0.06)) / 2
    legs = [box(x + dx, y + dy, 0.05, 0.05, high=height) for dx, dy in corners]
    return [box(x, y, size_x, size_y, height - 0.03, height), *legs]


def gap(boxes, places, radius=0.22):
    """Return how near a tall round robot at any of `places` is to the boxes."""
    lows, highs = np.array(boxes)[:, :, :2].transpose(1, 0, 2)
    places = np.reshape(places, (-1, 1, 2))
    return np.linalg.norm(places - places.clip(lows, highs), axis=2).min() - radius


def cast(boxes, origin, rays):
    """Return how many times its own length each of `rays` [3, n] runs to a box or the floor."""
    inverses, depths = 1 / (rays + 1e-12), np.full(rays.shape[1], np.inf)
    for low, high in [box(0, 0, 1e3, 1e3, -1, 0), *boxes]:
        first, second = (low - origin)[:, None] * inverses, (high - origin)[:, None] * inverses
        entry, leaving = np.minimum(first, second).max(0), np.maximum(first, second).min(0)
        depths = np.where((entry < leaving) & (leaving > 0), np.minimum(depths, entry), depths)
    return depths


def spinning_cloud(boxes, pose, stamp):
    """Return the cloud of a stock Velodyne VLP-16 at a height of 0.5 m."""
    bearings, rises = np.meshgrid(
        np.radians(np.arange(0, 360, 0.4)), np.radians(range(-15, 16, 2))
    )
    rays = Rotation.from_euler('ZY', np.column_stack((bearings.ravel(), -rises.ravel())))
    rays = rays.apply((1, 0, 0))
    ranges = cast(boxes, (*pose[:2], 0.5), Rotation.from_euler('z', pose[2]).apply(rays).T)
    is_valid = (ranges > 0.9) & (ranges < 100)
    return Cloud.of(rays[is_valid] * ranges[is_valid, None], 'xyz', stamp)


class DepthCamera:
    """Like a RealSense D435: its noise grows with the square of the depth, and it has specks."""

    def __init__(self, x=0.15, z=0.3, pitch=0.0, pixels=(160, 120), view=(87, 58), seed=0):
        self.mount = f'{x} 0 {z} 0 {pitch} 0 optical'
        self.nearest, self.specks, self.wobble = 0.28, 0.0, 0.004  # m, a share, and rad of pitch
        self._place, self._pitch, self._pixels = (x, 0, z), pitch, pixels
        spans = [
            np.linspace(-1, 1, count) * math.tan(math.radians(angle) / 2)
            for count, angle in zip(pixels, view, strict=True)
        ]
        self._rays = np.stack([*np.meshgrid(*spans), np.ones(pixels[::-1])], -1).reshape(-1, 3)
        self._rng = np.random.default_rng(seed)

    def points(self, boxes, pose=(0, 0, 0)):
        """Return [row, column, xyz] in the optical frame, with NaN for no depth."""
        rng, heading = self._rng, Rotation.from_euler('z', pose[2])
        tilt = Rotation.from_euler('y', self._pitch + rng.normal(0, self.wobble))
        origin = np.add(heading.apply(self._place), (*pose[:2], 0))
        depths = cast(boxes, origin, (heading * tilt * OPTICAL).as_matrix() @ self._rays.T)
        depths[(depths < self.nearest) | (depths > 6)] = np.nan
        depths += 0.003 * depths**2 * rng.standard_normal(len(depths))
        is_speck = rng.random(len(depths)) < self.specks
        depths[is_speck] = rng.uniform(0.3, 3, is_speck.sum())
        return (self._rays * depths[:, None]).reshape(*self._pixels[::-1], 3)

    def cloud(self, boxes, pose=(0, 0, 0), stamp=0.0):
        """Return an organised cloud with four bytes of padding in each point."""
        (width, height), points = self._pixels, self.points(boxes, pose)
        data = np.pad(points, [(0, 0), (0, 0), (0, 1)]).astype('<f4').tobytes()
        fields = {'x': (0, 7), 'y': (4, 7), 'z': (8, 7)}
        return Cloud(data, fields, width, height, 16, 16 * width, stamp)
