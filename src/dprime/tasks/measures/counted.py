"""The measures that have a formula, for every row of a table, with the reason for each that is undefined."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from dprime.errors import option
from dprime.tasks.measures import areas, formulas
from dprime.tasks.measures.ranked import PartialRange, Steps

OUTCOMES = ("hits", "misses", "false_alarms", "correct_rejections")
_NAMES = {"auto": "log-linear", "loglinear": "log-linear", "half": "1/(2N)"}
_HOW = {"log-linear": "0.5 added to each count", "1/(2N)": "a count of 0 taken as 0.5"}


@dataclass(frozen=True, eq=False)
class MeasureColumns:
    """Measures by name, and notes that each mark the rows they concern."""

    values: dict[str, np.ndarray] = field(default_factory=dict)
    notes: list[tuple[np.ndarray, str]] = field(default_factory=list)

    def __or__(self, other: "MeasureColumns") -> "MeasureColumns":
        return MeasureColumns(self.values | other.values, self.notes + other.notes)


# A model's name and options, counts, the parameters wanted and those held, to values, errors and statuses.
FitRows = Callable[..., tuple[np.ndarray, np.ndarray, Sequence[str]]]


@dataclass(frozen=True)
class MeasureSettings:
    """The keywords of `measures`."""

    correction: str
    alternatives: int | None
    yes_from: int | None  # the rating's place, counted from 1
    metad_criterion: str
    metad_padding: bool
    level: float
    answers: Sequence[str]  # as the data have them
    fit: FitRows | None  # None leaves out the measures that need a model
    options: Mapping[str, Any] = field(default_factory=dict)  # those of the task
    cut: float | None = None  # for scores, in place of `yes_from`

    @classmethod
    def of(cls, settings: Mapping[str, Any], **others: Any) -> "MeasureSettings":
        return cls(**others, **{one.name: settings[one.name] for one in fields(cls) if one.name in settings})

    @property
    def z(self) -> float:
        return areas.normal_quantile(self.level)


def correction_name(correction: str) -> str:
    return _NAMES.get(correction, "none")


def with_error(name: str, value: np.ndarray, se: np.ndarray, z: float | None = None) -> dict[str, np.ndarray]:
    """A measure and its standard error, both missing unless it is finite; with `z`, also an interval."""
    value, se = np.where(np.isfinite(value), value, np.nan), np.where(np.isfinite(value + se), se, np.nan)
    interval = {} if z is None else {f"{name}_lower": value - z * se, f"{name}_upper": value + z * se}
    return {name: value, f"{name}_se": se, **interval}


def _corrected_note(
    correction: str, changed: np.ndarray, extreme: np.ndarray, what: str
) -> list[tuple[np.ndarray, str]]:
    if correction == "none":
        remedy = f"{option('correction', 'loglinear')} or {option('correction', 'half')}"
        return [(extreme, f"A rate of 0 or 1 leaves no finite d′. {remedy} gives one.")]
    name = correction_name(correction)
    return [
        (changed & extreme, f"A rate is 0 or 1, so the {name} correction ({_HOW[name]}) is used for {what}.")
    ]


def _delta_se(
    measure: Callable[..., np.ndarray], rates: tuple[np.ndarray, ...], trials: tuple[np.ndarray, ...]
) -> np.ndarray:
    """The delta method's standard error of a function of two binomial rates, where neither is 0 or 1."""
    variance = np.zeros(len(trials[0]))
    for place, (rate, size) in enumerate(zip(rates, trials, strict=True)):
        step = 1e-6 * rate * (1 - rate)
        above, below = (measure(*rates[:place], rate + side * step, *rates[place + 1 :]) for side in (1, -1))
        variance += ((above - below) / (2 * step)) ** 2 * rate * (1 - rate) / size
    return np.sqrt(variance)


def yes_no(counts: np.ndarray, correction: str, z: float) -> MeasureColumns:
    """`counts` has the shape (rows, noise and signal, no and yes)."""
    (rejections, alarms), (misses, hits) = counts.transpose(1, 2, 0)
    outcomes = dict(zip(OUTCOMES, (hits, misses, alarms, rejections), strict=True))
    trials = (hits + misses, alarms + rejections)
    raw = formulas.rates(hits, misses, alarms, rejections)
    both = (trials[0] > 0) & (trials[1] > 0)
    never_yes, never_no = both & (hits + alarms == 0), both & (misses + rejections == 0)
    usable = both & ~never_yes & ~never_no
    extreme = usable & (counts == 0).any(axis=(1, 2))
    changed = usable if correction == "loglinear" else extreme & (correction != "none")
    rates = tuple(
        np.where(usable, rate, np.nan)
        for rate in formulas.rates(hits, misses, alarms, rejections, correction)
    )
    # Unless a correction was chosen, it touches only the measures that cannot do without.
    plain = tuple(np.where(usable, rate, np.nan) for rate in raw) if correction == "auto" else rates

    values = {**outcomes, "corrected": changed}
    for name, rate, size in zip(("hit_rate", "false_alarm_rate"), raw, trials, strict=True):
        values |= with_error(name, rate, np.where(rate % 1 > 0, np.sqrt(rate * (1 - rate) / size), np.nan))
    se = formulas.dprime_se(rates[0], rates[1], *trials)
    values |= with_error("dprime", formulas.dprime(*rates), se, z) | with_error(
        "c", formulas.c(*rates), se / 2, z
    )
    finite = tuple(np.where(np.isfinite(values["dprime"]), rate, np.nan) for rate in rates)
    for measure, basis in (
        (formulas.c_prime, finite),
        (formulas.beta, finite),
        (formulas.a_prime, plain),
        (formulas.b_double_prime, plain),
        (formulas.pr, plain),
        (formulas.br, plain),
    ):
        values |= with_error(measure.__name__, measure(*basis), _delta_se(measure, basis, trials))
    values["b_double_prime_se"][plain[0] == plain[1]] = np.nan  # B″ has a corner there

    touched = "d′, c, c′ and β" if correction == "auto" else "d′, c, c′, β, A′, B″, Pr and Br"
    cannot = "so sensitivity and bias cannot be estimated, and a correction would only invent them."
    notes = [
        (trials[1] == 0, "There are no noise trials, so no false-alarm rate and nothing that needs it."),
        (trials[0] == 0, "There are no signal trials, so no hit rate and nothing that needs it."),
        (never_yes, f"The answer was never yes, {cannot}"),
        (never_no, f"The answer was always yes, {cannot}"),
        *_corrected_note(correction, changed, extreme, touched),
        (values["dprime"] == 0, "d′ is 0, so c′ = c/d′ is undefined."),
        (usable & np.isnan(values["b_double_prime"]), "Both rates are 0 or 1, so B″ is undefined."),
        (usable & np.isnan(values["br"]), "There are no errors, so Br is undefined."),
    ]
    return MeasureColumns(values, notes)


def forced_choice(counts: np.ndarray, alternatives: int | None, correction: str, z: float) -> MeasureColumns:
    """`counts` has the shape (rows, right and wrong)."""
    right, wrong = counts.T
    accuracy, extreme = formulas.proportion(right, wrong), (right == 0) | (wrong == 0)
    se = np.where(extreme, np.nan, np.sqrt(accuracy * (1 - accuracy) / (right + wrong)))
    values = {"correct": right, "incorrect": wrong, **with_error("accuracy", accuracy, se)}
    if alternatives is None:
        why = f"d′ from accuracy alone needs the number of alternatives: pass {option('alternatives')}."
        return MeasureColumns(
            values | {"dprime": np.full(len(right), np.nan)}, [(np.ones(len(right), bool), why)]
        )
    changed = np.full(len(right), True) if correction == "loglinear" else extreme & (correction != "none")
    rate = formulas.proportion(right, wrong, correction)

    def dprime(share: np.ndarray) -> np.ndarray:
        return formulas.mafc_dprime(share, alternatives)

    values |= {"corrected": changed} | with_error(
        "dprime", dprime(rate), _delta_se(dprime, (rate,), (right + wrong,)), z
    )
    return MeasureColumns(values, _corrected_note(correction, changed, extreme, "d′"))


def _area(name: str, steps: Steps, level: float) -> dict[str, np.ndarray]:
    value, se, _ = steps.area()
    lower, upper = areas.logit_interval(value, se, level)
    return with_error(name, value, se) | {f"{name}_lower": lower, f"{name}_upper": upper}


def empirical_roc(steps: Steps, settings: MeasureSettings) -> MeasureColumns:
    """`steps` are of noise and signal."""
    values = _area("auc", steps, settings.level)
    if within := PartialRange.of(settings.options):
        values |= with_error("partial_auc", *steps.partial_area(within)[:2])
    area = values["auc"]
    # Among many rows, half of those at chance fall a little below it.
    below = (area < (0.5 if len(area) == 1 else 0.4)) | (values["auc_upper"] < 0.5)
    notes = [
        (area % 1 == 0, "The two classes do not overlap, so the area has no interval."),
        (
            (area % 1 > 0) & (steps.sizes == 1).any(axis=0),
            "A class has one trial, so the area has no interval.",
        ),
        (below, "Performance is below chance. Is the scale reversed? Nothing was flipped."),
    ]
    return MeasureColumns(values, notes)


def type2(steps: Steps, level: float) -> MeasureColumns:
    """`steps` are of errors and correct answers."""
    errors, correct = steps.sizes
    notes = [
        (errors == 0, "There are no errors, so there is no type-2 area."),
        (correct == 0, "There are no correct answers, so there is no type-2 area."),
    ]
    return MeasureColumns(_area("type2_auc", steps, level), notes)
