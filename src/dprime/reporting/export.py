"""Every figure and table of a report, as files in a folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dprime.data.account import Account
from dprime.errors import InputError, unknown
from dprime.formulas.syntax import listed
from dprime.output.latex import as_latex
from dprime.output.markdown import as_markdown
from dprime.output.saving import write
from dprime.output.spreadsheets import csv_bytes, xlsx_bytes
from dprime.reporting.blocks import Block, Chapter, Enclosure, Figure, ReportTable
from dprime.result import Result, Section

_FIGURES = ("svg", "pdf", "png")
_TABLES = ("csv", "xlsx", "md", "tex")


def check_export(account: Account, folder: Path, formats: str | Sequence[str] | None) -> list[str]:
    """The formats that were asked for, once it is clear that the folder may take them."""
    wanted = [word.strip(" .").lower() for text in listed(formats) for word in text.split(",")]
    for name in wanted:
        if name not in _FIGURES + _TABLES:
            raise unknown("format", name, _FIGURES + _TABLES)
    folder = folder.expanduser()
    if folder.exists() and not folder.is_dir():
        raise InputError(f'"{folder}" is a file, and figures and tables are exported to a folder.')
    for source in account.sources:
        if folder.resolve().is_relative_to(Path(source).expanduser().resolve()):
            raise InputError(
                f'"{folder}" lies in the data\'s folder "{source}", where its tables would later be read as '
                "data. Export to a folder outside it."
            )
    return wanted or [*_FIGURES, *_TABLES]


def _table_bytes(table: ReportTable, extension: str) -> bytes:
    if extension == "csv":
        return csv_bytes(table.frame)
    if extension == "xlsx":
        return xlsx_bytes({"Table": table.frame})
    section = Section(table.caption, text=(table.note,) if table.note else (), table=table.printed)
    return (as_markdown if extension == "md" else as_latex)([section]).encode()


def _files(block: Block, formats: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    if isinstance(block, ReportTable):
        # The long tables are for further analysis, and would fit no page.
        suitable = _TABLES if block.shown else _TABLES[:2]
        yield from ((f"tables/{block.name}.{e}", _table_bytes(block, e)) for e in suitable if e in formats)
    elif isinstance(block, Figure) and (wanted := [e for e in _FIGURES if e in formats]):
        from dprime.output.figures.style import rendered

        figure = block.draw()
        yield from (
            (f"figures/{block.name}.{extension}", rendered(figure, extension)) for extension in wanted
        )
    elif isinstance(block, Enclosure):
        yield block.name, block.content


def export(result: Result, chapters: Sequence[Chapter], folder: Path, wanted: Sequence[str]) -> list[Path]:
    written = []
    for block in (block for chapter in chapters for block in chapter.blocks):
        for name, content in _files(block, wanted):
            path = folder.expanduser() / name
            path.parent.mkdir(parents=True, exist_ok=True)
            write(result, path, content)
            written.append(path)
    return written
