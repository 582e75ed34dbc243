"""Classical measures as a result: one row for each group."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.data.findings import findings
from dprime.data.roles import with_study
from dprime.data.trials import Table
from dprime.errors import InputError, listing, on_command_line, option
from dprime.inference.measures.contrasts import MeasureContrasts, chosen_symbols, contrasted, rows_for
from dprime.inference.measures.rows import SCORE_BINS
from dprime.result import Result, Section
from dprime.tasks.measures.counted import correction_name

# Each measure's symbol, under the title of the table that prints it.
TITLES = {
    "Sensitivity and bias": {
        "accuracy": "accuracy",
        "hit_rate": "H",
        "false_alarm_rate": "F",
        "dprime": "d′",
        "c": "c",
        "c_prime": "c′",
        "beta": "β",
        "a_prime": "A′",
        "b_double_prime": "B″",
        "pr": "Pr",
        "br": "Br",
    },
    "ROC and confidence": {
        "auc": "area",
        "partial_auc": "partial area",
        "d_a": "d_a",
        "a_z": "A_z",
        "sdratio": "sdratio",
        "type2_auc": "type-2 area",
        "metad": "meta-d′",
        "mratio": "M-ratio",
    },
    "More on confidence": {
        "metad_no": "meta-d′ of no",
        "metad_yes": "meta-d′ of yes",
        "meta_i": "meta-I",
        "meta_i_r1": "meta-I₁ʳ",
        "meta_i_r2": "meta-I₂ʳ",
    },
}
_ALWAYS = ("dprime", "c", "auc", "metad", "mratio")  # null in a document if the data have no such measure
_PARTS = {"value": "", "se": "_se", "lower": "_lower", "upper": "_upper"}


@dataclass(frozen=True, eq=False, repr=False)
class Measures(Result):
    """`values` and `notes` have one entry for each row of `table`. What is undefined is NaN, with a note."""

    data: Data
    by: tuple[str, ...]
    table: Table
    values: Mapping[str, np.ndarray]  # "dprime", "dprime_se", "dprime_lower" and so on
    notes: tuple[tuple[str, ...], ...]
    settings: Mapping[str, Any]
    seconds: float

    def __len__(self) -> int:
        return len(self.notes)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[name]

    @cached_property
    def labels(self) -> list[dict[str, Any]]:
        """Each row's values of the `by` columns."""
        return self.table.cells.to_dict("records") if self.by else [{}]

    @property
    def symbols(self) -> dict[str, str]:
        """The measures that these data have, with the symbols that they are printed as."""
        return {name: symbol for part in self._titled.values() for name, symbol in part.items()}

    @property
    def quantities(self) -> dict[str, str]:
        """The `symbols` without those of p values, which have no errors and no means."""
        return {name: symbol for name, symbol in self.symbols.items() if not name.startswith("p_")}

    @property
    def p_values(self) -> pd.DataFrame:
        """Of the task's own tests: a column for each, under its symbol."""
        return pd.DataFrame({s: self.values[n] for n, s in self.symbols.items() if n not in self.quantities})

    @property
    def _titled(self) -> dict[str, dict[str, str]]:
        task = self.data.task
        own = {"Measures": task.measure_symbols} if task.measure_symbols else TITLES
        found = {
            title: {n: symbol for n, symbol in part.items() if n in self.values}
            for title, part in own.items()
        }
        return {title: part for title, part in found.items() if part} or {
            "Measures": {n: n for n in self.values}
        }

    @property
    def corrected(self) -> list[int]:
        """The rows that the correction changed."""
        return np.flatnonzero(self.values.get("corrected", [])).tolist()

    @property
    def yes_rating(self) -> str:
        """The first rating that counts as "yes", as the data have it."""
        answers = self.data.task.answers
        usual = answers[(self.settings["yes_from"] or len(answers) // 2 + 1) - 1]
        return self.settings.get("yes_rating") or usual

    @property
    def trials(self) -> np.ndarray:
        """How many each row's measures rest on, with those of a class that rows share."""
        return self.data.with_shared(self.table.cells, self.table.counts).sum(axis=1)

    def contrast(
        self,
        measures: str | Sequence[str] | None = None,
        *,
        between: str | Sequence[str] | None = None,
        fixed: str | None = None,
    ) -> MeasureContrasts:
        """Tests the differences between conditions, with each participant's own measures as the data.

        Args:
            measures: Such as "dprime", "auc" or "specificity". By default, the main ones that the data have.
            between: The columns whose levels are compared. By default, all of `by` but the participant.
            fixed: "participants" or "items", also as "readers" or "cases": the test is about these very ones.
        """
        usual = [name for name in _ALWAYS if np.isfinite(self.values.get(name, np.nan)).any()]
        names = [measures] if isinstance(measures, str) else measures or usual or list(self.symbols)[:1]
        symbols = chosen_symbols(names, self.symbols, self.data)
        compared = self.data.columns(between)
        data = with_study(self.data, [*self.by, *compared])
        factors = [factor.column for factor in data.study.factors if len(factor.levels) != 1]
        if not factors or set(compared) - set(factors):
            raise InputError(
                "A contrast needs a condition with two or more levels, other than the participant or item. "
                f"Name its column with {option('by')}."
            )
        found = contrasted(rows_for(symbols, data, self.settings), symbols, compared, fixed)
        return MeasureContrasts(self, data.study, symbols, self.settings["level"], **vars(found))

    def to_frame(self) -> pd.DataFrame:
        """One row per group: counts, each measure with its standard error and interval, and the notes."""
        notes = {"notes": [" ".join(notes) for notes in self.notes]}
        values = pd.DataFrame({"trials": self.trials, **self.values, **notes})
        return pd.concat([self.table.cells, values], axis=1)

    def summary(self) -> pd.DataFrame:
        """Each measure's mean and SD over the participants who have it, within the other `by` columns."""
        others = [name for name in self.by if name != self.data.participant]
        values = pd.DataFrame({name: self.values[name] for name in self.quantities})
        keys = [self.table.cells[name] for name in others] or np.zeros(len(values))
        described = values.groupby(keys, observed=True).agg(["mean", "std", "count"])
        long = described.stack(level=0, future_stack=True).rename_axis([*(others or ["all"]), "measure"])
        long = long.reset_index(level=[*others, "measure"]).reset_index(drop=True)
        return long.rename(columns={"std": "sd", "count": "n"})

    def to_dict(self) -> dict[str, Any]:
        columns = {name: values.tolist() for name, values in self.values.items()}
        trials = self.trials.tolist()
        rows = [
            {"group": group, "trials": trials[row]}
            | dict.fromkeys(_ALWAYS)
            | {name: None if values[row] != values[row] else values[row] for name, values in columns.items()}
            | {"notes": list(self.notes[row])}
            for row, group in enumerate(self.labels)
        ]
        name = correction_name(self.settings["correction"])
        return {
            "data": self.data.account.to_dict() | {"summed_over": list(self.data.summed_over(self.by))},
            "study": self.data.study.to_dict(),
            "settings": dict(self.settings),
            "correction": {"name": name, "changed": [self.labels[row] for row in self.corrected]},
            "seconds": {"measures": self.seconds},
            "measures": rows,
        }

    def methods(self) -> tuple[str, ...]:
        """Sentences that say how the measures were computed."""
        settings, task = self.settings, self.data.task
        text = list(task.measure_methods(settings))
        if self.data.scores is not None:
            cut = f"Scores from {self.yes_rating} on count as yes."
            text.append(cut if "cut" in settings else f"Rates need a cut: {option('yes_from', 'SCORE')}.")
            fits = f"Each row's scores were put in {SCORE_BINS} equally full bins for d_a and A_z."
            text += [fits] * ("d_a" in self.values)
        elif task.is_rated and "hit_rate" in self.values:
            text.append(f"Ratings from {self.yes_rating} to {task.answers[-1]} count as yes.")
        if settings["alternatives"] and task.has_roc:
            text.append("Two-interval task: d′, d_a and meta-d′ are divided by √2; the others are not.")
        elif settings["alternatives"]:
            text.append(f"d′ is that of an unbiased choice among {settings['alternatives']} alternatives.")
        if self.corrected:
            rows = f" in {len(self.corrected):,} of {len(self):,} rows" if len(self) > 1 else ""
            text.append(f"The {correction_name(settings['correction'])} correction was applied{rows}.")
        elif "corrected" in self.values:
            text.append("No rate was corrected.")
        if "d_a" in self.values:
            text.append("d_a and A_z come from the unequal-variance model, fitted by maximum likelihood.")
        if "metad" in self.values:
            padding = f" and 1/{len(task.answers)} added to each count" if settings["metad_padding"] else ""
            text.append(
                f"Meta-d′ holds d′ and c at their yes/no values, with the {settings['metad_criterion']} "
                f"criterion{padding}."
            )
        if units := settings.get("jackknife"):
            text.append(
                "These are the measures of the summed table, not of the typical participant, for which add "
                f"{option('by', units[0])}. Their errors come from a jackknife over {listing(units)}."
            )
        return tuple(text)

    def sections(self) -> list[Section]:
        summed = self.data.summed_over(self.by)
        text = (*self.data.account.sentences(), *self.data.study.sentences())
        text += (f"Summed over {listing(summed)}.",) if summed else ()
        # Where the rows are participants, their own notes say what the findings would.
        own = self.data.participant in (None, *self.by)
        opening = Section(
            "Classical measures", self.data.account.warnings if own else findings(self.data), text
        )
        how = Section("Notes", self._warnings(), self.methods())
        return [opening, how, *(self._one_row() if len(self) == 1 else self._many_rows())]

    def _warnings(self) -> tuple[str, ...]:
        concerned = defaultdict(list)
        for label, notes in zip(self.labels, self.notes, strict=True):
            for note in notes:
                concerned[note].append("/".join(map(str, label.values())))
        if len(self) == 1:
            return tuple(concerned)
        about = defaultdict(list)
        for note, rows in concerned.items():
            about[tuple(rows)].append(note)
        return tuple(
            f"{'/'.join(self.by)} {listing(rows)}: " * (len(rows) < len(self)) + " ".join(notes)
            for rows, notes in about.items()
        )

    def _one_row(self) -> list[Section]:
        missing = [np.nan]
        rows = {
            part: [self.values.get(name + suffix, missing)[0] for name in self.quantities]
            for part, suffix in _PARTS.items()
        }
        table = pd.DataFrame({"measure": list(self.quantities.values()), **rows})
        tests = [Section("Tests", table=self.p_values)] * bool(len(self.p_values))
        return [*tests, Section(f"Measures, with {self.settings['level'] * 100:g}% intervals", table=table)]

    def _many_rows(self) -> list[Section]:
        tables = {
            title: {symbol: self.values[name] for name, symbol in part.items()}
            for title, part in self._titled.items()
        }
        if sum(map(len, tables.values())) <= 12:
            tables = {"Measures": {symbol: self.values[name] for name, symbol in self.symbols.items()}}
        if self.corrected:
            next(iter(tables.values()))["corrected"] = np.where(self.values["corrected"], "yes", "")
        full, tests = "to_frame()", "contrast()"
        if on_command_line.get():
            full, tests = "--json and -o measures.csv", "--contrast MEASURE"
        more = [f"Counts, standard errors and intervals are in {full}."]
        more += [f"{tests} tests the differences."] * bool(self.data.study.factors)
        sections = [
            Section(
                title,
                text=() if place else (" ".join(more),),
                table=pd.concat([self.table.cells, pd.DataFrame(part)], axis=1),
            )
            for place, (title, part) in enumerate(tables.items())
        ]
        if self.data.participant in self.by:
            summary = self.summary()
            shown = summary[summary["measure"].isin(_ALWAYS)].replace({"measure": self.symbols})
            sections.append(Section("Over participants", table=shown))
        return sections
