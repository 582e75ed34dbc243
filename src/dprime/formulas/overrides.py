"""Users' priors as text, such as `d[condition=deep] ~ normal(0, 1)` or `sd(* | item) ~ exponential(2)`."""

from __future__ import annotations

import re
from dataclasses import dataclass

from dprime.errors import unknown
from dprime.formulas.densities import FAMILIES, Prior
from dprime.formulas.syntax import CONSTANT, Node, Statement, kind, name_of

_GRAMMAR = (
    r"""
start: target "~" family "(" constant ("," constant)* ")"
target: subject | NAME "(" subject ("|" group)? ")"
subject: _name ((SIGN | ":") _name)* TERM?
group: _name (":" _name)*
family: NAME (SIGN NAME)?
_name: NAME | STAR
STAR: "*"
TERM: /\[[^~]*\]/
"""
    + CONSTANT
)
_EXAMPLE = (
    'Priors read like "d ~ normal(1, 2)", "d[condition=deep] ~ student_t(3, 0, 1)", '
    '"sd(d | participant) ~ exponential(2)" and "cor(participant) ~ lkj(1)".'
)
_ALIASES = {"t": "student_t", "studentt": "student_t", "lkjcorr": "lkj"}
_LARGEST = 1e12
_LARGEST_LOG = 20.0


@dataclass(frozen=True)
class Override:
    """None stands for any parameter, term or group."""

    statement: Statement
    kind: str  # "main", "effects" or "fixed" (either of those); "sd"; "cor"
    parameters: tuple[str, ...] | None
    term: str | None
    group: tuple[str, ...] | None
    prior: Prior  # for "cor", of the family "lkj"


def parse_override(statement: Statement) -> Override:
    target, family, *constants = statement.parse(_GRAMMAR, _EXAMPLE).children
    parts = list(target.children)
    function = parts.pop(0) if len(parts) > 1 else None
    subject, *groups = parts
    if function not in (None, "effects", "sd", "cor"):
        raise statement.error(function, unknown("kind of prior", function, ("effects", "sd", "cor")))
    term = subject.children[-1][1:-1].strip() if kind(subject.children[-1]) == "TERM" else None
    if (groups and function not in ("sd", "cor")) or (term is not None and function == "cor"):
        raise statement.error(groups[0] if groups else subject, _EXAMPLE)
    parameters, group = _names(subject), _names(groups[0]) if groups else None
    if function == "cor" and not groups:
        parameters, group = None, parameters
    target_kind = str(function or ("main" if term is None else "fixed"))
    prior = _prior(statement, target_kind, family, constants)
    return Override(statement, target_kind, parameters, None if term == "*" else term, group, prior)


def _names(node: Node) -> tuple[str, ...] | None:
    names = tuple(name_of(token) for token in node.children if kind(token) in ("NAME", "STAR"))
    return None if "*" in names else names


def _prior(statement: Statement, target: str, node: Node, constants: list[Node]) -> Prior:
    typed = "".join(node.children)
    name = re.sub(r"[-_.]", "", typed.lower())
    is_half, name = name.startswith("half"), name.removeprefix("half")
    name = _ALIASES.get(name, name)
    real = [known for known, family in FAMILIES.items() if not family.is_positive]
    allowed = {"cor": ["lkj"], "sd": list(FAMILIES)}.get(target, real)
    if name not in allowed or (is_half and (target != "sd" or name not in real)):
        what = {"cor": "correlations", "sd": "an SD"}.get(target, "a coefficient")
        raise statement.error(node, unknown(f"prior for {what} called", typed, allowed))

    expected = ("eta",) if name == "lkj" else FAMILIES[name].arguments
    values = [statement.constant(constant) for constant in constants]
    if is_half and len(values) == len(expected) - 1:
        values.insert(-1, 0.0)
    if len(values) != len(expected):
        raise statement.error(node, f"Write {name}({', '.join(expected)}).")
    half = target == "sd" and name in real
    most = _LARGEST_LOG if name == "lognormal" else _LARGEST
    for argument, value in zip(expected, values, strict=True):
        least = 1 / _LARGEST if argument != "location" else 0 if half else -most
        if not least <= value <= most:
            raise statement.error(node, f"Its {argument} must be from {least:g} to {most:g}, not {value:g}.")
    return Prior(name, tuple(values), half)
