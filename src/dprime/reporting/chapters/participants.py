"""Each participant's ROC, and their numbers as files."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from dprime.inference.comparison.result import Comparison
from dprime.inference.posterior.estimates import side_by_side
from dprime.output.figures import kinds
from dprime.output.figures.fitted import grid_parts
from dprime.output.figures.grid import pages
from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Block, Chapter, Figure, Paragraph, ReportTable, figure_in_parts
from dprime.reporting.chapters.data import count_table

MAX_PAGES = 40


def rocs(analyses: Analyses) -> Sequence[Block]:
    """A model file has categories of its own and no ROC curve, so then the points stand alone."""
    if "grid" in kinds(analyses.fits):
        draw, curves = (
            partial(analyses.fits.plot, "grid"),
            f", with the curve that {analyses.model} fits to it",
        )
        panels = len(grid_parts(analyses.fits, None)[0])
    elif analyses.data.task.has_roc:
        draw, curves = partial(analyses.data.plot, "grid", by=analyses.factors), ""
        panels = analyses.study.participants
    else:
        draw = partial(analyses.fits.plot, "estimates")
        return [
            Figure(
                "participants", f"Each participant’s maximum-likelihood estimates of {analyses.model}.", draw
            )
        ]
    if pages(panels) > MAX_PAGES:
        return [
            Paragraph(f"The {panels:,} ROCs are left out, as they would fill more than {MAX_PAGES} pages.")
        ]
    draws = [partial(draw, page=page + 1) for page in range(pages(panels))]
    return figure_in_parts("participants", f"Each participant’s ROC{curves}", draws)


def _each_fit(comparison: Comparison) -> pd.DataFrame:
    """Without each fit's p, whose simulation for every rival would be most of a report's work."""
    names = ("status", "n_parameters", "loglik", "g2", "df", "aic", "bic")
    parts = (
        side_by_side({"model": name}, fits.groups, pd.DataFrame({one: getattr(fits, one) for one in names}))
        for name, fits in zip(comparison.names, comparison.fits, strict=True)
    )
    return pd.concat(parts, ignore_index=True)


def chapter(analyses: Analyses) -> Chapter | None:
    data, study = analyses.data, analyses.study
    if study.participant is None or not analyses.is_individual:
        return None
    files = {"counts": ("Counts.", count_table(data, [study.participant, *study.columns()]))}
    if analyses.measures is not None:
        files["measures"] = "Every classical measure, with its standard error.", analyses.measures.to_frame()
    files["estimates"] = (
        f"Maximum-likelihood estimates of {analyses.model}, with their status.",
        analyses.fits.to_frame(),
    )
    if analyses.has_contest:
        files["fit"] = "Each model’s fit and information criteria.", _each_fit(analyses.comparison)
    blocks: list[Block] = [
        *rocs(analyses),
        *(ReportTable(f"participant-{name}", *content, shown=False) for name, content in files.items()),
    ]
    return Chapter("participants", "Each participant", tuple(blocks))
