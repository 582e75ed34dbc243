"""Simulating one data set."""

from typing import Any

import numpy as np
import pandas as pd

from dprime.errors import InputError, listing
from dprime.models.definition import Definition
from dprime.planning.execution.seeds import Purpose, Replicates, checked_seed
from dprime.planning.studies.fitted import as_study, is_fitted, replica
from dprime.planning.studies.frames import count_frame, trial_frame
from dprime.planning.studies.layout import Allocation
from dprime.planning.studies.study import Values


def simulate(
    model: Any,
    values: Values | None = None,
    *,
    trials: int | None = None,
    participants: int | None = None,
    counts: bool = False,
    truth: bool = False,
    seed: int | None = None,
    **design: Any,
) -> pd.DataFrame:
    """Simulated trials, or with `counts` their counts, as a data frame that `read` and `fit` accept.

    `model` is a model, a name, a model file or a fitted result. A fitted result on its own gives new
    responses in its own design. The frame's `attrs["seed"]` holds the seed.

    Args:
        values: True values, such as {"d": 1.2} or {"d[depth]": [1.0, 1.5]}. Others take their prior means.
        trials: Of each participant, over all conditions and kinds of trial.
        participants: In all groups together.
        truth: Add each participant's own values, as columns such as "true_d".
        ratings: The number of ratings, where the model leaves it open.
        within, between: Factors and their levels, such as {"depth": ["shallow", "deep"]}.
        shares: Of each kind of trial, such as {"signal": 0.25}.
        sd, cor: How participants differ on the link scale, such as {"d": 0.4} and {"d,criterion": 0.5}.
        items, item_sd: The number of items, and how they differ.
        restrict: Restrictions, which tie the values and effects of equal parameters.
    """
    first = Replicates.first(checked_seed(seed))
    if is_fitted(model) and not (values or truth or design or participants is not None):
        definition, cells, drawn, session = replica(model, trials, first)
    else:
        study = as_study(model, values, design)
        layout = Allocation.of(study, participants, trials)
        definition, (cells, drawn, session) = study.model.definition, _drawn(layout, first, truth)
    frame = _frame(definition, cells, drawn, None if counts else session, first)
    frame.attrs["seed"] = first.seed
    return frame


def _drawn(layout: Allocation, first: Replicates, truth: bool) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    (split, source), drawn = layout.item_cells(), layout.draw(first)
    cells = layout.frame(split)
    if truth:
        names = [f"true_{parameter.name}" for parameter in layout.study.model.parameters]
        if taken := [name for name in names if name in cells.columns]:
            raise InputError(f"The true values need the column {listing(taken)}. Rename that factor.")
        own = {name: drawn.values[0, source, k] for k, name in enumerate(names) if layout.study.in_use(k)}
        cells = cells.assign(**own)
    return cells, drawn.counts[0], split.participant


def _frame(
    definition: Definition,
    cells: pd.DataFrame,
    counts: np.ndarray,
    session: np.ndarray | None,
    first: Replicates,
) -> pd.DataFrame:
    if session is None:
        return count_frame(definition, cells, counts)
    return trial_frame(definition, cells, counts, session, next(first.generators(Purpose.ORDER)))
