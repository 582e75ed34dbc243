"""The sampler's defaults on simulated designs of many shapes. Medians of three data sets each."""

import pandas as pd

import dprime as dp
from benchmarks.workloads import SIMULATED, simulated_trials


def _figures(case: str, seed: int) -> dict:
    settings, model, formulas = SIMULATED[case]
    data = dp.read(
        simulated_trials(**settings, seed=seed), item=False
    )  # items differ only where a formula says so
    posterior = dp.sample(model, data, formulas, seed=seed, progress=False)
    seconds, summary = posterior.seconds["sample"], posterior.coefficients
    return {
        "seconds": seconds,
        "ESS/s": summary.ess_bulk.min() / seconds,
        "largest R-hat": summary.rhat.max(),
        "divergences": posterior.divergences,
        "flagged": bool(posterior.warnings),
    }


def run() -> list[dict]:
    totals = {
        "seconds": "median",
        "ESS/s": "median",
        "largest R-hat": "max",
        "divergences": "sum",
        "flagged": "sum",
    }
    return [
        {"design": case, **pd.DataFrame([_figures(case, seed) for seed in (101, 102, 103)]).agg(totals)}
        for case in SIMULATED
    ]
