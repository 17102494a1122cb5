"""Pictures of a plan, of several searches side by side, and of a failure."""

from grid_astar_planner.cli.pictures import colours
from grid_astar_planner.cli.pictures.panel import Panel, View
from grid_astar_planner.cli.pictures.sheet import Sheet
from grid_astar_planner.cli.query import Answer, Query
from grid_astar_planner.model.grid import UNKNOWN, Grid
from grid_astar_planner.planning.diagnosis import Diagnosis
from grid_astar_planner.planning.errors import PlanningError
from grid_astar_planner.planning.planner import Planner


def plan_sheet(query: Query, answer: Answer) -> Sheet:
    summary = f'{answer.plan.length:,.2f} m long  ·  {_effort(answer)}'
    if answer.plan.goal_offset:
        summary += f'  ·  goal moved by {answer.plan.goal_offset:.2f} m'
    sheet = Sheet(_view(query, answer), query.name, summary)
    _draw_search(sheet.panels[0], query, answer)
    sheet.add_legend()
    return sheet


def comparison_sheet(query: Query, answers: dict[str, Answer]) -> Sheet:
    view = _view(query, *answers.values())
    subtitle = 'The cells that each search expands, and the cells of the path that it finds'
    sheet = Sheet(view, query.name, subtitle, panels=len(answers), width=13.0)
    for panel, (name, answer) in zip(sheet.panels, answers.items(), strict=True):
        panel.caption(name, _effort(answer))
        _draw_search(panel, query, answer, as_found=True)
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
    if diagnosis:
        panel.cells(costmap, diagnosis.reachable, colours.REACHABLE, 'reachable')
        panel.cross(diagnosis.shut_at, 'blocked')
    panel.ends(query.start, query.goal)
    sheet.add_legend()
    return sheet


def _draw_search(panel: Panel, query: Query, answer: Answer, *, as_found: bool = False) -> None:
    costmap, plan = _costs_on_known_ground(answer.planner), answer.plan
    panel.map(costmap)
    expanded = answer.planner.expanded(query.start, query.goal)
    panel.cells(costmap, expanded, colours.SEARCHED, 'expanded')
    panel.zones(query.keepout_mask, query.speed_mask)
    panel.path(costmap.centres(plan.cells) if as_found else plan.poses, label='path')
    if answer.planner.config.needs_yaws:
        panel.reversing(plan.poses)
    panel.outlines(plan.poses, answer.planner.config.corners)
    panel.ends(query.start, query.goal)


def _costs_on_known_ground(planner: Planner) -> Grid:
    """Return the costmap without its margins in unknown space, which would hide that."""
    costmap = planner.costmap
    costmap.data[planner.grid.data == UNKNOWN] = UNKNOWN
    return costmap


def _view(query: Query, *answers: Answer) -> View:
    paths = (answer.plan.poses for answer in answers)
    return View.of(query.file.grid, query.start, query.goal, *paths, y_down=query.file.y_down)


def _effort(answer: Answer) -> str:
    return f'cost {answer.plan.cost:,.2f}  ·  {answer.plan.expansions:,} cells expanded'
