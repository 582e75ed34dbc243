"""Stops where files hold the same rows, which would count twice."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from dprime.data.tables.formats import unpacked
from dprime.data.tables.sheet import Sheet
from dprime.errors import InputError, listing

_RUN = 16  # rows in a row that two files do not share by chance, if they are varied
_COMPARED_ROWS = 500


def refuse_twins(paths: Iterable[Path]) -> None:
    """Experiment software often saves one session in two formats."""
    seen: dict[Path, Path] = {}
    for path in paths:
        twin = seen.setdefault(unpacked(path).with_suffix(""), path)
        if twin != path:
            raise InputError(
                f"{twin.name} and {path.name} may hold the same trials. Name the files of one kind, "
                f'as in "{path.parent / ("*" + twin.suffix)}".'
            )


def refuse_merged(sheet: Sheet) -> None:
    """A long file that repeats shorter ones, in their order or in any."""
    sizes = np.diff(sheet.bounds)
    is_long = sizes >= 1.8 * np.sort(sizes)[(len(sizes) - 1) // 2]
    columns = [name for name in sheet.columns if name not in sheet.lacking]
    if not is_long.any() or len(columns) < 2:
        return
    frame, short = sheet.frame[columns], np.flatnonzero(~is_long)
    hashes = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    of_part = np.split(hashes, sheet.bounds[1:-1])
    runs = [_runs(of_part[place][:_COMPARED_ROWS]) for place in short]
    for long in np.flatnonzero(is_long):
        if (
            len(short) > 1
            and sizes[long] == sizes[short].sum() > _RUN
            and _sum(of_part[long]) == _sum(np.concatenate([of_part[place] for place in short]))
        ):
            repeated = list(short)
        else:
            own = pd.Index(_runs(of_part[long]))
            shared = set(own[own.isin(np.concatenate(runs))])
            repeated = [
                place
                for place, one in zip(short, runs, strict=True)
                if len(set(one)) >= _RUN and np.mean([run in shared for run in one]) > 0.7
            ]
        if repeated:
            name = sheet.parts[long]
            alone = (
                f"Name {name} alone, or" if len(repeated) == len(sizes) - 1 else "Name the others alone, or"
            )
            raise InputError(
                f"{name} repeats the rows of {listing((sheet.parts[place] for place in repeated), 4)}, "
                f"so they would count twice. {alone} move it elsewhere."
            )


def _sum(hashes: np.ndarray) -> int:
    return int(hashes.sum())


def _runs(hashes: np.ndarray) -> np.ndarray:
    """A hash of each run of rows."""
    for length in 2 ** np.arange(_RUN.bit_length() - 1):
        hashes = pd.util.hash_array(hashes[:-length]) + hashes[length:]
    return hashes
