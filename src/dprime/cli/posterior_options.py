"""What `sample` and `posterior` can be asked about a posterior, and the one result that holds the answers."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dprime.errors import InputError, unknown
from dprime.files import check_destination
from dprime.output.formats import DRAWS, FIGURES, SAVED
from dprime.result import Result, Section

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from dprime.inference.posterior.queries import Queries


def _texts(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=f"{text} Repeatable.", show_default=False)


_CONTRAST = (
    'A name such as "d" for its differences between conditions, or "d[depth=deep] - d[depth=shallow]".'
)
_LEAVE_OUT = 'What cross-validation leaves out: a column, or "trial". Participants, unless items cross them.'
_DRAWS = "Write every draw: .csv or .parquet for R's posterior package, .nc for ArviZ."
_PLOT = "The figure that -o writes: roc, bars, estimates, participants, traces or priors."


@dataclass(frozen=True)
class Questions:
    """Its fields are the options."""

    estimate: Annotated[list[str] | None, _texts("--estimate", "NAME", "A table of this quantity.")] = None
    contrast: Annotated[list[str] | None, _texts("--contrast", "TEXT", _CONTRAST)] = None
    between: Annotated[list[str] | None, _texts("--between", "COL", "Contrast this column's levels.")] = None
    by: Annotated[list[str] | None, _texts("--by", "COL", "Answer for each level, as of participant.")] = None
    at: Annotated[
        list[str] | None, _texts("--at", "COL=V1,V2", "The levels or covariate values to report.")
    ] = None
    predict: Annotated[bool, typer.Option("--predict", help="Predictive counts beside the observed.")] = False
    check: Annotated[bool, typer.Option("--check", help="Posterior predictive p values, T1 and T2.")] = False
    marginal: Annotated[
        bool, typer.Option("--marginal-likelihood", "--bayes-factors", help="By bridge sampling.")
    ] = False
    bridge_draws: Annotated[
        int | None, typer.Option("--bridge-draws", min=100, help="Per chain, for bridge sampling (750).")
    ] = None
    cross_validate: Annotated[bool, typer.Option("--cross-validate", help="Leave-one-out prediction.")] = (
        False
    )
    leave_out: Annotated[str | None, typer.Option("--leave-out", metavar="COL", help=_LEAVE_OUT)] = None
    refits: Annotated[
        int | None, typer.Option("--refits", min=0, help="The most that cross-validation may make (20).")
    ] = None
    save_draws: Annotated[list[Path] | None, _texts("--save-draws", "FILE", _DRAWS)] = None
    plot: Annotated[str | None, typer.Option("--plot", metavar="KIND", help=_PLOT)] = None

    @property
    def bridges(self) -> bool:
        return self.marginal or self.bridge_draws is not None

    @property
    def validates(self) -> bool:
        return self.cross_validate or self.leave_out is not None or self.refits is not None

    @property
    def about_one(self) -> bool:
        """Whether any question is about a single prior or posterior."""
        return any([self.estimate, self.contrast, self.between, self.by, self.at, self.predict, self.check])

    def _places(self) -> dict[str, list[str]]:
        places: dict[str, list[str]] = {}
        for text in self.at or ():
            column, has_values, values = text.partition("=")
            if not has_values:
                raise InputError(f'--at takes a column and its values, as in lag=0,10; not "{text}".')
            places.setdefault(column.strip(), []).extend(value.strip() for value in values.split(","))
        return places

    def _tables(self, source: "Queries") -> dict[str, Result]:
        found: dict[str, Result] = {}
        compares = self.contrast or self.between
        if self.estimate or (not compares and (self.at or (self.by and not (self.predict or self.check)))):
            found["chosen_estimates"] = source.estimates(self.estimate, by=self.by, at=self._places())
        if compares:
            found["contrasts"] = source.contrast(
                self.contrast, between=self.between, by=self.by, at=self._places()
            )
        return found

    def check_output(self, paths: Sequence[Path] | None) -> None:
        for path in self.save_draws or ():
            check_destination(path.expanduser(), DRAWS)
            if path.resolve() in map(Path.resolve, paths or ()):
                raise InputError(f'-o and --save-draws both name "{path}". Give each a file of its own.')
        if self.plot and not any(path.suffix.lower() in FIGURES for path in paths or ()):
            raise InputError(f"--plot chooses the figure that -o writes, so add -o {self.plot}.pdf.")

    def rehearse(self, priors: "Queries") -> None:
        """Finds a misspelt name before sampling and not after it."""
        self._tables(priors)
        for column in [*(self.by or ()), *{self.leave_out or "trial"} - {"trial"}]:
            priors.draw_set.problem.data.column(column.partition(":")[0])
        if self.plot:
            from dprime.output.figures.registry import kinds

            levels = ["participants"] if priors.draw_set.problem.design.groupings else []
            if self.plot not in (offered := (*kinds(priors), *levels, "traces", "priors")):
                raise unknown("figure", self.plot, offered)

    def answered(self, source: Any, seed: int | None, *, alone: bool) -> Result:
        """`alone` leaves out the source's own tables if anything else was asked for."""
        if not hasattr(source, "check") and (self.check or self.bridges or self.validates or self.save_draws):
            raise InputError("That needs a posterior. To check the priors against the data, use --predict.")
        for path in self.save_draws or ():
            source.save_draws(path)
            print(f"Wrote {path}", file=sys.stderr)
        found = self._tables(source)
        if self.predict:
            found["predictions"] = source.predict(by=self.by, seed=seed)
        if self.check:
            found["check"] = check = source.check(by=self.by, seed=seed)
            source = source.with_check(check)
        if self.bridges:
            found["marginal_likelihood"] = source.marginal_likelihood(draws=self.bridge_draws, seed=seed)
        if self.validates:
            found["cross_validation"] = source.cross_validate(self.leave_out, refits=self.refits, seed=seed)
        return PosteriorAnswers(source, found, not (alone and found), self.plot)


@dataclass(frozen=True, eq=False, repr=False)
class PosteriorAnswers(Result):
    """Its table and figure are those of the last answer, and what is saved for loading is the source."""

    source: Any  # a posterior, or its priors
    found: Mapping[str, Result]
    shows_source: bool
    figure: str | None

    @property
    def _last(self) -> Result:
        return [self.source, *self.found.values()][-1]

    def sections(self) -> list[Section]:
        said: set[str] = set()  # every answer repeats the posterior's warnings
        sections, opening = [], self.source.sections() if self.shows_source else []
        if "check" in self.found and not opening:
            opening = [self.source.status_section()]
        for own in [*opening, *(section for result in self.found.values() for section in result.sections())]:
            sections.append(replace(own, warnings=tuple(w for w in own.warnings if w not in said)))
            said.update(own.warnings)
        return sections

    def to_frame(self) -> "pd.DataFrame":
        return self._last.to_frame()

    def to_dict(self) -> dict[str, Any]:
        return self.source.to_dict() | {
            name: result.records() if hasattr(result, "records") else result.to_dict()
            for name, result in self.found.items()
        }

    def plot(self, kind: str | None = None, **options: Any) -> "Figure":
        return self.source.plot(self.figure) if self.figure else self._last.plot()

    def save(self, path: str | Path, *, keep: str | Sequence[str] = ()) -> None:
        if Path(path).suffix.lower() == SAVED:
            self.source.save(path, keep=keep)
        else:
            super().save(path)
