import sys
from pathlib import Path
from typing import Annotated

import typer

from dprime.cli.data_options import Source, with_data
from dprime.cli.design_options import (
    BiasByOption,
    IntensityOption,
    PoolOption,
    RestrictOption,
    SeedOption,
    StrengthByOption,
)
from dprime.cli.model_options import DistOption, ModelSettingOption, ThresholdTypeOption, model_settings
from dprime.cli.printing import JsonOption, OutputOption, show
from dprime.errors import InputError

_PAGE = Path("report.html")


def _several(*flags: str, metavar: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(*flags, metavar=metavar, help=f"{help} Repeatable.")


@with_data
def report(
    source: Source,
    output: OutputOption = None,
    by: Annotated[
        list[str] | None, _several("--by", metavar="COL", help="Compare the conditions in this column.")
    ] = None,
    bias_by: BiasByOption = None,
    strength_by: StrengthByOption = None,
    intensity: IntensityOption = None,
    model: Annotated[
        list[str] | None,
        _several(
            "--model", "-m", metavar="NAME|FILE", help="A model, as in compare. By default the usual rivals."
        ),
    ] = None,
    restrict: RestrictOption = None,
    dist: DistOption = None,
    threshold_type: ThresholdTypeOption = None,
    option: ModelSettingOption = None,
    hierarchical: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE", help="The model to sample. By default the one with the lowest AIC."
        ),
    ] = None,
    no_hierarchical: Annotated[bool, typer.Option("--no-hierarchical", help="Sample no model.")] = False,
    formula: Annotated[
        list[str] | None,
        _several("--formula", "-f", metavar="TEXT", help='For the hierarchical fit, such as "sdratio ~ 1".'),
    ] = None,
    prior: Annotated[
        list[str] | None, _several("--prior", metavar="TEXT", help='Such as "d ~ normal(1, 2)".')
    ] = None,
    draws: Annotated[
        int | None, typer.Option(min=1, help="Draws per chain. By default, until converged.")
    ] = None,
    seed: SeedOption = None,
    correction: Annotated[
        str, typer.Option(metavar="NAME", help="For rates of 0 or 1: auto, loglinear, half or none.")
    ] = "auto",
    yes_from: Annotated[
        str | None, typer.Option(metavar="RATING", help='The first rating that is a "yes".')
    ] = None,
    metad_padding: Annotated[
        bool, typer.Option("--metad-padding", help="For meta-d′, add 1/K to each count.")
    ] = False,
    fixed: Annotated[
        str | None,
        typer.Option(metavar="UNITS", help="Test the measures for these very readers, or cases, alone."),
    ] = None,
    pool: PoolOption = False,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The page's heading.")] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also write every figure and table to this folder.")
    ] = None,
    formats: Annotated[
        list[str] | None,
        _several("--format", metavar="NAME", help="Export only svg, pdf, png, csv, xlsx, md or tex."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Analyse data from the reading to the hierarchical fit, as one HTML page (-o report.html)."""
    if hierarchical and no_hierarchical:
        raise InputError("Give either --hierarchical or --no-hierarchical.")
    if formats and export is None:
        raise InputError("--format chooses what --export writes, so name a folder with --export.")
    if not (output or export or as_json):
        if _PAGE.exists():
            raise InputError(f"{_PAGE} exists and was left as it is. To replace it, pass -o {_PAGE}.")
        output = [_PAGE]

    from dprime.inference.setup import opened
    from dprime.reporting import report as make_report
    from dprime.reporting.export import check_export

    options = model_settings(dist, threshold_type, option) | ({"intensity": intensity} if intensity else {})
    data = opened(source.read, options)
    if export is not None:
        check_export(data.account, export, formats)
    result = make_report(
        data,
        by=by,
        bias_by=bias_by,
        strength_by=strength_by,
        intensity=intensity,
        models=model,
        options=options,
        restrict=restrict,
        hierarchical=hierarchical or not no_hierarchical,
        formulas=formula,
        priors=prior,
        draws=draws,
        correction=correction,
        yes_from=yes_from,
        metad_padding=metad_padding,
        fixed=fixed,
        pool=pool,
        title=title,
        seed=seed,
    )
    show(result, as_json, output)
    if export is not None:
        print(f"Wrote {len(result.export(export, formats))} files to {export}", file=sys.stderr)
