"""Posterior predictive p values: Klauer's (2010) T1 and T2, and each participant's χ²."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dprime.data.trials import summed_by
from dprime.errors import listing
from dprime.inference.conditions import combinations
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.estimates import Names, as_records, side_by_side
from dprime.inference.posterior.grid import condition_names
from dprime.inference.posterior.predictions import Predictions, gathered, planned, predicted_columns
from dprime.result import Result, Section

MISFIT = 0.05
_TINY = 1e-12
_MEANINGS = {
    "T1": "the mean counts",
    "T2": "the covariance of the counts over participants",
}


@dataclass(frozen=True, eq=False, repr=False)
class PredictiveCheck(Result):
    """`statistics`, `settings` and `summary` have one entry for each test; the overall ones come first."""

    predictions: Predictions  # per condition
    statistics: tuple[str, ...]
    settings: pd.DataFrame
    summary: pd.DataFrame
    participants: pd.DataFrame | None

    @property
    def p(self) -> dict[str, float]:
        """Of all the data."""
        return {
            name: float(self.summary.p[self.statistics.index(name)])
            for name in dict.fromkeys(self.statistics)
        }

    @property
    def failures(self) -> tuple[str, ...]:
        """What the model does not reproduce: overall, or else in a condition, allowing for their number."""
        p, places = self.summary.p.to_numpy(), condition_names(self.settings)
        is_far = (p + 1 / len(self.predictions.counts)) * (len(p) - len(self.p)) < MISFIT
        found = []
        for name, overall in self.p.items():
            tests = zip(self.statistics, places, is_far, strict=True)
            where = listing(place for own, place, far in tests if own == name and place and far)
            if overall < MISFIT or where:
                within = "" if overall < MISFIT else f" at {where}"
                found.append(f"The model does not reproduce {_MEANINGS[name]}{within} ({name}).")
        return tuple(found)

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*self.predictions.warnings, *self.failures)

    def to_frame(self) -> pd.DataFrame:
        return side_by_side({"statistic": self.statistics}, self.settings, self.summary)

    def to_dict(self) -> dict[str, Any]:
        return {
            "draws": len(self.predictions.counts),
            "warnings": list(self.warnings),
            "failures": list(self.failures),
            "p": self.p,
            "tests": as_records({"statistic": self.statistics}, self.settings, self.summary),
            "participants": [] if self.participants is None else self.participants.to_dict("records"),
            "predictions": self.predictions.to_dict()["predictions"],
        }

    def sections(self) -> list[Section]:
        notes = [
            " ".join(f"{name} compares {_MEANINGS[name]} with the model's." for name in self.p),
            "p is the share of simulations that depart from the model further than the data do. It is "
            f"cautious: under a true model it falls below {MISFIT} less often than that.",
        ]
        if self.participants is not None:
            poor = self.participants[self.participants.p < MISFIT].sort_values("p", kind="stable").participant
            notes.append(
                f"By their own χ², {len(poor):,} of {len(self.participants):,} participants have p < {MISFIT}"
                f"{f': {listing(poor)}' if len(poor) else ''}."
            )
        table = side_by_side(
            {"statistic": self.statistics}, self.settings.astype(object).fillna("all"), self.summary
        )
        title = f"Posterior predictive check, from {len(self.predictions.counts):,} simulations"
        return [Section(title, self.warnings, tuple(notes), table)]


def _pearson(counts: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return (np.square(counts - expected) / np.maximum(expected, _TINY)).sum(axis=-1)


def _covariance(counts: np.ndarray) -> np.ndarray:
    centred = counts - counts.mean(axis=-2, keepdims=True)
    return centred.swapaxes(-1, -2) @ centred / (counts.shape[-2] - 1)


def _discrepancies(
    trees: np.ndarray, observed: np.ndarray, expected: np.ndarray, counts: np.ndarray
) -> dict[str, np.ndarray]:
    """(2, draws): of the observed and of the simulated counts of one condition's participants."""
    both = (observed, counts)
    values = {"T1": np.stack([_pearson(own.mean(axis=-2), expected.mean(axis=1)) for own in both])}
    if len(observed) > 1:
        together = trees[:, None] == trees
        shares = expected / np.maximum(observed @ together, 1)
        within = np.eye(len(trees)) * expected.sum(axis=1)[:, None] - together * (
            expected.swapaxes(1, 2) @ shares
        )
        implied = _covariance(expected) + within / len(observed)
        sds = np.sqrt(np.maximum(np.diagonal(implied, axis1=1, axis2=2), _TINY))
        scale = sds[:, :, None] * sds[:, None]
        values["T2"] = np.stack(
            [(np.square(_covariance(own) - implied) / scale).sum(axis=(1, 2)) for own in both]
        )
    return values


def _verdicts(observed: np.ndarray, simulated: np.ndarray) -> pd.DataFrame:
    """From discrepancies (tests, draws)."""
    means = {"observed": observed, "simulated": simulated, "p": simulated >= observed}
    return pd.DataFrame({name: values.mean(axis=1) for name, values in means.items()})


class _Batch(NamedTuple):
    pooled: tuple[np.ndarray, np.ndarray]  # the expected and the simulated counts of each condition
    discrepancies: list[dict[str, np.ndarray]]  # of each condition
    participants: np.ndarray  # (2, participants, draws): the χ² of the observed and of the simulated counts


def check(draw_set: DrawSet, by: Names, draws: int | None, seed: int | None) -> PredictiveCheck:
    """Each batch of simulations is reduced at once, so memory does not grow with participants × draws."""
    person = [name for name in [draw_set.problem.data.participant] if name]
    plan = planned(draw_set, [*predicted_columns(draw_set.problem, by), *person], draws, None)
    data, groups, observed = plan.parts.data, plan.parts.labels, plan.parts.totals
    columns = [name for name in groups if name not in person]
    (condition, first), (member, members) = combinations(groups, columns), combinations(groups, person)
    conditions = [np.flatnonzero(condition == k) for k in range(len(first))]
    trees = np.array(draw_set.problem.hierarchy.tree_of_category)
    # Every level is judged with the class that the levels share, as in its ROC.
    judged = data.with_shared(groups, observed)

    def pooled(counts: np.ndarray) -> np.ndarray:
        return np.stack([counts[..., rows, :].sum(axis=-2) for rows in conditions], axis=-2)

    def reduced(expected: np.ndarray, counts: np.ndarray) -> _Batch:
        whole = data.with_shared(groups, np.stack([expected, counts]))
        return _Batch(
            (pooled(expected), pooled(counts)),
            [_discrepancies(trees, judged[rows], *whole[:, :, rows]) for rows in conditions],
            summed_by(member, np.stack([_pearson(own, expected).T for own in (observed, counts)])),
        )

    batches = plan.batches(reduced, draw_set.generator(seed))
    settings = groups[columns].iloc[first].reset_index(drop=True)
    predictions = gathered(plan, settings, pooled(observed), [batch.pooled for batch in batches])
    each = [
        {name: np.hstack([one[name] for one in own]) for name in own[0]}
        for own in zip(*(batch.discrepancies for batch in batches), strict=True)
    ]
    tests = [
        (name, -1, np.sum(own, axis=0)) for name in _MEANINGS if (own := [c[name] for c in each if name in c])
    ]
    if len(each) > 1:
        tests += [(name, k, pair) for k, own in enumerate(each) for name, pair in own.items()]
    names, places, pairs = zip(*tests, strict=True)
    participants = None
    if person:
        participants = _verdicts(*np.concatenate([batch.participants for batch in batches], axis=2))
        participants.insert(0, "participant", groups[person[0]].iloc[members].tolist())
    return PredictiveCheck(
        predictions,
        names,
        settings.reindex(list(places)).reset_index(drop=True),
        _verdicts(*np.stack(pairs, axis=1)),
        participants,
    )
