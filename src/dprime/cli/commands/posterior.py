from pathlib import Path
from typing import Annotated

import typer

from dprime.cli.design_options import SeedOption
from dprime.cli.option_groups import with_groups
from dprime.cli.posterior_options import Questions
from dprime.cli.printing import JsonOption, OutputOption, show
from dprime.errors import InputError


@with_groups(asked=Questions)
def posterior(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Saved by sample -o FILE.dprime.")],
    asked: Questions,
    priors: Annotated[
        bool, typer.Option("--list-priors", help="List the priors, and answer under them alone.")
    ] = False,
    seed: SeedOption = None,
    as_json: JsonOption = False,
    output: OutputOption = None,
) -> None:
    """Estimates, contrasts and checks of a saved posterior; Bayes factors and cross-validation of several."""
    from dprime.inference.posterior.result import Posterior
    from dprime.output.saving import load

    asked.check_output(output)
    loaded = [load(file) for file in files]
    for file, result in zip(files, loaded, strict=True):
        if not isinstance(result, Posterior):
            raise InputError(f'"{file}" holds no posterior. Save one with: dprime sample DATA -o FILE.dprime')
    if len(loaded) == 1:
        show(asked.answered(loaded[0].priors if priors else loaded[0], seed, alone=True), as_json, output)
        return
    if asked.about_one or asked.plot or asked.save_draws or priors:
        raise InputError(
            "Several files are compared. For estimates, checks, priors, draws or --plot, name one file."
        )
    from dprime.inference.posterior.comparison import compare_posteriors

    stems = [file.stem for file in files]
    names = stems if len(set(stems)) == len(stems) else map(str, files)
    comparison = compare_posteriors(
        dict(zip(names, loaded, strict=True)),
        bayes_factors=asked.bridges or not asked.cross_validate,
        cross_validate=asked.validates or not asked.marginal,
        leave_out=asked.leave_out,
        refits=asked.refits,
        draws=asked.bridge_draws,
        seed=seed,
    )
    show(comparison, as_json, output)
