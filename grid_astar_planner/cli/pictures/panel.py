"""Drawing maps, paths and robots on one pair of axes, in metres."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import Circle, Patch, Polygon
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike, NDArray

from grid_astar_planner.cli.pictures import colours
from grid_astar_planner.model.body import Corners
from grid_astar_planner.model.geometry import Floats, Pose, step_lengths, wrap_angles
from grid_astar_planner.model.grid import INSCRIBED, MAX_PASSABLE, OBSTACLE, UNKNOWN, Grid
from grid_astar_planner.model.lane import Lane
from grid_astar_planner.model.mask import speed_fractions
from grid_astar_planner.model.route import Route
from grid_astar_planner.model.windows import Mask

_MAX_PIXELS = 2000  # along a side; a larger map is drawn from blocks of cells
_MAX_RULED_CELLS = 64  # along a side; a smaller map shows the edges of its cells
_TRIP_MARGIN = 4.0  # m
_KNOWN_MARGIN = 0.03  # of the known area's size
_HALO = [withStroke(linewidth=3, foreground=colours.PAPER)]
_BACKWARDS = 0.75 * math.pi  # rad between a step and the yaw, beyond which it is reversing


@dataclass(frozen=True)
class View:
    """The rectangle of the world that a panel shows."""

    left: float
    right: float
    low: float
    high: float
    y_down: bool = False

    @classmethod
    def of(cls, grid: Grid, *points: ArrayLike, y_down: bool = False) -> 'View':
        """Frame the known part of `grid`, and `points`, each a pose or rows of poses."""
        known = grid.data != UNKNOWN
        (left, right), (low, high) = _span(known.any(axis=0)), _span(known.any(axis=1))
        corners = grid.to_world([(left, low), (right, low), (left, high), (right, high)])
        least, most = corners.min(axis=0), corners.max(axis=0)
        for poses in points:
            xy = np.atleast_2d(poses)[:, :2]
            outside = xy[((xy < least) | (xy > most)).any(axis=1)]
            if len(outside):
                margin = _KNOWN_MARGIN * np.ptp(np.vstack([corners, outside]), axis=0).max()
                least = np.minimum(least, outside.min(axis=0) - margin)
                most = np.maximum(most, outside.max(axis=0) + margin)
        return cls(least[0], most[0], least[1], most[1], y_down)

    def around(self, *points: ArrayLike) -> 'View':
        """Zoom in on `points`, each a pose or rows of poses, if they fill little of the view."""
        xy = np.vstack([np.atleast_2d(poses)[:, :2] for poses in points])
        margin = max(_TRIP_MARGIN, np.ptp(xy, axis=0).max() / 4)
        left, low = np.maximum(xy.min(axis=0) - margin, (self.left, self.low))
        right, high = np.minimum(xy.max(axis=0) + margin, (self.right, self.high))
        share = (right - left) * (high - low) / (self.right - self.left) / (self.high - self.low)
        return View(left, right, low, high, self.y_down) if share < 0.5 else self

    @property
    def aspect(self) -> float:
        return (self.high - self.low) / (self.right - self.left)


class Panel:
    """Each method draws one thing. A `label` puts it in the sheet's legend."""

    def __init__(self, axes: Axes, view: View, *, y_axis: bool = True) -> None:
        self.axes = axes
        self.legend_keys: dict[str, Artist] = {}
        ends = (view.high, view.low) if view.y_down else (view.low, view.high)
        axes.set(xlim=(view.left, view.right), ylim=ends, facecolor=colours.UNKNOWN)
        axes.set_autoscale_on(False)
        axes.set_xlabel('x (m)', color=colours.NOTE, size=9)
        axes.set_ylabel('y (m)' if y_axis else '', color=colours.NOTE, size=9)
        axes.tick_params(
            color=colours.RULE, labelcolor=colours.NOTE, labelsize=8, labelleft=y_axis
        )
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator('auto', steps=[1, 2, 5, 10], integer=True))
        for spine in axes.spines.values():
            spine.set_color(colours.RULE)

    def caption(self, heading: str, detail: str) -> None:
        self.axes.set_title(heading, loc='left', size=11, weight='bold', color=colours.INK, pad=21)
        self.axes.annotate(
            detail, (0, 1), (0, 7), 'axes fraction', 'offset points', size=9, color=colours.NOTE
        )

    def map(self, grid: Grid) -> None:
        """Draw a map or a costmap."""
        self._raster(grid, grid.data, _cost_colours(), zorder=0)
        kinds = {
            'obstacle': (colours.OBSTACLE, grid.data == OBSTACLE),
            'too close': (colours.TOO_CLOSE, grid.data == INSCRIBED),
            'costly': (colours.COSTLY, (grid.data > 0) & (grid.data < INSCRIBED)),
            'unknown': (colours.UNKNOWN, grid.data == UNKNOWN),
        }
        for label, (colour, cells) in kinds.items():
            if cells.any():
                self.legend_keys[label] = Patch(facecolor=colour)
        rows, cols = grid.data.shape
        if max(rows, cols) <= _MAX_RULED_CELLS:
            style: dict[str, Any] = {'transform': self._from_cells(grid), 'alpha': 0.1, 'lw': 0.5}
            self.axes.hlines(range(rows), 0, cols, colours.NOTE, zorder=1.5, **style)
            self.axes.vlines(range(cols), 0, rows, colours.NOTE, zorder=1.5, **style)

    def cells(self, grid: Grid, mask: Mask, colour: str, label: str, alpha: float = 0.7) -> None:
        """Tint the cells of `grid` in which `mask` is true."""
        if mask.any():
            palette = np.array([to_rgba(colour, 0.0), to_rgba(colour, alpha)])
            self._raster(grid, mask.view(np.int8), palette, zorder=1)
            self.legend_keys[label] = Patch(facecolor=colour, alpha=alpha)

    def zones(self, keepout_mask: Grid | None, speed_mask: Grid | None) -> None:
        """Tint the zones of either mask. A slower zone is darker."""
        if keepout_mask:
            is_keepout = keepout_mask.data == OBSTACLE
            self.cells(keepout_mask, is_keepout, colours.KEEPOUT, 'keepout', alpha=0.4)
        if speed_mask:
            shares = speed_fractions(speed_mask.data)
            alphas = np.linspace(0.15, 0.6, 100)
            alphas[0] = 0.0
            palette = np.array([to_rgba(colours.SLOW, alpha) for alpha in alphas])
            percent_slower = np.rint(100 - 100 * shares).astype(np.int8)
            self._raster(speed_mask, percent_slower, palette, zorder=1)
            slowest = f'slow zone, down to {shares.min():.0%}'
            self.legend_keys[slowest] = Patch(facecolor=colours.SLOW, alpha=0.4)

    def lanes(self, lanes: Iterable[Lane]) -> None:
        """Draw each one-way lane as a strip with arrowheads."""
        for lane in lanes:
            strip = Polygon(lane.corners, fc=to_rgba(colours.LANE, 0.15), ec=colours.LANE, lw=0.6)
            self.legend_keys['one-way lane'] = self.axes.add_patch(strip)
            head = min(lane.width / 4, 0.3) * np.array([(-0.5, 1), (0.5, 0), (-0.5, -1)])
            heads = [Pose(*arrow).to_parent(head) for arrow in lane.arrows]
            self.axes.add_collection(
                LineCollection(heads, color=colours.LANE, lw=1), autolim=False
            )

    def discs(self, centres: Iterable[complex], radius: float, colour: str, label: str) -> None:
        for centre in centres:
            disc = Circle((centre.real, centre.imag), radius, fc=colour, alpha=0.6, zorder=5)
            self.axes.add_patch(disc)
        self.legend_keys[label] = Patch(facecolor=colour, alpha=0.6)

    def area(self, corners: ArrayLike, colour: str, label: str) -> None:
        """Fill a polygon."""
        polygon = Polygon(np.asarray(corners), facecolor=colour, zorder=1)
        self.legend_keys[label] = self.axes.add_patch(polygon)

    def path(
        self, poses: ArrayLike, colour: str = colours.PATH, label: str = '', **style: Any
    ) -> None:
        """Draw a line through rows that begin with x and y. `style` is matplotlib's."""
        style = {'linewidth': 2.2, 'solid_capstyle': 'round', 'zorder': 3} | style
        self._plot(poses, label, color=colour, **style)

    def reversing(self, poses: Floats) -> None:
        """Mark the parts of a path that are driven in reverse, and its cusps."""
        angles = Route(poses).travel_angles
        (steps,) = np.isfinite(angles).nonzero()
        is_back = np.abs(angles[steps]) > _BACKWARDS
        cusps = steps[np.flatnonzero(np.diff(is_back)) + 1]
        for first, last in pairwise([*steps[:1], *cusps, len(poses)]):
            if abs(angles[first]) > _BACKWARDS:
                part = poses[first : last + 1]
                self.path(part, colours.REVERSE, 'in reverse', linewidth=2.8, zorder=4.5)
        self.marks(poses[cusps], colours.REVERSE, 'cusp', marker='s', markersize=7)

    def marks(self, points: ArrayLike, colour: str, label: str = '', **style: Any) -> None:
        """Draw a marker at a pose, or at each of several."""
        style = {'marker': 'o', 'markeredgecolor': colours.PAPER, 'zorder': 5} | style
        self._plot(points, label, color=colour, linestyle='', clip_on=False, **style)

    def ends(self, start: Sequence[float], goal: Sequence[float]) -> None:
        self.marks(start, colours.START, 'start', markersize=10, markeredgewidth=1.5)
        self.marks(goal, colours.GOAL, 'goal', marker='*', markersize=17)

    def cross(self, points: ArrayLike, label: str) -> None:
        """Mark where something went wrong."""
        style = {'marker': 'X', 'markersize': 11, 'path_effects': _HALO, 'mew': 0}
        self.marks(points, colours.ALARM, label, **style)

    def note(self, point: Sequence[float], text: str, colour: str) -> None:
        """Write a few letters beside a mark."""
        style: dict[str, Any] = {'color': colour, 'size': 9, 'weight': 'bold', 'zorder': 7}
        x, y = point[:2]
        self.axes.annotate(
            text, (x, y), (6, 6), 'data', 'offset points', path_effects=_HALO, **style
        )

    def numbers(self, points: Floats, colour: str) -> None:
        """Number `points` from 1. A run of them that lie close together shares a label."""
        gaps = np.hypot(*np.diff(points[:, :2], axis=0).T)
        is_apart = gaps > np.ptp(self.axes.get_xlim()) / 30
        for run in np.split(np.arange(len(points)), np.flatnonzero(is_apart) + 1):
            if len(run):
                ends = dict.fromkeys((str(run[0] + 1), str(run[-1] + 1)))
                self.note(points[run[0]].tolist(), '-'.join(ends), colour)

    def outlines(self, poses: Floats, corners: Corners, colour: str = colours.PATH) -> None:
        """Draw a footprint, if there is one, at both ends of a path and all along it."""
        if not corners:
            return
        radius = max(math.hypot(*corner) for corner in corners)
        moved = step_lengths(poses) + radius * np.abs(wrap_angles(np.diff(poses[:, 2])))
        chosen = np.unique(np.append(0, moved.cumsum()) // (0.8 * radius), return_index=True)[1]
        shapes = [Pose(*pose).to_parent(corners) for pose in poses[[*chosen, -1]]]
        fill, edge = to_rgba(colour, 0.06), to_rgba(colour, 0.55)
        bodies = PolyCollection(shapes, linewidth=0.8, zorder=2.5, facecolor=fill, edgecolor=edge)
        self.axes.add_collection(bodies, autolim=False)

    def robot(
        self,
        pose: Sequence[float],
        radius: float,
        corners: Sequence[Sequence[float]] = (),
        colour: str = colours.DRIVEN,
    ) -> None:
        """Draw a body to scale, round unless it has `corners`, with a line to show its front."""
        frame = Pose(*pose)
        style: dict[str, Any] = {'fc': to_rgba(colour, 0.35), 'ec': colour, 'lw': 1.5, 'zorder': 6}
        if corners:
            self.axes.add_patch(Polygon(frame.to_parent(corners), **style))
        else:
            self.axes.add_patch(Circle((frame.x, frame.y), radius, **style))
        front = max((x for x, _ in corners), default=radius)
        self.path(frame.to_parent([(0, 0), (front, 0)]), colour, linewidth=1.5, zorder=6)

    def draw_temporarily(
        self, draw: Callable[[], None], use: Callable[[Artist], None] = lambda _: None
    ) -> None:
        """Call `draw`, then pass each new artist to `use` in z-order and remove it again."""
        before = set(self.axes.get_children())
        draw()
        added = [artist for artist in self.axes.get_children() if artist not in before]
        for artist in sorted(added, key=Artist.get_zorder):
            use(artist)
            artist.remove()

    def _plot(self, poses: ArrayLike, label: str, **style: Any) -> None:
        rows = np.atleast_2d(poses)
        if rows.size:
            (line,) = self.axes.plot(rows[:, 0], rows[:, 1], **style)
            if label:
                self.legend_keys[label] = line

    def _raster(
        self, grid: Grid, values: NDArray[np.int8], palette: NDArray[np.float64], zorder: int
    ) -> None:
        rows, cols = values.shape
        # Taking the highest value of each block keeps thin walls in sight.
        block = math.ceil(max(rows, cols) / _MAX_PIXELS)
        values = np.maximum.reduceat(values, range(0, rows, block), axis=0)
        values = np.maximum.reduceat(values, range(0, cols, block), axis=1)
        self.axes.imshow(
            np.rint(255 * palette).astype(np.uint8)[values],
            origin='lower',
            extent=(0, cols, 0, rows),
            transform=self._from_cells(grid),
            zorder=zorder,
        )

    def _from_cells(self, grid: Grid) -> Any:
        x, y, yaw = grid.origin
        return Affine2D().scale(grid.resolution).rotate(yaw).translate(x, y) + self.axes.transData


def _span(known: Any) -> tuple[int, int]:
    """Return the range of the true entries with a margin, or the whole range if there are none."""
    first, end = int(known.argmax()), len(known) - int(known[::-1].argmax())
    margin = math.ceil(_KNOWN_MARGIN * (end - first))
    return max(first - margin, 0), min(end + margin, len(known))


def _cost_colours() -> NDArray[np.float64]:
    """Return RGBA by cell value, in which -1 is the last entry."""
    ramp = np.linspace(to_rgba(colours.FLOOR), to_rgba(colours.COSTLY), MAX_PASSABLE + 1)
    blocked = [colours.TOO_CLOSE, colours.OBSTACLE, colours.UNKNOWN]
    return np.vstack([ramp, *map(to_rgba, blocked)])
