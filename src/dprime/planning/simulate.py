"""Simulating one data set."""

from typing import Any, Unpack

import pandas as pd

from dprime.checks import chosen_seed
from dprime.data.trials import Table
from dprime.errors import InputError, listing
from dprime.inference.conditions import combinations
from dprime.planning.execution.seeds import Purpose, Replicates
from dprime.planning.studies.design import PlannedDesign, Values, checked_design, takes_design
from dprime.planning.studies.fitted import as_scenario, is_fitted, replica
from dprime.planning.studies.frames import count_frame, trial_frame, with_blanks
from dprime.planning.studies.layout import Allocation
from dprime.planning.studies.scenario import ITEM, PARTICIPANT, task_of


@takes_design
def simulate(
    model: Any,
    values: Values | None = None,
    *,
    trials: int | None = None,
    participants: int | None = None,
    counts: bool = False,
    truth: bool = False,
    seed: int | None = None,
    **design: Unpack[PlannedDesign],
) -> pd.DataFrame:
    """Simulated trials, or with `counts` their counts, as a data frame that `read` and `fit` accept.

    `model` is a model, a name, a model file or a fitted result. A fitted result on its own gives new
    responses in its own design. The frame's `attrs["seed"]` holds the seed.

    Args:
        values: True values, such as {"d": 1.2} or {"d[depth]": [1.0, 1.5]}. Others take their prior means.
        trials: Of each participant, over all conditions and kinds of trial.
        participants: In all groups together.
        truth: Add each participant's own values, as columns such as "true_d".
    """
    first = Replicates.first(chosen_seed(seed))
    if is_fitted(model) and not (
        values or truth or checked_design(design, values) or participants is not None
    ):
        task, people = task_of(model.model), model.data.study.people
        table = with_blanks(task, replica(model, trials, first), model.data.study.shared)
    else:
        layout = Allocation.of(as_scenario(model, values, design), participants, trials)
        task, people, table = layout.study.task, (PARTICIPANT,), _drawn(layout, first, truth)
    if counts:
        frame = count_frame(task, table)
    else:
        session = combinations(table.cells, people)[0]
        frame = trial_frame(task, table, session, next(first.generators(Purpose.ORDER)))
    frame.attrs["seed"] = first.seed
    return frame


def _drawn(layout: Allocation, first: Replicates, truth: bool) -> Table:
    (split, source), drawn, study = layout.item_cells, layout.draw(first), layout.study
    cells = layout.frame(split).rename(columns={study.plan.participant: PARTICIPANT, study.plan.item: ITEM})
    blank = dict(study.plan.shared)
    for place, parameter in enumerate(study.model.parameters):
        if truth and study.in_use(place):
            if (name := f"true_{parameter.name}") in cells.columns:
                raise InputError(f"The true values need the column {listing([name])}. Rename that factor.")
            cells[name] = drawn.values[0, source, place]
            for factor in blank.keys() & study.moving(place):
                blank[name] = blank[factor]
    return with_blanks(study.task, Table(cells, drawn.counts[0]), blank)
