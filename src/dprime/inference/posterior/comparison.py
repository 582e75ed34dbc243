"""Several posteriors of the same data in one table: Bayes factors and cross-validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.dataset import Data
from dprime.errors import InputError, unknown
from dprime.inference.comparison.rivals import Entry, as_listed, names_of
from dprime.inference.posterior.marginal import MarginalLikelihood
from dprime.inference.posterior.priors import in_brief
from dprime.inference.posterior.result import Posterior
from dprime.inference.posterior.validation import TRIAL, CrossValidation, error_of_sum, usual_unit
from dprime.result import Result, Section


@dataclass(frozen=True, eq=False, repr=False)
class PosteriorComparison(Result):
    """Either of `marginals` and `validations` is empty if it was not asked for."""

    names: tuple[str, ...]
    marginals: tuple[MarginalLikelihood, ...]
    validations: tuple[CrossValidation, ...]
    conflicts: tuple[str, ...]  # of priors or formulas with the data

    def log_bayes_factor(self, name: str, against: str) -> tuple[float, float]:
        """In favour of the first model, with its Monte Carlo standard error."""
        if not self.marginals:
            raise InputError("This comparison was made without Bayes factors.")
        if wrong := [given for given in (name, against) if given not in self.names]:
            raise unknown("model", wrong[0], self.names)
        first, second = (self.marginals[self.names.index(given)] for given in (name, against))
        return first.log_value - second.log_value, 0.0 if first is second else float(
            np.hypot(first.error, second.error)
        )

    def _evidence(self) -> pd.DataFrame:
        values = np.array([marginal.log_value for marginal in self.marginals])
        logs, errors = np.array(
            [self.log_bayes_factor(name, self.names[values.argmax()]) for name in self.names]
        ).T
        columns = {"log_marginal": values, "error": [marginal.error for marginal in self.marginals]}
        against_best = {
            "log_bf": logs,
            "log_bf_error": errors,
            "probability": np.exp(logs) / np.exp(logs).sum(),
        }
        return pd.DataFrame({"model": self.names} | columns | against_best)

    def _prediction(self) -> pd.DataFrame:
        best = max(self.validations, key=lambda own: own.elpd)
        table = pd.DataFrame(
            [{"model": n} | own.totals() for n, own in zip(self.names, self.validations, strict=True)]
        )
        gaps = [own.pointwise.elpd - best.pointwise.elpd for own in self.validations]
        table.insert(3, "elpd_diff", table.elpd - best.elpd)
        table.insert(4, "se_diff", [error_of_sum(gap, best.pointwise.weight) for gap in gaps])
        return table

    def _warnings(self, parts: Sequence[MarginalLikelihood | CrossValidation]) -> tuple[str, ...]:
        return tuple(
            f"{name}: {text}" for name, part in zip(self.names, parts, strict=False) for text in part.warnings
        )

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys(
                [*self._warnings(self.marginals), *self._warnings(self.validations), *self.conflicts]
            )
        )

    def to_frame(self) -> pd.DataFrame:
        if self.marginals and self.validations:
            return self._evidence().merge(self._prediction(), on="model")
        return self._evidence() if self.marginals else self._prediction()

    def to_dict(self) -> dict[str, Any]:
        models = self.to_frame().to_dict("records")
        for row, marginal in zip(models, self.marginals, strict=False):
            row["priors"] = marginal.priors.to_dict("records")
        unit = self.validations[0].unit if self.validations else None
        return {"models": models, "leave_out": unit, "warnings": list(self.warnings)}

    def sections(self) -> list[Section]:
        sections = [Section("Comparison of posteriors", self.warnings)]
        if self.marginals:
            table = self._evidence()
            best, second = table.sort_values("log_bf", ascending=False, kind="stable").model[:2]
            log, error = self.log_bayes_factor(best, second)
            factor = (
                f"{np.exp(log):,.{2 if log < 2.3 else 0}f}" if log < 13.8 else f"10^{log / np.log(10):.1f}"
            )
            notes = (
                f"The Bayes factor for {best} over {second} is {factor} (log {log:.2f} ± {error:.2f}).",
                "log_bf is a natural log, against the best model. Errors are Monte Carlo errors, and the "
                "probabilities take the models as equally likely beforehand.",
            )
            sections.append(Section("Bayes factors, by bridge sampling", text=notes, table=table))
        if self.validations:
            title = f"Cross-validation, leaving out one {self.validations[0].unit}"
            said = max((own.notes for own in self.validations), key=lambda notes: len("".join(notes)))
            how = "A higher elpd is better. A difference within two of its standard errors is weak evidence."
            sections.append(Section(title, text=(*said, how), table=self._prediction()))
        return sections + [
            Section(f"The priors that the Bayes factors rest on: {name}", table=in_brief(marginal.priors))
            for name, marginal in zip(self.names, self.marginals, strict=False)
        ]


def _same_trials(first: Data, second: Data) -> bool:
    """However the models name and order their categories."""
    tables = [data.tabulate(data.participant or ()) for data in (first, second)]
    ours, theirs = (table.counts for table in tables)
    if first.categories != second.categories:
        ours, theirs = np.sort(ours), np.sort(theirs)
    return np.array_equal(ours, theirs) and np.array_equal(*(table.cells.astype(str) for table in tables))


def compare_posteriors(
    posteriors: Sequence[Posterior] | Mapping[str, Posterior],
    *,
    bayes_factors: bool = True,
    cross_validate: bool = True,
    leave_out: str | None = None,
    refits: int | None = None,
    draws: int | None = None,
    seed: int | None = None,
) -> PosteriorComparison:
    """Compare results of `sample` on the same data, by Bayes factors and by cross-validation.

    `posteriors` is a list, or a mapping from names to posteriors. `draws` is as in `marginal_likelihood`, and
    `leave_out` and `refits` are as in `cross_validate`. All models leave out the same unit.
    """
    listed = as_listed(posteriors)
    given = [posterior for _, posterior in listed]
    if len(given) < 2 or not all(isinstance(posterior, Posterior) for posterior in given):
        raise InputError("Comparing posteriors needs two or more results of sample, and nothing else.")
    if not (bayes_factors or cross_validate):
        raise InputError("Without Bayes factors and cross-validation, there is nothing to compare by.")
    names = _names(listed)
    for name, other in zip(names[1:], given[1:], strict=True):
        if not _same_trials(given[0].data, other.data):
            raise InputError(
                f"{names[0]} and {name} were sampled on different counts, so they cannot be compared. Give "
                "them the same trials, in the same categories."
            )
    validations: tuple[CrossValidation, ...] = ()
    if cross_validate:
        units = {usual_unit(posterior.problem) for posterior in given}
        unit = leave_out or (TRIAL if TRIAL in units else units.pop())
        validations = tuple(posterior.cross_validate(unit, refits=refits, seed=seed) for posterior in given)
        _check_paired(given, validations)
    # The least, or a smaller model's misfit would pass for variation between blocks.
    dispersion = min(posterior.dispersion for posterior in given)
    alike = (posterior.with_dispersion(dispersion) for posterior in given if bayes_factors)
    return PosteriorComparison(
        tuple(names),
        tuple(posterior.marginal_likelihood(draws=draws, seed=seed) for posterior in alike),
        validations,
        tuple(
            f"{name}: {doubt}"
            for name, own in zip(names, given, strict=True)
            for doubt in (*own.omissions, *own.prior_conflicts)
        ),
    )


def _names(listed: Sequence[tuple[str | None, Posterior]]) -> list[str]:
    """A user's priors tell models apart as their restrictions do."""
    return names_of(
        [
            Entry(
                name or "",
                replace(
                    own.specification, restriction_texts=own.specification.restriction_texts + own.prior_texts
                ),
                own.data,
            )
            for name, own in listed
        ]
    )


def _check_paired(given: Sequence[Posterior], validations: Sequence[CrossValidation]) -> None:
    if "level" in validations[0].pointwise:
        keys = [own.pointwise.level.to_numpy(object) for own in validations]
    else:
        keys = [np.stack([own.data.count, pd.factorize(own.data.category)[0]]) for own in given]
    if not all(np.array_equal(keys[0], other) for other in keys):
        raise InputError(
            "The posteriors' data have the same counts but in other rows, so their predictions cannot be "
            "paired. Sample them on the same data, or compare without cross-validation."
        )
