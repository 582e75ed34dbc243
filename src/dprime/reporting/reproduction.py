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
from dprime.reporting.analyses import Analyses

COUNTS_FILE = "counts.csv"
_PAGE = "report.html"
_WIDTH = 96
_FLAGS = {"models": "model", "formulas": "formula", "priors": "prior", "options": "option"}
_TYPED = {"counts": "counts", "noise_counts": "noise", "signal_counts": "signal"}


def _has_source(account: Account) -> bool:
    """Whether the data can be named again, which a data frame or standard input cannot."""
    return bool(_TYPED.keys() & account.options.keys() or (account.sources and "-" not in account.sources))


def _columns(analyses: Analyses) -> list[str]:
    """All that any analysis told apart."""
    data, specifications = analyses.data, [fits.specification for fits in analyses.comparison.fits]
    specifications += [analyses.posterior.specification] if analyses.posterior else []
    named = [data.participant] if data.participant else []
    named += [*filter(None, [analyses.study.item]), *analyses.factors]
    return list(dict.fromkeys([*named, *(column for one in specifications for column in one.columns)]))


def _counts(analyses: Analyses) -> pd.DataFrame:
    """Confidence that was given apart from the answer stays apart, since it decides the usual rivals."""
    data, table = analyses.data, analyses.data.tabulate(_columns(analyses))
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


def enclosures(analyses: Analyses) -> dict[str, bytes]:
    """By name, the inputs that came from no file."""
    files = {name: text.encode() for name, text in analyses.enclosed.items()}
    if not _has_source(analyses.data.account):
        files[COUNTS_FILE] = _counts(analyses).to_csv(index=False, lineterminator="\n").encode()
    return files


def _account(analyses: Analyses) -> Account:
    if _has_source(analyses.data.account):
        return analyses.data.account
    participant = analyses.data.participant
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


def command(analyses: Analyses) -> str:
    """On one line, since shells continue lines in different ways."""
    words = [word for option in _options(analyses.settings.given()) for word in option]
    return shlex.join(["dprime", "report", *_account(analyses).arguments(), *words, "-o", _PAGE])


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


def code(analyses: Analyses) -> str:
    account = _account(analyses)
    if account.sources:
        source = account.sources[0] if len(account.sources) == 1 else account.sources
        reading = _call("data = dp.read", [_literal(source)], account.options)
    else:
        reading = _call("data = dp.from_counts", [], {_TYPED[name]: n for name, n in account.options.items()})
    reporting = _call("report = dp.report", ["data"], analyses.settings.given())
    return "\n".join(["import dprime as dp", "", reading, reporting, f'analyses.save("{_PAGE}")'])


def _names(files: tuple[InputFile, ...]) -> list[str]:
    """Each file's path below the folder that they share, which does not say whose machine this was."""
    paths = [Path(file.path) for file in files]
    if len({path.anchor for path in paths}) != 1:
        return [path.name for path in paths]
    shared = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(shared).as_posix() for path in paths]


def inputs(analyses: Analyses) -> pd.DataFrame:
    rows = [
        (name, file.size, file.sha256 or "changed since it was read")
        for files in (analyses.data.account.files, analyses.model_files)
        for name, file in zip(_names(files), files, strict=True)
    ]
    rows += [
        (name, len(text), hashlib.sha256(text).hexdigest()) for name, text in enclosures(analyses).items()
    ]
    return pd.DataFrame(rows, columns=["file", "bytes", "SHA-256"])
