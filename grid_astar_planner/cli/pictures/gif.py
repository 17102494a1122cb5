"""Saving frames as an animated GIF."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.spatial import KDTree

from grid_astar_planner.files import errors_prefixed

_PALETTE_SIZE = 255  # one entry is left for "unchanged"


def save_gif(frames: Iterable[Image.Image], path: Path, *, rate: float, hold: float = 2.0) -> None:
    """Save a looping animation of `rate` frames a second, whose last lasts `hold` seconds.

    All frames share a palette of their commonest colours, so nothing flickers. Pillow's own
    mapping to a palette is approximate, and would tint the white page.
    """
    packed = [_pack(frame) for frame in frames]
    counts = np.zeros(2**24, dtype=np.int64)
    for pixels in packed:
        values, amounts = np.unique(pixels, return_counts=True)
        counts[values] += amounts
    used = np.flatnonzero(counts)
    palette = _unpack(used[np.argsort(-counts[used])[:_PALETTE_SIZE]])
    entry_of = np.zeros(2**24, dtype=np.uint8)
    entry_of[used] = KDTree(palette).query(_unpack(used))[1]

    first, *rest = pictures = [Image.fromarray(entry_of[pixels]) for pixels in packed]
    for picture in pictures:
        picture.putpalette(palette.tobytes())
    durations = [round(1000 / rate)] * len(rest) + [round(1000 * hold)]
    timing = durations if rest else durations[0]
    with errors_prefixed(path):
        first.save(path, save_all=True, append_images=rest, duration=timing, loop=0)


def _pack(frame: Image.Image) -> NDArray[np.uint32]:
    """Return each pixel's colour as one number."""
    pixels = np.asarray(frame.convert('RGB')).astype(np.uint32)
    return np.asarray(pixels[..., 0] << 16 | pixels[..., 1] << 8 | pixels[..., 2], np.uint32)


def _unpack(colours: NDArray[np.intp]) -> NDArray[np.uint8]:
    return np.column_stack([colours >> 16, colours >> 8, colours]).astype(np.uint8)
