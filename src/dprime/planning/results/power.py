"""The result of a power analysis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.account import counted
from dprime.errors import listing, option
from dprime.inference.ml.status import STATUSES
from dprime.planning.results.tallies import by_status, headline, share_error
from dprime.planning.studies.keys import base_name
from dprime.planning.studies.scenario import describe_study
from dprime.result import Result, Section

PILOT = "pilot"
ANALYSES = {
    "measures": "the contrast of the participants' {measure}, as in measures and the report",
    "pooled": "a likelihood-ratio test on the pooled counts",
    "summed": "a likelihood-ratio test, summed over the participants' own fits",
    "estimates": "a t or F test on the participants' own estimates",
    "sample": "the credible interval of a hierarchical posterior",
    "exact": "the one-sided exact binomial test, as in measures",
}
# Those of `Power.designs`, with the values that stand where one does not apply.
COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("participants", "trials", "total_trials"), 0),
    **dict.fromkeys(("power", "error"), np.nan),
    "method": "",
    **dict.fromkeys(("size", "left_out", "critical", "df", "noncentrality"), np.nan),
    "obstacle": "",
    **dict.fromkeys(STATUSES, 0),
}
_TITLES = {"total_trials": "total trials", "error": "± MC", "size": "if null", "left_out": "left out"}


@dataclass(frozen=True, eq=False, repr=False)
class Power(Result):
    """The power of each design in a grid, and the smallest that reaches the target."""

    study: dict[str, Any]
    null: str
    formulas: tuple[str, ...]
    analysis: str
    alpha: float
    target: float
    replicates: int  # 0 if no design was simulated
    seed: int | None
    designs: pd.DataFrame
    trials_needed: int | None  # of all participants together, from which on the target is reached
    measure: str | None = None  # of the analysis "measures"
    formula_notes: tuple[str, ...] = ()
    trials_first: int | None = None  # the fewest with which an exact test reaches it, if only to dip again

    @property
    def statuses(self) -> dict[str, int]:
        return by_status(self.designs[list(STATUSES)].to_numpy())

    @property
    def inflated(self) -> pd.Series:
        """The designs whose test clearly rejects a true null too often, which makes their power no merit."""
        error = share_error(self.alpha, max(self.replicates, 1))
        return self.designs["size"] > self.alpha + max(3 * float(error), self.alpha / 2)

    @property
    def smallest(self) -> dict[str, Any] | None:
        """The design that reaches the target with the fewest trials in all, then the fewest participants."""
        enough = self.designs[(self.designs["power"] >= self.target) & ~self.inflated]
        ordered = enough.sort_values(["total_trials", "participants"])
        return next(iter(ordered[self._columns(5)].to_dict("records")), None)

    def _columns(self, number: int) -> list[str]:
        first, *others = list(COLUMNS)[:number]
        return [first, *["cases"] * ("cases" in self.designs), *others]

    def to_frame(self) -> pd.DataFrame:
        """One row for each design."""
        return self.designs.copy()

    def to_dict(self) -> dict[str, Any]:
        settings = ("null", "analysis", "alpha", "target", "replicates", "seed", "smallest", "trials_needed")
        return {
            "model": self.study["model"],
            **{name: getattr(self, name) for name in (*settings, "trials_first", "statuses", "measure")},
            "designs": self.designs.to_dict("records"),
            "warnings": list(self._cautions()),
            "formulas": list(self.formulas),
            "formula_notes": list(self.formula_notes),
            "study": self.study,
        }

    def _cautions(self) -> tuple[str, ...]:
        designs, cautions = self.designs, []
        if self.inflated.any():
            cautions.append(
                f"In {counted(int(self.inflated.sum()), 'design')} this test rejects a true null hypothesis "
                f"too often, up to {designs['size'].max():.0%} of the time. These do not count as reaching "
                "the target."
            )
        if designs["left_out"].max() > 0:
            cautions.append(
                f"Up to {designs['left_out'].max():.1%} of the participants have no finite value of what "
                "is tested, and take no part in the test."
            )
        ignored = {"pooled": ("sd", "item_sd"), "summed": ("item_sd",), "exact": ("item_sd",)}
        if any(any(self.study[part].values()) for part in ignored.get(self.analysis, ())):
            cautions.append(
                "This test takes no account of how the participants or items differ, so it may reject a true "
                "null hypothesis too often."
            )
        if (
            doubts := designs["obstacle"][(designs["method"] == "chi2") & (designs["obstacle"] != "")]
            .unique()
            .tolist()
        ):
            cautions.append(f"The noncentral χ² is rough in some designs, since {listing(doubts)}.")
        return tuple(cautions)

    def _conclusion(self) -> tuple[str, ...]:
        goal = f"{self.target * 100:g}% power"
        if best := self.smallest:
            unit = "cases" if "cases" in best else "trials"
            size = f"{counted(best['participants'], 'participant')} with {best[unit]:,} {unit} each"
            close = (
                ", which is within Monte Carlo error of it"
                if best["power"] - 2 * best["error"] < self.target
                else ""
            )
            text = [f"Of these designs, the smallest with {goal} is {size} ({best['power']:.1%}{close})."]
        else:
            text = [f"None of these designs reaches {goal}."]
        if self.trials_first:
            text.append(
                f"Independent trials first give {goal} at {self.trials_first:,}. Power rises in a saw-tooth, "
                f"and stays above the target from {self.trials_needed:,} on."
            )
        elif self.trials_needed:
            text.append(f"By the noncentral χ², {goal} takes {self.trials_needed:,} trials in all.")
        return tuple(text)

    def _about_pilot(self) -> list[str]:
        study = self.study
        text = [
            f"The true difference is {study['difference']:g}. Its variance is scaled from a pilot of "
            f"{counted(study['readers'], 'participant')} with {study['cases']:,} cases each."
        ]
        text += [f"The {study['fixed']} are fixed."] * bool(study["fixed"])
        if study["reader_sd"] is not None:
            doubt = f" That is the pilot's estimate, which is rough with few of them; {option('sd')} sets it."
            sd = f"Participants' true differences in {self.measure} have an SD of {study['reader_sd']:.2g}."
            text.append(sd if study["sd"] else sd + doubt)
        return text

    def _about_model(self) -> list[str]:
        designs, text = self.designs, [*describe_study(self.study)]
        text += [f"Formulas: {'; '.join(self.formulas)}", *self.formula_notes] if self.formulas else []
        sds = [name for name, sd in self.study["sd"].items() if sd]
        if not sds and designs["participants"].max() > 1:
            text.append(f"All participants are taken to be alike. If they differ, pass {option('sd')}.")
        elif sds and self.study["within"] and list(map(base_name, sds)) == sds:
            text.append(
                "All participants are taken to have the same effect, which flatters the power. If they "
                f"differ, give {sds[0]}[{next(iter(self.study['within']))}] an SD too."
            )
        return text

    def sections(self) -> list[Section]:
        designs = self.designs
        test = (ANALYSES | {PILOT: "the pilot's own test"})[self.analysis].format(measure=self.measure)
        text = [f"Null hypothesis: {self.null}. Tested at {self.alpha:g} by {test}."]
        text += self._about_pilot() if self.analysis == PILOT else self._about_model()
        run = (
            [f"{self.replicates:,} simulated studies for each design, seed {self.seed}."]
            if self.replicates
            else []
        )
        obstacles = designs["obstacle"][designs["method"] == "simulation"].unique().tolist()
        if self.analysis in ("pooled", "summed") and any(obstacles):
            run.append(f"Critical values are simulated too where {listing(filter(None, obstacles))}.")
        shown = (
            designs[self._columns(9)].dropna(axis=1, how="all").replace({"method": {"chi2": "noncentral χ²"}})
        )
        return [
            Section(f"Power for {self.study['model']}", text=tuple(text)),
            Section(
                headline(self.statuses) if any(self.statuses.values()) else "", self._cautions(), tuple(run)
            ),
            Section("Designs", text=self._conclusion(), table=shown.rename(columns=_TITLES)),
        ]
