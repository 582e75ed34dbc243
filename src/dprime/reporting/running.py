"""Running every analysis that the data support, and noting why the others were not run."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from dprime.data.counting.reading import as_data
from dprime.data.dataset import Data
from dprime.data.pooling import base_rates
from dprime.data.study import BIAS, CONDITION, STRENGTH
from dprime.errors import InputError, listing, option
from dprime.inference.compare import compare, fitted_alike
from dprime.inference.comparison.result import Comparison
from dprime.inference.comparison.rivals import Rival, entered, names_of, with_defaults, with_shared
from dprime.inference.measures import measures
from dprime.inference.measures.contrasts import fixed_units
from dprime.inference.setup import apart
from dprime.models.model import Model
from dprime.reporting.factors import file_orders, parsed_formulas, reordered, with_factors
from dprime.reporting.readers import is_reader_study
from dprime.reporting.result import Report
from dprime.reporting.sampling import sampled
from dprime.reporting.settings import Settings, WrittenModel
from dprime.tasks.detection import READER_RIVALS
from dprime.tasks.task import task_option


def analysed(
    read: Data,
    settings: Settings,
    rivals: Sequence[WrittenModel],
    chosen: WrittenModel | None,
    progress: bool,
    so_far: Callable[[Report], None],
) -> Report:
    """`so_far` is shown the report after its fits, and again after its measures."""
    read = _without_lone_trials(read)
    data = with_factors(_in_categories(read, rivals, settings), settings)
    if orders := file_orders(data):
        read, data = reordered(read, orders), with_factors(reordered(data, orders), settings)
    study, conditions = data.study, data.study.columns(CONDITION)

    fixed_units(settings.fixed, study)
    models = [model.rival for model in rivals]
    if is_reader_study(data) and data.task.is_rated and not (models or study.shared):
        models = list(READER_RIVALS)
    first = entered((models or data.task.usual_rivals)[0], None, read, settings.options).specification.model
    of_measures = {k: v for k, v in settings.options.items() if k in data.task.measure_options}
    if implied := data.task.implied_options({"model": [first.name]}):  # such as a protocol, with its rule
        of_measures |= implied | {k: v for k, v in first.options if k in data.task.measure_options}
    of_models = {
        k: v for k, v in settings.options.items() if k not in of_measures or k in dict(first.options)
    }
    people = study.people if _has_trials_for_each(data) else ()

    def fitted(models: Sequence[str | Rival], by: Sequence[str]) -> Comparison:
        own = replace(settings, options=of_models)
        return _fitted(models, read, own, by, study.columns(BIAS), study.columns(STRENGTH))

    comparison = fitted(models, (*people, *conditions))
    usual = {text.partition(": ")[0]: text for text in data.task.usual_rivals}
    models = models or [usual.get(name, name) for name in comparison.names]
    place = None if chosen is None else _place(chosen, models, comparison)
    if chosen is not None and place is None:
        models, place = [*models, chosen.rival], len(models)
        comparison = replace(fitted(models, (*people, *conditions)), left_out=comparison.left_out)

    left_out, pooled = {}, None
    if people and not settings.pool and (unequal := base_rates(data, study.columns())):
        left_out["Fits to the summed counts"] = f"{unequal[1]} Summing over base rates biases sensitivity."
    elif people:
        pooled = (None if apart(data, conditions) else comparison.pooled) or fitted(models, conditions)

    named = [*rivals, *([chosen] if chosen else [])]
    report = Report(
        data=data,
        settings=settings,
        measures=None,
        comparison=replace(comparison, pooled=None),
        pooled=pooled and replace(pooled, pooled=None),
        model="",
        posterior=None,
        left_out=left_out,
        model_files=tuple(dict.fromkeys(model.file for model in named if model.file)),
        enclosed=dict(model.enclosed for model in named if model.enclosed),
    )
    as_named = [entered(model, None, read, settings.options).specification.model for model in models]
    place = _leading(report, as_named) if place is None else place
    report = replace(report, model=comparison.names[place])
    so_far(report)
    if data.task.has_measures and not data.study.intensity:
        classical = measures(
            data,
            (*people, *study.columns()),
            alternatives=dict(first.options).get("m"),
            options=({"seed": settings.seed} if "seed" in data.task.measure_options else {}) | of_measures,
            correction=settings.correction,
            yes_from=settings.yes_from,
            metad_padding=settings.metad_padding,
            pool=True,
        )
        report = replace(
            report, measures=replace(classical, settings={**classical.settings, "contrast": True})
        )
        so_far(report)
    report = replace(report, left_out=_unsupported(report) | left_out)
    found = sampled(report, as_named[place], progress)
    if isinstance(found, str):
        return replace(report, left_out={**report.left_out, "Hierarchical fit": found})
    return replace(report, posterior=found)


def _without_lone_trials(read: Data) -> Data:
    """Those who give one trial each, as witnesses do, are as good as one observer's independent trials."""
    if read.participant is None or not 1 < read.rows[read.participant].nunique() == read.trials:
        return read
    said = (*read.account.reading, "Each participant gave one trial, so the trials are analysed together.")
    rows, account = read.rows.drop(columns=read.participant), replace(read.account, reading=said)
    return replace(read, rows=rows, participant=None, account=account)


def _has_trials_for_each(data: Data) -> bool:
    """A task's own measures and models say nothing of one who has fewer trials than there are categories."""
    task = data.task
    return (
        task.has_roc or not task.has_measures or data.trials >= data.study.participants * len(task.categories)
    )


def _in_categories(read: Data, rivals: Sequence[WrittenModel], settings: Settings) -> Data:
    """Signal and noise trials where the data are that, whatever a model file calls their categories."""
    if rivals:
        own = entered(rivals[0].rival, None, read, settings.options).data
        is_same = read.task.has_roc and read.confidence is None and read.trials == own.trials
        return as_data(read) if is_same and not own.task.has_roc else own
    try:
        data = as_data(read)
    except InputError as error:
        if read.task.has_roc:
            raise
        raise InputError(
            f"{error}\nFor a report on such data, name the model with {option('models')}."
        ) from None
    if not data.task.has_roc:  # a model's options may regroup the categories
        return entered(data.task.usual_rivals[0], None, data, settings.options).data
    for name, counts in zip(data.task.classes, data.task.by_class(data.tabulate().counts[0]), strict=True):
        if not counts.any():
            raise InputError(f"There are no {name} trials, and every part of a report needs both classes.")
    return data


def _fitted(
    models: Sequence[str | Rival],
    data: Data,
    settings: Settings,
    by: Sequence[str],
    bias_by: Sequence[str],
    strength_by: Sequence[str],
) -> Comparison:
    """One model makes a comparison of one. `with_factors` has already checked what may be summed."""
    if len(models) != 1:
        try:
            return compare(
                list(models),
                data,
                by,
                (),
                settings.restrict,
                bias_by=bias_by,
                strength_by=strength_by,
                seed=settings.seed,
                pool=True,
                options=settings.options,
            )
        except InputError:
            if models:
                raise
    # The design may identify only the first of the usual rivals. Any other fault shows again with that one.
    entry = entered(models[0] if models else as_data(data).task.usual_rivals[0], None, data, settings.options)
    entry.specification.model.with_options(**settings.options)  # refuses an option that the model lacks
    (entry,), _ = with_defaults(with_shared([entry], (), settings.restrict), by, bias_by, strength_by)
    fits = fitted_alike([entry], apart(entry.data, by), independent_trials=False, seed=settings.seed)
    return Comparison(tuple(names_of([entry])), fits, notes=entry.specification.notes)


def _place(chosen: WrittenModel, models: Sequence[str | Rival], comparison: Comparison) -> int | None:
    for place, (name, model) in enumerate(zip(comparison.names, models, strict=True)):
        if chosen.text.lower() == name.lower() or chosen.rival == model:
            return place
    return None


def _leading(report: Report, models: Sequence[Model]) -> int:
    """The place of the best of the rivals that have the parameters which the user's formulas name."""
    named = {formula.parameter for formula in parsed_formulas(report.data, report.settings.formulas)} - {"*"}

    def lacking(place: int) -> tuple[int, int]:
        known = {parameter.name for parameter in models[place].adapted(None, named).parameters}
        held = {parameter.name for parameter in models[place].parameters if parameter.held_at is not None}
        return len(named - known), len(named & held)

    return min(map(report.comparison.names.index, report.ranking), key=lacking)


def _unsupported(report: Report) -> dict[str, str]:
    study, reasons = report.study, {}
    if report.measures is None and not study.intensity:
        reasons["Classical measures and ROCs"] = (
            "They need answers to signal and noise trials, and these data have other categories."
        )
    if report.is_reader_study and report.data.task.is_rated:
        if "sensitivity" not in report.key_measures:
            reasons["Sensitivity and specificity"] = (
                f"They need the first rating or score that is positive, as {option('yes_from')}."
            )
        if "partial_auc" not in report.key_measures:
            reasons["Partial area"] = f"It needs a range, such as {task_option('min_specificity', 0.8)}."
    summed = [
        column
        for column in report.data.summed_over(study.people)
        if column not in (study.item, study.intensity)
    ]
    if summed and not study.factors:
        reasons["Comparison of conditions"] = (
            f"None were named, so trials are summed over {listing(summed, 6)}. Name a condition with "
            f"{option('by')}, or a covariate in a formula."
        )
    if len(report.comparison.names) == 1:
        reasons["Comparison of models"] = (
            f"Only one model was named. Add a rival with {option('models')}."
            if report.settings.models
            else f"Of the usual rivals, this design identifies only {report.comparison.names[0]}."
        )
    elif not report.has_contest:
        rates = "hit and false-alarm rates" if report.data.task.has_roc else "counts"
        reasons["Comparison of models"] = (
            f"The {rates} leave no degree of freedom, so they cannot test a model or choose "
            f"between models. That takes ratings, or conditions that differ in bias ({option('bias_by')})."
        )
    if study.participant is None and report.data.task.has_roc:
        reasons["Each participant’s ROC"] = "The data do not tell participants apart."
    elif study.participant and not report.is_individual:
        reasons["Each participant’s results"] = "They gave too few trials each, so their counts are summed."
    return reasons
