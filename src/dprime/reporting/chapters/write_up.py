"""The text for a paper."""

from dprime.reporting.blocks import Block, Chapter, Heading, Items, Paragraph
from dprime.reporting.paper.methods import methods
from dprime.reporting.paper.results import results
from dprime.reporting.result import Report


def chapter(report: Report) -> Chapter:
    paragraph, references = methods(report)
    blocks: tuple[Block, ...] = (
        Paragraph("A draft to edit for a paper. It holds this report’s numbers.", "note lead"),
        Heading("Methods"),
        Paragraph(paragraph, "prose"),
        Heading("Results"),
        *(Paragraph(text, "prose") for text in results(report)),
        Heading("References"),
        Items(tuple(references), "references"),
    )
    return Chapter("paper", "Methods and results", blocks)
