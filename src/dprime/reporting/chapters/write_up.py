"""The text for a paper."""

from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Block, Chapter, Heading, Items, Paragraph
from dprime.reporting.paper.methods import methods
from dprime.reporting.paper.results import results


def chapter(analyses: Analyses) -> Chapter:
    paragraph, references = methods(analyses)
    blocks: tuple[Block, ...] = (
        Paragraph("A draft to edit for a paper. It holds this report’s numbers.", "note lead"),
        Heading("Methods"),
        Paragraph(paragraph, "prose"),
        Heading("Results"),
        *(Paragraph(text, "prose") for text in results(analyses)),
        Heading("References"),
        Items(tuple(references), "references"),
    )
    return Chapter("paper", "Methods and results", blocks)
