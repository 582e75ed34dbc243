from typing import Annotated

import typer

from dprime.cli.data_options import Source, with_data
from dprime.cli.design_options import LevelOption, PoolOption
from dprime.cli.model_options import model_settings
from dprime.cli.printing import JsonOption, OutputOption, show
from dprime.errors import InputError


@with_data
def measures(
    source: Source,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="One row for each value of this column. Repeatable."),
    ] = None,
    contrast: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MEASURE",
            help="Test the differences between the conditions of --by in this measure, such as dprime, c, "
            "auc, a_z, partial_auc, sensitivity or specificity. Repeatable.",
        ),
    ] = None,
    fixed: Annotated[
        str | None,
        typer.Option(
            metavar="UNITS",
            help="For --contrast: participants (or readers), or items (or cases). The test is then about "
            "these very ones. By default both are random.",
        ),
    ] = None,
    correction: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="For rates of 0 or 1: auto (log-linear, in those rows only), loglinear (in all rows), "
            "half (the 1/(2N) rule) or none.",
        ),
    ] = "auto",
    alternatives: Annotated[
        int | None,
        typer.Option(metavar="M", help="For forced choice, the number of intervals or alternatives."),
    ] = None,
    yes_from: Annotated[
        str | None,
        typer.Option(metavar="RATING", help='The first rating or score that is a "yes".'),
    ] = None,
    metad_criterion: Annotated[str, typer.Option(metavar="NAME", help="relative or absolute.")] = "relative",
    metad_padding: Annotated[
        bool, typer.Option("--metad-padding", help="For meta-d′, add 1/K to each count of K ratings.")
    ] = False,
    option: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            help="An option of this task, such as min_specificity=0.8 for a partial area. Repeatable.",
        ),
    ] = None,
    level: LevelOption = 0.95,
    pool: PoolOption = False,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """d′, bias, areas, meta-d′ and the other classical measures."""
    from dprime.inference.measures import measures as compute
    from dprime.tasks.choice import ACCURACY, is_scored

    if fixed and not contrast:
        raise InputError("--fixed belongs to a test. Add --contrast MEASURE, such as --contrast auc.")
    options = model_settings(None, None, option)
    result = compute(
        source.read(ACCURACY if is_scored(alternatives, options) else None),
        by,
        correction=correction,
        alternatives=alternatives,
        yes_from=yes_from,
        metad_criterion=metad_criterion,
        metad_padding=metad_padding,
        options=options,
        level=level,
        pool=pool,
    )
    shown = result.contrast(contrast, fixed=fixed) if contrast else result
    if contrast and not as_json:
        print(result, end="\n\n")
    show(shown, as_json, output)
