"""Figures of data and of classical measures."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from dprime.data.dataset import Data
from dprime.data.pooling import base_rates
from dprime.data.roles import with_study
from dprime.data.trials import Table
from dprime.errors import unknown
from dprime.inference.measures.result import Measures
from dprime.output.figures.bars import CategoryLayout, bar_figure
from dprime.output.figures.grid import Layer, grid_figure
from dprime.output.figures.registry import draws
from dprime.output.figures.roc import (
    draw_curve,
    draw_faint_curves,
    draw_faint_points,
    draw_points,
    operating_points,
    roc_pair,
    through_corners,
)
from dprime.output.figures.selection import Columns, Where, select, select_estimates, split
from dprime.output.figures.strips import Strip, strip_figure
from dprime.output.figures.style import GREY, caption, legend, mark

_USUAL_MEASURES = ("accuracy", "dprime", "c", "auc", "metad", "mratio")


def _has_participants(data: Data) -> bool:
    return data.participant is not None and not data.rows[data.participant].hasnans


def tabulated(data: Data, by: Columns, where: Where) -> tuple[Data, Table, list[str]]:
    """Unasked, it keeps apart a column whose base rates differ, since their sum would mislead."""
    people = [str(data.participant)] if _has_participants(data) else []
    columns, filters = (
        data.columns(by),
        data.columns(where if isinstance(where, dict) else None),
    )
    if (
        by is None
        and (unequal := base_rates(data, [*people, *filters]))
        and not data.rows[unequal[0]].hasnans
    ):
        columns = [unequal[0]]
    data = with_study(data, [*columns, *filters])
    return data, data.tabulate([*people, *columns, *filters]), columns


def _observed_roc(data: Data, table: Table, by: Columns, where: Where, level: float) -> Figure:
    chosen = select(data, table.cells, by, where)
    series, counts = chosen.series, chosen.series.summed(table.counts)
    each = chosen.units.summed(table.counts) if len(chosen.units) > 1 and len(series) == 1 else None
    figure, pair = roc_pair(counts)
    entries: dict[str, list[Artist]] = {}
    for axes, z in pair:
        for k, label in enumerate(series.labels):
            entries[label or "All trials"] = handles = [
                draw_points(axes, counts[k], z=z, mark=mark(k), level=level)
            ]
            if data.task.is_rated:
                false_alarms, hits = through_corners(counts[k])
                handles.insert(0, draw_curve(axes, false_alarms, hits, mark(k), z=z))
        if each is not None and not data.task.is_rated:
            entries[f"Each {chosen.units.title}"] = [draw_faint_points(axes, *operating_points(each), z=z)]
        elif each is not None:
            entries[f"Each {chosen.units.title}"] = [
                draw_faint_curves(axes, through_corners(each), GREY, z=z)
            ]
    if len(entries) > 1:
        legend(figure, entries, title=series.title or None)
    caption(figure, chosen.caption)
    return figure


@draws(Data, "roc", when=lambda data: data.task.has_roc)
def data_roc(data: Data, *, by: Columns = None, where: Where = None) -> Figure:
    data, table, columns = tabulated(data, by, where)
    return _observed_roc(data, table, columns, where, 0.95)


@draws(Data, "bars")
def data_bars(data: Data, *, by: Columns = None, where: Where = None) -> Figure:
    data, table, columns = tabulated(data, by, where)
    chosen, answers = select(data, table.cells, columns, where), CategoryLayout.of(data.task)
    figure = bar_figure(answers, chosen.series.headings, answers.shares(chosen.series.summed(table.counts)))
    caption(figure, chosen.caption)
    return figure


@draws(Data, "grid", when=lambda data: data.task.has_roc and _has_participants(data))
def data_grid(data: Data, *, by: Columns = None, where: Where = None, page: int | None = None) -> Figure:
    data, table, columns = tabulated(data, by, where)
    series = select(data, table.cells, columns, where).series
    people, layers = split(data, table.cells, [str(data.participant)], series.cells), []
    for k, label in enumerate(series.labels):
        counts = people.only(series.part == k).summed(table.counts)
        curves = through_corners(counts) if data.task.is_rated else None
        layers.append(Layer(label, mark(k), counts, curves))
    return grid_figure(people.labels, layers, page, series.title)


@draws(Measures, "measures")
def measure_strips(result: Measures, *, measures: str | Sequence[str] = (), where: Where = None) -> Figure:
    usual = [name for name in _USUAL_MEASURES[1:] if name in result.symbols]
    usual = usual if len(usual) > 1 else [name for name in _USUAL_MEASURES if name in result.symbols]
    usual = list(result.symbols)[:3] if result.data.task.measure_symbols or not usual else usual
    chosen = select_estimates(result.data, result.table.cells, where)
    series, units, strips = chosen.series, chosen.units, {}
    nothing = np.full(len(result), np.nan)
    for name in [measures] if isinstance(measures, str) else measures or usual:
        if name not in result.symbols:
            raise unknown("measure", name, result.symbols)
        value, lower, upper = (
            result.values.get(name + end, nothing)[series.cells] for end in ("", "_lower", "_upper")
        )
        strips[result.symbols[name]] = Strip(
            value, lower, upper, units.part, series.part, series.labels, series.title
        )
    return strip_figure(strips, units.labels, units.title, result.settings["level"])


@draws(Measures, "roc", when=lambda result: result.data.task.has_roc)
def measures_roc(result: Measures, *, by: Columns = None, where: Where = None) -> Figure:
    return _observed_roc(result.data, result.table, by, where, result.settings["level"])
