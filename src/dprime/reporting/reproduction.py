"""The command and the code that make a report again, and the files that they read."""

import hashlib
import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.account import Account, InputFile
from dprime.data.summary import count_frame
from dprime.reporting.result import Report

COUNTS_FILE = "counts.csv"
_PAGE = "report.html"
_WIDTH = 96
_FLAGS = {"models": "model", "formulas": "formula", "priors": "prior", "options": "option"}
_TYPED = {"counts": "counts", "noise_counts": "noise", "signal_counts": "signal"}


def _has_source(account: Account) -> bool:
    """Whether the data can be named again, which a data frame or standard input cannot."""
    return bool(_TYPED.keys() & account.options.keys() or (account.sources and "-" not in account.sources))


def _columns(report: Report) -> list[str]:
    """All that any analysis told apart."""
    data, specifications = report.data, [fits.specification for fits in report.comparison.fits]
    specifications += [report.posterior.specification] if report.posterior else []
    named = [data.participant] if data.participant else []
    named += map(data.column, (*report.settings.by, *report.settings.bias_by))
    return list(dict.fromkeys([*named, *(column for one in specifications for column in one.columns)]))


def _counts(report: Report) -> pd.DataFrame:
    """Confidence that was given apart from the answer stays apart, since it decides the usual rivals."""
    data, table = report.data, report.data.tabulate(_columns(report))
    if not (data.ratings and data.account.has_confidence):
        return count_frame(data, table)
    cell, stimulus, rating = np.indices((len(table.cells), 2, data.ratings)).reshape(3, -1)
    side = rating - (data.ratings - 1) / 2
    answers = {
        "stimulus": np.where(stimulus, "signal", "noise"),
        "response": np.where(side > 0, "yes", "no"),
        "confidence": np.ceil(np.abs(side)).astype(int),
        "count": table.counts.ravel(),
    }
    return pd.concat([table.cells.iloc[cell].reset_index(drop=True), pd.DataFrame(answers)], axis=1)


def enclosures(report: Report) -> dict[str, bytes]:
    """By name, the inputs that came from no file."""
    files = {name: text.encode() for name, text in report.enclosed.items()}
    if not _has_source(report.data.account):
        files[COUNTS_FILE] = _counts(report).to_csv(index=False, lineterminator="\n").encode()
    return files


def _account(report: Report) -> Account:
    if _has_source(report.data.account):
        return report.data.account
    participant = report.data.participant
    options = {} if participant in (None, "participant") else {"participant": participant}
    return Account(0, 0, sources=(COUNTS_FILE,), options=options)


def _options(keywords: dict[str, Any]) -> Iterator[list[str]]:
    for name, value in keywords.items():
        flag = _FLAGS.get(name, name).replace("_", "-")
        if isinstance(value, bool):
            yield [f"--{flag}" if value else f"--no-{flag}"]
        elif isinstance(value, dict):
            yield from ([f"--{flag}", f"{key}={setting}"] for key, setting in value.items())
        else:
            yield from ([f"--{flag}", str(one)] for one in (value if isinstance(value, tuple) else [value]))


def command(report: Report) -> str:
    """On one line, since shells continue lines in different ways."""
    words = [word for option in _options(report.settings.given()) for word in option]
    return shlex.join(["dprime", "report", *_account(report).arguments(), *words, "-o", _PAGE])


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_literal(key)}: {_literal(item)}' for key, item in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    text = repr(value)
    return f'"{text[1:-1]}"' if isinstance(value, str) and not set(value) & set("'\"") else text


def _call(start: str, arguments: list[str], keywords: dict[str, Any]) -> str:
    parts = [*arguments, *(f"{name}={_literal(value)}" for name, value in keywords.items())]
    line = f"{start}({', '.join(parts)})"
    return line if len(line) <= _WIDTH else "\n".join([f"{start}(", *(f"    {part}," for part in parts), ")"])


def code(report: Report) -> str:
    account = _account(report)
    if account.sources:
        source = account.sources[0] if len(account.sources) == 1 else account.sources
        reading = _call("data = dp.read", [_literal(source)], account.options)
    else:
        reading = _call("data = dp.from_counts", [], {_TYPED[name]: n for name, n in account.options.items()})
    reporting = _call("report = dp.report", ["data"], report.settings.given())
    return "\n".join(["import dprime as dp", "", reading, reporting, f'report.save("{_PAGE}")'])


def _names(files: tuple[InputFile, ...]) -> list[str]:
    """Each file's path below the folder that they share, which does not say whose machine this was."""
    paths = [Path(file.path) for file in files]
    if len({path.anchor for path in paths}) != 1:
        return [path.name for path in paths]
    shared = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(shared).as_posix() for path in paths]


def inputs(report: Report) -> pd.DataFrame:
    rows = [
        (name, file.size, file.sha256 or "changed since it was read")
        for files in (report.data.account.files, report.model_files)
        for name, file in zip(_names(files), files, strict=True)
    ]
    rows += [(name, len(text), hashlib.sha256(text).hexdigest()) for name, text in enclosures(report).items()]
    return pd.DataFrame(rows, columns=["file", "bytes", "SHA-256"])
