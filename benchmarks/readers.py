"""Time of a reader study with continuous scores, at three sizes: `python -m benchmarks.readers`."""

import time

import numpy as np
import pandas as pd

import dprime as dp

SIZES = ((20, 1250), (20, 5000), (20, 20000))


def simulated(
    random: np.random.Generator,
    readers: int,
    cases: int,
    design: str = "crossed",
    *,
    gain: float = 0.0,
    treatments: int = 2,
    reader_sd: float = 0.1,
) -> pd.DataFrame:
    """Scores with effects of readers and cases, and of both with treatments. Half the cases are ill."""
    reader, treatment, case = np.indices((readers, treatments, cases)).reshape(3, -1)
    truth = case % 2
    case = case + cases * {"cases in readers": reader, "cases in treatments": treatment}.get(design, 0)

    def effect(sd: float, *codes: np.ndarray) -> np.ndarray:
        return random.normal(0, sd, [own.max() + 1 for own in codes])[codes]

    skill = 1.5 + gain * treatment + effect(0.2, reader) + effect(reader_sd, reader, treatment)
    score = truth * skill + effect(0.55, case) + effect(0.45, case, treatment) + effect(0.45, case, reader)
    score += random.normal(0, 0.55, len(score))
    return pd.DataFrame(
        {"reader": reader + 1, "treatment": treatment + 1, "case": case + 1, "truth": truth, "rating": score}
    )


def timed(frame: pd.DataFrame, measure: str) -> float:
    """Seconds from the frame to the test; the least of three runs."""
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        options = {"min_specificity": 0.8} if measure == "partial_auc" else {}
        found = dp.measures(frame, ["reader", "treatment"], options=options, fitted=measure == "a_z")
        found.contrast(measure)
        seconds.append(time.perf_counter() - began)
    return min(seconds)


def run(sizes: tuple[tuple[int, int], ...] = SIZES) -> pd.DataFrame:
    rows = []
    for readers, cases in sizes:
        frame = simulated(np.random.default_rng(1), readers, cases)
        for measure in ("auc", "partial_auc", "a_z"):
            seconds = timed(frame, measure)
            rows.append((measure, readers, cases, len(frame), seconds, 1e6 * seconds / len(frame)))
    columns = ["measure", "readers", "cases", "scores", "seconds", "µs a score"]
    return pd.DataFrame(rows, columns=columns).sort_values(["measure", "scores"])


if __name__ == "__main__":
    print(run().to_string(index=False, float_format="{:.3f}".format))
