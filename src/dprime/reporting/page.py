"""The chapters as one HTML page, which loads nothing and runs no script."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

import dprime
from dprime.data.account import counted
from dprime.errors import listing
from dprime.output.figures.style import rendered
from dprime.output.html import table_html
from dprime.output.spreadsheets import csv_bytes
from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Chapter, Figure, Pictures, ReportTable

_PIXELS_PER_INCH = 112  # a figure of a journal's page width fills the column
_LONG_WORD = 16
_RASTER_DPI = 150  # of what is too dense for vectors, such as traces


def _address(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def picture(block: Figure) -> dict[str, object]:
    figure = block.draw()
    width, height = (round(inches * _PIXELS_PER_INCH) for inches in figure.get_size_inches())
    return {
        "src": _address(rendered(figure, "svg", dpi=_RASTER_DPI), "image/svg+xml"),
        "width": width,
        "height": height,
    }


def _csv(block: ReportTable) -> str:
    return _address(csv_bytes(block.frame), "text/csv")


def _with_options(text: str) -> Markup:
    """An option such as --bias-by is set as code, and so is not broken at its hyphens."""
    return Markup(re.sub(r"(?<![\w-])--[a-z][a-z-]*", r"<code>\g<0></code>", str(escape(text))))


def _table(frame: pd.DataFrame) -> Markup:
    """A long label may break, at an underscore if it can, and so never pushes columns off the paper."""

    def breakable(word: re.Match[str]) -> str:
        return f'<span class="breaks">{word[0].replace("_", "_<wbr>")}</span>'

    return Markup(re.sub(rf"[^\s<>]{{{_LONG_WORD},}}(?![^<]*>)", breakable, table_html(frame)))


def _source(analyses: Analyses) -> str:
    """The data's name."""
    account = analyses.data.account
    names = [Path(source).resolve().name for source in account.sources if source != "-"]
    if len(names) == len(account.files) <= 2:
        return listing(names)
    return counted(len(account.files), "file") + (f" in {names[0]}" if len(names) == 1 else "")


def page(analyses: Analyses, chapters: Sequence[Chapter], drawn: Pictures) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    templates.filters |= {
        "kind": lambda block: type(block).__name__,
        "address": _address,
        "image": lambda block: drawn.get(block.name) or picture(block),
        "csv": _csv,
        "prose": _with_options,
        "table": _table,
    }
    source = _source(analyses)
    return templates.get_template("page.html").render(
        title=analyses.settings.title or (f"Report on {source or counted(analyses.data.trials, 'trial')}"),
        source=source if analyses.settings.title else "",
        version=dprime.__version__,
        chapters=chapters,
    )
