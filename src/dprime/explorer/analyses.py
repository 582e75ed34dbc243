"""A whole study: the rivals' fits to every participant, and the report. Both come from `dprime.report`."""

import shutil
from collections.abc import Mapping
from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dprime.explorer.pages import Page
from dprime.explorer.reading import group_name
from dprime.explorer.requests import ReportRequest, RestrictedRequest
from dprime.explorer.sources import DataSource
from dprime.inference.comparison.rivals import Rival
from dprime.inference.fits import Fits
from dprime.output.strict_json import plain
from dprime.progress import Reporter
from dprime.reporting import Report, report

PAGE = "report.html"
_PER_GROUP = ["status", "g2", "df", "p", "aic", "bic"]


@dataclass(frozen=True, eq=False)
class FinishedReport:
    files: dict[str, bytes]
    command: str
    code: str


def compared(
    asked: ReportRequest, pages: Mapping[str, Page], source: DataSource, _folder: Path, progress: Reporter
) -> dict[str, Any]:
    """The rivals side by side, and each one's fit to each group."""
    progress("Reading the data", 0, 0)
    data = source.read(asked.study.reading)
    progress("Fitting the rivals", 0, 0)
    comparison = _report(data, asked.model_copy(update={"hierarchical": False}), pages).comparison
    groups = [{name: str(value) for name, value in one.items()} for one in comparison.fits[0].labels]
    rows, size = comparison.per_group().iloc[:, len(comparison.by) :][_PER_GROUP], len(comparison.names)
    totals = comparison.to_frame().to_dict("records")
    rivals = [
        totals[place] | _estimates(fits) | {"fits": rows[place::size].to_dict("list")}
        for place, fits in enumerate(comparison.fits)
    ]
    left_out = [f"{name} is left out: {reason}" for name, reason in comparison.left_out.items()]
    return plain(
        {
            "groups": [{"label": group_name(labels), "group": labels} for labels in groups],
            "rivals": rivals,
            "notes": [*comparison.notes, *left_out],
        }
    )


def _estimates(fits: Fits) -> dict[str, Any]:
    gaps = {parameter.name for parameter in fits.specification.model.parameters if parameter.is_log_width}
    columns = zip(fits.estimates.names, fits.estimates.value.T.tolist(), strict=True)
    return {"estimates": [column for column in columns if column[0] not in gaps], "notes": fits.notes}


def _report(
    data: Any, asked: ReportRequest, pages: Mapping[str, Page], files: Mapping[str, str] = {}
) -> Report:
    """`files` has, by page, the model files that are at hand."""

    def rival(entry: RestrictedRequest) -> Rival:
        model = files.get(entry.model) or entry.model_for_data(pages)
        return Rival(model, *entry.statements(entry.chosen_model(pages)))

    return report(
        data,
        models=[rival(entry) for entry in asked.rivals] or None,
        hierarchical=chosen if isinstance(chosen := asked.hierarchical, bool) else rival(chosen),
        **asked.study.model_dump(exclude={"reading"}),
    )


def reported(
    asked: ReportRequest, pages: Mapping[str, Page], source: DataSource, folder: Path, progress: Reporter
) -> FinishedReport:
    """For a process of its own: it changes folders, so that the command names files as the user does."""
    progress("Reading the data", 0, 0)
    with chdir(source.folder):
        data = replace(source, folder=Path()).read(asked.study.reading)
    progress("Fitting the rivals", 0, 0)
    uploaded = {str(page.source): page for page in pages.values() if page.content}
    for name, page in uploaded.items():
        (folder / name).write_bytes(page.content or b"")
    files = {page.id: page.source for page in (uploaded or pages).values() if page.source}
    with chdir(folder if uploaded else Path()):
        result = _report(data, asked, pages, files)
    progress("Drawing the page", 0, 0)
    with chdir(source.folder):
        result.save(folder / "report.dprime")
        result.export(folder / "export", ["csv", "xlsx"])
        shutil.make_archive(str(folder / "report-tables"), "zip", folder / "export")
        saved = {name: (folder / name).read_bytes() for name in ("report-tables.zip", "report.dprime")}
        return FinishedReport({PAGE: result.html.encode(), **saved}, result.command, result.code)
