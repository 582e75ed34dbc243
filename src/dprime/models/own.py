"""A user's own model, written as a Python function of its parameters."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dprime.engine import expression as ex
from dprime.engine.distributions import LOGISTIC, NORMAL
from dprime.engine.expression import Expr, Operand
from dprime.errors import InputError, listing
from dprime.models.branches import with_branches
from dprime.models.checks import checked
from dprime.models.definition import CLASSES, Definition, Tree, detection_trees
from dprime.models.family import Family, OwnDefinition
from dprime.models.model import Model
from dprime.models.parameters import Parameter

Trees = Mapping[str, Mapping[str, Operand] | Sequence[Operand]]


def pnorm(x: Operand) -> Expr:
    """The standard normal distribution function, for the symbols in `define_model`."""
    return NORMAL.cdf(x)


def plogis(x: Operand) -> Expr:
    """The standard logistic distribution function, for the symbols in `define_model`."""
    return LOGISTIC.cdf(x)


def exp(x: Operand) -> Expr:
    """The exponential, for the symbols in `define_model`."""
    return ex.exp(x)


def log(x: Operand) -> Expr:
    """The natural logarithm, for the symbols in `define_model`."""
    return ex.log(x)


def sqrt(x: Operand) -> Expr:
    """The square root, for the symbols in `define_model`."""
    return ex.sqrt(x)


def own_model(name: str, title: str, definition: Definition, file: tuple[str, str] | None = None) -> Model:
    """A model of a definition that nobody has checked yet."""
    definition = checked(definition)
    definition = replace(definition, trees=tuple(map(with_branches, definition.trees)))
    return Family(name, title, "", OwnDefinition(definition, file))()


def named_trees(trees: Mapping[str, Mapping[str, Expr]]) -> tuple[Tree, ...]:
    """Where two trees use one label, every category is called tree:label."""
    labels = [label for categories in trees.values() for label in categories]
    shared = len(set(labels)) < len(labels)
    return tuple(
        Tree(name, tuple(f"{name}:{label}" if shared else label for label in found), tuple(found.values()))
        for name, found in trees.items()
    )


def _definition(parameters: tuple[Parameter, ...], trees: Any) -> Definition:
    kinds = {isinstance(tree, Mapping) for tree in trees.values()} if isinstance(trees, Mapping) else None
    if kinds == {True}:
        named = {str(name): {str(k): ex.as_expr(p) for k, p in tree.items()} for name, tree in trees.items()}
        return Definition(parameters, named_trees(named))
    if kinds == {False} and set(trees) == set(CLASSES):
        noise, signal = ([*map(ex.as_expr, trees[name])] for name in CLASSES)
        if len(noise) == len(signal):
            return Definition(parameters, detection_trees(noise, signal), ratings=len(noise))
    raise InputError(
        'A model returns {"noise": [...], "signal": [...]}, with each rating\'s probability from sure noise '
        "to sure signal, or else {tree: {category: probability, ...}, ...}."
    )


def define_model(*parameters: Parameter, name: str | None = None) -> Callable[[Callable[..., Trees]], Model]:
    """Decorates a function from those parameters, by name, to the probabilities of the answers.

    The function runs once, on symbols, so the model is differentiated and compiled like a built-in one.
    """
    if not all(isinstance(parameter, Parameter) for parameter in parameters):
        raise InputError(
            'define_model takes the parameters, as in @define_model(probability("d"), real("c")).'
        )

    def decorate(function: Callable[..., Trees]) -> Model:
        try:
            trees = function(**{parameter.name: parameter.symbol for parameter in parameters})
            definition = _definition(parameters, trees)
        except TypeError as error:
            raise InputError(
                f"{function.__name__} failed on {listing(p.name for p in parameters)}: {error} "
                "It gets its parameters by name, as symbols, which take + - * / ** and dprime's pnorm, "
                "plogis, exp, log and sqrt, but not the functions of math or NumPy."
            ) from error
        title = (inspect.getdoc(function) or "A model defined in Python").splitlines()[0]
        return own_model(name or function.__name__, title, definition)

    return decorate
