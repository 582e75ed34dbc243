"""Lineups: fits and the partial area's bootstrap against pyWitness's stated times, and the test's level.

pyWitness's times are CPU seconds on the Palmer data, on a machine where R's ordinal package fitted the Klauer
data in 1.35 s. They are scaled by that loop's time in this run.
"""

from functools import partial

import numpy as np
import pandas as pd

import dprime as dp
from benchmarks.peers import DATA, ordinal_seconds
from benchmarks.timing import median_seconds
from dprime.data.trials import Table
from dprime.inference.differences.statistics import Contrast
from dprime.models.lineup import lineup

STATED = {"independent": 11.0, "ensemble": 15.6, "integration": 26.1}
STATED_BOOTSTRAP, STATED_LOOP = 4.0, 1.35
# Two conditions with one ROC: whether the lineups are fair, the lineups of each kind, and the criteria.
NULLS = {
    "fair": (True, 250, (1.3, 1.3)),
    "fair, small": (True, 50, (1.3, 1.3)),
    "fair, criteria differ": (True, 250, (1.0, 1.6)),
    "designated": (False, 250, (1.3, 1.3)),
    "designated, criteria differ": (False, 250, (1.0, 1.6)),
}


def rejections(case: str, studies: int = 2000, gain: float = 0.0) -> float:
    """The share of simulated studies whose partial areas differ at .05, where d differs by `gain`."""
    fair, trials, criteria = NULLS[case]
    model, rng = lineup(6, 4, fair=fair), np.random.default_rng(1)
    truth = {"d": (1.6, 1.6 + gain), "delta1": -1.1, "delta2": -1.1, "delta3": -1.1} | (
        {} if fair else {"innocent": 0.4}
    )
    cells, p = pd.DataFrame({"group": pd.Categorical(["a", "b"], ordered=True)}), []
    for study in range(studies):
        table = Table(cells, model.random(2, trials, seed=rng, criterion=criteria, **truth))
        data = dp.Data.from_table(table, model.definition.categories)
        found = dp.measures(data, "group", options={"replicates": 200, "seed": study})
        area, bias = np.diff(found["pauc"]), np.diff(found["pauc_bias"])
        p.append(Contrast(area, np.square(found["pauc_se"]).sum().reshape(1, 1)).with_bias(bias).t_test().p)
    return float(np.mean(np.less(p, 0.05)))


def run() -> list[dict]:
    data = dp.read(DATA / "palmer2013_lineups.csv")
    scale = ordinal_seconds()[1] / STATED_LOOP
    jobs = {
        f"fit, {rule}, shared variance": (
            partial(dp.fit, lineup(rule=rule, fair=True, shared_variance=True), data),
            seconds,
        )
        for rule, seconds in STATED.items()
    }
    resample = partial(dp.measures, data, options={"fair": True, "replicates": 200})
    jobs["200 resamples of the partial area"] = resample, STATED_BOOTSTRAP
    rows: list[dict] = []
    for case, (job, stated) in jobs.items():
        ours = median_seconds(job, 21)
        rows.append(
            {"case": case, "seconds": ours, "pyWitness": scale * stated, "ratio": scale * stated / ours}
        )
    return rows + [{"case": f"no difference: {case}", "false positives": rejections(case)} for case in NULLS]
