"""Writes the saved results that the tests keep, from simulated data.

    python tests/output/saved/make.py             # adds what is missing from the current version's folder
    python tests/output/saved/make.py --replace   # only while that version is unreleased

Beside each .dprime file lies the table that it gave when it was written.
"""

import json
import shutil
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import dprime as dp
from dprime.inference.posterior.comparison import compare_posteriors
from dprime.models.files import model_from_text
from dprime.output.archive.records import RECORDS, VERSION

FOLDER = Path(__file__).with_name(f"v{VERSION}")
TREE = "5\nold hit D\nold hit (1-D)*g\nold miss (1-D)*(1-g)\nnew fa g\nnew cr (1-g)\n"
QUIETLY = {"seed": 1, "progress": False}
FEW = {"replicates": 20, "jobs": 1, **QUIETLY}


def simulated_counts(participants=("p1", "p2", "p3", "p4"), conditions=("deep", "shallow")):
    random, rows = np.random.default_rng(1), []
    for participant in participants:
        for place, condition in enumerate(conditions):
            values = {"d": 1.4 - 0.15 * place + random.normal(0, 0.2), "sdratio": 1.3}
            counts = dp.uvsd().random(None, 150, seed=random, thresholds=[-0.3, 0.5, 1.2], **values)
            rows += [[participant, condition, *row] for row in zip(("new", "old"), *counts.T, strict=True)]
    return pd.DataFrame(rows, columns=["participant", "condition", "stimulus", "r1", "r2", "r3", "r4"])


def tree_counts():
    counts = dp.get_model("1ht").random(3, 60, seed=1, d=0.5, g=0.3).reshape(3, 4)
    return pd.DataFrame(counts, columns=["cr", "fa", "miss", "hit"]).assign(participant=["a", "b", "c"])


def source_counts():
    """Neither detection data nor yet in any model's categories."""
    counts = np.random.default_rng(1).multinomial(60, [0.4, 0.3, 0.2, 0.05, 0.05], 3)
    return pd.DataFrame(counts, columns=["AA", "AB", "AN", "BA", "BB"]).assign(participant=["a", "b", "c"])


@dp.define_model(dp.real("d"), dp.real("c"), dp.positive("gap"))
def even_steps(d, c, gap):
    def ratings(mean):
        edges = [0, *(dp.pnorm(c + step * gap - mean) for step in (-1, 0, 1)), 1]
        return [edges[k + 1] - edges[k] for k in range(4)]

    return {"noise": ratings(0), "signal": ratings(d)}


def pooled_posterior(model):
    return dp.sample(model, fresh("data"), "* ~ 1", chains=2, draws=150, **QUIETLY)


_MAKERS = {
    "data": lambda: dp.read(simulated_counts()),
    "data-undecided": lambda: dp.read(source_counts()),
    "fits": lambda: dp.fit("uvsd", fresh("data"), "participant", ["d ~ 0 + condition", "* ~ 1"]),
    "fits-ordered": lambda: dp.fit("ght", fresh("data"), restrict="dn < ds"),
    "fits-model-file": lambda: dp.fit(model_from_text("simple.eqn", TREE), tree_counts(), "participant"),
    "fits-own-model": lambda: dp.fit(even_steps, fresh("data"), "condition"),
    "measures": lambda: dp.measures(fresh("data"), by=["participant", "condition"]),
    "measure-contrasts": lambda: fresh("measures").contrast("dprime"),
    "comparison": lambda: dp.compare(["evsd", "uvsd"], fresh("data"), "participant", fia=True, seed=1),
    "posterior": lambda: dp.sample(
        "evsd",
        fresh("data"),
        ["d ~ condition + (1 + condition | participant)", "* ~ 1"],
        priors="d ~ normal(1, 2)",
        chains=2,
        draws=40,
        **QUIETLY,
    ),
    "posterior-estimates": lambda: fresh("posterior").estimates(by="participant"),
    "contrasts": lambda: fresh("posterior").contrast("d"),
    "prior-summary": lambda: fresh("posterior").priors,
    "predictions": lambda: fresh("posterior").predict(draws=10, seed=1),
    "predictive-check": lambda: fresh("posterior").check(draws=10, seed=1),
    "marginal-likelihood": lambda: fresh("posterior-comparison").marginals[0],
    "cross-validation": lambda: fresh("posterior-comparison").validations[0],
    "posterior-comparison": lambda: compare_posteriors(
        [pooled_posterior("evsd"), pooled_posterior("uvsd")], seed=1
    ),
    "bootstrap": lambda: dp.bootstrap("uvsd", fresh("data"), test="sdratio = 1", **FEW),
    "recovery": lambda: dp.recover("1ht", {"d": 0.5}, trials=100, **FEW),
    "power": lambda: dp.power(
        "2ht", {"d": 0.5, "g": 0.6}, test="g = 0.5", trials=[50, 100], ratings=2, **FEW
    ),
    "report": lambda: dp.report(fresh("data"), models=["evsd", "uvsd"], hierarchical=False, progress=False),
    "mimicry": lambda: dp.mimicry(["evsd", "uvsd"], fresh("data"), **FEW),
}
NAMES = tuple(_MAKERS)


@cache
def fresh(name):
    return _MAKERS[name]()


def stored_fields():
    return {name: sorted(RECORDS[name].fields) for name in sorted(RECORDS)}


def main():
    if "--replace" in sys.argv:
        shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(exist_ok=True)
    for name in NAMES:
        if not (FOLDER / f"{name}.dprime").exists():
            fresh(name).save(FOLDER / f"{name}.dprime")
            fresh(name).save(FOLDER / f"{name}.csv")
    lines = [f" {json.dumps(name)}: {json.dumps(names)}" for name, names in stored_fields().items()]
    (FOLDER / "fields.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
