"""Pictures of a plan, of several searches side by side, and of a failure."""

from grid_astar_planner.cli.pictures import colours
from grid_astar_planner.cli.pictures.panel import Panel, View
from grid_astar_planner.cli.pictures.sheet import Sheet
from grid_astar_planner.cli.query import Query, TimedPlan
from grid_astar_planner.model.grid import UNKNOWN, Grid
from grid_astar_planner.planning.diagnosis import Diagnosis
from grid_astar_planner.planning.errors import PlanningError
from grid_astar_planner.planning.planner import Planner


def plan_sheet(query: Query, found: TimedPlan) -> Sheet:
    summary = f'{found.plan.length:,.2f} m long  ·  {_effort(found)}'
    if found.plan.goal_offset:
        summary += f'  ·  goal moved by {found.plan.goal_offset:.2f} m'
    sheet = Sheet(_view(query, found), query.name, summary)
    _draw_search(sheet.panels[0], query, found)
    sheet.add_legend()
    return sheet


def comparison_sheet(query: Query, searches: dict[str, TimedPlan]) -> Sheet:
    view = _view(query, *searches.values())
    subtitle = 'The cells that each search expands, and the cells of the path that it finds'
    sheet = Sheet(view, query.name, subtitle, panels=len(searches), width=13.0)
    for panel, (name, found) in zip(sheet.panels, searches.items(), strict=True):
        panel.caption(name, _effort(found))
        _draw_search(panel, query, found, smoothed=False)
    sheet.add_legend()
    return sheet


def failure_sheet(
    query: Query, planner: Planner, error: PlanningError, diagnosis: Diagnosis | None
) -> Sheet:
    explanation = ' '.join(diagnosis.advice) if diagnosis and diagnosis.advice else str(error)
    title = f'{query.name}: {error.reason.value.replace("_", " ")}'
    sheet = Sheet(_view(query), title, explanation)
    panel, costmap = sheet.panels[0], _costs_on_known_ground(planner)
    panel.map(costmap)
    panel.zones(query.keepout_mask, query.speed_mask)
    panel.lanes(planner.config.lanes)
    if error.lane and error.place is not None:
        panel.cross((error.place.real, error.place.imag), 'blocked')
    if diagnosis:
        panel.cells(costmap, diagnosis.reachable, colours.REACHABLE, 'reachable')
        panel.cross(diagnosis.shut_at, 'blocked')
    panel.ends(query.start, query.goal)
    sheet.add_legend()
    return sheet


def _draw_search(panel: Panel, query: Query, found: TimedPlan, *, smoothed: bool = True) -> None:
    costmap, plan = _costs_on_known_ground(found.planner), found.plan
    panel.map(costmap)
    expanded = found.planner.expanded(query.start, query.goal)
    panel.cells(costmap, expanded, colours.SEARCHED, 'expanded')
    panel.zones(query.keepout_mask, query.speed_mask)
    panel.lanes(found.planner.config.lanes)
    panel.path(plan.poses if smoothed else costmap.centres(plan.cells), label='path')
    if found.planner.config.needs_yaws:
        panel.reversing(plan.poses)
    panel.outlines(plan.poses, found.planner.config.corners)
    panel.ends(query.start, query.goal)


def _costs_on_known_ground(planner: Planner) -> Grid:
    """Return the costmap without inflation over unknown cells, so that they show as unknown."""
    costmap = planner.costmap
    costmap.data[planner.grid.data == UNKNOWN] = UNKNOWN
    return costmap


def _view(query: Query, *searches: TimedPlan) -> View:
    paths = (found.plan.poses for found in searches)
    return View.of(query.file.grid, query.start, query.goal, *paths, y_down=query.file.y_down)


def _effort(found: TimedPlan) -> str:
    return f'cost {found.plan.cost:,.2f}  ·  {found.plan.expansions:,} cells expanded'
