from itertools import product

import numpy as np
import pandas as pd
import pytest

from dprime.data.dataset import Data
from dprime.data.tables.labels import labelled
from dprime.formulas.binding import bind
from dprime.formulas.specification import specify
from dprime.models.registry import get_model
from dprime.tasks.detection import detection_categories
from dprime.tasks.registry import task_for

LEVELS = {
    "participant": ["012", "12", "p3", "p4"],
    "a": ["deep", "shallow"],
    "b": ["u", "v", "w"],
    "c": ["no", "yes"],
    "percent old": ["10", "25", "50", "90"],
}


@pytest.fixture(scope="session")
def data():
    """Simulated four-point ratings in a full factorial design, with two covariates."""
    rng = np.random.default_rng(1)
    grid = np.array(list(product(*(range(len(labels)) for labels in LEVELS.values()))) * 2)
    rows = pd.DataFrame(
        {name: labelled(grid[:, i], labels) for i, (name, labels) in enumerate(LEVELS.items())}
    )
    rows["study"] = labelled(grid[:, 0] // 2, ["one", "two"])
    rows["x"], rows["z"] = rng.uniform(200, 900, len(rows)), rng.normal(3, 1, len(rows))
    categories = rng.integers(8, size=len(rows))
    return Data(rows, categories, np.ones(len(rows), int), task_for(detection_categories(4)), "participant")


@pytest.fixture(scope="session")
def build(data):
    """From formulas to a specification, its cells and its design."""

    def run(formulas, restrictions=(), hierarchical=True):
        specification = specify(get_model("evsd"), data, formulas, restrictions, hierarchical=hierarchical)
        cells = data.tabulate(specification.columns).cells
        return specification, cells, bind(specification, cells)

    return run
