"""The comparison with peers, as a picture."""

from pathlib import Path

from matplotlib.figure import Figure

from grid_astar_planner.cli.pictures import colours
from grid_astar_planner.model.geometry import Floats

_COLOURS = (colours.NOTE, colours.TOO_CLOSE, colours.OLD_PATH, colours.PATH)


def save(results: dict[str, dict[str, Floats]], path: Path) -> None:
    figure = Figure(figsize=(10, 2.6), dpi=110, layout='constrained')
    figure.suptitle('Mean CPU time per query, in ms', x=0.01, ha='left', weight='bold')
    panels = figure.subplots(ncols=len(results), sharey=True)
    for axes, (name, times) in zip(panels, results.items(), strict=True):
        means = [each.mean() for each in times.values()]
        axes.bar_label(axes.barh(list(times), means, color=_COLOURS), fmt='%.3g', padding=3)
        axes.set(xlim=(0, 1.3 * max(means)), xticks=[], ylim=(len(means) - 0.4, -0.6))
        axes.set_title(name, loc='left', size=11)
        axes.tick_params(length=0)
        axes.set_frame_on(False)
    figure.savefig(path)
