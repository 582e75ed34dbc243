"""What `dprime models` tells: the list of models, and one model's parameters, priors, checks and trees."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from dprime.errors import listing
from dprime.models.branches import Fork, forks, formula
from dprime.models.checks import Identification, identification
from dprime.models.family import SHARED_SIGNAL, OwnDefinition
from dprime.models.model import Model
from dprime.models.parameters import LOG, Parameter
from dprime.models.registry import FAMILIES
from dprime.result import Result, Section

_MOST_BRANCHES_PRINTED = 200


def _parameter_record(p: Parameter) -> dict[str, Any]:
    fields = {"name": p.name, "meaning": p.meaning, "link": p.link.name, "held_at": p.held_at}
    return fields | {"lower": p.bounds[0], "upper": p.bounds[1], "prior": asdict(p.prior)}


def _parameter_row(p: Parameter) -> dict[str, str]:
    bounded = f"{p.bounds[0]:g} to {p.bounds[1]:g}".replace("-inf to inf", "any")
    return {
        "parameter": p.name if p.held_at is None else f"{p.name} = {p.held_at:g}",
        "range": "above 0" if p.link is LOG and bounded == "0 to inf" else bounded,
        "link": p.link.name,
        "prior": f"N({p.prior.mean:g}, {p.prior.sd:g})",
        "effect": f"{p.prior.effect:g}",
        "rate": f"{p.prior.rate:g}",
        "meaning": p.meaning,
    }


def _outline(onward: Sequence[Fork], indent: str = "") -> Iterator[tuple[str, str | None]]:
    for place, fork in enumerate(onward, 1):
        joint, below = ("└─ ", "   ") if place == len(onward) else ("├─ ", "│  ")
        yield indent + joint + fork.step.label, fork.category
        yield from _outline(fork.onward, indent + below)


@dataclass(frozen=True, eq=False, repr=False)
class Description(Result):
    model: Model

    @cached_property
    def _shown(self) -> Model:
        return self.model.example()

    @cached_property
    def _identification(self) -> Identification:
        return identification(self._shown.definition)

    @property
    def _summary(self) -> str:
        define = self.model.family.define
        return "" if isinstance(define, OwnDefinition) else " ".join((inspect.getdoc(define) or "").split())

    def _options(self) -> Iterator[str]:
        family = self.model.family
        for name, value in self._shown.options:
            if name in self.model.unset:
                source = "from the data" if name == "n_ratings" or family.from_categories else "to be given"
                yield f"{name}: {family.sizes[name].meaning}, {source}; shown here for {value}"
            else:
                others = [str(choice) for choice in family.choices.get(name, ()) if choice != value]
                yield f"{name}: {value}" + (f" (or {', '.join(others)})" if others else "")
        for parameter, options in family.selected_by.items():
            chosen = listing(f"{name} to {value}" for name, value in options.items())
            if parameter == SHARED_SIGNAL:
                yield f"Conditions that share their signal trials set {chosen}."
            else:
                yield f"Naming {parameter} in a formula or a restriction sets {chosen}."

    def _checks(self) -> Section:
        found, trees = self._identification, len(self._shown.definition.trees)
        sizes = f"Free parameters: {found.free_parameters}. Free categories: {found.free_categories}."
        text = [f"{'The tree sums' if trees == 1 else f'Each of the {trees} trees sums'} to one. {sizes}"]
        if found.identified:
            degrees = found.free_categories - found.rank
            test = f"testable with df = {degrees}" if degrees else "saturated, so its fit cannot be tested"
            return Section("Checks", text=(*text, f"The model is locally identified, and {test}."))
        excess = found.free_parameters - found.rank
        warning = (
            f"Not identified by one condition: the Jacobian has rank {found.rank}. "
            f"This concerns {listing(found.unidentified, most=40)}. It takes at least "
            f"{excess} equality or fixed-value restriction{'s' * (excess > 1)}"
            ", or more conditions."
        )
        return Section("Checks", (warning,), tuple(text))

    def _trees(self) -> Section:
        definition = self._shown.definition
        if not 0 < sum(len(tree.branches) for tree in definition.trees) <= _MOST_BRANCHES_PRINTED:
            return Section("Categories", text=(listing(definition.categories, most=40),))
        rows = []
        for tree in definition.trees:
            rows.append((tree.name, ""))
            rows += [
                (line, definition.label(end) if end else "") for line, end in _outline(forks(tree.branches))
            ]
        return Section("Trees", table=pd.DataFrame(rows, columns=["branch", "category"]))

    def sections(self) -> list[Section]:
        family, options = self.model.family, tuple(f"  {option}" for option in self._options())
        notes = (
            "Priors are on the link scale: that of an intercept or cell mean, the SD for other effects, and "
            "the exponential rate for group-level SDs."
        )
        if any(p.held_at is not None for p in self._shown.parameters):
            notes += " A parameter shown with a value keeps it until a formula or a restriction names it."
        return [
            Section(f"{family.name}: {family.title}", text=(self._summary, family.citation)),
            Section("Options" if options else "", text=options),
            self._checks(),
            Section("Parameters", text=(notes,), table=self.to_frame()),
            self._trees(),
        ]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(map(_parameter_row, self._shown.parameters))

    def to_dict(self) -> dict[str, Any]:
        family, found = self.model.family, self._identification
        return {
            "name": family.name,
            "title": family.title,
            "summary": self._summary,
            "citation": family.citation or None,
            "options": dict(self.model.options),
            "choices": dict(family.choices),
            "shown_for": dict(self._shown.options),
            "parameters": [_parameter_record(p) for p in self._shown.parameters],
            "trees": [
                {
                    "name": tree.name,
                    "categories": tree.categories,
                    "formulas": [formula(p) for p in tree.probabilities] if tree.branches else None,
                }
                for tree in self._shown.definition.trees
            ],
            "identified": found.identified,
            **asdict(found),
        }

    def save(self, path: str | Path, *, keep: str | Sequence[str] = ()) -> None:
        (self.model if Path(path).suffix.lower() == ".json" else self._shown).save(path)


@dataclass(frozen=True, eq=False, repr=False)
class Catalogue(Result):
    def sections(self) -> list[Section]:
        hint = (
            "Parameters in brackets are held until a formula names them. `dprime models NAME` shows a "
            "model's options, priors and citation; `dprime models FILE` checks and draws your own."
        )
        return [Section("Models", table=self.to_frame()), Section(text=(hint,))]

    def to_frame(self) -> pd.DataFrame:
        def names(parameters: Sequence[Parameter]) -> str:
            first = (p for p in parameters if not p.name[-1].isdigit() or p.name.endswith("1"))
            shown = ((p.name + "…" * p.name.endswith("1"), p.held_at) for p in first)
            return " ".join(name if held is None else f"[{name}]" for name, held in shown)

        rows = [
            (name, family.title, names(family().example().parameters)) for name, family in FAMILIES.items()
        ]
        return pd.DataFrame(rows, columns=["name", "model", "parameters"])

    def to_dict(self) -> dict[str, Any]:
        return {"models": [Description(family()).to_dict() for family in FAMILIES.values()]}
