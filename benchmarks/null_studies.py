"""Simulated two-condition studies with nuisances, drawn by NumPy alone so that they owe nothing to dprime."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

TREE = "6\nold hit D\nold hit (1-D)*g\nold miss (1-D)*(1-g)\nnew cr D\nnew cr (1-D)*(1-g)\nnew fa (1-D)*g\n"
SHIFT, SPREAD, SLOPES, SHIFTS, ITEMS = (
    "criteria shift",
    "confidence shifts",
    "effects differ",
    "shifts differ",
    "own items",
)
D, CRITERION, GAP = 1.2, 0.6, 0.7
TREE_D = 0.0  # on the probit scale


@dataclass(frozen=True)
class Design:
    """Conditions a and b. In a mixed design they vary within participants, beside two groups."""

    task: str  # yes/no, ratings, confidence or tree
    layout: str  # within, between, mixed or shared
    participants: int
    nuisances: tuple[str, ...] = ()
    effect: float = 0.0  # b less a, in d or in the probit of D
    trials: int = 40  # of each class in each condition

    def __str__(self) -> str:
        return f"{self.task}, {self.layout}, {self.participants}"

    def truth(self) -> tuple[float, float]:
        """The typical participant's sensitivity in each condition; for confidence, the M-ratio."""
        if self.task == "confidence":
            return 1.0, 1.0
        values = (TREE_D if self.task == "tree" else D) + np.array([-0.5, 0.5]) * self.effect
        return tuple(ndtr(values) if self.task == "tree" else values)


def probabilities(design: Design, rng: np.random.Generator, people: int, items: int) -> np.ndarray:
    """(people, conditions, classes, items, answers)."""
    side = np.array([-0.5, 0.5])[:, None, None]

    def varying(sd: float, nuisance: str | None = None) -> np.ndarray:
        present = nuisance is None or nuisance in design.nuisances
        return present * rng.normal(0, sd, (people, 1, 1, 1))

    def of_items(sd: float) -> np.ndarray:
        return (ITEMS in design.nuisances) * rng.normal(0, sd, (2, 2, items))

    sensitivity = varying(0.35) + side * (design.effect + varying(0.5, SLOPES)) + of_items(0.4)
    shift = 0.5 * (SHIFT in design.nuisances) + varying(0.4, SHIFTS)
    bias = varying(0.25) + side * shift + of_items(0.3)
    if design.layout == "mixed":
        bias = bias + 0.3 * (np.arange(people) % 2 - 0.5)[:, None, None, None]
    is_signal = np.array([0, 1])[:, None]
    if design.task == "tree":
        detect, guess = ndtr(TREE_D + sensitivity), ndtr(-bias)
        yes = detect * is_signal + (1 - detect) * guess
        return np.stack([1 - yes, yes], axis=-1)
    gap = GAP * np.exp(varying(0.2) + side * 0.6 * (SPREAD in design.nuisances))
    steps = np.array([0.0] if design.task == "yes/no" else [-1, 0, 1])
    centre = CRITERION + bias - (D + sensitivity) * is_signal
    return np.diff(ndtr(centre[..., None] + gap[..., None] * steps), prepend=0, append=1)


def frame_of(design: Design, counts: np.ndarray) -> pd.DataFrame:
    """From counts shaped like `probabilities`."""
    person, condition, stimulus, item, answer = np.indices(counts.shape).reshape(5, -1)
    columns = {
        "participant": person + 1,
        "condition": np.array(["a", "b"])[condition],
        "stimulus": np.array(["new", "old"])[stimulus],
        "count": counts.ravel(),
    }
    if counts.shape[3] > 1:
        columns["item"] = (2 * condition + stimulus) * counts.shape[3] + item
    if design.task == "ratings":
        columns["rating"] = answer + 1
    else:
        columns["response"] = np.array(["new", "old"])[2 * answer // counts.shape[4]]
    if design.task == "confidence":
        columns["confidence"] = np.array([2, 1, 1, 2])[answer]
    if design.layout == "mixed":
        columns["group"] = np.array(["x", "y"])[person % 2]
    kept = counts.ravel() > 0
    if design.layout == "between":
        kept &= condition == person % 2
    if design.layout == "shared":
        kept &= (stimulus == 1) | (condition == 0)
        columns["condition"] = np.where(stimulus == 1, columns["condition"], "none")
    return pd.DataFrame(columns)[kept]


def simulate(design: Design, rng: np.random.Generator) -> pd.DataFrame:
    items = design.trials if ITEMS in design.nuisances else 1
    shares = probabilities(design, rng, design.participants, items)
    return frame_of(design, rng.multinomial(design.trials // items, shares))


def long_run(design: Design) -> pd.DataFrame:
    """The summed table of a huge population of participants and items."""
    rng, items = np.random.default_rng(0), 2000 if ITEMS in design.nuisances else 1
    people = 200_000 // items
    tables = [
        probabilities(design, rng, people, items).mean(axis=(0, 3)) for _ in range(100 if items > 1 else 5)
    ]
    counts = np.rint(1e8 * np.mean(tables, axis=0)).astype(np.int64)
    table = frame_of(design, np.broadcast_to(counts[:, :, None], (2, 2, 2, 1, counts.shape[-1])))
    return table.drop(columns=["participant", "group"], errors="ignore")
