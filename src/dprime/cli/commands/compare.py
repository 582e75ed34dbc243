from typing import Annotated

import typer

from dprime.cli.commands.fit import IndependentOption
from dprime.cli.data_options import Source, with_data
from dprime.cli.design_options import (
    BiasByOption,
    ByOption,
    FormulaOption,
    IntensityOption,
    PoolOption,
    RestrictOption,
    SeedOption,
    StrengthByOption,
)
from dprime.cli.model_options import (
    DistOption,
    ModelSettingOption,
    ModelsOption,
    ThresholdTypeOption,
    model_settings,
)
from dprime.cli.printing import JsonOption, OutputOption, show


@with_data
def compare(
    source: Source,
    model: ModelsOption = None,
    by: ByOption = None,
    bias_by: BiasByOption = None,
    strength_by: StrengthByOption = None,
    intensity: IntensityOption = None,
    formula: FormulaOption = None,
    restrict: RestrictOption = None,
    dist: DistOption = None,
    threshold_type: ThresholdTypeOption = None,
    option: ModelSettingOption = None,
    fia: Annotated[bool, typer.Option("--fia", help="Add the Fisher information approximation.")] = False,
    seed: SeedOption = None,
    pool: PoolOption = False,
    independent_trials: IndependentOption = False,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Compare rival models by AIC, BIC, FIA and likelihood ratios.

    Without --model, the usual rivals that the data can identify are compared.
    """
    from dprime.inference.compare import compare as compare_models
    from dprime.inference.setup import opened

    options = model_settings(dist, threshold_type, option) | ({"intensity": intensity} if intensity else {})
    comparison = compare_models(
        model,
        opened(source.read, options),
        by,
        formula,
        restrict,
        bias_by=bias_by,
        strength_by=strength_by,
        fia=fia,
        seed=seed,
        pool=pool,
        independent_trials=independent_trials,
        options=options,
    )
    show(comparison, as_json, output)
