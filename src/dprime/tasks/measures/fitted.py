"""The measures that need a model: d_a and A_z, and meta-d′. Each is one fit over all rows of a table."""

from collections.abc import Mapping

import numpy as np

from dprime.errors import option
from dprime.tasks.measures import areas, formulas
from dprime.tasks.measures.counted import FitRows, MeasureColumns, with_error

NAMES = ("d_a", "a_z", "sdratio", "metad", "mratio", "metad_no", "metad_yes")


def _estimates(
    fit: FitRows,
    model: str,
    counts: np.ndarray,
    usable: np.ndarray,
    names: list[str],
    held: Mapping[str, np.ndarray] | None = None,
    **options: str,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values and standard errors of some parameters, each as (names, rows), and each row's status."""
    value, se = np.full((2, len(names), len(counts)), np.nan)
    status = np.full(len(counts), "", object)
    if usable.any():
        own = {name: values[usable] for name, values in (held or {}).items()}
        options["n_ratings"] = str(counts.shape[2])
        value[:, usable], se[:, usable], status[usable] = fit(model, options, counts[usable], names, own)
    value[:, status == "not_converged"] = np.nan
    return value, se, status


def _failures(
    missing: np.ndarray, status: np.ndarray, what: str, too_few: str
) -> list[tuple[np.ndarray, str]]:
    unidentified, unconverged = status == "not_identified", status == "not_converged"
    return [
        (missing & unidentified, f"{too_few}, so there is no {what}."),
        (missing & unconverged, f"The fit did not converge, so there is no {what}."),
        (
            missing & (status != "") & ~unidentified & ~unconverged,
            f"No finite {what} fits these counts best.",
        ),
    ]


def binormal(fit: FitRows, counts: np.ndarray, z: float) -> MeasureColumns:
    """d_a, A_z and sdratio under the unequal-variance model. `counts` is (rows, classes, ratings)."""
    overlap = areas.area(counts[:, 0], counts[:, 1]) % 1
    (d, ratio), (d_se, ratio_se), status = _estimates(fit, "uvsd", counts, overlap > 0, ["d", "sdratio"])
    values = with_error("d_a", d, d_se, z) | with_error("sdratio", ratio, ratio_se)
    d = values["d_a"]
    values |= with_error("a_z", formulas.a_z(d), d_se * np.exp(-d * d / 4) / np.sqrt(4 * np.pi))
    values |= {f"a_z_{end}": formulas.a_z(values[f"d_a_{end}"]) for end in ("lower", "upper")}
    too_few = "The ROC has too few points inside the square"
    notes = _failures(np.isnan(d), status, "d_a or A_z", too_few)
    notes.append((overlap == 0, "Classes that do not overlap have no finite d_a, and so no A_z."))
    notes.append((np.isfinite(d) & np.isnan(values["sdratio"]), "The ROC's slope has no finite estimate."))
    return MeasureColumns(values, notes)


def _prepared(
    counts: np.ndarray, first_order: Mapping[str, np.ndarray], padded: bool
) -> tuple[np.ndarray, dict[str, np.ndarray], np.ndarray, int]:
    """The counts to fit, the values to hold, the rows that have those, and what one trial counts as."""
    d, bias, ratings = first_order["dprime"], first_order["c"], counts.shape[2]
    usable = np.isfinite(d)
    if padded:  # K·count + 1 has the maximum that count + 1/K has, and is whole
        counts = counts * ratings + 1
        said_yes = counts[:, :, ratings // 2 :].sum(axis=2) / counts.sum(axis=2)
        d, bias = (measure(said_yes[:, 1], said_yes[:, 0]) for measure in (formulas.dprime, formulas.c))
        usable = counts.sum(axis=2).min(axis=1) > ratings
    return counts, {"d": d, "criterion": bias + d / 2}, usable, ratings if padded else 1


def metacognitive(
    fit: FitRows,
    counts: np.ndarray,
    first_order: Mapping[str, np.ndarray],
    convention: str,
    padded: bool,
    z: float,
) -> MeasureColumns:
    """Meta-d′ and the M-ratio, with d and the criterion held at the values that `first_order` has."""
    counts, held, usable, weight = _prepared(counts, first_order, padded)
    d, d_se = held["d"], first_order["dprime_se"]
    errors, correct = areas.confidence_counts(counts[:, 0], counts[:, 1])
    one_sided = usable & (errors.sum(axis=1) * correct.sum(axis=1) == 0)
    usable &= ~one_sided
    zero = usable & (d == 0)
    (ratio,), (se,), status = _estimates(
        fit, "metad", counts, usable & ~zero, ["mratio"], held, metad_criterion=convention
    )
    meta, meta_se = d * ratio, np.abs(d) * se * np.sqrt(weight)
    # The answers and the confidence in them are separate factors of the likelihood.
    ratio_se = np.hypot(meta_se, ratio * d_se) / np.abs(d)
    values = with_error("metad", meta, meta_se, z) | with_error("mratio", ratio, ratio_se)
    found = np.isfinite(values["metad"])
    weak = values["dprime_near_zero"] = found & (np.abs(d) < 2 * d_se)
    notes = [
        (np.isnan(d), "Without d′ there is no meta-d′."),
        (one_sided, "Meta-d′ needs both correct answers and errors."),
        (zero, "d′ is 0, so meta-d′ and the M-ratio are undefined."),
        *_failures(~found, status, "meta-d′", "Confidence varies too little"),
        (
            ~found & (status != "") & (not padded),
            f"{option('metad_padding', True)} gives a meta-d′ all the same, which then rests on the padding.",
        ),
        (weak, "d′ is within 2 standard errors of 0, so the M-ratio means little."),
        (found & first_order["corrected"] & (not padded), "Meta-d′ rests on the corrected d′ and c."),
    ]
    return MeasureColumns(values, notes)


def for_each_answer(
    fit: FitRows,
    counts: np.ndarray,
    found: Mapping[str, np.ndarray],
    convention: str,
    padded: bool,
    z: float,
) -> MeasureColumns:
    """Meta-d′ from the confidence in one answer alone (Maniscalco & Lau, 2014)."""
    counts, held, _, weight = _prepared(counts, found, padded)
    half, has_metad, each = counts.shape[2] // 2, np.isfinite(found["metad"]), MeasureColumns()
    for answer, other, surest in (("no", slice(half, None), -1), ("yes", slice(half), 0)):
        # With all of the other answer at the top of the scale, its gaps close and it says nothing.
        own = counts.copy()
        own[:, :, other] = 0
        usable = has_metad & (own.sum(axis=2).min(axis=1) > 0)
        own[:, :, surest] = counts[:, :, other].sum(axis=2)
        (ratio,), (se,), _ = _estimates(
            fit, "metad", own, usable, ["mratio"], held, metad_criterion=convention
        )
        values = with_error(f"metad_{answer}", held["d"] * ratio, np.abs(held["d"]) * se * np.sqrt(weight), z)
        why = f'The answers "{answer}" have too few errors or ratings for a meta-d′ of their own.'
        each |= MeasureColumns(values, [(has_metad & np.isnan(ratio), why)])
    return each
