from typing import Annotated

import typer

from dprime.cli.data_options import Source, with_data
from dprime.cli.design_options import (
    BiasByOption,
    ByOption,
    FormulaOption,
    PoolOption,
    RestrictOption,
    StrengthByOption,
)
from dprime.cli.model_options import (
    DistOption,
    ModelSettingOption,
    ModelsOption,
    ThresholdTypeOption,
    model_settings,
)
from dprime.cli.option_groups import with_groups
from dprime.cli.printing import JsonOption, OutputOption, show
from dprime.cli.study_options import FromOption, Keywords, running_options, saved_result

_RESAMPLE = "Refit each rival to resampled trials before simulating from it."


@with_data
@with_groups(running=running_options)
def mimicry(
    source: Source,
    running: Keywords,
    model: ModelsOption = None,
    saved: FromOption = None,
    criterion: Annotated[
        str, typer.Option(metavar="NAME", help="What picks the winner: aic, bic or g2.")
    ] = "aic",
    resample: Annotated[bool, typer.Option("--resample", help=_RESAMPLE)] = False,
    by: ByOption = None,
    bias_by: BiasByOption = None,
    strength_by: StrengthByOption = None,
    formula: FormulaOption = None,
    restrict: RestrictOption = None,
    pool: PoolOption = False,
    option: ModelSettingOption = None,
    dist: DistOption = None,
    threshold_type: ThresholdTypeOption = None,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Simulate from each rival model and fit them all: does the winner win by flexibility alone?"""
    from dprime.planning.mimicry import mimicry as cross_fitted

    rivals, data = (saved_result(saved, source.given, model), None) if saved else (model, source.read())
    settings: Keywords = {"criterion": criterion, "resample": resample, "pool": pool}
    settings |= {"bias_by": bias_by, "strength_by": strength_by}
    options = model_settings(dist, threshold_type, option)
    show(
        cross_fitted(rivals, data, by, formula, restrict, options=options, **settings, **running),
        as_json,
        output,
    )
