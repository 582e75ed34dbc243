"""The methods paragraph. Whatever it cites goes into the references."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import dprime
from dprime.data.account import counted
from dprime.data.study import BIAS, STRENGTH
from dprime.errors import listing
from dprime.formulas.terms import columns_of
from dprime.inference.differences import TEST_NAMES
from dprime.inference.measures.contrasts import ITEMS, PARTICIPANTS, fixed_units
from dprime.inference.measures.rows import SCORE_BINS
from dprime.inference.posterior.result import Posterior
from dprime.models.family import MIDWAY
from dprime.models.sdt import metad
from dprime.reporting.analyses import Analyses
from dprime.reporting.paper import references
from dprime.reporting.paper.posterior import why_chosen
from dprime.reporting.parameters import titles
from dprime.reporting.readers import case_counts
from dprime.reporting.wording import (
    cited,
    class_name,
    cuts,
    is_built_in,
    lower_first,
    own_options,
    scale_sentence,
)
from dprime.tasks.measures.counted import correction_name

_TESTS = {"welch_t": references.WELCH, "obuchowski_rockette": references.ROCKETTE}


@dataclass(frozen=True)
class _Bibliography:
    references: set[str] = field(default_factory=set)

    def __call__(self, reference: str) -> str:
        self.references.add(reference)
        return cited(reference)


def methods(analyses: Analyses) -> tuple[str, list[str]]:
    """The paragraph, and its references in alphabetical order."""
    cite = _Bibliography()
    models, tests = _models(analyses, cite), [*_tests(analyses, cite), *_random_units(analyses, cite)]
    sentences = [*_data(analyses), *_measures(analyses, cite)]
    sentences += [*tests, *models] if analyses.measures else [*models, *tests]
    if analyses.posterior is not None:
        sentences += _sampling(analyses, analyses.posterior, cite)
    sentences.append(f"All analyses used dprime {dprime.__version__}.")
    return " ".join(sentences), sorted(cite.references)


def _data(analyses: Analyses) -> Iterator[str]:
    data, study = analyses.data, analyses.study
    people = f" from {study.participants:,} participants" if study.participant else ""
    items = f" on {study.items:,} items" if study.item else ""
    items += f" ({case_counts(data)})" if analyses.is_reader_study else ""
    answers = f" with {data.task.description}" if data.task.usual_rivals and not data.task.is_rated else ""
    yield f"We analysed {counted(data.trials, 'trial')}{people}{items}{answers}."
    yield from filter(None, [scale_sentence(data), *data.task.reading])
    for factor in study.factors:
        levels = data.locate([factor.column])[0][factor.column]
        kind = "within" if factor.within_participants else "between"
        place = f" varied {kind} participants and" * bool(people)
        shared = listing(class_name(data.task, name) for name in factor.shared)
        shared = shared and f", which shared one set of {shared} trials"
        yield f"Factor {factor.column}{place} had the levels {listing(levels, 30)}{shared}."
    if study.intensity:
        yield f"The stimulus varied in {study.intensity}."
    if left_out := data.account.left_out:
        reasons = listing((f"{rows:,} where {reason}" for reason, rows in left_out.items()), len(left_out))
        yield f"Of {counted(data.account.rows_read, 'row')} of data, we excluded {reasons}."
    if data.account.bins and data.scores is None:
        what = "Confidence was" if data.task.has_confidence else "The ratings were"
        yield f"{what} binned at {cuts(data)}."


def _each(analyses: Analyses, columns: Sequence[str]) -> str:
    study = analyses.study
    columns = [
        column for column in columns if study.factor(column).within_participants or not analyses.is_individual
    ]
    parts = ["for each participant"] * analyses.is_individual
    parts += [f"at each level of {listing(columns)}"] * bool(columns)
    return "".join(f" {part}" for part in parts)


def _measures(analyses: Analyses, cite: _Bibliography) -> Iterator[str]:
    if (measures := analyses.measures) is None or not (keys := analyses.key_measures):
        return
    names = {"auc": "the area under the empirical ROC", "c": "the criterion c"}
    names["a_z"] = "the binormal area A_z (by maximum likelihood)"
    metacognitive = {"mratio": "the M-ratio, meta-d′/d′", "metad": "meta-d′"}
    names |= {
        name: f"{text} ({cite(metad.citation)})" for name, text in metacognitive.items() if name in keys
    }
    task, split = analyses.data.task, ""
    if "cut" in measures.settings:
        split = f", counting scores from {measures.yes_rating} on as “yes”"
    elif (
        task.is_rated
        and "hit_rate" in measures.values
        and (measures.settings["yes_from"] or not task.has_confidence)
    ):
        split = f", counting ratings from {measures.yes_rating} to {task.answers[-1]} as “yes”"
    computed = listing(names.get(name, symbol) for name, symbol in keys.items())
    yield f"We computed {computed}{_each(analyses, analyses.factors)}{split}."
    if analyses.data.scores is not None and keys.keys() & {"a_z", "d_a"}:
        yield f"The binormal ROC was fitted to {SCORE_BINS} equally full bins of each table’s own scores."
    if task.usual_rivals or measures.settings["options"]:
        yield from task.measure_methods(measures.settings)
    if task.measure_symbols and (task.usual_rivals or measures.settings["options"]):
        yield from (note for note in measures.notes[0] if all(note in others for others in measures.notes))
    if metacognitive.keys() & keys and measures.settings["metad_padding"]:
        yield f"For meta-d′ we added 1/{len(task.answers)} to each count."
    if measures.corrected and not analyses.is_reader_study:
        correction = measures.settings["correction"]
        where = "Throughout" if correction == "loglinear" else "Where a rate was 0 or 1"
        source = cite(references.KAPLAN if correction == "half" else references.HAUTUS)
        yield f"{where}, we used the {correction_name(correction)} correction ({source})."


def _random_units(analyses: Analyses, cite: _Bibliography) -> Iterator[str]:
    study, found = analyses.study, analyses.differences
    if found is None or not analyses.measures or not (analyses.is_individual or not study.participant):
        return
    fixed = fixed_units(analyses.settings.fixed, study)
    if fixed == PARTICIPANTS and study.participant:
        unit = "items" if study.item else "trials"
        yield f"Tests and intervals hold for these participants alone, and come from a jackknife over {unit}."
    elif study.item and fixed == ITEMS:
        yield "Tests and intervals take participants as random, and hold for these items alone."
    elif study.item and study.participant and "contrast" in analyses.measures.settings:
        yield (
            f"Participants and the {study.items:,} items were both random, with a jackknife over items and "
            f"Hillis’s degrees of freedom ({cite(references.HILLIS)})."
        )
    elif study.item and not study.participant:
        yield "The errors come from a jackknife over items; for the empirical area, that is DeLong’s method."


def _tests(analyses: Analyses, cite: _Bibliography) -> Iterator[str]:
    if (found := analyses.differences) is None or (pairs := found.pairs.dropna(subset="p")).empty:
        return
    study, tests = analyses.study, []
    for test, rows in pairs.groupby("test", sort=False):
        sizes = rows[["n", "n_reference"]].to_numpy()
        size = f"n = {' to '.join(map(str, dict.fromkeys([sizes.min(), sizes.max()])))}"
        is_between = not all(study.factor(column).within_participants for column in rows["column"])
        details = [size + " per condition" * is_between] * bool(sizes.max() > 1)
        details += [cite(_TESTS[test])] if test in _TESTS else []
        name = "the " * (test not in _TESTS) + TEST_NAMES[test]
        named = f"the levels of {listing(rows['column'].unique())} by {name}"
        tests.append(f"{named} ({'; '.join(details)})" if details else named)
    what = listing(
        ["these measures"] * bool(analyses.measures)
        + [f"the estimates of {analyses.model}"] * (analyses.estimate_differences is not None)
    )
    yield f"In {what}, we compared {listing(tests)}. All tests were two-sided."
    if study.participant and not analyses.is_individual:
        yield "Counts were summed over participants, with a jackknife over them for the measures’ errors."
    elif study.shared and not study.participant:
        yield "The tests allow for the trials that conditions share."
    if pairs["allows_for_bias"].any():
        yield "Tests and intervals allow for the simulated distortion of the measures by rates near 0 or 1."
    if pairs["measure"].duplicated().any():
        yield f"We also give each p adjusted for all pairs of its quantity ({cite(references.HOLM)})."
    if "f" in set(found.overall["test"]):
        yield (
            "Overall tests were F tests whose degrees of freedom assume neither equal variances "
            f"({cite(references.BOX)}) nor sphericity ({cite(references.GEISSER)})."
        )
    elif len(found.overall):
        yield "Overall tests were Wald’s χ² tests."


def _models(analyses: Analyses, cite: _Bibliography) -> Iterator[str]:
    comparison, study, named, variants = analyses.comparison, analyses.study, [], []
    for name, fits in zip(comparison.names, comparison.fits, strict=True):
        family = fits.model.family
        terms = [*own_options(fits.model, name), *fits.specification.restriction_texts]
        terms = [term for term in terms if term not in name]
        variants.append(f"{name}{' with ' + listing(terms, 50) if terms else ''}")
        details = variants[-1:]
        details += [cite(family.citation)] if is_built_in(fits.model) and family.citation else []
        named.append(f"{lower_first(family.title)} ({'; '.join(details)})")
    how = f"by maximum likelihood{_each(analyses, [c for c in analyses.factors if c in comparison.by])}"
    if not named[1:]:
        yield f"We fitted {named[0]} {how}."
    elif is_built_in(fits.model) and all(other.model.family == family for other in comparison.fits):
        kind = f"{lower_first(family.title)} ({cite(family.citation)})"
        yield f"We fitted {len(named)} models of {kind} {how}: {listing(variants, len(variants))}."
    else:
        yield f"We fitted {len(named)} models {how}: {listing(named, len(named))}."
    if study.columns(BIAS):
        yield f"Only the response bias was free to vary with {listing(study.columns(BIAS))}."
    if strengths := study.columns(STRENGTH):
        yield f"Only sensitivity was free to vary with {listing(strengths)}."
        if any(MIDWAY in fits.specification.values for fits in comparison.fits):
            yield f"The criterion kept its distance ({MIDWAY}) from midway between the distributions."
    if shared := [column for column in study.shared if column not in strengths]:
        yield f"The levels of {listing(shared)} were fitted jointly, with their shared trials once."
    if any(fits.is_sum_simulated for fits in comparison.fits):
        yield "Where counts were small or an estimate lay on a bound, the p of G² came from simulation."
    if analyses.has_contest:
        summed = ", summed over the fits" if comparison.by else ""
        criteria = f"AIC ({cite(references.AIC)}) and BIC ({cite(references.BIC)})"
        yield f"We compared the models by {criteria}{summed}."


def _effects(posterior: Posterior) -> Iterator[str]:
    formulas, title = posterior.specification.formulas, titles(posterior.specification)

    def named(parameters: Iterable[str]) -> str:
        names = list(dict.fromkeys(title[name] for name in parameters))
        return "every parameter" if len(names) == len(formulas) > 1 else listing(names, len(names))

    predicted = defaultdict(list)
    for name, formula in formulas.items():
        predicted[listing(columns_of(formula.fixed))].append(name)
    yield from (f"effects of {columns} on {named(names)}" for columns, names in predicted.items() if columns)
    for grouping in posterior.problem.design.groupings:
        unit = ":".join("participant" if c == posterior.data.participant else c for c in grouping.columns)
        for kind, is_intercept in (("intercepts", True), ("slopes", False)):
            if names := [e.parameter for e in grouping.effects if (e.values is None) == is_intercept]:
                yield f"by-{unit} {kind} for {named(names)}"


def _sampling(analyses: Analyses, posterior: Posterior, cite: _Bibliography) -> Iterator[str]:
    kind = "hierarchical Bayesian" if posterior.problem.design.groupings else "Bayesian"
    why = f" (which {reason})" if (reason := why_chosen(analyses)) else ""
    effects = list(_effects(posterior))
    terms = f", with {', and '.join(filter(None, [', '.join(effects[:-1]), effects[-1]]))}" if effects else ""
    yield f"We then fitted a {kind} version of {analyses.model}{why}{terms}."
    if (posterior.coefficients["kind"] == "cor").any():
        yield "Correlations among group-level effects were estimated."
    priors = "the software’s default priors"
    if posterior.prior_texts:
        priors = f"the priors {'; '.join(posterior.prior_texts)}, and otherwise the software’s defaults"
    yield (
        f"Under {priors}, Hamiltonian Monte Carlo ({cite(references.HMC)}) gave {posterior.run_length} "
        f"(seed {posterior.seed}). We judged "
        f"convergence by R-hat and the effective sample size ({cite(references.RHAT)}), and fit by posterior "
        f"predictive checks ({cite(references.CHECKS)})."
    )
