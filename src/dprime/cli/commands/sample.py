from typing import Annotated, Any

import typer

from dprime.cli.data_options import Source, with_data
from dprime.cli.design_options import (
    BiasByOption,
    FormulaOption,
    IntensityOption,
    LevelOption,
    PoolOption,
    RestrictOption,
    SeedOption,
    StrengthByOption,
    read_for,
)
from dprime.cli.model_options import (
    DistOption,
    ModelOption,
    ModelSettingOption,
    ThresholdTypeOption,
    chosen_model,
)
from dprime.cli.option_groups import with_groups
from dprime.cli.posterior_options import Questions
from dprime.cli.printing import JsonOption, OutputOption, show
from dprime.errors import InputError
from dprime.output.formats import SAVED


@with_data
@with_groups(asked=Questions)
def sample(
    source: Source,
    model: ModelOption = None,
    formula: FormulaOption = None,
    bias_by: BiasByOption = None,
    strength_by: StrengthByOption = None,
    intensity: IntensityOption = None,
    restrict: RestrictOption = None,
    prior: Annotated[
        list[str] | None,
        typer.Option("--prior", metavar="TEXT", help='Such as "d ~ normal(1, 2)". Repeatable.'),
    ] = None,
    dist: DistOption = None,
    threshold_type: ThresholdTypeOption = None,
    option: ModelSettingOption = None,
    chains: Annotated[int, typer.Option("--chains", min=1, help="The number of chains.")] = 4,
    draws: Annotated[
        int | None, typer.Option("--draws", min=1, help="Draws per chain. By default, until converged.")
    ] = None,
    seed: SeedOption = None,
    level: LevelOption = 0.95,
    pool: PoolOption = False,
    list_priors: Annotated[
        bool,
        typer.Option("--list-priors", help="Do not sample: list the priors, and answer under them alone."),
    ] = False,
    *,
    asked: Questions,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Sample a model's posterior, hierarchically where there are participants."""
    from dprime.inference.sample import sample as sample_model
    from dprime.inference.setup import along

    asked.check_output(output)
    chosen = along(chosen_model(model, dist, threshold_type, option), intensity)
    data = read_for(chosen, source)
    shared: dict[str, Any] = {
        "bias_by": bias_by,
        "strength_by": strength_by,
        "seed": seed,
        "level": level,
        "pool": pool,
    }
    if list_priors or asked != Questions():
        from dprime.inference.posterior.priors import priors

        before = priors(chosen, data, formula, restrict, prior, **shared)
        if list_priors:
            show(asked.answered(before, seed, alone=False), as_json, output)
            return
        asked.rehearse(before)
    posterior = sample_model(chosen, data, formula, restrict, prior, chains=chains, draws=draws, **shared)
    try:
        if posterior.interrupted and (asked.bridges or asked.validates):  # those would sample anew
            raise KeyboardInterrupt
        answers = asked.answered(posterior, seed, alone=False)
    except (InputError, KeyboardInterrupt):  # the draws are worth keeping all the same
        show(posterior, as_json, [path for path in output or () if path.suffix.lower() == SAVED])
        raise
    show(answers, as_json, output)
