"""Each participant's ROC, and their numbers as files."""

from collections.abc import Sequence
from functools import partial

from dprime.data.summary import count_frame
from dprime.output.figures import kinds
from dprime.output.figures.fitted import grid_parts
from dprime.output.figures.grid import pages
from dprime.reporting.blocks import Block, Chapter, Figure, Paragraph, ReportTable, figure_in_parts
from dprime.reporting.result import Report

MAX_PAGES = 40


def _rocs(report: Report) -> Sequence[Block]:
    """A model file has categories of its own and no ROC curve, so then the points stand alone."""
    if "grid" in kinds(report.fits):
        draw, curves = partial(report.fits.plot, "grid"), f", with the curve that {report.model} fits to it"
        panels = len(grid_parts(report.fits, None)[0])
    elif report.data.ratings:
        draw, curves = partial(report.data.plot, "grid", by=report.layout.factors), ""
        panels = report.layout.participants
    else:
        draw = partial(report.fits.plot, "estimates")
        return [
            Figure(
                "participants", f"Each participant’s maximum-likelihood estimates of {report.model}.", draw
            )
        ]
    if pages(panels) > MAX_PAGES:
        return [
            Paragraph(f"The {panels:,} ROCs are left out, as they would fill more than {MAX_PAGES} pages.")
        ]
    draws = [partial(draw, page=page + 1) for page in range(pages(panels))]
    return figure_in_parts("participants", f"Each participant’s ROC{curves}", draws)


def chapter(report: Report) -> Chapter | None:
    data, layout = report.data, report.layout
    if layout.participant is None:
        return None
    files = {"counts": ("Counts.", count_frame(data, data.tabulate([layout.participant, *layout.factors])))}
    if report.measures is not None:
        files["measures"] = "Every classical measure, with its standard error.", report.measures.to_frame()
    files["estimates"] = (
        f"Maximum-likelihood estimates of {report.model}, with their status.",
        report.fits.to_frame(),
    )
    if report.has_contest:
        files["fit"] = "Each model’s fit and information criteria.", report.comparison.per_group()
    blocks: list[Block] = [
        *_rocs(report),
        *(ReportTable(f"participant-{name}", *content, shown=False) for name, content in files.items()),
    ]
    return Chapter("participants", "Each participant", tuple(blocks))
