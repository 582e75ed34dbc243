"""How to make the report again."""

import dprime
from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Block, Chapter, Code, Enclosure, Paragraph, ReportTable
from dprime.reporting.reproduction import code, command_blocks, enclosures, inputs


def chapter(analyses: Analyses) -> Chapter:
    files, enclosed = inputs(analyses), enclosures(analyses)
    where = ", run from the same folder," if len(files) > len(enclosed) else ""
    blocks: list[Block] = [
        Paragraph(f"With dprime {dprime.__version__}, this command{where} makes the report again:"),
        *command_blocks(analyses),
        Paragraph("So does this Python code:"),
        Code(code(analyses)),
    ]
    if enclosed:
        blocks.append(
            Paragraph("Some input came from no file, so this page carries it. Save it under its name first.")
        )
        blocks += [Enclosure(name, content) for name, content in enclosed.items()]
    if len(files):
        blocks.append(ReportTable("inputs", "The input files.", files, look="hashes"))
    return Chapter("reproduce", "Reproduce this report", tuple(blocks))
