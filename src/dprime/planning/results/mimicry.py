"""The result of a study of model mimicry."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from dprime.errors import unknown
from dprime.inference.comparison.criteria import TIE, differences
from dprime.inference.comparison.result import Comparison
from dprime.inference.comparison.summary import about_input
from dprime.planning.results.tallies import by_status, headline, share_error, upper_tail
from dprime.result import Result, Section

CRITERIA = {"aic": "AIC", "bic": "BIC", "g2": "G²"}
_VERDICT = ("observed", "median_if_first", "median_if_second", "p_if_first", "p_if_second", "cut", "accuracy")
_UNLIKELY = 0.01


def penalties(comparison: Comparison) -> np.ndarray:
    """(criteria, models, groups): what each criterion adds to G²."""
    size = comparison.values("n_parameters")
    return np.array([2 * size, size * np.log(comparison.values("trials")), 0 * size])


def shares_won(g2: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """(criteria, true model, winner) from G² (replicates, true, fitted). Models that tie share the win."""
    best = differences(g2.T[:, None] + penalty.T[..., None, None]) < TIE
    return (best / np.maximum(best.sum(axis=0), 1)).mean(axis=-1).transpose(1, 2, 0)


def verdicts(g2: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """For each pair of models, the numbers that `_VERDICT` names, of the first's G² minus the second's."""
    rows = []
    for a, b in combinations(range(len(observed)), 2):
        first, second, seen = g2[:, a, a] - g2[:, a, b], g2[:, b, a] - g2[:, b, b], observed[a] - observed[b]
        tails = upper_tail(first, seen), upper_tail(-second, -seen)
        rows.append([seen, np.median(first), np.median(second), *tails, *_best_cut(first, second)])
    return np.array(rows)


def _best_cut(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """The difference above which choosing the second model is most often right, and how often it then is."""
    first, second = np.sort(first), np.sort(second)
    values = np.sort(np.nan_to_num(np.append(first, second), posinf=1e300, neginf=-1e300))
    gaps = np.flatnonzero(np.diff(values) > TIE)
    if not len(gaps):
        return np.nan, 0.5
    cuts = (values[gaps] + values[gaps + 1]) / 2
    gained = np.searchsorted(first, cuts) - np.searchsorted(second, cuts)
    best = np.flatnonzero(gained == gained.max())
    return cuts[best[len(best) // 2]], 0.5 + gained.max() / len(values)


@dataclass(frozen=True, eq=False, repr=False)
class Mimicry(Result):
    """How often each rival wins on each rival's simulated data, and where the observed difference falls."""

    comparison: Comparison  # of the observed data
    criterion: str
    resampled: bool
    seed: int
    g2: np.ndarray  # (replicates, true model, fitted model), summed over the groups
    group_wins: np.ndarray  # (criteria, true model, winner): the share of single groups' data sets
    group_verdicts: np.ndarray  # (groups, pairs, numbers)
    tallies: np.ndarray  # (fitted model, statuses)

    @property
    def names(self) -> tuple[str, ...]:
        return self.comparison.names

    @property
    def statuses(self) -> dict[str, int]:
        return by_status(self.tallies)

    def confusion(self, criterion: str | None = None, *, per_group: bool = False) -> pd.DataFrame:
        """The share of each true model's data sets (rows) that each model wins (columns).

        The criterion is summed over the groups, or with `per_group` decides for each group apart.
        """
        if (criterion := criterion or self.criterion) not in CRITERIA:
            raise unknown("criterion", criterion, CRITERIA)
        wins = self.group_wins if per_group else shares_won(self.g2, penalties(self.comparison).sum(axis=-1))
        return pd.DataFrame(
            wins[list(CRITERIA).index(criterion)], pd.Index(self.names, name="true model"), self.names
        )

    def _pair_frame(self, numbers: np.ndarray) -> pd.DataFrame:
        pairs = list(combinations(self.names, 2))
        frame = pd.DataFrame(pairs * (len(numbers) // len(pairs)), columns=["first", "second"])
        frame[list(_VERDICT)] = numbers
        favoured = frame["second"].where(frame["observed"] > frame["cut"], frame["first"])
        return frame.assign(favours=favoured.where(frame["cut"].notna(), "neither"))

    def differences(self) -> pd.DataFrame:
        """For each pair: where the observed difference in summed G² falls among the simulated ones."""
        return self._pair_frame(verdicts(self.g2, self.comparison.values("g2").sum(axis=1)))

    def per_group(self) -> pd.DataFrame:
        """`differences` for each group apart."""
        groups = self.comparison.fits[0].groups
        repeated = groups.take(np.arange(len(groups)).repeat(self.group_verdicts.shape[1]))
        numbers = self.group_verdicts.reshape(-1, len(_VERDICT))
        return pd.concat([repeated.reset_index(drop=True), self._pair_frame(numbers)], axis=1)

    def to_frame(self) -> pd.DataFrame:
        """The confusion matrix."""
        return self.confusion().reset_index(allow_duplicates=True)

    def to_dict(self) -> dict[str, Any]:
        def matrices(per_group: bool) -> dict[str, Any]:
            return {name: self.confusion(name, per_group=per_group).to_dict("index") for name in CRITERIA}

        document = {
            "models": list(self.names),
            "data": self.comparison.fits[0].data.account.to_dict(),
            "replicates": len(self.g2),
            **{name: getattr(self, name) for name in ("seed", "criterion", "resampled", "statuses")},
            "statuses_by_model": dict(zip(self.names, map(by_status, self.tallies), strict=True)),
            "warnings": list(self._cautions()),
            "confusion": matrices(per_group=False),
            "differences": self.differences().to_dict("records"),
        }
        if self.comparison.by:
            numbers = self._pair_frame(self.group_verdicts.reshape(-1, len(_VERDICT))).to_dict("records")
            size, labels = self.group_verdicts.shape[1], self.comparison.fits[0].labels
            document["confusion_per_group"] = matrices(per_group=True)
            document["groups"] = [
                {"group": label, "differences": numbers[g * size : (g + 1) * size]}
                for g, label in enumerate(labels)
            ]
        return document

    def _cautions(self) -> tuple[str, ...]:
        pairs = self.differences()
        neither = pairs[np.maximum(pairs["p_if_first"], pairs["p_if_second"]) < _UNLIKELY]
        return tuple(
            f"Neither {first} nor {second} is likely to give the observed difference, so both may be wrong."
            for first, second in zip(neither["first"], neither["second"], strict=True)
        )

    def sections(self) -> list[Section]:
        fits, title = self.comparison.fits[0], CRITERIA[self.criterion]
        source = "refitted to resampled trials" if self.resampled else "at its estimates"
        run = f"{len(self.g2):,} data sets were simulated from each model {source}, seed {self.seed}."
        if fits.pooled_over:
            run += " They are pooled tables of participants who are all alike."
        by_model = tuple(
            f"{n}: {headline(by_status(own))}." for n, own in zip(self.names, self.tallies, strict=True)
        )
        summed = f"{title} summed over {len(fits):,} fits" if len(fits) > 1 else title
        error = f"The Monte Carlo error of a share is at most {share_error(0.5, len(self.g2)):.3f}."
        sections = [
            Section("Model mimicry", text=(*about_input(self.comparison), run, *self.comparison.notes)),
            Section(headline(self.statuses), self._cautions(), by_model),
            Section(
                f"Share of data sets that each model wins, by {summed}", text=(error,), table=self.to_frame()
            ),
        ]
        if len(fits) > 1:
            single = self.confusion(per_group=True).reset_index(allow_duplicates=True)
            sections.append(Section(f"Share of single fits that each model wins, by {title}", table=single))
        explanation = (
            "A positive difference means that the second fits better. p is the chance, if a model is true, "
            "of a difference as unfavourable to it as the observed one. The cut tells the two apart best, "
            "with this accuracy."
        )
        pairs = self.differences().rename(columns=lambda name: name.replace("_", " ").replace("median ", ""))
        return [
            *sections,
            Section(
                "Differences in G², with their medians if each is true", text=(explanation,), table=pairs
            ),
        ]
