"""Meta-d′ for the 80 participant-by-SOA cells of the Hellmann data, against metadpy's maximum likelihood.

Both add 1/10 to each count, as metadpy does by default: without it, it fits few of these cells.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr, ndtri

import dprime as dp
from benchmarks.peers import DATA, run_peer
from dprime.inference.measures import classical

AS_GOOD = 1e-4  # in log-likelihood


def loglik_at(metad: float, table: np.ndarray) -> float:
    """The log-likelihood of confidence given the answer, at the best criteria. Neither program is used."""
    half = table.shape[1] // 2
    alarm, hit = ndtri(table[:, half:].sum(axis=1) / table.sum(axis=1))
    means = metad * (np.array([[-0.5], [0.5]]) + (hit + alarm) / 2 / (hit - alarm))  # from the criterion

    def loss(log_gaps: np.ndarray, counts: np.ndarray, means: np.ndarray) -> float:
        beyond = log_ndtr(means - np.append(0, np.cumsum(np.exp(log_gaps))))
        within = beyond + np.pad(np.log(-np.expm1(np.diff(beyond))), [(0, 0), (0, 1)])
        return -(counts * (within - beyond[:, :1])).sum()

    sides = (table[:, half:], means), (table[:, half - 1 :: -1], -means)
    return -sum(minimize(loss, np.full(half - 1, -1.0), side, method="BFGS").fun for side in sides)


def agreement(ours: np.ndarray, theirs: list[dict | None], tables: np.ndarray) -> dict:
    both = [place for place, fit in enumerate(theirs) if fit and np.isfinite(ours[place])]
    lead = np.array([loglik_at(ours[place], tables[place]) - theirs[place]["loglik"] for place in both])
    difference = np.array([abs(ours[place] - theirs[place]["metad"]) for place in both])
    return {
        "fitted": int(np.isfinite(ours).sum()),
        "metadpy fitted": sum(map(bool, theirs)),
        "metadpy better": int((lead < -AS_GOOD).sum()),
        "metadpy worse": int((lead > AS_GOOD).sum()),
        "largest difference elsewhere": round(float(difference[lead <= AS_GOOD].max()), 4),
    }


def run() -> list[dict]:
    data = dp.read(DATA / "hellmann2023_confidence_trials.csv", signal=90)
    counts = data.task.by_class(data.tabulate(["participant", "soa_ms"]).counts)
    padded = counts + 1 / len(data.task.answers)
    with TemporaryDirectory() as scratch:
        (path := Path(scratch, "tables.json")).write_text(json.dumps(padded.tolist()))
        peer = run_peer("DPRIME_METADPY_PYTHON", Path(__file__).resolve().with_name("metad_peer.py"), path)
    runs = []
    for _ in range(6):  # the median leaves out the first, which compiles, as the peer's time does
        wall, cpu = perf_counter(), process_time()
        ours = classical.metad(counts[:, 0], counts[:, 1], padding=True).metad
        runs.append((perf_counter() - wall, process_time() - cpu))
    wall, cpu = np.median(runs, axis=0).tolist()
    times = {
        "case": f"meta-d′ of {len(counts)} cells",
        "seconds": round(wall, 4),
        "metadpy seconds": round(peer["seconds"], 2),
        "ratio": round(peer["seconds"] / wall),
        "CPU ratio": round(peer["cpu"] / cpu),
    }
    return [times | agreement(ours, peer["fits"], padded)]
