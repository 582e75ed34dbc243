"""The result of a bootstrap."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dprime.errors import listing
from dprime.inference.description import describe_input, input_document
from dprime.inference.fits import Fits, about_pooling
from dprime.planning.results.tallies import by_status, headline, share_error, upper_tail
from dprime.result import Result, Section

_PARTS = ("bias", "se", "lower", "upper", "undefined")
_ROUGH_DRIFT = 3  # SDs of the sum; the correction may be off by a third
_SOURCES = {
    "parametric": "simulated from the fit",
    "trials": "resampled from the trials of each condition and kind",
    "participants": "resampled from the participants",
}


@dataclass(frozen=True, eq=False)
class SimulatedTest:
    """A statistic of each group, against its distribution in data simulated under the null hypothesis."""

    observed: np.ndarray
    p: np.ndarray
    simulated: (
        np.ndarray
    )  # each replicate's sum over the groups, plus the drift, times what pooling inflates it by
    drift: float  # by how much a sum falls short for being simulated from estimates and not from the truth

    @property
    def summed_p(self) -> float:
        if np.isnan(self.p).all():
            return np.nan
        return float(upper_tail(self.simulated, self.observed.sum()))

    def record(self, group: int | None = None) -> dict[str, float]:
        """For one group, or for their sum."""
        statistic, p = (
            (self.observed.sum(), self.summed_p) if group is None else (self.observed[group], self.p[group])
        )
        return {
            "statistic": float(statistic),
            "p": float(p),
            "error": float(share_error(p, len(self.simulated))),
        }


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Result):
    """The arrays from `bias` to `undefined` are shaped like the fits' estimates: (groups, names)."""

    fits: Fits
    kind: str  # "parametric", "trials" or "participants"
    level: float
    seed: int
    bias: np.ndarray
    se: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    undefined: np.ndarray  # how many replicates have no finite or no determined value
    tallies: np.ndarray  # (groups, statuses)
    draws: np.ndarray | None  # (replicates, names), kept where there is one fit
    fit_test: SimulatedTest  # of G²
    null: str
    null_fits: Fits | None
    ratio_test: SimulatedTest | None

    @property
    def replicates(self) -> int:
        return len(self.fit_test.simulated)

    @property
    def statuses(self) -> dict[str, int]:
        return by_status(self.tallies)

    @property
    def tests(self) -> dict[str, SimulatedTest]:
        return {"g2": self.fit_test} | ({"ratio": self.ratio_test} if self.ratio_test else {})

    def to_frame(self) -> pd.DataFrame:
        """One row per fit: each estimate with its bootstrap error and interval, and the p values."""
        columns: dict[str, Any] = {"status": self.fits.status}
        for k, name in enumerate(self.fits.estimates.names):
            columns[name] = self.fits.estimates.value[:, k]
            columns |= {f"{name}_{part}": getattr(self, part)[:, k] for part in _PARTS}
        for name, test in self.tests.items():
            columns |= {name: test.observed, f"{name}_p": test.p}
        columns |= {
            f"refits_{status}": counts for status, counts in zip(self.statuses, self.tallies.T, strict=True)
        }
        return pd.concat([self.fits.groups, pd.DataFrame(columns)], axis=1)

    def _estimates(self, group: int) -> dict[str, dict[str, float]]:
        estimates = self.fits.estimates
        return {
            name: {"value": estimates.value[group, k].item()}
            | {part: getattr(self, part)[group, k].item() for part in _PARTS}
            for k, name in enumerate(estimates.names)
            if estimates.present[group, k]
        }

    def to_dict(self) -> dict[str, Any]:
        fits = [
            {
                "group": label,
                "status": self.fits.status[group],
                "estimates": self._estimates(group),
                **{name: test.record(group) for name, test in self.tests.items()},
                "statuses": by_status(self.tallies[group]),
            }
            for group, label in enumerate(self.fits.labels)
        ]
        return input_document(self.fits.specification, self.fits.data, list(self.fits.table.cells)) | {
            **{name: getattr(self, name) for name in ("kind", "replicates", "seed", "level", "statuses")},
            "null": self.null or None,
            "warnings": list(self._cautions()),
            "summed": {name: test.record() for name, test in self.tests.items()},
            "fits": fits,
        }

    def _cautions(self) -> tuple[str, ...]:
        cautions, names = [], np.array(self.fits.estimates.names)
        if irregular := sum(status != "ok" for status in self.fits.status):
            which = (
                "The fit is" if len(self.fits) == 1 else f"{irregular:,} of the {len(self.fits):,} fits are"
            )
            cautions.append(
                f"{which} on a bound or without some estimate. Percentile intervals are rough there, and the "
                "profile intervals of fit are better."
            )
        if lacking := listing(names[self.undefined.any(axis=0)]):
            cautions.append(
                f"Some replicates have no finite or no determined value of {lacking}. They count as lying "
                "beyond the interval; bias and se are those of the rest."
            )
        if any(abs(test.drift) > _ROUGH_DRIFT * np.std(test.simulated) for test in self.tests.values()):
            cautions.append(
                "These fits are so many and so sparse that a summed p needed a large correction, and is "
                "rough. The p of each fit is sounder."
            )
        if (self.replicates + 1) * (1 - self.level) < 2 - 1e-9:
            cautions.append(
                f"{self.replicates} replicates are too few for this level: the limits are their extremes."
            )
        return tuple(cautions)

    def sections(self) -> list[Section]:
        fits, method = self.fits, "parametric" if self.kind == "parametric" else "nonparametric"
        opening = describe_input(fits.specification, fits.data, list(fits.table.cells), f"{method} bootstrap")
        run = f"{self.replicates:,} replicates of each fit, {_SOURCES[self.kind]}, seed {self.seed}."
        run += " Further fits correct the summed p." if len(fits) > 1 else ""
        if fits.pooled_over and self.kind == "participants":
            run += " No interval is narrower than that of fit, which allows for few participants."
        title = f"Estimates, with {self.level * 100:g}% percentile intervals"
        if len(fits) == 1:
            rows = [{"parameter": name, **parts} for name, parts in self._estimates(0).items()]
            estimates = Section(title, table=pd.DataFrame(rows) if rows else None)
        else:
            frame, names = self.to_frame(), fits.estimates.names
            mapping = {p.name for p in fits.model.parameters if p.maps_responses}
            central = [name for name in names if name.partition("[")[0] not in mapping][:3]
            shown = [f"{name}{end}" for name in central for end in ("", "_lower", "_upper")]
            shown += [f"{name}{end}" for name in self.tests for end in ("", "_p")]
            more = "All parameters are in to_frame(), --json and -o bootstrap.csv."
            estimates = Section(title, text=(more,), table=frame[[*fits.by, *shown, "status"]])
        titles = {"g2": "G² of the model", "ratio": f"likelihood ratio against {self.null}"}
        tests = pd.DataFrame([{"test": titles[name], **test.record()} for name, test in self.tests.items()])
        return [
            opening,
            Section(headline(self.statuses), self._cautions(), (run, *about_pooling(fits))),
            estimates,
            Section(
                "Tests by simulation" + (", summed over the fits" if len(fits) > 1 else ""),
                table=tests.rename(columns={"error": "± MC"}),
            ),
        ]
