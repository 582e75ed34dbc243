"""Fitting the page's table with the library."""

from typing import Any

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.data.trials import Table
from dprime.errors import InputError
from dprime.explorer.requests import FitRequest
from dprime.inference.fit import fit
from dprime.models.definition import Definition
from dprime.models.model import Model
from dprime.output.strict_json import plain
from dprime.tasks.detection import detection_categories
from dprime.tasks.registry import task_for


def _data(definition: Definition, counts: list[list[int]]) -> Data:
    task = task_for(definition.categories)
    categories = detection_categories(len(task.answers)) if task.has_roc else task.categories
    if any(len(row) != len(categories) for row in counts):
        raise InputError(f"The model takes {len(categories)} counts in each condition.")
    if not np.any(counts):
        raise InputError("All counts are 0, so there are no trials.")
    labels = [str(number) for number in range(1, len(counts) + 1)]
    cells = pd.DataFrame({"condition": pd.Categorical(labels, labels, ordered=True)})
    return Data.from_table(Table(cells, np.array(counts, np.int64)), categories)


def fit_counts(model: Model, request: FitRequest) -> dict[str, Any]:
    """One entry of the "fits" in the library's JSON."""
    definition = model.definition
    # Written here from checked names, because a restriction's text could also be a file's path.
    formulas = ["* ~ 1"]  # the page shows what varies, and nothing else does
    formulas += [f"{definition.parameter(name).name} ~ 1" for name in request.freed]
    formulas += [f"{definition.parameter(name).name} ~ 0 + C(condition)" for name in request.varying]
    restrict = [f"{definition.parameter(name).name} = {value!r}" for name, value in request.held.items()]
    fits = fit(model, _data(definition, request.counts), formulas=formulas, restrict=restrict)
    return plain(fits.to_dict()["fits"][0])
