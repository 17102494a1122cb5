"""The page round a picture: its title, its panels and its legend."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from tqdm import tqdm

from grid_astar_planner.cli.pictures import colours
from grid_astar_planner.cli.pictures.panel import Panel, View
from grid_astar_planner.files import errors_prefixed

T = TypeVar('T')

# All sizes are in inches.
_LEFT, _RIGHT, _BETWEEN = 0.75, 0.3, 0.25
_TITLE, _TEXT_LINE, _CAPTION, _X_AXIS, _LEGEND = 0.62, 0.21, 0.5, 0.55, 0.7
_MAX_PANEL_HEIGHT, _MIN_WIDTH = 7.0, 7.0
_LETTERS_PER_INCH = 13.5  # of the subtitle
_TITLE_POINTS_PER_INCH = 110  # divided by the title's length, the largest font size that fits


class Sheet:
    """One view of a map in one or more panels. It needs no screen, and no global state."""

    def __init__(
        self,
        view: View,
        title: str,
        subtitle: str = '',
        *,
        panels: int = 1,
        width: float = 9.0,
        dpi: int = 130,
    ) -> None:
        """Lay out a page of at most `width` inches. Several panels get room for captions."""
        margins = _LEFT + _RIGHT + (panels - 1) * _BETWEEN
        panel_width = min((width - margins) / panels, _MAX_PANEL_HEIGHT / view.aspect)
        panel_height = panel_width * view.aspect
        width = max(margins + panels * panel_width, _MIN_WIDTH)
        self._letters_per_line = int((width - _LEFT - _RIGHT) * _LETTERS_PER_INCH)
        lines = textwrap.wrap(subtitle, self._letters_per_line)
        header = _TITLE + max(len(lines), 1) * _TEXT_LINE + (_CAPTION if panels > 1 else 0) + 0.1
        height = header + panel_height + _X_AXIS + _LEGEND

        self._figure = Figure(figsize=(width, height), dpi=dpi, facecolor=colours.PAPER)
        self._canvas: Any = FigureCanvasAgg(self._figure)
        title_size = min(15, _TITLE_POINTS_PER_INCH * (width - _LEFT - _RIGHT) / len(title or ' '))
        x, write = _LEFT / width, self._figure.text
        write(x, 1 - 0.45 / height, _literal(title), size=title_size, weight='bold', c=colours.INK)
        self._subtitle = write(x, 1 - 0.58 / height, '', size=10, va='top', linespacing=1.5)
        self.set_subtitle(subtitle)

        left = _LEFT + (width - margins - panels * panel_width) / 2
        bottom = _X_AXIS + _LEGEND
        self.panels = []
        for index in range(panels):
            panel_left = left + index * (panel_width + _BETWEEN)
            axes = self._figure.add_axes(
                (panel_left / width, bottom / height, panel_width / width, panel_height / height)
            )
            self.panels.append(Panel(axes, view, y_axis=index == 0))

    def set_subtitle(self, text: str, colour: str = colours.NOTE) -> None:
        """Replace the subtitle. There is room for as many lines as the first one had."""
        lines = textwrap.fill(text, self._letters_per_line)
        self._subtitle.set(text=_literal(lines), color=colour)

    def add_legend(self) -> None:
        """List all that has been drawn with a label so far."""
        keys = {label: key for panel in self.panels for label, key in panel.legend_keys.items()}
        for columns in range(len(keys), 0, -1):
            legend = self._legend(keys, columns)
            width = legend.get_window_extent(self._canvas.get_renderer()).width
            if width <= self._figure.bbox.width or columns == 1:
                return
            legend.remove()

    def _legend(self, keys: dict[str, Any], columns: int) -> Any:
        return self._figure.legend(
            list(keys.values()),
            list(map(_literal, keys)),
            loc='center',
            bbox_to_anchor=(0.5, 0.55 * _LEGEND / self._figure.get_figheight()),
            ncol=columns,
            frameon=False,
            fontsize=9,
            labelcolor=colours.NOTE,
            handlelength=1.3,
            handletextpad=0.5,
            columnspacing=1.4,
        )

    def animate(self, draw: Callable[[T], None], moments: Sequence[T]) -> Iterator[Image.Image]:
        """Yield a frame for each moment. What is on the sheet already is rendered only once."""
        canvas, figure = self._canvas, self._figure
        [panel] = self.panels
        panel.draw_temporarily(partial(draw, moments[-1]))  # to collect the legend's entries
        self.add_legend()
        self.set_subtitle('')
        canvas.draw()
        background = canvas.copy_from_bbox(figure.bbox)
        for moment in tqdm(moments, unit='frame', delay=1, leave=False, disable=None):
            canvas.restore_region(background)
            panel.draw_temporarily(partial(draw, moment), figure.draw_artist)
            figure.draw_artist(self._subtitle)
            yield Image.fromarray(np.array(canvas.buffer_rgba()))

    def save(self, path: Path) -> None:
        with errors_prefixed(path):
            self._figure.savefig(path)


def _literal(text: str) -> str:
    """Keep matplotlib from reading a user's text as a formula."""
    return text.replace('$', r'\$')
