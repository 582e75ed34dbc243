"""The power of a pilot's own contrast, with other numbers of readers and cases.

The part of its variance that is due to cases falls with their number (Hillis, Obuchowski & Berbaum, 2011).
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri, ndtr

from dprime.checks import whole_number
from dprime.errors import InputError, listing, option, unknown
from dprime.inference.differences import Contrast
from dprime.inference.differences.components import Components
from dprime.inference.measures.contrasts import ITEMS, PARTICIPANTS, MeasureContrasts
from dprime.planning.results.power import COLUMNS, PILOT, Power
from dprime.planning.studies.layout import MAX_PARTICIPANTS
from dprime.planning.studies.variation import one_number

USUAL_READERS = (4, 6, 8, 10, 15, 20)
FEWEST_CASES, MOST_CASES = 20, 100_000
_QUANTILES = (np.arange(1000) + 0.5) / 1000


@dataclass(frozen=True)
class ScaledPilot:
    parts: Components
    cases: float  # that each reader had
    reader_variance: float  # of the readers' true differences
    fixed: str | None

    def power(self, readers: int, cases: int, difference: float, alpha: float) -> float:
        """Averaged over the spread that the readers may show, on which the test's error and df depend."""
        shared = self.parts.shared * self.cases / cases
        alone = max(self.parts.error * self.cases / cases - shared, 0) / readers
        if self.fixed == PARTICIPANTS:
            variance = alone + shared
            test = Contrast(np.zeros(1), np.zeros((1, 1))).with_items(np.full((1, 1), variance), cases)
        else:
            shared *= self.fixed != ITEMS
            spread = alone + self.reader_variance / readers
            variance, found = spread + shared, spread * chdtri(readers - 1, _QUANTILES) / (readers - 1)
            test = Contrast(np.zeros(1), found[:, None, None], found**2 / (readers - 1))
            test = test.with_items(np.full((1, 1), shared), cases)
        reach = test.t_test(1 - alpha).upper
        return 2 * float(ndtr(np.subtract.outer([difference, -difference], reach) / np.sqrt(variance)).mean())

    def cases_for(self, readers: int, difference: float, alpha: float, target: float) -> int:
        """The fewest that reach the target, or the most that are tried."""
        power = partial(self.power, readers, difference=difference, alpha=alpha)
        return FEWEST_CASES + bisect_left(range(FEWEST_CASES, MOST_CASES), target, key=power)


def power_from_pilot(
    pilot: MeasureContrasts,
    sizes: Sequence[tuple[int | None, int | None]],
    difference: float | None,
    measure: str | None,
    sd: Mapping[str, Any],
    alpha: float,
    target: float,
) -> Power:
    """`sizes` are numbers of readers and of cases. None leaves one open."""
    name, scaled = _scaled(pilot, measure)
    if difference is None or not np.isfinite(difference) or difference == 0:
        raise InputError(
            f"Give the smallest difference in {name} that matters, such as {option('difference', 0.05)}. "
            "The pilot's own is too uncertain to plan by."
        )
    for text, value in sd.items():
        if text != name or (given := one_number(value, f"the SD of {text}")) < 0:
            raise InputError(f"{option('sd')} takes one SD, of 0 or more: that of the differences in {name}.")
        scaled = replace(scaled, reader_variance=given**2)
    is_fixed = scaled.fixed == PARTICIPANTS
    usual, rows = [pilot.study.participants] if is_fixed else USUAL_READERS, []
    for people, size in [(own, n) for one, n in sizes for own in (usual if one is None else [one])]:
        whole_number(people, "The number of readers", 1 if is_fixed else 2, MAX_PARTICIPANTS)
        if people > 1 and not pilot.study.participant:
            raise InputError("A pilot with one reader cannot tell how readers differ, so it plans for one.")
        if size is None:
            size = scaled.cases_for(people, difference, alpha, target)
        size = whole_number(size, "The number of cases", FEWEST_CASES, MOST_CASES)
        trials = round(size / scaled.cases * pilot.source.data.trials / pilot.study.participants)
        power, null = (scaled.power(people, size, own, alpha) for own in (difference, 0))
        row = {"participants": people, "trials": trials, "total_trials": people * trials, "cases": size}
        rows.append(COLUMNS | row | {"power": power, "error": 0.0, "size": null, "method": "formula"})
    study = {"model": pilot.symbols[name], "difference": difference, "fixed": scaled.fixed}
    study |= {"readers": pilot.study.participants, "cases": round(scaled.cases), "sd": dict(sd)}
    reader_sd = None if is_fixed else scaled.reader_variance**0.5
    study |= {"reader_sd": reader_sd, "components": scaled.parts._asdict()}
    return Power(
        study=study,
        null=f"{pilot.symbols[name]} does not change with {' or '.join(pilot.pairs['column'].unique())}",
        formulas=(),
        analysis=PILOT,
        alpha=alpha,
        target=target,
        replicates=0,
        seed=None,
        designs=pd.DataFrame(rows).sort_values(["participants", "cases"], ignore_index=True),
        trials_needed=None,
        measure=name,
    )


def _scaled(pilot: MeasureContrasts, measure: str | None) -> tuple[str, ScaledPilot]:
    if measure is None and len(pilot.symbols) > 1:
        raise InputError(f"The pilot compares {listing(pilot.symbols)}. Pick one with {option('measure')}.")
    name, study = measure or next(iter(pilot.symbols)), pilot.study
    if name not in pilot.symbols:
        raise unknown("measure in the pilot called", name, pilot.symbols)
    parts, data = pilot.components(name), pilot.source.data
    if not parts.error > 0 or (study.participant and np.isnan(parts.spread)):
        raise InputError(
            f"The pilot cannot tell how a difference in {name} varies. That takes readers who each have a "
            "value in both conditions, and make some errors. Plan from a model instead."
        )
    own = [*study.people, *([study.item] if study.item else [])]
    cases = len(data.locate(own)[0]) if study.item else data.trials
    fixed = pilot.fixed if study.participant else PARTICIPANTS
    return name, ScaledPilot(parts, cases / study.participants, _reader_variance(parts), fixed)


def _reader_variance(parts: Components) -> float:
    """The posterior median, under a flat prior on the SD up to 10 times the readers' total.

    The usual estimate, the spread less the noise, is often 0 with a few readers, and then flatters the power.
    """
    noise, df = max(parts.error - parts.shared, 0), parts.participants - 1
    if not df:
        return 0.0
    variance = 100 * (parts.spread + parts.error) * np.linspace(0, 1, 20_001)[1:] ** 2
    logs = -df / 2 * (np.log(variance + noise) + parts.spread / (variance + noise))
    below = np.exp(logs - logs.max()).cumsum()
    return float(variance[np.searchsorted(below, below[-1] / 2)])
