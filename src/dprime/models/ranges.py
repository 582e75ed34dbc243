"""A model file declares no parameters, so each one's range is read from how the formulas use it."""

from collections.abc import Sequence
from dataclasses import replace

from dprime.engine import expression as ex
from dprime.engine.calculus import in_order
from dprime.engine.expression import Expr
from dprime.models.checks import check_size, is_proper
from dprime.models.definition import Definition, Tree
from dprime.models.parameters import Parameter, positive, probability, real

_PLAIN, _SUBTRACTED, _POSITIVE, _FREE = "plain", "subtracted", "positive", "free"


def _use_of_argument(node: Expr, position: int, use: str) -> str:
    """How a node's argument is used, given how the node is."""
    operation = node.operation
    if operation in (ex.add, ex.multiply):
        return use
    if operation in (ex.reciprocal, ex.sqrt, ex.log):
        return _POSITIVE
    if operation in (ex.subtract, ex.negate) and use in (_PLAIN, _SUBTRACTED):
        return _SUBTRACTED if position == len(node.arguments) - 1 else use
    return _FREE


def _uses(probabilities: Sequence[Expr]) -> dict[str, set[str]]:
    uses: dict[Expr, set[str]] = {node: {_PLAIN} for node in probabilities}
    for node in reversed(in_order(probabilities)):
        for position, argument in enumerate(node.arguments):
            uses.setdefault(argument, set()).update(
                _use_of_argument(node, position, use) for use in uses[node]
            )
    return {node.value: found for node, found in uses.items() if node.operation is ex.SYMBOL}


def _parameter(name: str, uses: set[str]) -> Parameter:
    if _POSITIVE in uses and _SUBTRACTED not in uses:
        return positive(name, "a positive number")
    return real(name, "any number") if uses == {_FREE} else probability(name, "a probability")


def with_parameters(trees: tuple[Tree, ...], names: Sequence[str]) -> Definition:
    """The definition of trees whose parameters stand in the order of `names`."""
    probabilities = Definition((), trees).probabilities
    uses = _uses(probabilities)
    check_size(len(uses), probabilities)
    definition = Definition(tuple(_parameter(name, uses[name]) for name in names if name in uses), trees)
    unbounded = [name for name in names if uses.get(name) == {_FREE}]

    def keeping_positive(kept: set[str]) -> Definition:
        chosen = (_parameter(p.name, {_POSITIVE}) if p.name in kept else p for p in definition.parameters)
        return replace(definition, parameters=tuple(chosen))

    # A rate in exp(−rate), or a gap in pnorm(c + gap) − pnorm(c), must be positive for probabilities to be.
    kept = set(unbounded)
    if not kept or is_proper(definition) or not is_proper(keeping_positive(kept)):
        return definition
    for name in unbounded:
        if is_proper(keeping_positive(kept - {name})):
            kept.remove(name)
    return keeping_positive(kept)
