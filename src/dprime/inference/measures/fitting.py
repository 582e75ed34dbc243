"""Fits a model to every row of a table of counts, for the measures that need one."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.data.tables.labels import labelled
from dprime.data.trials import Table


def fit_rows(
    name: str,
    options: Mapping[str, str],
    counts: np.ndarray,
    wanted: Sequence[str],
    held: Mapping[str, np.ndarray],
) -> tuple[np.ndarray, np.ndarray, Sequence[str]]:
    """The wanted parameters' values and standard errors, each as (names, rows), and each row's status."""
    from dprime.formulas.specification import specify
    from dprime.inference.fit import fit_table
    from dprime.models.registry import get_model

    rows = np.arange(len(counts))
    table = Table(pd.DataFrame({"row": labelled(rows, rows.astype(str))}), counts.reshape(len(rows), -1))
    model = get_model(name, **options)
    data = Data.from_table(table, model.definition.categories)
    specification = specify(model, data, hierarchical=False)
    fits = fit_table(specification, data, ["row"], table=table, held=held, intervals="wald")
    places = [fits.estimates.names.index(one) for one in wanted]
    return fits.estimates.value[:, places].T, fits.estimates.se[:, places].T, fits.status
