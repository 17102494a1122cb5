"""The outlines that a robot has while it carries a shelf, a pallet or another load."""

import re
from collections.abc import Iterable

from grid_astar_planner.model.body import Body, Corners, Polygon, parse_footprint
from grid_astar_planner.model.geometry import as_points

_ENTRY = re.compile(r'\s*([^\s\[]+)\s*(\[\s*[\[(].*)', re.DOTALL)
_ROUNDING = 1e-6  # m; a load may share an edge with the robot


def parse_loads(entries: Iterable[str], bare: Body) -> dict[str, Corners]:
    """Read `load_footprints`. Each must contain `bare`, which is the robot without a load."""
    loads: dict[str, Corners] = {}
    for text in filter(None, entries):
        if not (entry := _ENTRY.fullmatch(text)):
            raise ValueError(f"load_footprints takes 'NAME [[x, y], ...]', not {text!r}")
        name, outline = entry.groups()
        if name in loads:
            raise ValueError(f'load_footprints names {name!r} twice')
        try:
            loads[name] = corners = parse_footprint(outline)
        except ValueError as error:
            raise ValueError(f'load_footprints: for {name!r}, the {error}') from None
        protrusion = Polygon(corners).clearance(bare.outline).max()
        intrusion = -bare.clearance(as_points(corners)).min()
        if (excess := max(protrusion, intrusion)) > _ROUNDING:
            raise ValueError(
                f'load_footprints: {name!r} must contain the robot, '
                f'which sticks out by {excess:.3f} m'
            )
    return loads
