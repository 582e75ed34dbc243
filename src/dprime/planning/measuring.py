"""Simulated studies, each put to the test of `measures(...).contrast()`."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dprime.data.dataset import Data
from dprime.data.trials import Table
from dprime.errors import InputError, option, unknown
from dprime.inference.differences import Contrast
from dprime.inference.measures.fitting import fit_rows
from dprime.inference.measures.rows import MeasureRows
from dprime.inference.ml.status import STATUSES
from dprime.models.family import MIDWAY
from dprime.planning.execution.jobs import Arrays
from dprime.planning.execution.seeds import Replicates
from dprime.planning.rejections import ContrastTesting
from dprime.planning.studies.layout import Allocation
from dprime.planning.studies.scenario import Scenario
from dprime.tasks.measures import fitted
from dprime.tasks.measures.counted import OUTCOMES, MeasureSettings
from dprime.tasks.measures.extremes import expected_bias

_HOPELESS = 0.2  # a p that allowing for items never brings below the usual levels
_PROBES = 4  # replicates, which show how large the distortion by extreme rates gets


def _settings(study: Scenario, measure: str) -> MeasureSettings:
    """The defaults of `measures`."""
    alternatives = None if study.task.has_roc else dict(study.model.options).get("m")
    fit = fit_rows if measure in fitted.NAMES else None
    return MeasureSettings("auto", alternatives, None, "relative", False, 0.95, study.task.answers, fit)


def _measured(study: Scenario, measure: str, counts: np.ndarray) -> dict[str, np.ndarray]:
    with np.errstate(all="ignore"):
        found = study.task.measures(counts.reshape(-1, counts.shape[-1]), _settings(study, measure))
    return {name: values.reshape(counts.shape[:-1]) for name, values in found.values.items()}


def chosen_measure(study: Scenario, parameter: str, measure: str | None) -> str | None:
    """The user's, or else the classical measure that stands for this parameter, if there is one."""
    name = measure or _usual_measure(study, parameter)
    if not name or not (measure or study.task.has_measures):
        return None
    known = _measured(study, name, np.arange(len(study.task.categories))[None] % 5 + 10)
    if measure and measure not in known:
        raise unknown("measure", measure, [own for own in known if f"{own}_se" in known])
    if measure and np.isnan(known[measure]).all():
        raise InputError(
            f"There is no {measure} of {study.task.description}. Pass another {option('measure')}."
        )
    return name if name in known and np.isfinite(known[name]).all() else None


def _usual_measure(study: Scenario, name: str) -> str | None:
    """d′ and c are quantities of detection theory, and say nothing of a tree's or a second process's."""
    parameters = study.model.parameters
    sensitivities = [k for k, p in enumerate(parameters) if p.is_sensitivity and study.in_use(k)]
    if len(sensitivities) != 1 or any(tree.branches for tree in study.model.definition.trees):
        return None
    if study.place(name) in sensitivities:
        return "dprime"
    bias = next((p.name for p in parameters if p.maps_responses and not p.is_log_width), None)
    # c lies midway between the distributions, so it moves with sensitivity where the criterion stays.
    is_c = name == MIDWAY or not study.factors_of(study.values[:, sensitivities])
    return "c" if name == bias and is_c else None


@dataclass(frozen=True, eq=False)
class MeasureTesting(ContrastTesting):
    """The plain test is made for all replicates at once. What items and extreme rates add to its error is
    worked out only where it can change the verdict."""

    measure: str

    @property
    def cells(self) -> int:
        return self.layout.cost() // (1 if self.measure in fitted.NAMES else 4) + 1

    @cached_property
    def _data(self) -> Data:
        """With a line for each category of each of `item_cells`."""
        cells = self.layout.frame(self.layout.item_cells[0])
        data = self.layout.study.data(cells)
        lines = Table(cells, np.ones((len(cells), len(data.categories)), np.int64))
        return replace(Data.from_table(lines, data.task, data.participant), item=data.item, study=data.study)

    def _values(self, layout: Allocation, counts: np.ndarray) -> dict[str, np.ndarray]:
        counts = self._data.with_shared(layout.frame(layout.cells), layout.over_items(counts))
        return _measured(layout.study, self.measure, counts)

    def _weights(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's in the contrasts, and its group: -1 where its participant lacks a value."""
        layout, cells = self.layout, self.layout.cells
        complete = np.isfinite(values).reshape(layout.participants, -1).all(axis=1)[cells.participant]
        sizes = np.bincount(cells.condition, complete)[cells.condition]
        weights = self.contrasts.by_condition[:, 0, cells.condition] * complete / np.maximum(sizes, 1)
        return weights.T, np.where(complete, cells.condition // layout.per_participant, -1)

    def _with_items(self, contrast: Contrast, counts: np.ndarray, values: np.ndarray) -> Contrast:
        data, lines, (weights, group) = self._data, np.flatnonzero(counts), self._weights(values)
        data = replace(
            data, rows=data.rows.take(lines), category=data.category[lines], count=counts.ravel()[lines]
        )
        columns = (*data.study.people, *data.study.columns())
        rows = MeasureRows(data, columns, _settings(self.layout.study, self.measure))
        jackknife = rows.jackknife(rows.units(data.item), [self.measure])[self.measure]
        return contrast.with_items(
            *jackknife.between_participants(weights, self.layout.cells.participant, group)
        )

    def _bias(self, found: dict[str, np.ndarray], replicate: int) -> np.ndarray:
        values, condition = found[self.measure][replicate], self.layout.cells.condition
        outcomes, bias = (
            np.stack([found[name][replicate] for name in OUTCOMES], axis=1),
            np.zeros(len(values)),
        )
        for level in np.unique(condition[np.isfinite(values)]):
            own = (condition == level) & np.isfinite(values)
            bias[own] = expected_bias(outcomes[own])[self.measure]
        return bias @ self._weights(values)[0]

    @cached_property
    def _most_bias(self) -> np.ndarray:
        probes, biases = Replicates(0, np.zeros(_PROBES, np.int64), np.arange(_PROBES)), []
        for layout in self.twins:
            found = self._values(layout, layout.draw(probes).counts)
            biases += [self._bias(found, k) for k in range(_PROBES)]
        return 2 * max(biases, key=lambda bias: bias @ bias)

    def tested(self, layout: Allocation, replicates: Replicates) -> Arrays:
        counts = layout.draw(replicates).counts
        found = self._values(layout, counts)
        values = found[self.measure]
        plain, left_out = self.of_participants(values[:, None])
        p = plain.f_test().p
        is_distorted = self.measure in ("dprime", "c") and OUTCOMES[0] in found
        for k in np.flatnonzero(
            p < (max(_HOPELESS, 2 * self.alpha) if self._data.study.item else self.alpha)
        ):
            contrast = Contrast(*(np.asarray(part)[k] for part in plain))
            if self._data.study.item:
                contrast = self._with_items(contrast, counts[k], values[k])
                p[k] = contrast.f_test().p
            if not (is_distorted and p[k] < self.alpha):
                continue
            worst = self._most_bias * np.sign(self._most_bias @ contrast.estimate)
            if self.alpha <= contrast.with_bias(worst).f_test().p:
                p[k] = contrast.with_bias(self._bias(found, int(k))).f_test().p
        tallies = np.zeros((len(p), len(STATUSES)), np.int64)
        return {"rejected": p < self.alpha, "left_out": left_out, "tallies": tallies}
