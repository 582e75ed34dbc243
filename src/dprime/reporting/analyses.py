"""Running every analysis that the data support, and noting why the others were not run."""

from collections.abc import Sequence
from dataclasses import replace

from dprime.data.counting.reading import as_data
from dprime.data.dataset import Data
from dprime.data.pooling import base_rates
from dprime.errors import InputError, listing
from dprime.inference.compare import compare
from dprime.inference.comparison.result import Comparison
from dprime.inference.comparison.rivals import Rival, entered, names_of, with_defaults, with_shared
from dprime.inference.fit import fit_table
from dprime.inference.measures import measures
from dprime.inference.sample import sample
from dprime.reporting.hierarchy import hierarchical_formulas
from dprime.reporting.layout import Layout, lay_out, parsed_formulas
from dprime.reporting.result import Report
from dprime.reporting.settings import Settings, WrittenModel

LEAST_PARTICIPANTS = 3


def analysed(
    read: Data,
    settings: Settings,
    rivals: Sequence[WrittenModel],
    sampled: WrittenModel | None,
    progress: bool,
) -> Report:
    data = _in_categories(read, rivals, settings)
    layout = lay_out(data, settings)
    models = [model.rival for model in rivals]
    comparison = _fitted(models, read, settings, layout, (*layout.people, *layout.conditions))
    place = None if sampled is None else _place(sampled, rivals, comparison)
    if sampled is not None and place is None:
        models, place = [*(models or comparison.names), sampled.rival], len(comparison.names)
        comparison = replace(
            _fitted(models, read, settings, layout, comparison.by), left_out=comparison.left_out
        )

    left_out, pooled, classical = {}, None, None
    if layout.participant and (unequal := base_rates(data, layout.factors)) and not settings.pool:
        left_out["Fits to the summed counts"] = f"{unequal[1]} Summing over base rates biases sensitivity."
    elif layout.participant:
        pooled = None if layout.conditions else comparison.pooled
        pooled = pooled or _fitted(models or comparison.names, read, settings, layout, layout.conditions)
    if data.ratings:
        by = (*layout.people, *layout.factors)
        classical = measures(
            data,
            by,
            correction=settings.correction,
            yes_from=settings.yes_from,
            metad_padding=settings.metad_padding,
            pool=True,
        )

    named = [*rivals, *([sampled] if sampled else [])]
    report = Report(
        data=data,
        settings=settings,
        layout=layout,
        measures=classical,
        comparison=replace(comparison, pooled=None),
        pooled=pooled and replace(pooled, pooled=None),
        model="",
        posterior=None,
        left_out=left_out,
        model_files=tuple(dict.fromkeys(model.file for model in named if model.file)),
        enclosed=dict(model.enclosed for model in named if model.enclosed),
    )
    report = replace(report, model=_leading(report) if place is None else comparison.names[place])
    return _with_posterior(replace(report, left_out=_unsupported(report) | left_out), progress)


def _in_categories(read: Data, rivals: Sequence[WrittenModel], settings: Settings) -> Data:
    """Signal and noise trials where the data are that, whatever a model file calls their categories."""
    if rivals:
        own = entered(rivals[0].rival, None, read, settings.options).data
        is_same = read.ratings and read.confidence is None and read.trials == own.trials
        return as_data(read) if is_same and own.ratings is None else own
    if read.ratings is None:
        try:
            as_data(read)
        except InputError as error:
            raise InputError(f"{error}\nFor a report on such data, name the model with --model.") from None
    data = as_data(read)
    for name, counts in zip(("noise", "signal"), data.tabulate().counts.reshape(2, -1), strict=True):
        if not counts.any():
            raise InputError(f"There are no {name} trials, and every part of a report needs both classes.")
    return data


def _fitted(
    models: Sequence[str | Rival], data: Data, settings: Settings, layout: Layout, by: Sequence[str]
) -> Comparison:
    """One model makes a comparison of one. `lay_out` has already checked what may be summed."""
    if len(models) != 1:
        return compare(
            list(models),
            data,
            by,
            (),
            settings.restrict,
            bias_by=layout.biases,
            pool=True,
            options=settings.options,
        )
    entry = entered(models[0], None, data, settings.options)
    entry.specification.model.with_options(**settings.options)  # refuses an option that the model lacks
    (entry,), _ = with_defaults(with_shared([entry], (), settings.restrict), by, layout.biases, ())
    return Comparison(tuple(names_of([entry])), (fit_table(entry.specification, entry.data, by),))


def _place(sampled: WrittenModel, rivals: Sequence[WrittenModel], comparison: Comparison) -> int | None:
    for place, name in enumerate(comparison.names):
        if sampled.text.lower() == name.lower() or (rivals and sampled.rival == rivals[place].rival):
            return place
    return None


def _leading(report: Report) -> str:
    """The best of the rivals that have the parameters which the user's formulas name."""
    named = {formula.parameter for formula in parsed_formulas(report.data, report.settings.formulas)} - {"*"}

    def lacking(name: str) -> tuple[int, int]:
        specification = report.comparison[name].specification
        known = {parameter.name for parameter in specification.model.adapted(None, named).parameters}
        held = {
            parameter.name for parameter in specification.model.parameters if parameter.held_at is not None
        }
        return len(named - known), len(named & held)

    return min(report.ranking, key=lacking)


def _unsupported(report: Report) -> dict[str, str]:
    layout, reasons = report.layout, {}
    if report.measures is None:
        reasons["Classical measures and ROCs"] = (
            "They need answers to signal and noise trials, and these data have other categories."
        )
    if not layout.factors and (summed := report.data.summed_over(layout.people)):
        reasons["Comparison of conditions"] = (
            f"None were named, so trials are summed over {listing(summed, 6)}. To compare the levels of a "
            "column, pass --by and its name."
        )
    if len(report.comparison.names) == 1:
        reasons["Comparison of models"] = "Only one model was named. Repeat --model to add a rival."
    elif not report.has_contest:
        reasons["Comparison of models"] = (
            "One hit rate and one false-alarm rate leave no degree of freedom, so they cannot test a model "
            "or choose between models. That takes ratings, or conditions that differ in bias (--bias-by)."
        )
    if layout.participant is None and report.measures is not None:
        reasons["Each participant’s ROC"] = "The data do not tell participants apart."
    return reasons


def _why_not_sampled(report: Report) -> str:
    settings, participants = report.settings, report.layout.participants
    if not settings.hierarchical:
        return "It was switched off."
    if settings.insists_on_sampling:
        return ""
    if participants < LEAST_PARTICIPANTS:
        return (
            f"It takes at least {LEAST_PARTICIPANTS} participants to estimate how they vary, and the data "
            + (f"have {participants}." if participants > 1 else "are those of one observer or one sum.")
        )
    if set(report.fits.status) == {"not_identified"}:
        return (
            f"These data cannot identify the parameters of {report.model}, so a posterior would rest on the "
            "priors. Restrict the model with --restrict."
        )
    return ""


def _with_posterior(report: Report, progress: bool) -> Report:
    settings, fits = report.settings, report.fits
    if not (reason := _why_not_sampled(report)):
        try:
            posterior = sample(
                fits.model,
                fits.data,
                hierarchical_formulas(fits.specification, fits.data, report.layout, settings.formulas),
                fits.specification.restriction_texts,
                settings.priors,
                draws=settings.draws,
                seed=settings.seed,
                pool=True,
                progress=progress,
            )
        except InputError as error:
            if settings.insists_on_sampling or settings.draws is not None:
                raise
            reason = f"The usual formulas do not suit this design. {error}"
        else:
            if posterior.interrupted:
                raise KeyboardInterrupt
            return replace(report, posterior=posterior)
    return replace(report, left_out={**report.left_out, "Hierarchical fit": reason})
