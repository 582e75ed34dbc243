"""Psychometric posteriors against psignifit's, whose interpreter DPRIME_PSIGNIFIT_PYTHON names.

`python -m benchmarks.psychometric` checks the coverage of intervals instead.
"""

import json
from pathlib import Path
from time import perf_counter, process_time

import numpy as np
import pandas as pd
from scipy.special import ndtr

import dprime as dp
from benchmarks.peers import run_peer

WIDTH = 3.2897  # psignifit's width, in spreads of the normal
LEVELS = np.array([1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 10]) / 1000
EXAMPLE = [45, 50, 44, 44, 52, 53, 62, 64, 76, 79, 88, 90, 90]  # psignifit's, of 90 trials each
YES_NO = [4, 6, 5, 9, 15, 24, 33, 41, 55, 72, 84, 86, 88]  # made up
THRESHOLD, SPREAD = 0.0046, 0.0014
REPEATS = 5


def blocks(m: int, counts: object, levels: np.ndarray = LEVELS, trials: int = 90) -> pd.DataFrame:
    return pd.DataFrame({"level": levels, "correct" if m > 1 else "yes": counts, "trials": trials})


def simulated(m: int, rho: float, rng: np.random.Generator, levels: np.ndarray, trials: int) -> pd.DataFrame:
    """Beta-binomial blocks, within which trials have the correlation `rho`."""
    guess = 1 / m if m > 1 else 0.03
    p = guess + (0.98 - guess) * ndtr((levels - THRESHOLD) / SPREAD)
    p = rng.beta(p * (1 / rho - 1), (1 - p) * (1 / rho - 1)) if rho else p
    return blocks(m, rng.binomial(trials, p), levels, trials)


def covered(m: int, rho: float, levels: np.ndarray, trials: int, replicates: int) -> dict:
    """How often 95% intervals hold the threshold, and their median width against a binomial fit's."""
    rng, model = np.random.default_rng(1), dp.get_model("psychometric", m=m, intensity="level")
    studies = [simulated(m, rho, rng, levels, trials).assign(study=k) for k in range(replicates)]
    limits = {}
    for name, is_plain in (("binomial fit", True), ("fit", False)):
        estimates = dp.fit(model, pd.concat(studies), "study", independent_trials=is_plain).estimates
        limits[name] = np.array([estimates.lower[:, 0], estimates.upper[:, 0]])
    posteriors = (dp.sample(model, data, seed=1, progress=False) for data in studies)
    limits["sample"] = np.array([np.quantile(one.draws[..., 0], [0.025, 0.975]) for one in posteriors]).T
    row: dict = {"case": f"m {m}, {len(levels)} blocks of {trials}, rho {rho}"}
    for name, (lower, upper) in limits.items():
        row[name] = np.mean(~((lower > THRESHOLD) | (upper < THRESHOLD))).item()  # a missing limit is open
        row[f"{name}: width"] = np.nanmedian((upper - lower) / np.ptp(limits["binomial fit"], axis=0)).item()
    return row


def coverage(replicates: int = 400) -> list[dict]:
    designs = [(2, LEVELS, 90), (1, np.repeat(LEVELS[::2], 3), 40)]
    return [covered(m, rho, levels, trials, replicates) for m, levels, trials in designs for rho in (0, 0.04)]


def _against_peer(m: int, counts: list[int]) -> dict:
    """Each run has other intensities, so nothing that was compiled for one range of them serves the next."""
    job = json.dumps([m, blocks(m, counts).to_numpy().tolist()])
    peer = run_peer("DPRIME_PSIGNIFIT_PYTHON", Path(__file__).resolve().with_name("psignifit_peer.py"), job)
    model, runs = dp.get_model("psychometric", m=m), []
    for unit in [*np.random.default_rng().uniform(1, 2, REPEATS), 1]:
        data, wall, cpu = blocks(m, counts, LEVELS * unit), perf_counter(), process_time()
        found = dp.sample(model, data, intensity="level", seed=1, progress=False).estimates().to_frame()
        runs.append((perf_counter() - wall, process_time() - cpu))
    wall, cpu = np.median(runs[1:], axis=0).tolist()
    ours = found.set_index("quantity")[["mean", "lower", "upper"]]
    return {
        "case": "yes/no" if m == 1 else f"{m} alternatives",
        "seconds": round(wall, 4),
        "psignifit seconds": round(peer["seconds"], 2),
        "ratio": round(peer["seconds"] / wall, 1),
        "CPU ratio": round(peer["cpu"] / cpu, 1),
        "threshold": ours.loc["threshold"].round(6).tolist(),
        "psignifit threshold": np.round(peer["threshold"], 6).tolist(),
        "width": (ours.loc["spread"] * WIDTH).round(6).tolist(),
        "psignifit width": np.round(peer["width"], 6).tolist(),
    }


def run() -> list[dict]:
    return [_against_peer(2, EXAMPLE), _against_peer(1, YES_NO)]


if __name__ == "__main__":
    for row in coverage():
        print(json.dumps(row))
