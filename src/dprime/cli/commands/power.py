from typing import Annotated

import typer

from dprime.cli.design_options import FormulaOption
from dprime.cli.option_groups import with_groups
from dprime.cli.printing import JsonOption, OutputOption, show
from dprime.cli.study_options import (
    Keywords,
    NullOption,
    PriorOption,
    TestOption,
    running_options,
    study_options,
)
from dprime.errors import InputError

_EFFECT = 'A parameter that differs between conditions: d, or "d[depth]".'
_ANALYSIS = "measures, estimates, sample, pooled, summed or exact. By default the one that you would run."
_CASES = "In place of --trials: the numbers of items that each participant reads in every condition."
_DIFFERENCE = "With --from a saved result of measures --contrast: the true difference in its measure."
_MEASURE = "The classical measure that is tested, such as auc. By default dprime or c."


def _numbers(flag: str, given: list[str] | None) -> list[int] | None:
    words = [word for text in given or () for word in text.replace(",", " ").split()]
    for word in words:
        if not word.isdecimal() or len(word) > 12 or word.startswith("0"):
            raise InputError(
                f"{flag} takes whole numbers above 0 with no thousands separator, such as 100,500,1000, "
                f'not "{word}".'
            )
    return list(map(int, words)) or None


@with_groups(study=study_options, running=running_options)
def power(
    study: Keywords,
    running: Keywords,
    trials: Annotated[
        list[str] | None, typer.Option(metavar="N,N,…", help="The numbers of trials of each participant.")
    ] = None,
    participants: Annotated[
        list[str] | None,
        typer.Option("--participants", "--readers", metavar="N,N,…", help="Their numbers, in all groups."),
    ] = None,
    cases: Annotated[list[str] | None, typer.Option(metavar="N,N,…", help=_CASES)] = None,
    difference: Annotated[float | None, typer.Option(metavar="X", help=_DIFFERENCE)] = None,
    effect: Annotated[str | None, typer.Option(metavar="NAME", help=_EFFECT)] = None,
    test: TestOption = None,
    null: NullOption = None,
    formula: FormulaOption = None,
    prior: PriorOption = None,
    analysis: Annotated[str | None, typer.Option(metavar="NAME", help=_ANALYSIS)] = None,
    measure: Annotated[str | None, typer.Option(metavar="NAME", help=_MEASURE)] = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="auto, chi2 or simulation.")] = "auto",
    alpha: Annotated[float, typer.Option(help="The significance level.")] = 0.05,
    target: Annotated[float, typer.Option(help="The power to reach.")] = 0.8,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Power over a grid of participants and trials, and the smallest design that is enough."""
    from dprime.planning.power import power as power_of

    result = power_of(
        trials=_numbers("--trials", trials),
        participants=_numbers("--participants", participants),
        cases=_numbers("--cases", cases),
        difference=difference,
        effect=effect,
        test=test,
        null=null,
        formulas=formula,
        priors=prior,
        analysis=analysis,
        measure=measure,
        method=method,
        alpha=alpha,
        target=target,
        **study,
        **running,
    )
    show(result, as_json, output)
