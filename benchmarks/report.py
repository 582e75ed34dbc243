"""Whole reports, from starting the process to the written page, beside PyMC on the Bröder data."""

import os
import tempfile
from operator import attrgetter
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.peers import DATA, run_peer
from benchmarks.processes import Usage, run_command
from dprime.data.example import example

_BROEDER = [DATA / "broeder2009_yesno_bias.csv", "--bias-by", "percent_old"]
_CRITERION = "criterion ~ 0 + C(percent_old) + (1 | participant)"
_PEERS_MODEL = ["--hierarchical", "uvsd", "-f", "sdratio ~ 1", "-f", _CRITERION]
_TREE = ["--model", DATA / "models" / "2htsm.eqn", "--restrict", "D1 = D2 = D3; d1 = d2; a = g"]
_AGAINST_PYMC = {"Bröder": _BROEDER, "Bröder, sampling PyMC's model": _BROEDER + _PEERS_MODEL}
_OTHERS = {
    "one 2 × 2 table": ["--counts", "75,25,30,20"],
    "the simulated example": [example()],
    "Arnold": [DATA / "arnold2013_source_monitoring.csv", "--by", "group", *_TREE],
    "Pratte": [DATA / "pratte2010_rating_trials.csv"],
    "Hellmann": [DATA / "hellmann2023_confidence_trials.csv", "--signal", "90", "--strength-by", "soa_ms"],
    "Franken": [DATA / "franken1992_readers.csv", "--by", "treatment"],
    "Klauer": [DATA / "klauer2015_roc6.csv"],
}


def _with_items(people: int = 100, items: int = 300) -> pd.DataFrame:
    """Simulated ratings in a 2 × 3 design. Items rotate through its cells, and through old and new."""
    rng = np.random.default_rng(1)
    person, item = np.divmod(np.arange(people * items), items)
    cell, is_old = np.divmod((person + item) % 12, 2)
    delay, depth = np.divmod(cell, 2)
    d = 1.2 + 0.3 * depth + 0.15 * delay + rng.normal(0, 0.15, (people, 6))[person, cell]
    d += rng.normal(0, 0.4, people)[person] + rng.normal(0, 0.3, items)[item]
    bias = rng.normal(0, 0.3, people)[person] + rng.normal(0, 0.25, items)[item]
    evidence = bias + rng.normal(is_old * d, 1 + 0.25 * is_old)
    return pd.DataFrame(
        {
            "participant": person,
            "item": item,
            "depth": np.array(["shallow", "deep"])[depth],
            "delay": np.array(["week", "day", "hour"])[delay],
            "stimulus": np.array(["new", "old"])[is_old],
            "rating": 1 + np.digitize(evidence, [-0.5, 0.1, 0.6, 1.1, 1.7]),
        }
    )


def _usage(arguments: list, seed: int = 1) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        return run_command("report", *arguments, "--seed", seed, "-o", Path(folder, "report.html"))


def _row(case: str, usage: Usage) -> dict:
    return {"case": case, "seconds": round(usage.seconds, 2), "peak MB": round(usage.megabytes)}


def _first_after_installing(arguments: list) -> Usage:
    """Without compiled loops, and without Matplotlib's list of fonts."""
    with (
        tempfile.TemporaryDirectory() as empty,
        patch.dict(os.environ, DPRIME_CACHE=empty, MPLCONFIGDIR=empty),
    ):
        return _usage(arguments)


def run() -> list[dict]:
    _usage(_OTHERS["the simulated example"])  # fills the cache of compiled loops
    peer = run_peer("DPRIME_PYMC_PYTHON", "run_pymc.py", "yesno")
    pymc, rows = peer["compile_s"] + peer["sample_s"], []
    for case, arguments in _AGAINST_PYMC.items():
        _, median, _ = sorted((_usage(arguments, seed) for seed in (1, 2, 3)), key=attrgetter("seconds"))
        against = {"PyMC seconds": round(pymc, 2), "ratio": round(pymc / median.seconds, 1)}
        rows.append(_row(case, median) | against)
    rows += [_row(case, _usage(arguments)) for case, arguments in _OTHERS.items()]
    rows.append(_row("Klauer, the first after installing", _first_after_installing(_OTHERS["Klauer"])))
    with tempfile.TemporaryDirectory() as folder:
        _with_items().to_csv(trials := Path(folder, "trials.csv"), index=False)
        usage = _usage([trials, "--by", "depth", "--by", "delay"])
    return [*rows, _row("100 participants, 2 × 3, 300 items (simulated)", usage)]
