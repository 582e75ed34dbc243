from typing import Annotated

import typer

from dprime.cli.data_options import Source, with_data
from dprime.cli.design_options import (
    BiasByOption,
    ByOption,
    FormulaOption,
    IntensityOption,
    LevelOption,
    PoolOption,
    RestrictOption,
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
from dprime.cli.printing import JsonOption, OutputOption, show

IndependentOption = Annotated[
    bool,
    typer.Option("--independent-trials", help="Take pooled participants, items and blocks to be all alike."),
]


@with_data
def fit(
    source: Source,
    model: ModelOption = None,
    by: ByOption = None,
    bias_by: BiasByOption = None,
    strength_by: StrengthByOption = None,
    intensity: IntensityOption = None,
    formula: FormulaOption = None,
    restrict: RestrictOption = None,
    dist: DistOption = None,
    threshold_type: ThresholdTypeOption = None,
    option: ModelSettingOption = None,
    profile: Annotated[
        bool, typer.Option("--profile", help="Profile-likelihood intervals throughout.")
    ] = False,
    level: LevelOption = 0.95,
    pool: PoolOption = False,
    independent_trials: IndependentOption = False,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Fit a model by maximum likelihood, pooled or by group."""
    from dprime.inference.fit import fit as fit_model
    from dprime.inference.setup import along

    chosen = along(chosen_model(model, dist, threshold_type, option), intensity)
    intervals = "profile" if profile else "auto"
    fits = fit_model(
        chosen,
        read_for(chosen, source),
        by,
        formula,
        restrict,
        bias_by=bias_by,
        strength_by=strength_by,
        intervals=intervals,
        level=level,
        pool=pool,
        independent_trials=independent_trials,
    )
    show(fits, as_json, output)
