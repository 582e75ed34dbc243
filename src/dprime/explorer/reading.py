"""Files to the tables of counts that the page steps through."""

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO
from weakref import WeakSet

import numpy as np

from dprime.data.counting.reading import read
from dprime.data.dataset import Data
from dprime.data.findings import findings
from dprime.data.pooling import base_rates
from dprime.data.roles import with_study
from dprime.errors import InputError, listing, unknown
from dprime.explorer.pages import MAX_RATINGS
from dprime.explorer.requests import MAX_CONDITIONS, ReadRequest
from dprime.inference.setup import matched
from dprime.models.model import Model

MAX_GROUPS = 10_000

_KINDS = {"text": str, "list": list, "flag": bool}
_SWITCHES = ("confidence", "item")  # columns that are found unasked, and that a flag switches off
_folders: WeakSet[TemporaryDirectory[str]] = WeakSet()


# Reads data with these keywords of `dprime.read`, in a model's categories if it has its own.
Reader = Callable[[dict[str, Any], Sequence[str] | None], Data]


@dataclass(frozen=True)
class DataOption:
    """A field of the page's dialog for reading a file."""

    kind: str  # text, list or flag
    name: str
    help: str
    placeholder: str = ""


def keywords(options: dict[str, Any], offered: Sequence[DataOption]) -> dict[str, Any]:
    """The page's data options, as `dprime.read` takes them."""
    kinds = {option.name: _KINDS[option.kind] for option in offered}
    for name, value in options.items():
        if name not in kinds:
            raise unknown("data option", name, kinds)
        if not isinstance(value, kinds[name]):
            raise InputError(f"The data option {name} cannot be {value!r}.")
    given = dict(options)
    switched_off = {name: False for name in _SWITCHES if given.pop(f"no_{name}", False)}
    return given | switched_off


@dataclass(frozen=True)
class Opening:
    """The data that the command line named. The page asks for them, and shows what the reader says."""

    name: str
    read: Reader
    options: dict[str, Any]  # keywords of `dprime.read`
    grouping: dict[str, Any]

    def document(self) -> dict[str, Any]:
        options = {
            f"no_{name}" if value is False else name: value is False or value
            for name, value in self.options.items()
        }
        return {"name": self.name, "settings": {"reading": options, **self.grouping}}


def discard_uploads() -> None:
    """For a process that ends while it reads."""
    for folder in list(_folders):
        folder.cleanup()


def _harmless(name: str) -> str:
    """A file name without folders or wildcards, short enough for any file system."""
    plain = re.sub(r"[^\w .,+()#&=-]", "_", name).encode()[-200:].decode(errors="ignore")
    return plain.strip(". ") or "upload"


@contextmanager
def stored(uploads: Sequence[tuple[str, BinaryIO]]) -> Iterator[Reader]:
    """Reads uploads from temporary files. They keep their names, which can name participants."""
    with (temporary := TemporaryDirectory(prefix="dprime-")) as folder:
        _folders.add(temporary)
        paths = []
        for name, content in uploads:
            path = Path(folder, _harmless(name))
            if path.exists():
                raise InputError(f'Two of the files are called "{path.name}". Rename one.')
            with path.open("wb") as file:
                shutil.copyfileobj(content, file)
            paths.append(str(path))
        try:
            yield lambda options, categories: read(paths, categories=categories, **options)
        except InputError as error:
            raise InputError(re.sub(rf"{re.escape(folder)}[/\\]?", "", str(error))) from None


def read_tables(
    model: Model, reader: Reader, options: dict[str, Any], request: ReadRequest
) -> dict[str, Any]:
    """The counts of each group, and of all together, in the categories of a model of this family."""
    if model.family.from_categories:
        model = model.with_options(**dict.fromkeys(model.family.sizes))
    model, data = matched(model, reader(options, None if model.needs_categories else model.data_categories))
    task = data.task
    if task.has_roc and len(task.answers) > MAX_RATINGS:
        raise InputError(
            f"The data have {task.description}, and the explorer draws up to {MAX_RATINGS}. Use --bins."
        )
    conditions = data.columns(request.conditions or ())
    named = [name.strip() for name in request.by.split(",") if name.strip()]
    by = [name for name in data.columns(named or data.participant) if name not in conditions]
    data = with_study(data, by, bias_by=conditions)
    if not request.pool and (differing := base_rates(data, by + conditions)):
        raise _unequal_base_rates(data, *differing)
    levels = _levels(data, conditions)
    tables = _tables(data, by, conditions) if by else []
    if len(tables) != 1 and (request.pool or not base_rates(data, conditions)):
        tables[:0] = _tables(data, [], conditions)
    return {
        "ratings": len(task.answers) if task.has_roc else None,
        "categories": data.categories,
        "options": {} if task.has_roc else dict(model.options),
        "conditions": levels,
        "tables": tables,
        "columns": [*data.account.roles, *data.rows.columns],
        "account": [*data.account.sentences(), *data.study.sentences()],
        "warnings": findings(data),
    }


def _is_yes_no(data: Data) -> bool:
    return data.task.has_roc and not data.task.is_rated


def _unequal_base_rates(data: Data, column: str, described: str) -> InputError:
    own_criteria = f"give each its own criterion with --conditions {column}, " if _is_yes_no(data) else ""
    return InputError(
        f"{described} Summing over base rates biases the estimate of sensitivity. Step through the levels "
        f"with --by {column}, {own_criteria}or choose --pool to sum all the same."
    )


def _levels(data: Data, conditions: list[str]) -> list[str]:
    if not conditions:
        return [""]
    levels = data.locate(conditions)[0].iloc[:, 0]
    if not _is_yes_no(data):
        raise InputError(
            "--conditions is for yes/no answers. Step through other data's conditions with --by."
        )
    if shared := data.study.shared.get(conditions[0]):
        raise InputError(
            f'The levels of "{conditions[0]}" share one set of {listing(shared)} trials, and so one '
            f"criterion. Step through them with --by {conditions[0]}."
        )
    if len(levels) > MAX_CONDITIONS:
        raise InputError(
            f'Column "{conditions[0]}" has {len(levels):,} levels; --conditions takes up to {MAX_CONDITIONS}.'
        )
    return [str(level) for level in levels]


def _tables(data: Data, by: list[str], conditions: list[str]) -> list[dict[str, Any]]:
    (groups, group), (levels, level) = data.locate(by), data.locate(conditions)
    if len(groups) > MAX_GROUPS:
        raise InputError(f"--by makes {len(groups):,} groups; the explorer takes up to {MAX_GROUPS:,}.")
    counts = np.zeros((len(groups), len(levels), len(data.categories)), np.int64)
    np.add.at(counts, (group, level, data.category), data.count)
    counts = data.with_shared(groups, counts.swapaxes(0, 1)).swapaxes(0, 1)
    labels = [
        ", ".join(f"{column} {value}" for column, value in zip(by, row, strict=True))
        for row in groups.itertuples(index=False)
    ]
    summed = data.summed_over(by + conditions)
    return [
        {"label": label, "counts": table, "summed": f"Summed over {listing(summed)}." if summed else ""}
        for label, table in zip(labels if by else ["All data, summed"], counts.tolist(), strict=True)
    ]
