"""A finished report: its analyses, and the page, tables and figures made of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from html import escape
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dprime.data.account import InputFile
from dprime.data.dataset import Data
from dprime.errors import unknown
from dprime.files import check_destination
from dprime.inference.comparison.result import Comparison
from dprime.inference.fits import Fits
from dprime.inference.measures import Measures
from dprime.inference.posterior.checks import PredictiveCheck
from dprime.inference.posterior.result import Posterior
from dprime.output.saving import write
from dprime.reporting import blocks
from dprime.reporting.layout import Layout
from dprime.reporting.settings import Settings
from dprime.result import Result, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _part(name: str) -> Any:
    """The modules that present a report import this one."""
    return import_module(f"{__package__}.{name}")


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result):
    """A part that the data do not support is None, and `left_out` says why."""

    data: Data
    settings: Settings
    layout: Layout
    measures: Measures | None  # of each participant in each condition
    comparison: Comparison  # the models, fitted to each participant in each condition
    pooled: Comparison | None  # the same, fitted to the sum over participants
    model: str  # the name of the one that is looked at closely
    posterior: Posterior | None
    left_out: Mapping[str, str]
    model_files: tuple[InputFile, ...]
    enclosed: Mapping[str, str]  # by file name, the models that came from no file

    @property
    def fits(self) -> Fits:
        return self.comparison[self.model]

    @property
    def has_contest(self) -> bool:
        """Whether there are rivals, and the data can tell them apart."""
        testable = bool(self.settings.models) or bool(self.comparison.values("df").any())
        return testable and len(self.comparison.names) > 1

    @property
    def ranking(self) -> list[str]:
        """The models from the lowest summed AIC up; where there is no contest, as they were listed."""
        aic = self.comparison.values("aic").sum(axis=1).round(3) * self.has_contest
        return [self.comparison.names[place] for place in np.argsort(aic, kind="stable")]

    @cached_property
    def check(self) -> PredictiveCheck | None:
        """The posterior predictive check."""
        return None if self.posterior is None else self.posterior.check()

    @cached_property
    def chapters(self) -> list[blocks.Chapter]:
        return _part("chapters").chapters(self)

    def _named(self, kind: type[blocks.ReportTable | blocks.Figure]) -> dict[str, Any]:
        return {b.name: b for chapter in self.chapters for b in chapter.blocks if isinstance(b, kind)}

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, by the name of its exported files."""
        return {name: table.frame.copy() for name, table in self._named(blocks.ReportTable).items()}

    @property
    def figures(self) -> tuple[str, ...]:
        """The names that `plot` takes."""
        return tuple(self._named(blocks.Figure))

    @property
    def text(self) -> str:
        """The methods, results and references, as plain text."""
        methods, references = _part("paper.methods").methods(self)
        return "\n\n".join([methods, *self._results(), "\n".join(references)])

    def _results(self) -> tuple[str, ...]:
        return tuple(paragraph.striptags() for paragraph in _part("paper.results").results(self))

    @property
    def command(self) -> str:
        """The command that makes this report again."""
        return _part("reproduction").command(self)

    @property
    def code(self) -> str:
        """The Python code that makes this report again."""
        return _part("reproduction").code(self)

    @cached_property
    def html(self) -> str:
        return _part("page").page(self)

    def plot(self, kind: str | None = None, **options: Any) -> Figure:
        """One of `figures`; by default the first."""
        figures = self._named(blocks.Figure)
        if kind is not None and kind not in figures:
            raise unknown("figure", kind, figures)
        return figures[kind or next(iter(figures))].draw(**options)

    def save(self, path: str | Path) -> None:
        """Write the page (.html), or as any result does: all of it for `dprime.load` (.dprime), and so on."""
        path = Path(path).expanduser()
        if path.suffix.lower() != ".html":
            return super().save(path)
        check_destination(path, [".html"])
        return write(self, path, self.html.encode())

    def export(self, folder: str | Path, formats: str | Sequence[str] | None = None) -> list[Path]:
        """Write every figure (svg, pdf, png) and table (csv, xlsx, md, tex), or only these formats."""
        return _part("export").export(self, Path(folder), formats)

    def to_frame(self) -> pd.DataFrame:
        """The models' statistics, summed over participants and conditions."""
        return self.comparison.to_frame()

    def to_dict(self) -> dict[str, Any]:
        parts = {
            name: getattr(self, name) for name in ("measures", "comparison", "pooled", "posterior", "check")
        }
        return {
            "data": self.data.account.to_dict(),
            "settings": asdict(self.settings),
            "model": self.model,
            "warnings": _part("chapters.summary").cautions(self),
            "left_out": dict(self.left_out),
            "text": self.text,
            "command": self.command,
            "code": self.code,
            "inputs": _part("reproduction").inputs(self).to_dict("records"),
            **{name: None if part is None else part.to_dict() for name, part in parts.items()},
        }

    def sections(self) -> list[Section]:
        cautions = _part("chapters.summary").cautions(self)
        found = [
            Section("Data", tuple(cautions), self.data.account.sentences()),
            Section("Results", text=self._results()),
        ]
        reasons = tuple(f"{part}: {reason}" for part, reason in self.left_out.items())
        return [*found, Section("Left out", text=reasons)] if reasons else found

    def _repr_html_(self) -> str:
        # In a frame of its own, the page's style does not reach the notebook.
        look = 'sandbox="allow-downloads" style="width: 100%; height: 800px; border: 0"'
        return f'<iframe title="Report" {look} srcdoc="{escape(self.html)}"></iframe>'
