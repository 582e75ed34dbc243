"""A finished report: its analyses, and the page, tables and figures made of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from dprime.errors import unknown
from dprime.files import check_destination
from dprime.output.saving import write
from dprime.reporting import blocks, reproduction
from dprime.reporting.analyses import Analyses
from dprime.reporting.export import check_export, export
from dprime.reporting.paper.methods import methods
from dprime.reporting.paper.results import results
from dprime.result import Result, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Report(Analyses, Result):
    """The analyses, with the page, text, tables and figures that are made of them."""

    @cached_property
    def chapters(self) -> list[blocks.Chapter]:
        from dprime.reporting.chapters import chapters  # and with them Matplotlib

        return chapters(self)

    @cached_property
    def pictures(self) -> blocks.Pictures:
        """Those of the page that were drawn while the analyses ran."""
        return {}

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
        paragraph, references = methods(self)
        return "\n\n".join([self.in_own_words(paragraph), *self._results(), "\n".join(references)])

    def _results(self) -> tuple[str, ...]:
        return tuple(self.in_own_words(paragraph.striptags()) for paragraph in results(self))

    @property
    def command(self) -> str:
        """The command that makes this report again."""
        return reproduction.command(self)

    @property
    def code(self) -> str:
        """The Python code that makes this report again."""
        return reproduction.code(self)

    @cached_property
    def html(self) -> str:
        from dprime.reporting.page import page

        return page(self, self.chapters, self.pictures)

    def plot(self, kind: str | None = None, **options: Any) -> Figure:
        """One of `figures`; by default the first."""
        figures = self._named(blocks.Figure)
        if kind is not None and kind not in figures:
            raise unknown("figure", kind, figures)
        return figures[kind or next(iter(figures))].draw(**options)

    def save(self, path: str | Path, *, keep: str | Sequence[str] = ()) -> None:
        """Write the page (.html), or as any result does: all of it for `dprime.load` (.dprime), and so on."""
        path = Path(path).expanduser()
        if path.suffix.lower() != ".html":
            return super().save(path, keep=keep)
        check_destination(path, [".html"])
        return write(self, path, self.html.encode())

    def export(self, folder: str | Path, formats: str | Sequence[str] | None = None) -> list[Path]:
        """Write every figure (svg, pdf, png) and table (csv, xlsx, md, tex), or only these formats."""
        return export(
            self, self.chapters, Path(folder), check_export(self.data.account, Path(folder), formats)
        )

    def to_frame(self) -> pd.DataFrame:
        """The models' statistics, summed over participants and conditions."""
        return self.comparison.to_frame()

    def to_dict(self) -> dict[str, Any]:
        from dprime.reporting.chapters.summary import cautions

        parts = {
            name: getattr(self, name) for name in ("measures", "comparison", "pooled", "posterior", "check")
        }
        return {
            "data": self.data.account.to_dict(),
            "settings": asdict(self.settings),
            "study": self.study.to_dict(),
            "model": self.model,
            "warnings": cautions(self),
            "left_out": dict(self.left_out),
            "text": self.text,
            "command": self.command,
            "code": self.code,
            "inputs": reproduction.inputs(self).to_dict("records"),
            **{name: None if part is None else part.to_dict() for name, part in parts.items()},
        }

    def sections(self) -> list[Section]:
        from dprime.reporting.chapters.summary import cautions

        found = [
            Section("Data", tuple(cautions(self)), self.data.account.sentences()),
            Section("Results", text=self._results()),
        ]
        reasons = tuple(f"{part}: {reason}" for part, reason in self.left_out.items())
        return [*found, Section("Left out", text=reasons)] if reasons else found

    def _repr_html_(self) -> str:
        # In a frame of its own, the page's style does not reach the notebook.
        look = 'sandbox="allow-downloads" style="width: 100%; height: 800px; border: 0"'
        return f'<iframe title="Report" {look} srcdoc="{escape(self.html)}"></iframe>'
