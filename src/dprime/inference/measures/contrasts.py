"""Differences between conditions in the classical measures."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.data.study import Study
from dprime.errors import InputError, listing, on_command_line, option, unknown
from dprime.inference.differences.components import Components, components
from dprime.inference.differences.conditions import TEST_NAMES, CellEstimates, Differences, differences
from dprime.inference.measures.fitting import fit_rows
from dprime.inference.measures.rows import MeasureRows
from dprime.result import Result, Section
from dprime.tasks.measures import fitted
from dprime.tasks.measures.counted import OUTCOMES, MeasureSettings
from dprime.tasks.measures.extremes import expected_bias

PARTICIPANTS, ITEMS = "participants", "items"
_UNITS = {PARTICIPANTS: PARTICIPANTS, "readers": PARTICIPANTS, ITEMS: ITEMS, "cases": ITEMS}
RATES = {"sensitivity": "hit_rate", "specificity": "false_alarm_rate"}  # the latter is 1 − F


@dataclass(frozen=True, eq=False, repr=False)
class MeasureContrasts(Result):
    """Each difference is the level less the reference."""

    source: Any  # the Measures, which make this
    study: Study
    symbols: Mapping[str, str]
    level: float
    pairs: pd.DataFrame
    overall: pd.DataFrame  # main effects and interactions; empty for one factor of two levels
    means: pd.DataFrame  # each condition's, over participants
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """One row for each measure and pair of levels."""
        return self.pairs.copy()

    def to_dict(self) -> dict[str, Any]:
        frames = {"contrasts": self.pairs, "overall": self.overall, "means": self.means}
        records = {k: x.astype(object).where(x.notna(), None).to_dict("records") for k, x in frames.items()}
        return self.source.to_dict() | records | {"contrast_notes": list(self.notes)}

    def plot(self, kind: str | None = None, **options: Any) -> Any:
        return self.source.plot(kind, **options)

    @property
    def fixed(self) -> str | None:
        """PARTICIPANTS or ITEMS, where the tests are about these very ones."""
        tests = set(self.pairs["test"])
        if "fixed_participants" in tests:
            return PARTICIPANTS
        return ITEMS if self.study.item and tests & {"paired_t", "welch_t"} else None

    def components(self, measure: str) -> Components:
        """Of the variance of one participant's difference, from which `power` plans."""
        name, study = RATES.get(measure, measure), self.study
        rows = rows_for([name], replace(self.source.data, study=study), self.source.settings)
        items = rows.jackknife(rows.units(study.item), [name])[name]
        found = CellEstimates(rows.measured().values[name], np.empty(0), items, units=study.items or np.inf)
        return components(rows.table.cells, found, study, set(self.pairs["column"]))

    def methods(self) -> tuple[str, ...]:
        """Sentences that say how the differences were tested."""
        tests = list(self.pairs["test"].unique())
        text = [f"Differences, two-sided: {listing(TEST_NAMES[test] for test in tests)}."]
        items = f'the {self.study.items:,} items of column "{self.study.item}"'
        if "obuchowski_rockette" in tests:
            text.append(
                f"Participants and {items} are both random, with a jackknife over items and Hillis's degrees "
                "of freedom."
            )
        elif self.fixed == PARTICIPANTS:
            text.append(
                f"The results hold for these {self.study.participants:,} participants alone. The errors come "
                f"from a jackknife over {items if self.study.item else 'trials'}."
            )
        elif self.fixed == ITEMS:
            text.append(f"Participants are random, and the results hold for {items} alone.")
        elif self.study.item and not self.study.participant:
            text.append(f"The errors allow for {items}; for the area, that is DeLong's test.")
        if (self.overall["test"] == "f").any():
            text.append("The F tests' degrees of freedom assume neither sphericity nor equal variances.")
        if self._has_several_pairs:
            text.append("Holm's p allows for all pairs of a measure; the intervals do not.")
        return tuple(text)

    @property
    def _has_several_pairs(self) -> bool:
        return bool(self.pairs["measure"].duplicated().any())

    def sections(self) -> list[Section]:
        pairs, intervals = self.pairs, f"with {self.level * 100:g}% intervals"
        compared = pairs["level"] + " − " + pairs["reference"]
        if pairs["column"].nunique() > 1:
            compared = pairs["column"] + " " + compared
        is_known = pairs["test"].isin(["z", "fixed_participants"]) & pairs["df"].isna()
        statistic = "z" if is_known.all() else "t"
        shown = pairs.assign(
            difference=compared, **{statistic: pairs["statistic"], "Holm's p": pairs["p_holm"]}
        )
        columns = ["measure", "difference", "at", "estimate", "se", "lower", "upper", statistic, "df", "p"]
        columns += ["Holm's p"] * self._has_several_pairs + ["n"]
        if (pairs["n"] != pairs["n_reference"]).any() or (pairs["test"] == "welch_t").any():
            shown["n"] = pairs["n"].astype(str) + ", " + pairs["n_reference"].astype(str)
        overall = self.overall.rename(columns={"statistic": "χ²" if statistic == "z" else "F"})
        tables = {
            f"Conditions, {intervals}": self.means.drop(columns="df"),
            "Overall tests": overall.drop(columns="test"),
            f"Differences, {intervals}": shown[columns],
        }
        opening = Section("Contrasts", self.notes, self.methods())
        return [opening, *(Section(title, table=self._shown(x)) for title, x in tables.items() if len(x))]

    def _shown(self, table: pd.DataFrame) -> pd.DataFrame:
        blank = (table.isna() | table.eq("")).all()
        empty = [name for name in ("at", "df", "df2") if blank.get(name)]
        empty += ["n"] * bool((self.means["n"] == 1).all())
        return table.drop(columns=empty).replace({"measure": dict(self.symbols)})


def with_rates(symbols: Mapping[str, str]) -> dict[str, str]:
    return {**symbols, **{name: name for name, rate in RATES.items() if rate in symbols}}


def chosen_symbols(names: Sequence[str], known: Mapping[str, str], data: Data) -> dict[str, str]:
    """The symbols of the measures that are to be compared, of which the data have the `known` ones."""
    known = with_rates(known)
    for name in (name for name in names if name not in known):
        if data.task.is_rated and name in (*RATES, *RATES.values(), "dprime", "c"):
            raise InputError(
                f'{name} needs a cut. Pass {option("yes_from")} with the first rating that means "yes".'
            )
        if data.task.has_roc and name == "partial_auc":
            given = (
                ("option", "min_specificity=0.8")
                if on_command_line.get()
                else ("options", {"min_specificity": 0.8})
            )
            raise InputError(f"A partial area needs its range, such as {option(*given)}.")
        raise unknown("measure", name, known)
    return {name: known[name] for name in names}


def fixed_units(fixed: str | None, study: Study) -> str | None:
    """PARTICIPANTS, ITEMS or neither, from one of their names or their column's."""
    own = {
        name.lower(): kind for name, kind in ((study.participant, PARTICIPANTS), (study.item, ITEMS)) if name
    }
    if fixed is not None and fixed.lower() not in _UNITS | own:
        raise unknown("kind of unit to hold fixed called", fixed, _UNITS)
    kind = fixed and (_UNITS | own)[fixed.lower()]
    if kind == ITEMS and not study.participant:
        raise InputError(
            f"With one participant, {option('fixed', fixed)} leaves nothing random to test over."
        )
    return kind


def rows_for(names: Collection[str], data: Data, settings: Mapping[str, Any]) -> MeasureRows:
    """Each participant's conditions, with the `settings` of a result, and models only if they are needed."""
    fit = fit_rows if set(names) & set(fitted.NAMES) else None
    own = MeasureSettings.of(settings, answers=data.task.answers, fit=fit)
    return MeasureRows(data, (*data.study.people, *data.study.columns()), own)


def contrasted(
    rows: MeasureRows, symbols: Mapping[str, str], between: Sequence[str], fixed: str | None = None
) -> Differences:
    study, names = rows.data.study, [RATES.get(name, name) for name in symbols]
    fixed = fixed_units(fixed, study)
    values, notes = rows.measured().values, []
    if not study.participant:
        estimates = _of_summed_tables(rows, values, names, study.item)
    elif all(np.isnan(values[name]).all() for name in names):  # such as witnesses, with one trial each
        rows = replace(rows, columns=study.columns())
        values = rows.measured().values
        estimates = _of_summed_tables(rows, values, names, study.participant)
        notes.append(
            "No participant has these measures alone, so those of the summed tables are compared, with a "
            "jackknife over participants."
        )
    else:
        has_items = fixed == PARTICIPANTS or (study.item and fixed != ITEMS)
        items = rows.jackknife(rows.units(study.item), names) if has_items else {}
        bias, units = _biases(rows, values, names), study.items or np.inf
        estimates = {
            name: CellEstimates(values[name], np.empty(0), items.get(name), bias.get(name), units)
            for name in names
        }
    estimates = {asked: estimates[name] for asked, name in zip(symbols, names, strict=True)}
    if own := estimates.get("specificity"):
        estimates["specificity"] = own._replace(values=1 - own.values)
    tested = partial(differences, rows.table.cells, study=study, between=between, level=rows.settings.level)
    found = tested(estimates, symbols=symbols, fixed_participants=fixed == PARTICIPANTS)
    if "dprime" in names and "c_se" in values:
        of_c = tested({"c": (values["c"], values["c_se"])}).pairs["p"]
        of_d = found.pairs[found.pairs["measure"] == "dprime"]
        # With a shared class there is one criterion, and c only mirrors d′.
        if (np.maximum(of_d["p"], of_c.to_numpy())[~of_d["column"].isin(study.shared)] < 0.05).any():
            notes.append(
                "Where d′ differs, so does c. Unless the two classes have equal variances, a shift of the "
                "criterion alone changes d′." + " d_a is free of that." * rows.data.task.is_rated
            )
    return replace(found, notes=(*found.notes, *notes))


def _biases(
    rows: MeasureRows, values: Mapping[str, np.ndarray], names: Sequence[str]
) -> dict[str, np.ndarray]:
    """A shift of the criterion alone changes d′ where it brings rates near 0 or 1. A correction that was
    asked for by name gets the textbook's test.
    """
    biases = {name: np.zeros(len(rows.counts)) for name in ("dprime", "c") if name in names}
    if not biases or rows.settings.correction != "auto" or OUTCOMES[0] not in values:
        return {}
    outcomes = np.stack([values[name] for name in OUTCOMES], axis=1)
    conditions = rows.table.cells[np.isfinite(values["dprime"])]
    for _, own in conditions.groupby(list(rows.data.study.columns()), observed=True):
        expected = expected_bias(outcomes[own.index])
        expected["dprime"] /= np.sqrt(rows.settings.alternatives or 1)
        for name, bias in biases.items():
            bias[own.index] = expected[name]
    return biases


@np.errstate(all="ignore")
def _of_summed_tables(
    rows: MeasureRows, values: Mapping[str, np.ndarray], names: Sequence[str], unit: str | None
) -> dict[str, CellEstimates]:
    """Conditions that share trials or units are correlated, and units that recur add to the errors."""
    errors = {name: values.get(f"{name}_se", values[name]) for name in names}
    biases = {name: values.get(f"{name}_bias") for name in names}
    if not unit and not rows.data.study.shared:
        return {name: CellEstimates(values[name], errors[name], bias=biases[name]) for name in names}
    size, units, estimates = len(rows.counts), rows.units(unit), {}
    of_trials = rows.jackknife(rows.units(None), names)
    for name, found in (rows.jackknife(units, names) if unit else of_trials).items():
        covariance, alone = found.covariance(size), of_trials[name]
        spread, independent = np.diag(covariance), np.bincount(alone.row, alone.change**2, size)
        correlation = np.nan_to_num(covariance / np.sqrt(np.outer(spread, spread)))
        np.fill_diagonal(correlation, 1)
        se = errors[name] * np.sqrt(np.fmax(np.nan_to_num(spread / independent, posinf=1), 1))
        number = units.max() + 1 if units.min() >= 0 else np.inf
        estimates[name] = CellEstimates(
            values[name], correlation * np.outer(se, se), None, biases[name], number
        )
    return estimates
