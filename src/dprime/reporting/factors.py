"""The study that a report follows, from the columns that its settings name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from dprime.data.dataset import Data
from dprime.data.pooling import base_rates, check_pooling
from dprime.data.roles import MAX_CONDITIONS, with_study
from dprime.errors import InputError, listing, option
from dprime.formulas.syntax import tilde_statements
from dprime.formulas.terms import Formula, parse_formula
from dprime.reporting.settings import Settings


def parsed_formulas(data: Data, texts: Sequence[str]) -> list[Formula]:
    return [f for text in tilde_statements(texts, "Formula") for f in parse_formula(text, data.column)]


def with_factors(data: Data, settings: Settings) -> Data:
    by, biases, strengths = (
        [column for column in data.columns(names) if column != data.participant]
        for names in (settings.by, settings.bias_by, settings.strength_by)
    )
    data = with_study(data, by, biases, strengths)
    _check_levels(data, [*by, *biases, *strengths])
    known = [*data.study.people, *data.study.columns()]

    # Yes/no data trace an ROC only across base rates. Fitted apart, each is a point that tests nothing.
    in_formulas = [c for formula in parsed_formulas(data, settings.formulas) for c in formula.columns]
    candidates = [*([] if data.task.is_rated else by), *(c for c in in_formulas if c not in known)]
    biases += [c for c in dict.fromkeys(candidates) if c not in strengths and _is_base_rate(data, c, known)]
    data = with_study(data, [column for column in by if column not in biases], biases, strengths)
    if not settings.pool:
        check_pooling(data, [*data.study.people, *data.study.columns()])
    return data


def file_orders(data: Data) -> dict[str, list[str]]:
    """Levels such as low, medium and high, which only the alphabet has sorted, as the file lists them.

    Where participants meet them in different orders, the file's order means nothing.
    """
    orders = {}
    for factor in data.study.factors:
        levels = list(factor.levels)
        if (
            len(levels) > 2
            and factor.column not in data.account.ordered
            and levels == sorted(levels, key=str.lower)
            and not re.search(r"\d", "".join(levels))
        ):
            met = data.rows[[*data.study.people, factor.column]].drop_duplicates()
            met = met[met[factor.column].isin(levels)]
            place, order = pd.factorize(met[factor.column])
            each = pd.Series(place).groupby([*(met[c].to_numpy() for c in data.study.people), 0 * place])
            if list(order) != levels and each.is_monotonic_increasing.all():
                orders[factor.column] = list(order)
    return orders


def reordered(data: Data, orders: Mapping[str, Sequence[str]]) -> Data:
    def ordered(frame: pd.DataFrame) -> pd.DataFrame:
        own = {c: dict.fromkeys([*orders[c], *frame[c].cat.categories]) for c in orders if c in frame}
        return frame.assign(**{c: frame[c].cat.set_categories(list(order)) for c, order in own.items()})

    # A model file reads its categories from the sheet again.
    undecided = data.undecided and replace(
        data.undecided, sheet=replace(data.undecided.sheet, frame=ordered(data.undecided.sheet.frame))
    )
    return replace(data, rows=ordered(data.rows), undecided=undecided)


def _is_base_rate(data: Data, column: str, named: Sequence[str]) -> bool:
    others = [name for name in named if name != column]
    while (found := base_rates(data, others)) and found[0] != column:
        others.append(found[0])
    return found is not None


def _check_levels(data: Data, columns: Sequence[str]) -> None:
    cells = data.locate(columns)[0]
    for column in columns:
        if cells[column].nunique() == 1:
            raise InputError(
                f'Column "{column}" has the one value "{cells[column].iloc[0]}", so there are no conditions '
                "to compare. Leave it out."
            )
    if len(cells) > MAX_CONDITIONS:
        raise InputError(
            f"{listing(columns)} would make {len(cells):,} conditions, and a report compares at most "
            f"{MAX_CONDITIONS}. Name items with {option('item')}, and a covariate in a formula."
        )
