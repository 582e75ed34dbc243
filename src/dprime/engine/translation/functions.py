"""Walking a function's statements, once for each combination of its arguments' kinds."""

import ast
import builtins
import inspect
import linecache
from collections import ChainMap
from collections.abc import Callable
from functools import cache
from typing import Any

from dprime.engine.loops import MARKED
from dprime.engine.translation import library
from dprime.engine.translation.instructions import ONE, ZERO, Instructions
from dprime.engine.translation.values import (
    Kind,
    Known,
    Stored,
    UntranslatableError,
    Value,
    argument_kind,
    common_kind,
    constant,
    group,
    table_size,
    word_types,
)

_RESULT = "return"  # treated as a variable
# A call costs little beside a loop, while each copy of a loop takes time to vectorise.
_INLINED_ONLY_IF_SMALL = ' "function-inline-threshold"="60"'


def translate(loop: Callable[..., None], arguments: tuple[Any, ...], name: str) -> str:
    """IR in which the function `name` runs the loop on the table of words that `bind_loop` lays out."""
    module = _Module()
    code, table = Instructions(module.declarations), Value(argument_kind(arguments), ("%table",))
    module.call(code, loop, code.parts(table))
    entry = f"define void @{name}({_parameters(table)}) nounwind {{\n{code.text()}\nret void\n}}"
    return "\n".join([*sorted(module.declarations), *module.definitions, entry])


def _parameters(value: Value) -> str:
    if isinstance(value.kind, Stored):  # nothing writes to the table, so its words may be read early
        return f"ptr noalias align 8 dereferenceable({8 * table_size(value.kind) or 1}) {value.words[0]}"
    return ", ".join(value.typed)


def _structure(kind: Kind) -> str:
    return f"{{{', '.join(word_types(kind))}}}"


@cache
def _definitions(file: str) -> dict[int, ast.FunctionDef]:
    """By the line of their first decorator."""
    nodes = ast.walk(ast.parse("".join(linecache.getlines(file))))
    return {
        n.decorator_list[0].lineno: n for n in nodes if isinstance(n, ast.FunctionDef) and n.decorator_list
    }


class _Module:
    def __init__(self) -> None:
        self.declarations = {"declare void @llvm.trap()"}
        self.definitions: list[str] = []
        self._made: dict[tuple[Any, ...], tuple[str, Kind]] = {}

    def call(self, code: Instructions, function: Callable[..., Any], arguments: list[Value]) -> Value:
        key = (function, *(argument.kind for argument in arguments))
        if key not in self._made:
            self._made[key] = self._define(function, *(argument.kind for argument in arguments))
        name, kind = self._made[key]
        structure = _structure(kind)
        result = code.word(f"call {structure} @{name}({', '.join(group(arguments).typed)})")
        places = range(len(word_types(kind)))
        return Value(kind, tuple(code.word(f"extractvalue {structure} {result}, {at}") for at in places))

    def _define(self, function: Callable[..., Any], *kinds: Kind) -> tuple[str, Kind]:
        arguments = [
            Value(kind, tuple(f"%a{index}.{word}" for word in range(len(word_types(kind)))))
            for index, kind in enumerate(kinds)
        ]
        variables: dict[str, Kind] = {}
        while not (body := _Body(self, function, arguments, variables)).is_settled:
            pass  # a variable turned out to need a wider kind than it began with
        name, kind = f"{function.__name__}.{len(self.definitions)}", variables.get(_RESULT, Known(None))
        head = f"{_structure(kind)} @{name}({', '.join(_parameters(a) for a in arguments if a.words)})"
        hint = _INLINED_ONLY_IF_SMALL * body.repeats
        self.definitions.append(f"define internal {head} nounwind{hint} {{\n{body.code.text()}\n}}")
        return name, kind


class _Body:
    def __init__(
        self, module: _Module, function: Callable[..., Any], arguments: list[Value], kinds: dict[str, Kind]
    ) -> None:
        self.code = code = Instructions(module.declarations)
        self.is_settled, self.repeats = True, False
        self._module, self._kinds, self._file = module, kinds, function.__code__.co_filename
        self._slots: dict[str, Value] = {}
        self._loops: list[tuple[str, str]] = []  # where `continue` and `break` go
        self._end = code.label()
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        enclosing = dict(zip(function.__code__.co_freevars, cells, strict=True))
        self._outside = ChainMap(enclosing, function.__globals__, vars(builtins))
        self._locals = function.__code__.co_varnames
        for name, value in zip(inspect.signature(function).parameters, arguments, strict=True):
            self._set(name, value)
        self._run(_definitions(self._file)[function.__code__.co_firstlineno].body)
        code.jump(self._end, self._end)
        result = code.get(self._slots.get(_RESULT, constant(None)))
        structure, whole = _structure(result.kind), "undef"
        for index, typed in enumerate(result.typed):
            whole = code.word(f"insertvalue {structure} {whole}, {typed}, {index}")
        code.do(f"ret {structure} {whole}")
        for lines in code.blocks.values():
            if not lines and lines is not code.blocks["slots"]:
                lines.append("unreachable")

    def _set(self, name: str, value: Value) -> None:
        known = self._kinds.setdefault(name, value.kind)
        self._kinds[name] = kind = common_kind(known, value.kind)
        self.is_settled &= kind == known
        if name not in self._slots or kind != known:
            self._slots[name] = self.code.slots(kind)
        self.code.put(self._slots[name], value)

    def _assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                if name != "_":
                    self._set(name, value)
            case ast.Tuple(targets):
                for each, part in zip(targets, self.code.parts(value), strict=True):
                    self._assign(each, part)
            case _:
                self.code.write(self._place(target), value)

    def _run(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            try:
                self._statement(statement)
            except UntranslatableError as error:
                raise TypeError(f"A loop {error}: {self._file}, line {statement.lineno}.") from None

    def _statement(self, statement: ast.stmt) -> None:
        code = self.code
        match statement:
            case ast.Assign(targets, source):
                value = self._value(source)
                for target in targets:
                    self._assign(target, value)
            case ast.AnnAssign(target, _, ast.expr() as source):
                self._assign(target, self._value(source))
            case ast.AugAssign(ast.Name(name) as target, operator, source):
                self._set(name, code.arithmetic(type(operator), self._value(target), self._value(source)))
            case ast.AugAssign(target, operator, source):
                place = self._place(target)
                code.write(place, code.arithmetic(type(operator), code.read(place), self._value(source)))
            case ast.If(test, body, otherwise):
                yes, no, after = code.label(), code.label(), code.label()
                code.branch(self._value(test), yes, no)
                self._run(body)
                code.jump(after, no)
                self._run(otherwise)
                code.jump(after, after)
            case ast.While(test):
                self._repeat(statement, lambda: self._value(test), lambda: None)
            case ast.For():
                self._for(statement)
            case ast.Continue() | ast.Break():
                code.jump(self._loops[-1][isinstance(statement, ast.Break)])
            case ast.Return(source):
                self._set(_RESULT, self._value(source) if source else constant(None))
                code.jump(self._end)
            case ast.Raise():
                code.do("call void @llvm.trap()")
            case ast.Expr(source):
                self._value(source)
            case _ if not isinstance(statement, ast.Pass):
                raise UntranslatableError(f"cannot use {type(statement).__name__}")

    def _repeat(
        self, loop: ast.For | ast.While, test: Callable[[], Value], begin: Callable[[], None]
    ) -> None:
        code = self.code
        self.repeats = True
        head, body, finished, after = (code.label() for _ in range(4))
        code.jump(head, head)
        code.branch(test(), body, finished)
        begin()
        self._loops.append((head, after))
        self._run(loop.body)
        self._loops.pop()
        code.jump(head, finished)
        self._run(loop.orelse)
        code.jump(after, after)

    def _for(self, loop: ast.For) -> None:
        code, sequence = self.code, None
        if isinstance(loop.iter, ast.Call) and self._value(loop.iter.func).kind == Known(range):
            limits = [self._value(argument) for argument in loop.iter.args]
        else:
            limits = [code.length(sequence := self._value(loop.iter))]
        start, stop, step = (ZERO, *limits, ONE) if len(limits) == 1 else (*limits, ONE)[:3]
        code.put(counter := code.slots(code.shared_kind(*limits)), start)

        def test() -> Value:
            rising, falling = (code.compare(way, code.get(counter), stop) for way in (ast.Lt, ast.Gt))
            return code.select(code.compare(ast.Gt, step, ZERO), rising, falling)

        def begin() -> None:
            index = code.get(counter)
            code.put(counter, code.arithmetic(ast.Add, index, step))
            self._assign(loop.target, code.read(code.at(sequence, index)) if sequence else index)

        self._repeat(loop, test, begin)

    def _place(self, node: ast.expr) -> Value:
        if not isinstance(node, ast.Subscript):
            raise UntranslatableError("assigns only to variables and to elements of arrays")
        place = self._value(node.value)
        indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        for index in indices:
            if not isinstance(index, ast.Slice):
                place = self.code.at(place, self._value(index))
            elif index.step or index is not indices[-1]:
                raise UntranslatableError("takes only slices whose elements are next to each other")
            else:
                start, stop = (self._value(end) if end else None for end in (index.lower, index.upper))
                place = self.code.sliced(place, start, stop)
        return place

    def _value(self, node: ast.expr) -> Value:
        code = self.code
        match node:
            case ast.Constant(thing):
                return constant(thing)
            case ast.Name(name) if name in self._slots:
                return code.get(self._slots[name])
            case ast.Name(name) if name in self._outside and name not in self._locals:
                return constant(self._outside[name])
            case ast.Attribute(owner, name):
                return library.attribute(code, self._value(owner), name)
            case ast.Subscript():
                return code.read(self._place(node))
            case ast.Tuple(parts):
                return group([self._value(part) for part in parts])
            case ast.BinOp(left, operator, right):
                return code.arithmetic(type(operator), self._value(left), self._value(right))
            case ast.UnaryOp(sign, operand):
                return library.unary(code, sign, self._value(operand))
            case ast.IfExp(test, yes, no):
                return code.either(self._value(test), lambda: self._value(yes), lambda: self._value(no))
            case ast.BoolOp(joint, [only]):
                return self._value(only)
            case ast.BoolOp(joint, [head, *rest]):
                first = self._value(head)
                sides = (lambda: self._value(ast.BoolOp(joint, rest)), lambda: first)
                return code.either(first, *(sides if isinstance(joint, ast.And) else sides[::-1]))
            case ast.Compare(left, operators, others):
                return self._chain(self._value(left), operators, others)
            case ast.Call():
                return self._call(node)
        raise UntranslatableError(f"cannot use {ast.unparse(node)}")

    def _chain(self, left: Value, operators: list[ast.cmpop], others: list[ast.expr]) -> Value:
        code = self.code
        if isinstance(operators[0], ast.Is | ast.IsNot):
            raise UntranslatableError("cannot use `is`")
        right = self._value(others[0])
        if isinstance(operators[0], ast.In | ast.NotIn):
            found = code.extreme(ast.Gt, *(code.compare(ast.Eq, left, part) for part in code.parts(right)))
            holds = code.compare(ast.Eq, found, constant(isinstance(operators[0], ast.In)))
        else:
            holds = code.compare(type(operators[0]), left, right)
        if len(others) == 1:
            return holds
        return code.either(holds, lambda: self._chain(right, operators[1:], others[1:]), lambda: holds)

    def _call(self, node: ast.Call) -> Value:
        function = self._value(node.func).kind.thing
        arguments = [self._value(argument) for argument in node.args]
        named = {str(keyword.arg): self._value(keyword.value) for keyword in node.keywords}
        if function not in MARKED and not hasattr(function, "_fields"):
            return library.call(self.code, function, arguments)
        bound = inspect.signature(function).bind(*arguments, **named)
        bound.apply_defaults()
        arguments = [each if isinstance(each, Value) else constant(each) for each in bound.arguments.values()]
        if function in MARKED:
            return self._module.call(self.code, function, arguments)
        return group(arguments, function._fields)
