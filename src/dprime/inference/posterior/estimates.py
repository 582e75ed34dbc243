"""Estimates on the natural scale, per condition and per participant."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from dprime.errors import listing
from dprime.formulas.syntax import spelt
from dprime.inference.description import legible
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.grid import (
    At,
    Grid,
    checked_at,
    groupings_within,
    keyed,
    level_columns,
    make_grid,
    straight_lines,
    with_level_order,
)
from dprime.inference.posterior.quantities import (
    Quantity,
    all_quantities,
    chosen,
    columns_of,
    draws_on,
    varies_by,
)
from dprime.result import Result, Section

Names = str | Sequence[str] | None
NOT_IDENTIFIED = "not_identified"
SUMMARY = ("mean", "sd", "lower", "upper")


@dataclass(frozen=True, eq=False, repr=False)
class PosteriorEstimates(Result):
    """`names`, `settings` and `summary` have one entry for each estimate."""

    heading: ClassVar[str] = "quantity"
    key: ClassVar[str] = "estimates"

    names: tuple[str, ...]
    settings: pd.DataFrame  # labels; missing where a column does not matter to the estimate
    summary: pd.DataFrame
    by: tuple[str, ...]
    level: float
    source: str
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        return side_by_side({self.heading: self.names}, self.settings, self.summary)

    def records(self) -> list[dict[str, Any]]:
        return with_reasons(as_records({self.heading: self.names}, self.settings, self.summary))

    def to_dict(self) -> dict[str, Any]:
        about = {"level": self.level, "notes": list(self.notes), "warnings": list(self.warnings)}
        return {"by": list(self.by), **about, self.key: self.records()}

    def sections(self) -> list[Section]:
        what = self.key.capitalize() if self.source == "posterior" else f"Prior {self.key}"
        per = f" per {':'.join(self.by)}" if self.by else ""
        title = f"{what}{per} on the natural scale, with {self.level * 100:g}% intervals"
        table = side_by_side(
            {self.heading: self.names}, self.settings.astype(object).fillna(""), self.summary
        )
        table = legible(table, SUMMARY, self.summary["mean"], self.summary["sd"])
        return [Section(title, self.warnings, self.notes, table)]


def side_by_side(first: Mapping[str, Any], settings: pd.DataFrame, numbers: pd.DataFrame) -> pd.DataFrame:
    """The data's columns between ours. One that has the name of one of ours gets an underscore."""
    apart = settings.rename(columns=lambda name: f"{name}_" if name in (*first, *numbers) else name)
    return pd.concat([pd.DataFrame(first, index=numbers.index), apart, numbers], axis=1)


def as_records(
    first: Mapping[str, Any], settings: pd.DataFrame, numbers: pd.DataFrame
) -> list[dict[str, Any]]:
    """For JSON, with the data's columns apart from ours under "where"."""
    places = [
        {name: label for name, label in zip(settings, row, strict=True) if isinstance(label, str)}
        for row in settings.to_numpy(object).tolist()
    ]
    return pd.DataFrame({**first, "where": places}).join(numbers).to_dict("records")


def with_reasons(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [own | {"reason": NOT_IDENTIFIED} if pd.isna(own["mean"]) else own for own in records]


def summarised(draws: np.ndarray, level: float) -> pd.DataFrame:
    """Of (quantities, draws)."""
    lower, upper = np.quantile(np.sort(draws, axis=1), [(1 - level) / 2, (1 + level) / 2], axis=1)
    sd = draws.std(axis=1, ddof=min(1, draws.shape[1] - 1))
    return pd.DataFrame({"mean": draws.mean(axis=1), "sd": sd, "lower": lower, "upper": upper})


def _where_defined(name: str, draws: np.ndarray, level: float) -> tuple[pd.DataFrame, list[str]]:
    """A summary, and notes on it. A curve may end below the performance at which a threshold is wanted."""
    table, lacking = summarised(draws, level), np.isnan(draws).mean(axis=1)
    for row in np.flatnonzero((lacking > 0) & (lacking < 0.5)):
        table.iloc[row] = summarised(draws[row][None, ~np.isnan(draws[row])], level).iloc[0]
    most = lacking[lacking < 1].max(initial=0)
    note = (
        f"{name} does not exist in up to {most:.2%} of the draws. Where most have it, it is given for those."
    )
    return table, [note] * bool(most)


def whose(draw_set: DrawSet, by: Sequence[str], asked: Sequence[tuple[Quantity, Grid]]) -> tuple[str, ...]:
    """What the numbers are values of."""
    problem, grids = draw_set.problem, [grid for quantity, grid in asked if quantity.place is None]
    notes = ["Group-level SDs and correlations are on the link scale."] * (len(grids) < len(asked))
    counted = groupings_within(problem, by)
    factors = [own.columns for g, own in enumerate(problem.design.groupings) if grids and g not in counted]
    # The typical participant is typical in every condition too.
    if left := [":".join(own) for own in factors if not any({*other} < {*own} for other in factors)]:
        notes.append(
            f"For the typical {listing(left)}, whose own effects are zero. On a curved scale that is not the "
            "mean over them."
        )
    if held := dict.fromkeys(name for grid in grids for name in grid.at_mean):
        notes.append(f"At the mean of {listing(held)}.")
    notes += (
        f'The values at each "{name}" lie on one fitted line. To estimate each apart, write C({spelt(name)}).'
        for name in straight_lines(problem)
        if any(name in grid.settings for grid in grids)
    )
    return tuple(notes)


def evaluated(
    draw_set: DrawSet, names: Names, by: tuple[str, ...], at: At
) -> Iterator[tuple[Quantity, Grid, np.ndarray]]:
    known = all_quantities(draw_set)
    varying = [quantity for quantity in known.values() if by and varies_by(draw_set, quantity, by)]
    grids: dict[tuple[str, ...], Grid] = {}
    for quantity in chosen(draw_set, known, names) if names else varying or known.values():
        if (columns := columns_of(draw_set, quantity, by)) not in grids:
            grids[columns] = make_grid(draw_set.problem, columns, by, at)
        grid = grids[columns]
        yield quantity, grid, draw_set.informed(partial(draws_on, quantity=quantity, grid=grid))


def estimates(draw_set: DrawSet, names: Names, by: Names, at: Mapping[str, Any] | None) -> PosteriorEstimates:
    levels, fixed = level_columns(draw_set.problem, by), checked_at(draw_set.problem, at)
    found = [
        (quantity, grid, *_where_defined(quantity.name, draws, draw_set.level))
        for quantity, grid, draws in evaluated(draw_set, names, levels, fixed)
    ]
    grids = [grid for _, grid, *_ in found]
    return PosteriorEstimates(
        tuple(quantity.name for quantity, grid, *_ in found for _ in grid.cells),
        with_level_order(pd.concat([grid.settings for grid in grids], ignore_index=True), draw_set.problem),
        pd.concat([summary for *_, summary, _ in found], ignore_index=True),
        levels,
        draw_set.level,
        draw_set.source,
        (
            *whose(draw_set, levels, [(quantity, grid) for quantity, grid, *_ in found]),
            *(note for *_, notes in found for note in notes),
        ),
        draw_set.warnings,
    )


def without_twins(
    draw_set: DrawSet, names: Names, by: Names = None, at: At | None = None
) -> PosteriorEstimates:
    """For reading: parameters that a restriction makes equal appear once, as "a = g"."""
    known, values = all_quantities(draw_set), draw_set.problem.specification.values
    alike: dict[object, list[str]] = {}
    for quantity in chosen(draw_set, known, names) if names else known.values():
        alike.setdefault(values.get(quantity.name, quantity.name), []).append(quantity.name)
    titles = {twins[0]: " = ".join(twins) for twins in alike.values()}
    found = estimates(draw_set, list(titles), by, at)
    return replace(found, names=tuple(titles[name] for name in found.names))


def natural_draws(draw_set: DrawSet, names: Names, by: Names, at: Mapping[str, Any] | None) -> pd.DataFrame:
    found = evaluated(draw_set, names, level_columns(draw_set.problem, by), checked_at(draw_set.problem, at))
    frames = [pd.DataFrame(draws.T, columns=keyed(own.name, grid.settings)) for own, grid, draws in found]
    return pd.concat(frames, axis=1)
