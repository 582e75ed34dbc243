"""The names of group-level SDs and correlations, as in `sd(d | participant)`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from dprime.formulas.coding import INTERCEPT
from dprime.inference.bayes.convergence import coefficient_names
from dprime.inference.bayes.problem import BayesProblem

# Brackets may hold anything, since they hold the user's labels.
PATTERN = r"(sd|cor)\s*\((\[[^\[\]]*\]|[^()\[\]])*\)"


@dataclass(frozen=True)
class Spread:
    kind: str  # "sd" or "cor"
    effects: tuple[str, ...]
    group: str
    place: int  # in a draw

    @property
    def name(self) -> str:
        return f"{self.kind}({', '.join(self.effects)} | {self.group})"


def spreads(problem: BayesProblem) -> Iterator[Spread]:
    place = len(problem.hierarchy.priors) - 1
    for grouping, factor in zip(problem.design.groupings, problem.hierarchy.factors, strict=True):
        names = [e.parameter if e.term == INTERCEPT else f"{e.parameter}[{e.term}]" for e in grouping.effects]
        sds = [("sd", (name,)) for name in names]
        for kind, effects in [*sds, *(("cor", (names[a], names[b])) for a, b in factor.pairs)]:
            yield Spread(kind, effects, grouping.name, place := place + 1)


def named_spreads(problem: BayesProblem, typed: str) -> list[Spread]:
    """Those that a name fits. It may leave out the group, or be written as in the table of coefficients."""
    in_table, wanted = coefficient_names(problem.population()), _bare(typed)

    def spellings(own: Spread) -> Iterator[str]:
        alias = ["participant" if part == problem.data.participant else part for part in own.group.split(":")]
        yield from (f"{own.kind}s" if own.kind == "sd" else "correlations", in_table[own.place])
        for effects in (own.effects, own.effects[::-1]):
            for group in ("", f"|{own.group}", f"|{':'.join(alias)}"):
                yield f"{own.kind}({','.join(effects)}{group})"

    return [own for own in spreads(problem) if wanted in map(_bare, spellings(own))]


def _bare(name: str) -> str:
    return re.sub(rf"[\s`]|\[{INTERCEPT}\]", "", name)
