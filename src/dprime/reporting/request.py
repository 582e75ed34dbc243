"""`report`, from a user's arguments."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from dprime.errors import InputError, on_command_line
from dprime.files import check_destination
from dprime.formulas.syntax import listed
from dprime.inference.setup import Texts, opened, read_as
from dprime.output.formats import EXTENSIONS
from dprime.reporting.ahead import DrawingAhead
from dprime.reporting.result import Report
from dprime.reporting.running import analysed
from dprime.reporting.settings import (
    SEED,
    Settings,
    formula_texts,
    restriction_texts,
    written,
    written_models,
)


def report(
    data: Any,
    output: str | os.PathLike[str] | None = None,
    *,
    by: Texts = (),
    bias_by: Texts = (),
    strength_by: Texts = (),
    intensity: str | None = None,
    models: Any = None,
    options: Mapping[str, Any] | None = None,
    restrict: Any = (),
    hierarchical: Any = True,
    formulas: Texts | Mapping[str, str] = (),
    priors: Texts | Mapping[str, str] = (),
    draws: int | None = None,
    correction: str = "auto",
    yes_from: int | str | None = None,
    metad_padding: bool = False,
    fixed: str | None = None,
    pool: bool = False,
    title: str | None = None,
    seed: int | None = SEED,
    progress: bool = True,
) -> Report:
    """Analyse data from the reading to the hierarchical fit, for one HTML page.

    Args:
        data: What `read` returns, or anything it reads; or hits, misses, false alarms and correct rejections.
        output: An .html file to write, as `Report.save` does.
        by: The columns of the conditions to compare. Participants are always told apart.
        bias_by: Columns with which only the response bias varies, such as payoffs.
        strength_by: Columns with which only sensitivity varies, such as intermixed difficulty.
        intensity: The column of the stimulus's strength. The model is then `psychometric`, unless named.
        models: The rivals, as in `compare`, or one model. By default the usual ones that the data identify.
        options, restrict: For those of the models that have the option or the parameters. The task's measures
            and figures take their options too.
        hierarchical: The model to sample, or False for none. By default, the rival with the lowest AIC.
        formulas, priors, draws: For the hierarchical fit, as in `sample`. A parameter without a formula
            varies with the conditions and over participants.
        correction, yes_from, metad_padding: For the classical measures, as in `measures`.
        fixed: "readers" or "cases": the measures' tests are about these very ones, as in `Measures.contrast`.
        pool: Allow summing over a column whose levels differ in their share of signal trials.
        title: The page's heading.
        seed: Of the sampler and of simulated p values. It is fixed, so the same input gives the same page.
    """
    if output is not None:
        check_destination(Path(output).expanduser(), EXTENSIONS)
    if intensity is not None:
        models, options = models or "psychometric", {**(options or {}), "intensity": intensity}
    rivals = written_models(models)
    chosen = None if isinstance(hierarchical, bool | None) else written(hierarchical)
    settings = Settings(
        by=tuple(map(str, listed(by))),
        bias_by=tuple(map(str, listed(bias_by))),
        strength_by=tuple(map(str, listed(strength_by))),
        models=tuple(rival.text for rival in rivals),
        options={name: str(value) for name, value in (options or {}).items()},
        restrict=restriction_texts(restrict),
        hierarchical=chosen.text if chosen else hierarchical is not False,
        formulas=formula_texts(formulas),
        priors=formula_texts(priors, "Prior"),
        draws=draws,
        correction=correction,
        yes_from=None if yes_from is None else str(yes_from),
        metad_padding=metad_padding,
        fixed=fixed,
        pool=pool,
        title=title,
        seed=SEED if seed is None else seed,
    )
    if not settings.hierarchical and (settings.formulas or settings.priors or draws):
        raise InputError("Formulas, priors and draws are for the hierarchical fit, which is switched off.")
    ahead = DrawingAhead(is_wanted=output is not None or on_command_line.get())
    with ahead.while_waiting():
        read = opened(partial(read_as, data), settings.options)
        found = analysed(read, settings, rivals, chosen, progress, ahead.offer)
    found.pictures.update(ahead.pictures)
    if output is not None:
        found.save(Path(output))
    return found
