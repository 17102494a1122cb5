"""The robot's outline, written as Nav2 writes it."""

import ast
from itertools import combinations

import numpy as np

Corners = tuple[tuple[float, float], ...]


def parse_footprint(text: str) -> Corners:
    """Read '[[x, y], ...]' into counter-clockwise corners. '' and '[]' give none."""
    if text.strip() in ('', '[]'):
        return ()
    try:
        written = [complex(x, y) for x, y in ast.literal_eval(text.strip())]
    except (ValueError, TypeError, SyntaxError, OverflowError):
        raise ValueError(f"footprint must look like '[[x, y], ...]', not {text!r}") from None
    corners = [corner for i, corner in enumerate(written) if corner != written[i - 1]]
    if len(corners) < 3 or not np.isfinite(corners).all():
        raise ValueError(f'footprint needs at least three distinct, finite corners, not {text!r}')

    edges = list(zip(corners, corners[1:] + corners[:1], strict=True))
    if any(_straddles(*a, *b) and _straddles(*b, *a) for a, b in combinations(edges, 2)):
        raise ValueError(f'footprint crosses itself; list its corners in order, not as {text!r}')
    area = sum(_cross(start, end) for start, end in edges) / 2
    if abs(area) < 1e-6:
        raise ValueError(f'footprint encloses no area: {text!r}')
    return tuple((c.real, c.imag) for c in (corners if area > 0 else reversed(corners)))


def _cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


def _straddles(start: complex, end: complex, a: complex, b: complex) -> bool:
    """Tell whether `a` and `b` lie on opposite sides of the line through `start` and `end`."""
    return _cross(end - start, a - start) * _cross(end - start, b - start) < 0
