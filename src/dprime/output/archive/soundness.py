"""What must hold of loaded parts before they index memory or size an array."""

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.data.trials import Table
from dprime.inference.fits import Fits
from dprime.inference.ml.estimates import Estimates
from dprime.inference.posterior.result import Posterior


def _are_indices(values: np.ndarray, length: int, bound: float) -> bool:
    fits = values.dtype.kind in "iu" and values.shape[:1] == (length,)
    return fits and (not values.size or (values.min() >= 0 and values.max() < bound))


def _is_sound(part: object) -> bool:
    match part:
        case Data(rows=pd.DataFrame() as rows):
            return (
                _are_indices(part.category, len(rows), len(part.categories))
                and _are_indices(part.count, len(rows), np.inf)
                and part.participant in (None, *rows)
            )
        case Table(cells=pd.DataFrame() as cells):
            return part.counts.ndim == 2 and _are_indices(part.counts, len(cells), np.inf)
        case Estimates():
            arrays = (part.value, part.se, part.lower, part.upper, part.present, part.profiled)
            return {array.shape for array in arrays} == {(len(part.value), len(part.names))}
        case Fits():
            per_fit = (part.notes, part.kernel, part.g2, part.df, part.estimates.value, part.thresholds.value)
            return (
                _are_indices(part.group, len(part.table.cells), len(part))
                and part.probabilities.shape == part.table.counts.shape
                and {len(values) for values in (*per_fit, part.n_parameters)} == {len(part)}
            )
        case Posterior():
            shapes = {values.shape for values in part.statistics.values()}
            size = part.problem.hierarchy.size
            return part.draws.dtype == np.float64 and {(*shape, size) for shape in shapes} == {
                part.draws.shape
            }
    return not isinstance(part, Data | Table)


def check_parts(part: object) -> None:
    if not _is_sound(part):
        raise ValueError(f"the parts of its {type(part).__name__} do not fit together")
