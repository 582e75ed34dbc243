"""The options that describe a study to simulate, and how its replicates are run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

import dprime
from dprime.cli.design_options import BiasByOption, RestrictOption, SeedOption, StrengthByOption
from dprime.cli.model_options import (
    DistOption,
    ModelOption,
    ModelSettingOption,
    ThresholdTypeOption,
    chosen_model,
)
from dprime.errors import InputError

Settings = list[str] | None
Keywords = dict[str, Any]


def _repeatable(flag: str, metavar: str, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"{text} Repeatable.")


FromOption = Annotated[
    Path | None, typer.Option("--from", metavar="FILE", help="A saved result (.dprime), in place of --model.")
]
TrialsOption = Annotated[
    int | None,
    typer.Option("--trials", metavar="N", help="Of each participant, over all conditions and kinds."),
]
ParticipantsOption = Annotated[
    int | None,
    typer.Option("--participants", metavar="N", help="In all groups together; by default one each."),
]
TestOption = Annotated[
    Settings, _repeatable("--test", "TEXT", 'The null hypothesis, such as "sdratio = 1" or "d ~ 1".')
]
PriorOption = Annotated[Settings, _repeatable("--prior", "TEXT", 'For sample: "d ~ normal(1, 2)".')]
NullOption = Annotated[
    str | None, typer.Option("--null", metavar="NAME|FILE", help="Another model as the null hypothesis.")
]


def _pairs(flag: str, settings: Sequence[str] | None, example: str) -> dict[str, str] | None:
    pairs: dict[str, str] = {}
    for setting in settings or ():
        # The name may hold an equals sign of its own, as in d[depth=deep]=1.5.
        name, _, value = (part.strip() for part in setting.rpartition("="))
        if not name or not value or "]" in value:
            raise InputError(f'{flag} takes NAME=VALUE, such as {example}, not "{setting}".')
        if pairs.setdefault(name, value) != value:
            raise InputError(f'{flag} gives "{name}" twice, with different values.')
    return pairs or None


def saved_result(path: Path, *others: object) -> Any:
    """`others` are the options that would describe a model or data again."""
    if any(others):
        raise InputError(
            f"{path} holds its own model and data, so --from goes with no option that sets them."
        )
    return dprime.load(path)


def study_options(
    model: ModelOption = None,
    saved: FromOption = None,
    values: Annotated[
        Settings, _repeatable("--set", "NAME=VALUE", 'A true value: d=1.2, or "d[depth]=1.0,1.5".')
    ] = None,
    ratings: Annotated[int | None, typer.Option(metavar="K", help="How many ratings; 2 for yes/no.")] = None,
    within: Annotated[
        Settings, _repeatable("--within", "NAME=A,B,…", "A factor whose levels every participant sees.")
    ] = None,
    between: Annotated[
        Settings, _repeatable("--between", "NAME=A,B,…", "A factor that makes groups of participants.")
    ] = None,
    signal_levels: Annotated[
        Settings,
        _repeatable("--signal-levels", "NAME=A,B,…", "Kinds of signal that share one set of noise trials."),
    ] = None,
    noise_levels: Annotated[
        Settings,
        _repeatable("--noise-levels", "NAME=A,B,…", "Kinds of noise that share one set of signal trials."),
    ] = None,
    bias_by: BiasByOption = None,
    strength_by: StrengthByOption = None,
    shares: Annotated[
        Settings, _repeatable("--share", "KIND=SHARE", "The share of a kind of trial: signal=0.25.")
    ] = None,
    sd: Annotated[
        Settings, _repeatable("--sd", "NAME=SD", "How participants differ, on the link scale: d=0.4.")
    ] = None,
    cor: Annotated[
        Settings, _repeatable("--cor", "A,B=R", "A correlation over participants: d,criterion=0.5.")
    ] = None,
    items: Annotated[
        int | None, typer.Option(metavar="N", help="How many items; by default one a trial.")
    ] = None,
    item_sd: Annotated[
        Settings, _repeatable("--item-sd", "NAME=SD", "How items differ, on the link scale.")
    ] = None,
    own_items: Annotated[
        Settings,
        _repeatable("--own-items", "NAME", "A factor, or stimulus, whose levels have different items."),
    ] = None,
    restrict: RestrictOption = None,
    dist: DistOption = None,
    threshold_type: ThresholdTypeOption = None,
    option: ModelSettingOption = None,
) -> Keywords:
    """The keywords that `simulate`, `recover` and `power` share."""
    choice = (model, dist, threshold_type, option)
    keywords = {
        "model": saved_result(saved, *choice) if saved else chosen_model(*choice),
        "values": _pairs("--set", values, "d=1.2"),
        "ratings": ratings,
        "within": _pairs("--within", within, "depth=shallow,deep"),
        "between": _pairs("--between", between, "group=young,old"),
        "signal_levels": _pairs("--signal-levels", signal_levels, "strength=weak,strong"),
        "noise_levels": _pairs("--noise-levels", noise_levels, "kind=lure,foil"),
        "bias_by": bias_by or None,
        "strength_by": strength_by or None,
        "own_items": own_items or None,
        "shares": _pairs("--share", shares, "signal=0.25"),
        "sd": _pairs("--sd", sd, "d=0.4"),
        "cor": _pairs("--cor", cor, "d,criterion=0.5"),
        "items": items,
        "item_sd": _pairs("--item-sd", item_sd, "d=0.3"),
        "restrict": restrict or None,
    }
    return {name: value for name, value in keywords.items() if value is not None}


def running_options(
    replicates: Annotated[
        int | None,
        typer.Option(metavar="N", help="How many data sets to simulate; 1,000, or 100 for sample."),
    ] = None,
    seed: SeedOption = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="How many cores to use; by default all.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask scheduler at this address.")
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep finished batches here, and go on from them.")
    ] = None,
) -> Keywords:
    return {"replicates": replicates, "seed": seed, "jobs": jobs, "scheduler": scheduler, "resume": resume}
