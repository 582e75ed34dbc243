"""psignifit's posterior for [m, blocks], given as JSON. Its own interpreter runs this."""

import json
import sys
import warnings
from time import perf_counter, process_time

import numpy as np
from psignifit import psignifit

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    m, blocks = json.loads(sys.argv[1])
    runs = []
    for _ in range(3):
        wall, cpu = perf_counter(), process_time()
        result = psignifit(np.array(blocks), sigmoid="norm", experiment_type=f"{m}AFC" if m > 1 else "yes/no")
        runs.append((perf_counter() - wall, process_time() - cpu))
    found = {
        name: [
            float(result.parameter_estimate_mean[name]),
            *map(float, result.confidence_intervals[name]["0.95"]),
        ]
        for name in ("threshold", "width")
    }
    print(json.dumps(found | dict(zip(("seconds", "cpu"), np.median(runs, axis=0).tolist(), strict=True))))
