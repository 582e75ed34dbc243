"""The kinds of value in a loop. A value is held in a few of LLVM's registers or constants, its words."""

import numbers
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class UntranslatableError(Exception):
    """Python that a loop may not use. The translator adds where it stands."""


class Number(NamedTuple):
    rank: int  # arithmetic takes the higher of two
    type: str


BOOLEAN, UNSIGNED, INTEGER = Number(0, "i1"), Number(1, "i64"), Number(2, "i64")
SINGLE, DOUBLE = Number(3, "float"), Number(4, "double")


@dataclass(frozen=True)
class Array:
    """Its words are its address and its shape."""

    dtype: np.dtype
    dimensions: int


@dataclass(frozen=True)
class Group:
    """A tuple. Its words are those of its parts."""

    parts: tuple["Kind", ...]
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Stored:
    """A tuple among a loop's arguments, which stays in their table. Its one word is its address there."""

    parts: tuple["Kind", ...]
    names: tuple[str, ...]


@dataclass(frozen=True)
class Known:
    """A module, a function or None. It needs no words."""

    thing: Any


Kind = Number | Array | Group | Stored | Known


class Value(NamedTuple):
    kind: Any
    words: tuple[str, ...]

    @property
    def typed(self) -> list[str]:
        return [f"{type_} {word}" for type_, word in zip(word_types(self.kind), self.words, strict=True)]

    @property
    def literal(self) -> int | None:
        """An integer that is known while translating."""
        return int(self.words[0]) if self.kind == INTEGER and not self.words[0].startswith("%") else None


def word_types(kind: Kind) -> list[str]:
    match kind:
        case Number():
            return [kind.type]
        case Array():
            return ["ptr", *["i64"] * kind.dimensions]
        case Group():
            return [type_ for part in kind.parts for type_ in word_types(part)]
    return ["ptr"] if isinstance(kind, Stored) else []


def table_size(kind: Kind) -> int:
    """The 64-bit words that it takes in the table of a loop's arguments."""
    return sum(map(table_size, kind.parts)) if isinstance(kind, Stored) else len(word_types(kind))


def argument_kind(argument: Any) -> Kind:
    if isinstance(argument, tuple):
        return Stored(tuple(map(argument_kind, argument)), getattr(argument, "_fields", ()))
    if isinstance(argument, np.ndarray):
        return Array(argument.dtype, argument.ndim)
    return DOUBLE if isinstance(argument, float) else INTEGER


def number_kind(dtype: np.dtype) -> Number:
    return (
        SINGLE
        if dtype == np.float32
        else {"b": BOOLEAN, "u": UNSIGNED, "i": INTEGER, "f": DOUBLE}[dtype.kind]
    )


def group(parts: list[Value], names: tuple[str, ...] = ()) -> Value:
    words = tuple(word for part in parts for word in part.words)
    return Value(Group(tuple(part.kind for part in parts), names), words)


def constant(thing: Any) -> Value:
    match thing:
        case bool():
            return Value(BOOLEAN, (str(thing).lower(),))
        case numbers.Integral():
            return Value(UNSIGNED if isinstance(thing, np.unsignedinteger) else INTEGER, (str(thing),))
        case numbers.Real():
            bits = np.float64(thing).view(np.uint64)
            return Value(SINGLE if isinstance(thing, np.float32) else DOUBLE, (f"0x{bits:016X}",))
        case tuple():
            return group([constant(part) for part in thing], getattr(thing, "_fields", ()))
        case np.ndarray():
            raise UntranslatableError("cannot use an array that exists only in this process. Pass it in")
    return Value(Known(thing), ())


def common_kind(first: Kind, second: Kind) -> Kind:
    """The kind that can hold a value of either."""
    if isinstance(first, Number) and isinstance(second, Number):
        return DOUBLE if SINGLE in (first, second) and first != second else max(first, second)
    if isinstance(first, Group) and isinstance(second, Group) and len(first.parts) == len(second.parts):
        return Group(tuple(map(common_kind, first.parts, second.parts)), first.names)
    if first != second:
        raise UntranslatableError(f"cannot hold both {first} and {second} in one variable")
    return first
