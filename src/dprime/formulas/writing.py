"""Terms back to the text of a formula."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from dprime.formulas.syntax import spelt
from dprime.formulas.terms import Formula, Term, distinct
from dprime.formulas.variables import Variable


def factorial(variables: Iterable[Variable]) -> list[Term]:
    """The intercept, the variables and all their interactions."""
    own = list(dict.fromkeys(variables))
    return [term for size in range(len(own) + 1) for term in combinations(own, size)]


def crossed(left: Sequence[Term], right: Sequence[Term]) -> list[Term]:
    return sorted(distinct((*a, *b) for b in right for a in left), key=len)


def terms_text(terms: Sequence[Term]) -> str:
    variables = list(dict.fromkeys(variable for term in terms for variable in term))
    is_factorial = len(terms) == 2 ** len(variables)
    if variables and is_factorial:
        return " * ".join(variable.text for variable in variables)
    written = [":".join(variable.text for variable in term) for term in terms if term]
    return " + ".join(written if () in terms else ["0", *written]) or "1"


def bar_text(terms: Sequence[Term], columns: Sequence[str]) -> str:
    return f"({terms_text(terms)} | {':'.join(map(spelt, columns))})"


def joined(formulas: Mapping[str, Formula]) -> list[str]:
    """For reading: the formulas that say anything, with parameters that have the same one on one line."""
    alike: dict[str, list[str]] = {}
    for name, formula in formulas.items():
        if not formula.is_constant:
            alike.setdefault(formula.right, []).append(spelt(name))
    return [f"{' + '.join(names)} ~ {right}" for right, names in alike.items()]
