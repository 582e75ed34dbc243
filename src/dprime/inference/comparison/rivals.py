"""From what a user lists to named specifications: which formulas and restrictions go to which model."""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from dprime.data.dataset import Data
from dprime.data.roles import with_study
from dprime.engine.expression import NUMBER
from dprime.errors import InputError, listing, unknown
from dprime.formulas.defaults import follow_study
from dprime.formulas.restrictions import parse_restriction, read_restrictions
from dprime.formulas.specification import Specification, specify
from dprime.formulas.syntax import listed, statements, tilde_statements
from dprime.formulas.terms import parse_formula
from dprime.inference.fits import Fits
from dprime.inference.ml.identification import unidentified
from dprime.inference.setup import ModelLike, Texts, conditions_in, jointly, matched
from dprime.models.model import Model
from dprime.models.registry import get_model

MAX_RIVALS = 50
_NAMED = re.compile(r"(?P<name>[^:;]+):\s+(?P<rest>.*)", re.DOTALL)  # the space tells it from C:\ and a:b


@dataclass(frozen=True)
class Rival:
    """A model for `compare`, with formulas and restrictions of its own."""

    model: ModelLike
    formulas: Texts | Mapping[str, str] = ()
    restrict: Any = ()
    name: str | None = None


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    specification: Specification
    data: Data  # in the model's categories
    fits: Fits | None = None  # where the user made them, and the specification is final


def _with_options(model: ModelLike, options: Mapping[str, Any]) -> Model:
    found = get_model(model)
    return get_model(found, **{name: value for name, value in options.items() if name in dict(found.options)})


def _parsed(text: str, options: Mapping[str, Any]) -> Rival:
    """Reads "MODEL", or "NAME: MODEL; statement; …" with formulas, restrictions and model options."""
    if os.path.isfile(text):  # noqa: PTH113 - unlike Path.is_file, it accepts any text
        return Rival(_with_options(text, options))
    named = _NAMED.fullmatch(text)
    head, _, tail = (named["rest"] if named else text).partition(";")
    model, formulas, restrictions = _with_options(head.strip(), options), [], []
    for statement in statements(tail, "Model"):
        option, _, value = (part.strip() for part in statement.text.partition("="))
        if "~" in statement.text:
            formulas.append(statement.text)
        elif option in dict(model.options):
            model = model.with_options(**{option: value})
        else:
            restrictions.append(statement.text)
    return Rival(model, formulas, restrictions, named["name"].strip() if named else None)


def entered(given: Any, name: str | None, source: Any, options: Mapping[str, Any]) -> Entry:
    """One rival with what is its own. Its name is "" unless the user gave one."""
    if isinstance(given, Fits):
        return Entry(name or "", given.specification, given.data, given)
    if isinstance(given, str):
        rival = _parsed(given, options)
    else:
        rival = given if isinstance(given, Rival) else Rival(given)
        rival = replace(rival, model=_with_options(rival.model, options))
    model, data = matched(rival.model, source)
    specification = specify(model, data, rival.formulas, rival.restrict, hierarchical=False)
    return Entry(name or rival.name or "", specification, data)


def as_listed(models: Any) -> list[tuple[str | None, Any]]:
    given = list(models.items()) if isinstance(models, Mapping) else [(None, m) for m in listed(models)]
    if len(given) > MAX_RIVALS:
        raise InputError(f"{len(given):,} models are more than the limit of {MAX_RIVALS} in a comparison.")
    return [(name if name is None else str(name), model) for name, model in given]


def names_of(entries: Sequence[Entry]) -> list[str]:
    """The given names; otherwise the model's, with whatever tells it from its namesakes."""
    names = []
    for entry in entries:
        own = entry.specification
        namesakes = [e.specification for e in entries if e.specification.model.name == own.model.name]
        marks = [mark for mark in _marks(own) if not all(mark in _marks(other) for other in namesakes)]
        plain = {f"{option} = {value}" for option, value in own.model.family().options}
        marks = [mark for mark in marks if mark not in plain]
        names.append(entry.name or "; ".join([own.model.name, *marks]))
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f'Two models are both called "{twice[0]}". Leave one out, or name them apart, as in '
            f'"first: {twice[0]}".'
        )
    return names


def _marks(specification: Specification) -> list[str]:
    options = [f"{option} = {value}" for option, value in specification.model.options if option != "span"]
    return [*options, *specification.given_texts, *specification.restriction_texts]


def _takers(entries: Sequence[Entry], names: Collection[str], text: str) -> list[int]:
    """The models in which these parameters are free; failing any, those that hold them until named.

    Otherwise a formula for `sdratio`, meant for uvsd, would turn evsd into uvsd too.
    """
    names = [name for name in names if name != "*"]
    free, held, known = [], [], set()
    for index, entry in enumerate(entries):
        if entry.fits is None:
            values = entry.specification.values
            parameters = {p.name: p for p in entry.specification.model.adapted(None, names).parameters}
            known |= set(parameters)
            if all(name in parameters for name in names):
                fixed = [name for name in names if name in values and values[name].operation is NUMBER]
                if not fixed:
                    free.append(index)
                elif all(values[name].value == parameters[name].held_at for name in fixed):
                    held.append(index)
    if free or held:
        return free or held
    if not known:
        raise InputError(f'"{text}" cannot be applied to fits that are already made.')
    if missing := [name for name in names if name not in known]:
        hint = unknown("parameter", missing[0], sorted(known))
        raise InputError(f'"{text}" applies to none of the models. {hint}')
    raise InputError(f'"{text}" applies to none of the models: none has {listing(names)} free.')


def with_shared(entries: Sequence[Entry], formulas: Any, restrict: Any) -> list[Entry]:
    """Each shared formula and restriction goes to the models with its parameters. Their own come first."""
    texts = [list(entry.specification.formula_texts) for entry in entries]
    restrictions = [list(entry.specification.restriction_texts) for entry in entries]
    for statement in read_restrictions(restrict):
        names = dict.fromkeys(name for relation in parse_restriction(statement) for name in relation.names)
        for index in _takers(entries, names, statement.text):
            restrictions[index].append(statement.text)
    entries = list(map(_respecified, entries, texts, restrictions))
    own = [_with_formula(entry) for entry in entries]
    for statement in tilde_statements(formulas, "Formula"):
        for formula in parse_formula(statement, entries[0].data.column):
            text = f"* ~ {formula.right}" if formula.parameter == "*" else str(formula)
            for index in _takers(entries, [formula.parameter], text):
                if formula.parameter not in own[index]:
                    texts[index].append(text)
    return list(map(_respecified, entries, texts, restrictions))


def _respecified(entry: Entry, formulas: Sequence[str], restrictions: Sequence[str]) -> Entry:
    before = entry.specification
    if (tuple(formulas), tuple(restrictions)) == (before.formula_texts, before.restriction_texts):
        return entry
    return Entry(
        entry.name, specify(before.model, entry.data, formulas, restrictions, hierarchical=False), entry.data
    )


def _with_formula(entry: Entry) -> set[str]:
    given = tilde_statements(entry.specification.formula_texts, "Formula")
    return {
        formula.parameter for statement in given for formula in parse_formula(statement, entry.data.column)
    }


def with_defaults(
    entries: Sequence[Entry], by: Texts, bias_by: Texts, strength_by: Texts, *, strict: bool = True
) -> tuple[list[Entry], dict[str, str]]:
    """The rivals with the formulas that their study calls for, so that they differ only in what was named.

    Unless `strict`, a rival that does not suit the study is left out, and the reason is returned.
    """
    written = [entry.specification for entry in entries if entry.fits is None]
    conditions, suited, reasons = conditions_in(entry.specification for entry in entries), [], {}
    for entry in entries:
        if entry.fits is not None:
            suited.append(entry)
            continue
        data = with_study(entry.data, [*entry.data.columns(by), *conditions], bias_by, strength_by)
        open_in = partial(unidentified, data=data)
        try:
            whole = follow_study(
                entry.specification, data, crossed=jointly(data, by), unidentified=open_in, rivals=written
            )
        except InputError as error:
            if strict or not suited:  # the first of the usual rivals suits any study
                raise
            reasons[entry.name] = str(error)
        else:
            suited.append(Entry(entry.name, whole, data))
    return suited, reasons
