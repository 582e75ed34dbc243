"""Writing one function's instructions: arithmetic with Python's meaning, and access to arrays and tuples."""

import ast
from collections.abc import Callable
from functools import reduce
from itertools import count

import numpy as np

from dprime.engine.loops import checks_indices
from dprime.engine.translation.values import (
    BOOLEAN,
    DOUBLE,
    INTEGER,
    SINGLE,
    UNSIGNED,
    Array,
    Group,
    Kind,
    Number,
    Stored,
    UntranslatableError,
    Value,
    common_kind,
    constant,
    group,
    number_kind,
    table_size,
    word_types,
)

_FAST = "reassoc contract nsz"  # sums may vectorise; infinities and NaN keep their meaning
_ON_FLOATS = {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul", ast.Div: "fdiv"}
_ON_BITS = {ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"}
_ON_INTEGERS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul"}
# For floats, signed and unsigned integers.
_COMPARISONS: dict[type, tuple[str, str, str]] = {
    ast.Eq: ("oeq", "eq", "eq"),
    ast.NotEq: ("une", "ne", "ne"),
    ast.Lt: ("olt", "slt", "ult"),
    ast.LtE: ("ole", "sle", "ule"),
    ast.Gt: ("ogt", "sgt", "ugt"),
    ast.GtE: ("oge", "sge", "uge"),
}
ZERO, ONE = constant(0), constant(1)


def _element_type(dtype: np.dtype) -> str:
    return number_kind(dtype).type if dtype.kind == "f" else f"i{8 * dtype.itemsize}"


class Instructions:
    def __init__(self, declarations: set[str]) -> None:
        self.declarations = declarations  # the module's
        self.blocks: dict[str, list[str]] = {"slots": [], "start": []}
        self.block = "start"
        self._serial = count()

    def text(self) -> str:
        blocks = self.blocks | {"slots": [*self.blocks["slots"], "br label %start"]}
        return "\n".join(line for label, lines in blocks.items() for line in (f"{label}:", *lines))

    def do(self, instruction: str) -> None:
        self.blocks[self.block].append(instruction)

    def word(self, instruction: str) -> str:
        name = f"%v{next(self._serial)}"
        self.do(f"{name} = {instruction}")
        return name

    def number(self, kind: Number, instruction: str) -> Value:
        return Value(kind, (self.word(instruction),))

    def call(self, name: str, kind: Number, *arguments: Value) -> Value:
        """A function of LLVM or the C library, whose arguments and result are of one kind."""
        self.declarations.add(f"declare {kind.type} @{name}({', '.join([kind.type] * len(arguments))})")
        listed = ", ".join(self.convert(argument, kind).typed[0] for argument in arguments)
        return self.number(kind, f"call {kind.type} @{name}({listed})")

    # Control

    def label(self) -> str:
        self.blocks[name := f"b{next(self._serial)}"] = []
        return name

    def jump(self, target: str, then: str | None = None) -> None:
        """Ends this block, and goes on writing in `then`, or else in a block that is never reached."""
        self.do(f"br label %{target}")
        self.block = then or self.label()

    def branch(self, test: Value, yes: str, no: str) -> None:
        self.do(f"br {self.convert(test, BOOLEAN).typed[0]}, label %{yes}, label %{no}")
        self.block = yes

    def slots(self, kind: Kind) -> Value:
        """Room for a variable. LLVM moves it into registers."""
        here, self.block = self.block, "slots"
        words = tuple(self.word(f"alloca {type_}") for type_ in word_types(kind))
        self.block = here
        return Value(kind, words)

    def put(self, slots: Value, value: Value) -> None:
        for typed, slot in zip(self.convert(value, slots.kind).typed, slots.words, strict=True):
            self.do(f"store {typed}, ptr {slot}")

    def get(self, slots: Value) -> Value:
        pairs = zip(word_types(slots.kind), slots.words, strict=True)
        return Value(slots.kind, tuple(self.word(f"load {type_}, ptr {slot}") for type_, slot in pairs))

    def either(self, test: Value, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
        """Evaluates only the side that is taken."""
        starts, after, ends = (self.label(), self.label()), self.label(), {}
        self.branch(test, *starts)
        for self.block, side in zip(starts, (yes, no), strict=True):
            value = side()
            ends[self.block] = value
        slots = self.slots(common_kind(*(value.kind for value in ends.values())))
        for self.block, value in ends.items():
            self.put(slots, value)
            self.jump(after, after)
        return self.get(slots)

    def select(self, test: Value, yes: Value, no: Value) -> Value:
        kind = common_kind(yes.kind, no.kind)
        pairs = zip(self.convert(yes, kind).typed, self.convert(no, kind).typed, strict=True)
        return Value(kind, tuple(self.word(f"select {test.typed[0]}, {a}, {b}") for a, b in pairs))

    # Numbers

    def convert(self, value: Value, kind: Kind) -> Value:
        source = value.kind
        if source == kind:
            return value
        if isinstance(kind, Group):
            return group(list(map(self.convert, self.parts(value), kind.parts)), kind.names)
        if not (isinstance(source, Number) and isinstance(kind, Number)):
            raise UntranslatableError(f"cannot use {source} as {kind}")
        if kind == BOOLEAN:
            return self.compare(ast.NotEq, value, ZERO)
        if source.type == kind.type:
            return Value(kind, value.words)
        if source < SINGLE:
            step = "zext" if kind < SINGLE else "sitofp" if source == INTEGER else "uitofp"
        else:
            step = {DOUBLE: "fpext", SINGLE: "fptrunc", INTEGER: "fptosi", UNSIGNED: "fptoui"}[kind]
        return self.number(kind, f"{step} {value.typed[0]} to {kind.type}")

    def _pair(self, kind: Number, left: Value, right: Value) -> str:
        return f"{self.convert(left, kind).typed[0]}, {self.convert(right, kind).words[0]}"

    def shared_kind(self, *values: Value) -> Number:
        """That of arithmetic on them, in which a truth value counts as an integer."""
        kind = reduce(common_kind, (value.kind for value in values))
        if not isinstance(kind, Number):
            raise UntranslatableError("computes only with single numbers")
        return INTEGER if kind == BOOLEAN else kind

    def compare(self, operator: type, left: Value, right: Value) -> Value:
        kind = self.shared_kind(left, right)
        floats, signed, unsigned = _COMPARISONS[operator]
        test = f"fcmp {floats}" if kind >= SINGLE else f"icmp {signed if kind == INTEGER else unsigned}"
        return self.number(BOOLEAN, f"{test} {self._pair(kind, left, right)}")

    def arithmetic(self, operator: type, left: Value, right: Value) -> Value:
        kind = self.shared_kind(left, right)
        if operator is ast.Pow:
            return self.convert(self.call("llvm.pow.f64", DOUBLE, left, right), kind)
        if operator is ast.Div and kind < SINGLE:
            kind = DOUBLE
        if kind >= SINGLE and operator in _ON_FLOATS:
            step = f"{_ON_FLOATS[operator]} {_FAST}"
        elif kind >= SINGLE:
            raise UntranslatableError(f"cannot apply {operator.__name__} to floats")
        elif operator in _ON_INTEGERS:
            step = _ON_INTEGERS[operator] + " nsw" * (kind == INTEGER)
        elif operator in _ON_BITS:
            step, kind = _ON_BITS[operator], max(left.kind, right.kind)
        elif operator in (ast.LShift, ast.RShift):
            kind = self.shared_kind(left)
            step = "shl" if operator is ast.LShift else "ashr" if kind == INTEGER else "lshr"
        else:
            return self._divide(kind, left, right)[(ast.FloorDiv, ast.Mod).index(operator)]
        return self.number(kind, f"{step} {self._pair(kind, left, right)}")

    def _divide(self, kind: Number, left: Value, right: Value) -> tuple[Value, Value]:
        """The quotient, rounded down, and the remainder."""
        pair, sign = self._pair(kind, left, right), "s" if kind == INTEGER else "u"
        whole, rest = self.number(kind, f"{sign}div {pair}"), self.number(kind, f"{sign}rem {pair}")
        signs_differ = self.compare(ast.Lt, self.arithmetic(ast.BitXor, left, right), ZERO)
        is_high = self.arithmetic(ast.BitAnd, signs_differ, self.convert(rest, BOOLEAN))
        lowered = self.arithmetic(ast.Sub, whole, is_high)
        return lowered, self.select(is_high, self.arithmetic(ast.Add, rest, right), rest)

    def extreme(self, operator: type, *values: Value) -> Value:
        """As in Python, the first stays unless a later one beats it, which a NaN never does."""
        return reduce(
            lambda best, next_: self.select(self.compare(operator, next_, best), next_, best), values
        )

    def narrowed(self, value: Value, dtype: np.dtype) -> str:
        """The number as an array of that type holds it."""
        value, type_ = self.convert(value, number_kind(dtype)), _element_type(dtype)
        step = "zext" if value.kind == BOOLEAN else "trunc"
        return (
            value.words[0] if value.kind.type == type_ else self.word(f"{step} {value.typed[0]} to {type_}")
        )

    def widened(self, word: str, dtype: np.dtype) -> Value:
        kind, type_ = number_kind(dtype), _element_type(dtype)
        if kind.type == type_:
            return Value(kind, (word,))
        step = {BOOLEAN: "trunc", UNSIGNED: "zext", INTEGER: "sext"}[kind]
        return self.number(kind, f"{step} {type_} {word} to {kind.type}")

    # Tuples

    def part(self, whole: Value, index: int) -> Value:
        kind, before = whole.kind.parts[index], whole.kind.parts[:index]
        if isinstance(whole.kind, Group):
            start = len(word_types(Group(before)))
            return Value(kind, whole.words[start : start + len(word_types(kind))])
        start = sum(map(table_size, before))
        places = [
            self.word(f"getelementptr inbounds i64, {whole.typed[0]}, i64 {start + offset}")
            for offset in range(len(word_types(kind)))
        ]
        if isinstance(kind, Stored):
            return Value(kind, tuple(places))
        pairs = zip(word_types(kind), places, strict=True)
        return Value(kind, tuple(self.word(f"load {t}, ptr {at}, !invariant.load !{{}}") for t, at in pairs))

    def parts(self, whole: Value) -> list[Value]:
        if not isinstance(whole.kind, Group | Stored):
            raise UntranslatableError("unpacks only tuples")
        return [self.part(whole, index) for index in range(len(whole.kind.parts))]

    # Arrays, and what they share with tuples

    def shape(self, array: Value) -> list[Value]:
        return [Value(INTEGER, (word,)) for word in array.words[1:]]

    def product(self, values: list[Value]) -> Value:
        return reduce(lambda a, b: self.arithmetic(ast.Mult, a, b), values) if values else ONE

    def length(self, value: Value) -> Value:
        return self.shape(value)[0] if isinstance(value.kind, Array) else constant(len(value.kind.parts))

    def _from_start(self, index: Value, length: Value) -> Value:
        if self.shared_kind(index) >= SINGLE:
            raise UntranslatableError("cannot index by a variable that anywhere holds a float")
        if index.kind != INTEGER:
            return self.convert(index, INTEGER)
        return self.select(self.compare(ast.Lt, index, ZERO), self.arithmetic(ast.Add, index, length), index)

    def _moved(self, array: Value, rows: Value) -> str:
        offset = self.product([rows, *self.shape(array)[1:]])
        type_ = _element_type(array.kind.dtype)
        return self.word(f"getelementptr {type_}, {array.typed[0]}, {offset.typed[0]}")

    def at(self, whole: Value, index: Value) -> Value:
        """One step into a tuple or an array. An element is an array of no dimensions until it is read."""
        if isinstance(whole.kind, Array) and whole.kind.dimensions:
            index = self._from_start(index, self.length(whole))
            if checks_indices():
                inside, outside = self.label(), self.label()
                self.branch(
                    self.number(BOOLEAN, f"icmp uge {self._pair(INTEGER, index, self.length(whole))}"),
                    outside,
                    inside,
                )
                self.do("call void @llvm.trap()")
                self.jump(inside, inside)
            address = self._moved(whole, index)
            return Value(Array(whole.kind.dtype, whole.kind.dimensions - 1), (address, *whole.words[2:]))
        if not isinstance(whole.kind, Group | Stored):
            raise UntranslatableError("has an index too many")
        if index.literal is not None:
            return self.part(whole, index.literal)
        chosen, *others = self.parts(whole)
        index = self._from_start(index, self.length(whole))
        for place, other in enumerate(others, 1):
            chosen = self.select(self.compare(ast.Eq, index, constant(place)), other, chosen)
        return chosen

    def sliced(self, array: Value, start: Value | None, stop: Value | None) -> Value:
        length = self.length(array)

        def within(index: Value, least: Value) -> Value:
            return self.extreme(ast.Lt, self.extreme(ast.Gt, self._from_start(index, length), least), length)

        start = within(start, ZERO) if start else ZERO
        rows = self.arithmetic(ast.Sub, within(stop, start) if stop else length, start)
        return Value(array.kind, (self._moved(array, start), *rows.words, *array.words[2:]))

    def read(self, place: Value) -> Value:
        if not isinstance(place.kind, Array) or place.kind.dimensions:
            return place
        dtype = place.kind.dtype
        return self.widened(self.word(f"load {_element_type(dtype)}, {place.typed[0]}"), dtype)

    def write(self, place: Value, value: Value) -> None:
        if not isinstance(place.kind, Array) or place.kind.dimensions:
            raise UntranslatableError("assigns to one element of an array at a time")
        dtype = place.kind.dtype
        self.do(f"store {_element_type(dtype)} {self.narrowed(value, dtype)}, {place.typed[0]}")
