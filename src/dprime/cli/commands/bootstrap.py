from typing import Annotated

import typer

from dprime.cli.commands.fit import IndependentOption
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
from dprime.cli.option_groups import with_groups
from dprime.cli.printing import JsonOption, OutputOption, show
from dprime.cli.study_options import (
    FromOption,
    Keywords,
    NullOption,
    TestOption,
    running_options,
    saved_result,
)

_KIND = "For the intervals: auto, parametric or nonparametric; or what to resample: trials or participants."


@with_data
@with_groups(running=running_options)
def bootstrap(
    source: Source,
    running: Keywords,
    model: ModelOption = None,
    saved: FromOption = None,
    kind: Annotated[str, typer.Option(metavar="NAME", help=_KIND)] = "auto",
    test: TestOption = None,
    null: NullOption = None,
    by: ByOption = None,
    bias_by: BiasByOption = None,
    strength_by: StrengthByOption = None,
    intensity: IntensityOption = None,
    formula: FormulaOption = None,
    restrict: RestrictOption = None,
    level: LevelOption = 0.95,
    pool: PoolOption = False,
    independent_trials: IndependentOption = False,
    dist: DistOption = None,
    threshold_type: ThresholdTypeOption = None,
    option: ModelSettingOption = None,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Bootstrap intervals, and p values for G² and likelihood ratios."""
    from dprime.inference.setup import along
    from dprime.planning.bootstrap import bootstrap as bootstrapped

    if saved:
        subject, data = saved_result(saved, source.given, model, dist, threshold_type, option), None
    else:
        subject = along(chosen_model(model, dist, threshold_type, option), intensity)
        data = read_for(subject, source)
    settings: Keywords = {"kind": kind, "test": test, "null": null, "level": level, "pool": pool}
    settings |= {"bias_by": bias_by, "strength_by": strength_by, "independent_trials": independent_trials}
    show(bootstrapped(subject, data, by, formula, restrict, **settings, **running), as_json, output)
