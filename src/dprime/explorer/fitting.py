"""Fitting the page's table with the library."""

from typing import Any

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.data.trials import Table
from dprime.errors import InputError
from dprime.explorer.requests import FitRequest, checked_names
from dprime.inference.fit import fit
from dprime.models.definition import Definition
from dprime.models.model import Model
from dprime.output.strict_json import plain
from dprime.tasks.detection import detection_categories
from dprime.tasks.registry import task_for


def numbered(conditions: int) -> pd.Categorical:
    labels = [str(number) for number in range(1, conditions + 1)]
    return pd.Categorical(labels, labels, ordered=True)


def _data(definition: Definition, counts: list[list[int]]) -> Data:
    task = task_for(definition.categories)
    categories = detection_categories(len(task.answers)) if task.has_roc else task.categories
    if any(len(row) != len(categories) for row in counts):
        raise InputError(f"The model takes {len(categories)} counts in each condition.")
    if not np.any(counts):
        raise InputError("All counts are 0, so there are no trials.")
    cells = pd.DataFrame({"condition": numbered(len(counts))})
    return Data.from_table(Table(cells, np.array(counts, np.int64)), categories)


def fit_counts(model: Model, request: FitRequest, trials: Data | None = None) -> dict[str, Any]:
    """One entry of the "fits" in the library's JSON.

    `trials` are those that the counts sum. With them, the fit allows for the participants' differences.
    """
    formulas, restrict = request.statements(model)
    # The page shows what varies, and nothing else does.
    formulas += [f"{name} ~ 0 + C(condition)" for name in checked_names(model, request.varying)]
    data = _data(model.definition, request.counts)
    if trials is not None:
        if trials.tabulate("condition").counts.tolist() != data.tabulate("condition").counts.tolist():
            raise InputError("The file has changed since it was read. Open it again.")
        data = trials
    fits = fit(model, data, formulas=["* ~ 1", *formulas], restrict=restrict, pool=True)
    return plain(fits.to_dict()["fits"][0] | {"pooled_over": fits.pooled_over})
