"""A model as plain JSON data, for saved results and other processes. Loading one runs no code."""

import inspect
from dataclasses import asdict, astuple
from typing import Any

from dprime.engine import expression as ex
from dprime.engine.calculus import in_order, without_loops
from dprime.engine.expression import Expr
from dprime.errors import InputError, unknown
from dprime.models.built_in import FAMILIES
from dprime.models.checks import MAX_NODES
from dprime.models.definition import Definition, Tree, detection_trees
from dprime.models.family import OwnDefinition
from dprime.models.model import Model
from dprime.models.own import own_model
from dprime.models.parameters import LINKS, DefaultPrior, Parameter

_MAX_STARTS = 1000


def model_record(model: Model) -> dict[str, Any]:
    """A registered name with options, a model file's text, or an expression graph."""
    if FAMILIES.get(model.name) == model.family:
        return {"name": model.name, "options": dict(model.options)}
    define = model.family.define
    if isinstance(define, OwnDefinition) and define.file:
        return {"name": model.name, "file": define.file[0], "text": define.file[1]}
    return {"name": model.name, "title": model.family.title, "definition": _written(model.definition)}


def model_from_record(record: Any) -> Model:
    try:
        if "definition" in record:
            return own_model(_text(record["name"]), _text(record["title"]), _read(record["definition"]))
        if "text" in record:
            from dprime.models.equations import model_from_text

            return model_from_text(_text(record["file"]), _text(record["text"]))
        if record["name"] not in FAMILIES:
            raise unknown("model", record["name"], FAMILIES)
        return FAMILIES[record["name"]](**record["options"])
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"The record of the model is damaged ({type(error).__name__}: {error}).") from None


def _written(definition: Definition) -> dict[str, Any]:
    derived = dict(definition.derived)
    curves = {"thresholds": definition.thresholds, "densities": definition.densities, "roc": definition.roc}
    outputs = [
        *definition.probabilities,
        *derived.values(),
        *(e for part in curves.values() for e in part or ()),
    ]
    plain = without_loops(outputs)
    index = {node: position for position, node in enumerate(in_order(plain))}
    place = {output: index[node] for output, node in zip(outputs, plain, strict=True)}
    return {
        # Numbers are written as text, since JSON has no infinity.
        "nodes": [
            [n.operation.name, *(map(index.get, n.arguments) if n.arguments else [str(n.value)])]
            for n in index
        ],
        "parameters": [
            asdict(p)
            | {"link": p.link.name, "prior": list(astuple(p.prior)), "slider": list(p.slider)}
            | {"bounds": [str(float(bound)) for bound in p.bounds]}
            for p in definition.parameters
        ],
        "trees": [
            [tree.name, list(tree.categories), [place[p] for p in tree.probabilities]]
            for tree in definition.trees
        ],
        **{name: [place[node] for node in part or ()] for name, part in curves.items()},
        "derived": {name: place[node] for name, node in derived.items()},
        "ratings": definition.ratings,
        "starts": definition.starts,
        "confidence_only": list(definition.confidence_only),
        "remote_starts": [dict(place) for place in definition.remote_starts],
    }


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"text was expected, not {type(value).__name__}")
    return value


def _arity(operation: ex.Operation) -> int | None:
    function = operation.compute or operation.expand
    return function and (getattr(function, "nin", None) or len(inspect.signature(function).parameters))


def _graph(rows: list[Any]) -> dict[int, Expr]:
    if len(rows) > MAX_NODES:
        raise InputError(f"The model has {len(rows):,} distinct terms; the limit is {MAX_NODES:,}.")
    nodes: dict[int, Expr] = {}
    for position, (name, *arguments) in enumerate(rows):
        operation = ex.OPERATIONS[name]
        if operation in (ex.NUMBER, ex.SYMBOL):
            (text,) = map(_text, arguments)
            nodes[position] = ex.symbol(text) if operation is ex.SYMBOL else ex.as_expr(float(text))
        elif len(arguments) == _arity(operation):
            nodes[position] = operation(*(nodes[argument] for argument in arguments))
        else:
            raise ValueError(f"{name} cannot take {len(arguments)} arguments")
    return nodes


def _parameter(fields: dict[str, Any]) -> Parameter:
    (lower, upper), (left, right) = map(float, fields["bounds"]), map(float, fields["slider"])
    held_at, start = (None if fields[name] is None else float(fields[name]) for name in ("held_at", "start"))
    return Parameter(
        _text(fields["name"]),
        _text(fields["meaning"]),
        LINKS[fields["link"]],
        DefaultPrior(*map(float, fields["prior"])),
        bounds=(lower, upper),
        held_at=held_at,
        start=start,
        is_log_width=bool(fields["is_log_width"]),
        maps_responses=bool(fields["maps_responses"]),
        slider=(left, right),
        is_sensitivity=bool(fields.get("is_sensitivity")),
        is_shape=bool(fields.get("is_shape")),
    )


def _read(record: dict[str, Any]) -> Definition:
    nodes = _graph(record["nodes"])

    def pair(name: str) -> tuple[Expr, Expr] | None:
        return (nodes[record[name][0]], nodes[record[name][1]]) if record[name] else None

    trees = tuple(
        Tree(
            _text(name),
            tuple(map(_text, labels)),
            tuple(nodes[p] for _, p in zip(labels, places, strict=True)),
        )
        for name, labels, places in record["trees"]
    )
    ratings = record["ratings"] and int(record["ratings"])
    if ratings is not None:
        noise, signal = (tree.probabilities for tree in trees)
        if len(noise) != ratings or trees != detection_trees(noise, signal):
            raise ValueError("its trees are not ratings of noise and signal")
    return Definition(
        parameters=tuple(map(_parameter, record["parameters"])),
        trees=trees,
        ratings=ratings,
        thresholds=tuple(nodes[place] for place in record["thresholds"]),
        densities=pair("densities"),
        roc=pair("roc"),
        derived=tuple((_text(name), nodes[place]) for name, place in record["derived"].items()),
        starts=min(max(int(record["starts"]), 1), _MAX_STARTS),
        confidence_only=tuple(map(_text, record.get("confidence_only", []))),
        remote_starts=tuple(
            tuple((_text(name), float(value)) for name, value in place.items())
            for place in record.get("remote_starts", [])[:_MAX_STARTS]
        ),
    )
