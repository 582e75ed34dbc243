"""Whole reports, from starting the process to the written page, beside PyMC on the Bröder data."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.peers import DATA, run_peer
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


def _seconds(arguments: list, seed: int = 1) -> float:
    with tempfile.TemporaryDirectory() as folder:
        words = [*arguments, "--seed", seed, "-o", Path(folder, "report.html")]
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "dprime", "report", *map(str, words)], capture_output=True, check=True
        )
        return time.perf_counter() - began


def run() -> list[dict]:
    _seconds(_BROEDER)  # the first run after installing fills the cache of compiled loops
    peer = run_peer("DPRIME_PYMC_PYTHON", "run_pymc.py", "yesno")
    pymc, rows = peer["compile_s"] + peer["sample_s"], []
    for case, arguments in _AGAINST_PYMC.items():
        seconds = statistics.median(_seconds(arguments, seed) for seed in (1, 2, 3))
        rows.append(
            {
                "case": case,
                "seconds": round(seconds, 2),
                "PyMC seconds": round(pymc, 2),
                "ratio": round(pymc / seconds, 1),
            }
        )
    return rows + [
        {"case": case, "seconds": round(_seconds(arguments), 2)} for case, arguments in _OTHERS.items()
    ]
