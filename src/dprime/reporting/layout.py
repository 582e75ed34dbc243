"""The study's design: its participants, its conditions, and which of these move only the response bias."""

from collections.abc import Sequence
from dataclasses import dataclass

from dprime.data.dataset import Data
from dprime.data.pooling import base_rates
from dprime.errors import InputError, listing
from dprime.formulas.syntax import tilde_statements
from dprime.formulas.terms import Formula, parse_formula
from dprime.reporting.settings import Settings

MAX_CONDITIONS = 30


@dataclass(frozen=True)
class Layout:
    participant: str | None  # the column, where it names two or more
    participants: int
    conditions: tuple[str, ...]  # columns with which every parameter may vary
    biases: tuple[str, ...]  # columns with which only the response bias varies
    within: tuple[str, ...]  # those of either kind that vary within a participant
    base_rates: tuple[str, ...]  # the biases that were recognised by their shares of signal trials

    @property
    def factors(self) -> tuple[str, ...]:
        return (*self.conditions, *self.biases)

    @property
    def people(self) -> tuple[str, ...]:
        return (self.participant,) if self.participant else ()


def parsed_formulas(data: Data, texts: Sequence[str]) -> list[Formula]:
    return [f for text in tilde_statements(texts, "Formula") for f in parse_formula(text, data.column)]


def lay_out(data: Data, settings: Settings) -> Layout:
    participants = len(data.tabulate([data.participant] if data.participant else []).cells)
    people = [str(data.participant)] if participants > 1 else []
    by, bias_by = (
        [column for column in data.columns(names) if column != data.participant]
        for names in (settings.by, settings.bias_by)
    )
    by = [column for column in by if column not in bias_by]
    _check_levels(data, [*by, *bias_by])
    in_formulas = [c for f in parsed_formulas(data, settings.formulas) for c in f.columns if c not in people]
    named = list(dict.fromkeys([*by, *bias_by, *in_formulas]))

    # Yes/no data trace an ROC only across base rates. Fitted apart, each is a point that tests nothing.
    candidates = [c for c in named if c not in bias_by and (data.ratings == 2 or c not in by)]
    rates = [c for c in candidates if _is_base_rate(data, c, [*people, *by, *bias_by])]
    conditions, biases = [column for column in by if column not in rates], [*bias_by, *rates]
    if not settings.pool and (found := base_rates(data, [*people, *conditions, *biases])):
        raise InputError(
            f"{found[1]} Summing over base rates biases the estimate of sensitivity. Pass --by {found[0]} to "
            "tell its levels apart, or --pool to sum all the same."
        )
    within = [c for c in (*conditions, *biases) if len(data.tabulate([*people, c]).cells) > participants]
    return Layout(
        people[0] if people else None,
        participants,
        tuple(conditions),
        tuple(biases),
        tuple(within),
        tuple(rates),
    )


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
                "to compare. Leave it out of --by."
            )
    if len(cells) > MAX_CONDITIONS:
        raise InputError(
            f"{listing(columns)} would make {len(cells):,} conditions, and a report compares at most "
            f'{MAX_CONDITIONS}. Items and covariates belong in a formula, such as -f "d ~ 1 + (1 | item)".'
        )
