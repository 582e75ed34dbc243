"""Simulated yes/no studies with two conditions within participants, and no true effect."""

import numpy as np
import pandas as pd
from scipy.special import ndtr


def study(seed, participants=24, trials=40, people=0.4, slopes=0.0, items=0.0):
    """`trials` are per class and condition, and each condition has its own items. The rest are SDs."""
    rng = np.random.default_rng(seed)
    person, condition, old, place = np.indices((participants, 2, 2, trials)).reshape(4, -1)
    item = (condition * 2 + old) * trials + place
    d = 1.2 + rng.normal(0, people, participants)[person] + rng.normal(0, items, 4 * trials)[item]
    d += rng.normal(0, slopes, participants)[person] * (condition - 0.5)
    criterion = 0.6 + rng.normal(0, people * 0.75, participants)[person]
    criterion += rng.normal(0, items * 0.75, 4 * trials)[item]
    yes = rng.random(len(d)) < ndtr(d * old - criterion)
    labels = np.array(["new", "old"])
    columns = {"participant": person, "condition": np.array(["a", "b"])[condition], "item": item}
    return pd.DataFrame(columns | {"stimulus": labels[old], "response": labels[yes * 1]})
