"""Saving frames as an animated GIF."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.spatial import KDTree

from grid_astar_planner.files import errors_prefixed

_PALETTE_SIZE = 256
_LAST_FRAME_MS = 2000


def save_gif(frames: Iterable[Image.Image], path: Path, *, rate: float) -> None:
    """Save a looping animation of `rate` frames a second, which pauses on its last frame.

    All frames share a palette of their commonest colours, so nothing flickers. Pillow's own
    mapping to a palette is approximate, and would tint the white page.
    """
    changes: list[tuple[NDArray[np.intp], NDArray[np.uint32]]] = []  # pixels, and new colours
    shown = np.zeros(0, np.uint32)
    for frame in frames:
        pixels = np.asarray(frame.convert('RGBA')).view(np.uint32).ravel()
        places = np.flatnonzero(pixels != shown) if changes else np.arange(len(pixels))
        changes.append((places, pixels[places]))
        shown = pixels
    colours, counts = np.unique(np.concatenate([new for _, new in changes]), return_counts=True)
    channels = colours.view(np.uint8).reshape(-1, 4)[:, :3]
    palette = channels[np.argsort(-counts)[:_PALETTE_SIZE]]
    entries = np.array(KDTree(palette).query(channels)[1], np.uint8)

    def pictures() -> Iterator[Image.Image]:
        indices = np.zeros(len(shown), np.uint8)
        for places, new in changes:
            indices[places] = entries[colours.searchsorted(new)]
            picture = Image.frombytes('P', frame.size, indices.tobytes())
            picture.putpalette(palette.tobytes())
            yield picture

    rest = pictures()
    durations = [round(1000 / rate)] * (len(changes) - 1) + [_LAST_FRAME_MS]
    timing = durations if len(changes) > 1 else durations[0]
    with errors_prefixed(path):
        next(rest).save(
            path, save_all=True, append_images=rest, duration=timing, loop=0, optimize=False
        )
