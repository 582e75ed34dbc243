from typing import Annotated

import typer

from dprime.cli.design_options import FormulaOption, LevelOption
from dprime.cli.option_groups import with_groups
from dprime.cli.printing import JsonOption, OutputOption, show
from dprime.cli.study_options import (
    Keywords,
    ParticipantsOption,
    PriorOption,
    TrialsOption,
    running_options,
    study_options,
)

_ESTIMATOR = "fit: maximum likelihood for each participant. sample: a hierarchical posterior."


@with_groups(study=study_options, running=running_options)
def recover(
    study: Keywords,
    running: Keywords,
    trials: TrialsOption = None,
    participants: ParticipantsOption = None,
    estimator: Annotated[str, typer.Option(metavar="NAME", help=_ESTIMATOR)] = "fit",
    formula: FormulaOption = None,
    pool: Annotated[bool, typer.Option("--pool", help="Fit the participants' summed counts.")] = False,
    prior: PriorOption = None,
    draws: Annotated[int | None, typer.Option(metavar="N", help="For sample: draws of each chain.")] = None,
    level: LevelOption = 0.95,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Bias, error and interval coverage of each parameter, by simulation."""
    from dprime.planning.recover import recover as recovered

    analysis: Keywords = {
        "estimator": estimator,
        "formulas": formula,
        "pool": pool,
        "priors": prior,
        "draws": draws,
    }
    result = recovered(trials=trials, participants=participants, level=level, **analysis, **study, **running)
    show(result, as_json, output)
