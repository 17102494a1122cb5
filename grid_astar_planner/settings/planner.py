"""Settings of the cost model and the search."""

from dataclasses import dataclass
from functools import cached_property

from grid_astar_planner.model.declare import Settings, setting
from grid_astar_planner.model.lane import Lane, parse_lane
from grid_astar_planner.model.robot import Chassis


@dataclass(frozen=True, kw_only=True)
class LaneConfig(Settings):
    """The one-way lanes, which the planner and the follower share."""

    one_way_lanes: tuple[str, ...] = setting(
        (),
        'Strips in which no path goes against the direction from the first point to the second: '
        "'X1 Y1 X2 Y2 WIDTH', in the map's frame.",
        unit='m',
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.lanes

    @cached_property
    def lanes(self) -> tuple[Lane, ...]:
        return tuple(parse_lane(text) for text in self.one_way_lanes if text)


@dataclass(frozen=True, kw_only=True)
class PlannerConfig(LaneConfig, Chassis):
    """How a map becomes costs, and how a path is searched for and shaped."""

    connectivity: int = setting(8, 'Neighbours of a cell.', choices=(4, 8))
    heuristic: str = setting(
        'auto',
        'Estimate of the cost to go. auto is Manhattan for 4 neighbours and octile for 8; '
        "none is Dijkstra's search.",
        choices=('auto', 'manhattan', 'octile', 'euclidean', 'none'),
    )
    heuristic_weight: float = setting(
        1.0,
        'Above 1 the search is weighted A*, whose path costs at most this many times the best.',
        limits=(1.0, 100.0),
    )
    map_kind: str = setting(
        'occupancy',
        'costmap takes a grid that Nav2 has already inflated. The nodes add their margin.',
        choices=('occupancy', 'costmap'),
    )
    occupied_threshold: int = setting(
        65, 'Occupancy from which a cell is an obstacle.', limits=(1, 100)
    )
    allow_unknown: bool = setting(False, 'Whether a path may cross unknown cells.')
    unknown_cost: int = setting(50, 'Cost of an unknown cell, when allowed.', limits=(0, 98))
    inflation_radius: float = setting(
        0.7, 'How far from an obstacle cells cost extra.', unit='m', limits=(0.0, 1000.0)
    )
    cost_scaling_factor: float = setting(
        3.0, 'How fast that extra cost decays with distance.', unit='1/m', limits=(0.0, 1000.0)
    )
    cost_weight: float = setting(
        2.0, 'How strongly the path avoids costly cells.', limits=(0.0, 100.0)
    )
    goal_tolerance: float = setting(
        0.25,
        'How far a blocked or unreachable goal may be moved; 0 demands the exact goal.',
        unit='m',
        limits=(0.0, 1000.0),
    )
    footprint_padding: float = setting(
        0.0,
        'Clearance that a footprint keeps from obstacles. The nodes add their own.',
        unit='m',
        limits=(0.0, 10.0),
    )
    turning_padding: float = setting(
        0.0,
        'Extra clearance for a footprint to turn on the spot. The nodes add their own.',
        unit='m',
        limits=(0.0, 10.0),
    )
    start_tolerance: float = setting(
        0.0,
        'How deep a footprint may be in obstacles at the start. The nodes allow 1.5 cells.',
        unit='m',
        limits=(0.0, 10.0),
    )
    allow_reversing: bool = setting(
        True,
        'Whether a path may go backwards or sideways; a round differential robot never does. In '
        'the nodes, a lidar must also see behind.',
    )
    lane_padding: float = setting(
        0.0,
        'How far a path that runs against a lane stays beside it, up to a quarter of the '
        "lane's width. The nodes add half the robot's width.",
        unit='m',
        limits=(0.0, 1000.0),
    )
    smooth: bool = setting(True, 'Whether to straighten the path; false keeps the cell centres.')
    max_planning_time: float = setting(
        5.0, 'Time after which a search gives up.', unit='s', limits=(1e-6, 3600.0)
    )
    max_field_memory: float = setting(
        128.0,
        'Memory that prepare() may fill with cost-to-go fields, at 4 bytes a cell each.',
        unit='MiB',
        limits=(0.0, 1e6),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.heuristic == 'manhattan' and self.connectivity == 8:
            raise ValueError(
                'heuristic manhattan overestimates with connectivity 8; '
                'use octile, or connectivity 4'
            )

    @cached_property
    def inscribed(self) -> 'PlannerConfig':
        """These settings for a round robot with the footprint's inscribed radius."""
        if not self.needs_yaws:
            return self
        return self.changed(
            footprint='',
            load='',
            load_footprints=(),
            lane_padding=max(self.lane_padding, self.body.inner_radius),
            robot_radius=max(self.body.inner_radius, 0.0),
            drive='differential',
            minimum_turning_radius=0.0,
            connectivity=8,
            heuristic='auto',
        )


# What may change at run time. The body must match the watchdog's, and the map keep its meaning.
TUNABLE = frozenset(PlannerConfig.declarations()) - {
    *Chassis.declarations(),
    'map_kind',
    'occupied_threshold',
    'one_way_lanes',
}
