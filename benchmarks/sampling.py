"""Effective draws per second, beside hand-tuned PyMC and Stan. Each figure is the median of five seeds."""

import json
import os
import subprocess
import sys
import time
from statistics import median

from benchmarks.peers import DATA, run_peer
from benchmarks.workloads import PUBLIC

SEEDS = (1, 2, 3, 4, 5)


def _ours(name: str, seed: int, *options: str) -> dict:
    command = [sys.executable, "-m", "dprime", "sample", *PUBLIC[name].arguments(DATA), "--seed", str(seed)]
    began = time.perf_counter()
    result = json.loads(subprocess.check_output([*command, *options, "--json"]))
    seconds = time.perf_counter() - began
    ess = min(row["ess_bulk"] for row in result["coefficients"] if row["kind"] != "cor")
    return {"rate": ess / result["seconds"]["sample"], "whole": seconds, "divergences": result["divergences"]}


def _peer(name: str, seed: int, peer: str) -> dict:
    if peer == "PyMC":
        result = run_peer("DPRIME_PYMC_PYTHON", "run_pymc.py", name, "--seed", seed)
    else:
        form = [] if name == "tree" else ["--centred"]  # whichever is faster
        result = run_peer("DPRIME_STAN_PYTHON", "run_stan.py", name, "--seed", seed, *form)
    # In the peer's favour, its warm-up shrinks with its draws to the 1,000 effective ones that are needed.
    whole = result["process_s"] - result["sample_s"] + 1000 / result["ess_per_s"]
    return {"rate": result["ess_per_s"], "whole": whole}


def _medians(runs: list[dict]) -> dict:
    return {key: median(run[key] for run in runs) for key in runs[0]}


def run() -> list[dict]:
    rows = []
    peers = ["PyMC", *(["Stan"] if "DPRIME_STAN_PYTHON" in os.environ else [])]
    _ours("yesno", 1)  # so that the one-off compiling after installation is done
    for name in os.environ.get("DPRIME_WORKLOADS", ",".join(PUBLIC)).split(","):
        theirs = {peer: _medians([_peer(name, seed, peer) for seed in SEEDS]) for peer in peers}
        fixed = [_ours(name, seed, "--draws", "1000") for seed in SEEDS]
        default = [_ours(name, seed) for seed in SEEDS]
        best = max(figures["rate"] for figures in theirs.values())
        quickest = min(figures["whole"] for figures in theirs.values())
        rows.append(
            {
                "workload": name,
                "ESS/s": _medians(fixed)["rate"],
                **{f"{peer} ESS/s": figures["rate"] for peer, figures in theirs.items()},
                "ratio": _medians(fixed)["rate"] / best,
                "ratio, default length": _medians(default)["rate"] / best,
                "s to 1,000 ESS": _medians(default)["whole"],
                "best peer's s": quickest,
                "ratio of s": quickest / _medians(default)["whole"],
                "divergences": sum(run["divergences"] for run in fixed + default),
            }
        )
    return rows
