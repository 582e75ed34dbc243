"""Expressions to machine code, through the LLVM that llvmlite ships: no C compiler is involved.

Every kernel has the C signature

    void kernel(int64 rows, double *shared, double *data, double *inputs, double *outputs, double *totals)

`data`, `inputs` and `outputs` hold one plane of `rows` values per variable. `shared` holds values that are
the same for all rows. Outputs are overwritten; totals are summed over the rows and added to what is there.

In single precision a vector holds twice the rows, and `data` holds floats. The other arrays stay double, as
does the summing of the first total.
"""

import math
import struct
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from dprime.engine.calculus import expand, in_order
from dprime.engine.code_cache import kernel_from
from dprime.engine.elementary import ARGUMENT, DOUBLE, Precision
from dprime.engine.expression import NUMBER, POINT, ZERO, Expr, Operation, Rule
from dprime.engine.machine import MachineCode
from dprime.engine.stopwatch import compiling
from dprime.errors import InputError

LANES = 8  # rows per vector; LLVM splits it to suit narrower hardware
MAX_OPERATIONS = 400_000
_BLOCK = 600  # LLVM's scheduling time grows faster than a block's length, so long ones are cut
_ARITHMETIC = {"add": "fadd contract", "subtract": "fsub contract", "multiply": "fmul contract"}


@dataclass(frozen=True)
class KernelSpec:
    """What a kernel computes. With `lanes` above 1, `rows` must be a multiple of it."""

    inputs: tuple[Expr, ...]
    outputs: tuple[Expr, ...]
    totals: tuple[Expr, ...] = ()
    shared: tuple[Expr, ...] = ()
    data: tuple[Expr, ...] = ()
    lanes: int = 1
    sparse: bool = False  # outputs that are always zero are not written; the caller's array has them
    precision: Precision = DOUBLE


def lanes_of(precision: Precision) -> int:
    return LANES * 64 // precision.bits


def _literal(value: float, precision: Precision) -> str:
    """LLVM spells a float as the double that equals it. A finite number stays finite."""
    if precision is not DOUBLE and math.isfinite(value):
        [value] = struct.unpack("f", struct.pack("f", max(min(value, 3e38), -3e38)))
    return "0x" + struct.pack(">d", value).hex().upper()


class _Writer:
    """Writes LLVM's textual IR for vectors of one width."""

    def __init__(self, lanes: int, lines: list[str], precision: Precision = DOUBLE) -> None:
        self.lanes, self.precision, self.element = lanes, precision, precision.name
        self.real, self.whole, self.double = (
            f"<{lanes} x {t}>" if lanes > 1 else t for t in (self.element, f"i{precision.bits}", "double")
        )
        self.suffix = f"v{lanes}f{precision.bits}" if lanes > 1 else f"f{precision.bits}"
        self.lines = lines
        self.tables: dict[Rule, str] = {}
        self.names: dict[Expr, str] = {}
        self.block, self._begun = "entry", 0

    def emit(self, instruction: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def begin(self, block: str, jump: str = "") -> None:
        self.lines += [jump or f"br label %{block}", f"{block}:"]
        self.block, self._begun = block, len(self.lines)

    def cut_if_long(self) -> None:
        """By a branch that is never taken, which LLVM cannot merge away."""
        if (place := len(self.lines)) < self._begun + _BLOCK:
            return
        never = self.emit(f"icmp eq i64 %rows, {-place}")
        self.begin(f"part{place}", f"br i1 {never}, label %done, label %part{place}")

    def constant(self, value: float | int) -> str:
        is_real = isinstance(value, float)
        text = _literal(value, self.precision) if is_real else str(value)
        element = f"{self.element if is_real else f'i{self.precision.bits}'} {text}"
        return f"<{', '.join([element] * self.lanes)}>" if self.lanes > 1 else text

    def table(self, name: str, values: Sequence[float]) -> str:
        entries = ", ".join(f"{self.element} {_literal(x, self.precision)}" for x in values)
        return f"{name} = private constant [{len(values)} x {self.element}] [{entries}]"

    def pointer(self, array: str, index: int | str) -> str:
        element = self.element if array == "data" else "double"
        return self.emit(f"getelementptr {element}, ptr %{array}, i64 {index}")

    def converted(self, value: str, source: str, target: str) -> str:
        cast = "fpext" if "double" in target else "fptrunc"
        return value if source == target else self.emit(f"{cast} {source} {value} to {target}")

    def in_plane(self, array: str, plane: int) -> str:
        if self.lanes == 1:
            return self.pointer(array, plane)
        return self.pointer(array, self.emit(f"add i64 %row, {self.emit(f'mul i64 %rows, {plane}')}"))

    def load_shared(self, index: int) -> str:
        value = self.emit(f"load double, ptr {self.pointer('shared', index)}")
        return self.in_every_lane(self.converted(value, "double", self.element))

    def load_plane(self, array: str, plane: int) -> str:
        stored = self.real if array == "data" else self.double
        value = self.emit(f"load {stored}, ptr {self.in_plane(array, plane)}, align 4")
        return self.converted(value, stored, self.real)

    def across_lanes(self, value: str, start: str = "0.0") -> str:
        """Of a vector of doubles."""
        reduce = f"@llvm.vector.reduce.fadd.v{self.lanes}f64(double {start}, {self.double} {value})"
        return self.emit(
            f"call reassoc double {reduce}" if self.lanes > 1 else f"fadd double {start}, {value}"
        )

    def in_every_lane(self, value: str) -> str:
        if self.lanes == 1:
            return value
        first = self.emit(f"insertelement {self.real} poison, {self.element} {value}, i32 0")
        mask = f"<{self.lanes} x i32> zeroinitializer"
        return self.emit(f"shufflevector {self.real} {first}, {self.real} poison, {mask}")

    def operation(self, node: Expr) -> str:
        if node.operation is NUMBER:
            return self.constant(node.value)
        name, real = node.operation.name, self.real
        a, *rest = (self.names[argument] for argument in node.arguments)
        if node.operation in self.precision.polynomials:
            return self.polynomial(node.operation, a)
        if name in _ARITHMETIC:
            return self.emit(f"{_ARITHMETIC[name]} {real} {a}, {rest[0]}")
        if name == "negate":
            return self.emit(f"fneg {real} {a}")
        if name == "reciprocal":
            return self.emit(f"fdiv {real} {self.constant(1.0)}, {a}")
        if name in ("sqrt", "absolute"):
            return self.emit(
                f"call {real} @llvm.{name.replace('absolute', 'fabs')}.{self.suffix}({real} {a})"
            )
        if name == "if_less":
            less = self.emit(f"fcmp olt {real} {a}, {rest[0]}")
            return self.emit(
                f"select {real.replace(self.element, 'i1')} {less}, {real} {rest[1]}, {real} {rest[2]}"
            )
        return self._on_bits(name, a)

    def polynomial(self, function: Operation, argument: str) -> str:
        own, steps = _Writer(self.lanes, self.lines, self.precision), self.precision.polynomials[function]
        for step in steps:
            own.names[step] = argument if step is ARGUMENT else own.operation(step)
        return own.names[steps[-1]]

    def _on_bits(self, name: str, value: str) -> str:
        bias, width = self.precision.bias, self.precision.fraction_bits
        sqrt_half = ((bias - 1) << width) + round((math.sqrt(2) - 1) * 2**width)
        centre = ("add", (bias << width) - sqrt_half)
        steps = {
            "power_of_two": [("add", bias), ("shl", width)],
            "mantissa": [centre, ("and", (1 << width) - 1), ("add", sqrt_half)],
            "exponent": [
                centre,
                ("lshr", width),
                ("or", (bias + width) << width),
            ],  # the low bits of 2**width
        }[name]
        bits = self.emit(f"bitcast {self.real} {value} to {self.whole}")
        for instruction, operand in steps:
            bits = self.emit(f"{instruction} {self.whole} {bits}, {self.constant(operand)}")
        value = self.emit(f"bitcast {self.whole} {bits} to {self.real}")
        if name == "exponent":
            return self.emit(f"fsub {self.real} {value}, {self.constant(2.0**width + bias)}")
        return value


def _write_loop(code: _Writer, rule: Rule, sums: Sequence[Expr]) -> None:
    """One loop for all these sums. In a scalar kernel the lanes take the points, and otherwise the rows."""
    count, is_scalar = len(rule.points), code.lanes == 1
    inner = _Writer(LANES if is_scalar else code.lanes, code.lines, code.precision)
    assert count % LANES == 0 and not (is_scalar and code.precision is not DOUBLE)
    table, real = code.tables.setdefault(rule, f"@rule{len(code.tables)}"), inner.real
    nodes = in_order((node.arguments[1] for node in sums), rule)
    for node in nodes:
        if node.operation is NUMBER:
            inner.names[node] = inner.constant(node.value)
        elif not node.points:
            inner.names[node] = inner.in_every_lane(code.names[node]) if is_scalar else code.names[node]

    loop = f"sum{len(code.lines)}"
    inner.begin(loop)
    head = len(code.lines)
    code.lines += [""] * (1 + len(sums))  # for the values that are carried round, which are named last

    def read(offset: int) -> str:
        place = inner.emit(
            f"getelementptr {code.element}, ptr {table}, i64 {inner.emit(f'add i64 %{loop}.i, {offset}')}"
        )
        value = inner.emit(f"load {real if is_scalar else code.element}, ptr {place}, align 4")
        return value if is_scalar else inner.in_every_lane(value)

    inner.names[rule.point], weight = read(0), read(count)
    for node in nodes:
        if node.points and node.operation is not POINT:
            inner.names[node] = inner.operation(node)
            inner.cut_if_long()
    terms = [inner.emit(f"fmul contract {real} {weight}, {inner.names[node.arguments[1]]}") for node in sums]
    totals = [inner.emit(f"fadd contract {real} %{loop}.{k}, {term}") for k, term in enumerate(terms)]
    following = inner.emit(f"add i64 %{loop}.i, {LANES if is_scalar else 1}")
    code.lines[head : head + 1 + len(sums)] = [
        f"%{loop}.{name} = phi {kind} [zeroinitializer, %{code.block}], [{value}, %{inner.block}]"
        for name, kind, value in [("i", "i64", following), *((k, real, t) for k, t in enumerate(totals))]
    ]
    more = inner.emit(f"icmp slt i64 {following}, {count}")
    code.begin(f"after_{loop}", f"br i1 {more}, label %{loop}, label %after_{loop}")
    for node, value in zip(sums, totals, strict=True):
        code.names[node] = inner.across_lanes(value) if is_scalar else value


def _write_together(code: _Writer, nodes: Sequence[Expr]) -> None:
    """In a scalar kernel, the lanes take several arguments of one polynomial."""
    for start in range(0, len(nodes), LANES):
        some, vector, packed = nodes[start : start + LANES], _Writer(LANES, code.lines), "zeroinitializer"
        if len(some) == 1:
            return
        for lane, node in enumerate(some):
            argument = code.names[node.arguments[0]]
            packed = code.emit(f"insertelement {vector.real} {packed}, double {argument}, i32 {lane}")
        values = vector.polynomial(some[0].operation, packed)
        for lane, node in enumerate(some):
            code.names[node] = code.emit(f"extractelement {vector.real} {values}, i32 {lane}")
        code.cut_if_long()


def _scheduled(
    nodes: Sequence[Expr], together: Collection[Operation]
) -> list[tuple[Rule | Operation | None, list[Expr]]]:
    """The nodes outside loops, in runs.

    Sums that do not wait for each other make one run for each rule, as do the nodes of one of `together`.
    """

    def kind(node: Expr) -> Rule | Operation | None:
        if node.operation.is_sum:
            return node.arguments[0].value
        return node.operation if node.operation in together and not node.points else None

    depth: dict[Expr, int] = {}
    for node in nodes:
        depth[node] = max((depth[argument] for argument in node.arguments), default=0) + bool(kind(node))
    kinds = [*(node.value for node in nodes if node.operation is POINT), *together, None]

    def run(node: Expr) -> tuple[int, int]:
        return depth[node], kinds.index(kind(node))

    outside = sorted((node for node in nodes if not node.points), key=run)
    return [(kinds[index], list(members)) for (_, index), members in groupby(outside, run)]


def _steps(node: Expr) -> int:
    """With any polynomial written out."""
    return sum(bool(step.arguments) for step in DOUBLE.polynomials.get(node.operation, [node]))


def _source(spec: KernelSpec) -> str:
    results = expand([*spec.outputs, *spec.totals])
    outputs, totals = results[: len(spec.outputs)], results[len(spec.outputs) :]
    nodes = in_order(results)
    if (size := sum(max(_steps(node), 1) for node in nodes)) > MAX_OPERATIONS:
        raise InputError(f"The model needs {size:,} operations a row; the limit is {MAX_OPERATIONS:,}.")
    planes = {node: ("data", index) for index, node in enumerate(spec.data)}
    planes |= {node: ("inputs", index) for index, node in enumerate(spec.inputs)}
    destinations: dict[Expr, list[int]] = {}
    for index, output in enumerate(outputs):
        if not (spec.sparse and output is ZERO):
            destinations.setdefault(output, []).append(index)

    code = _Writer(spec.lanes, [], spec.precision)
    real, names = code.real, code.names
    names.update({node: code.load_shared(index) for index, node in enumerate(spec.shared)})
    for node in nodes:  # what is the same for every row comes before the loop
        if not (node in names or node in planes or node.points) and all(a in names for a in node.arguments):
            names[node] = code.operation(node)

    code.begin("loop")
    loop_start = len(code.lines)
    for kind, run in _scheduled(nodes, DOUBLE.polynomials if spec.lanes == 1 else ()):
        if isinstance(kind, Rule):
            _write_loop(code, kind, run)
        elif kind:
            _write_together(code, run)
        for node in run:
            if node in planes:
                names[node] = code.load_plane(*planes[node])
            elif node not in names:
                names[node] = code.operation(node)
            for index in destinations.get(node, ()):
                value, place = code.converted(names[node], real, code.double), code.in_plane("outputs", index)
                code.lines.append(f"store {code.double} {value}, ptr {place}, align 8")
            code.cut_if_long()
    kinds = [real if index else code.double for index in range(len(totals))]
    sums = [
        code.emit(f"fadd contract {kind} %sum{index}, {code.converted(names[node], real, kind)}")
        for index, (kind, node) in enumerate(zip(kinds, totals, strict=True))
    ]
    following = code.emit(f"add i64 %row, {spec.lanes}")
    more = code.emit(f"icmp slt i64 {following}, %rows") if spec.lanes > 1 else "false"
    carried = [f"%row = phi i64 [0, %entry], [{following}, %{code.block}]"] + [
        f"%sum{index} = phi {kinds[index]} [zeroinitializer, %entry], [{value}, %{code.block}]"
        for index, value in enumerate(sums)
    ]

    code.begin("finish", f"br i1 {more}, label %loop, label %finish")
    for index, value in enumerate(sums):
        place = code.pointer("totals", index)
        before = code.emit(f"load double, ptr {place}")
        added = code.across_lanes(code.converted(value, kinds[index], code.double), before)
        code.lines.append(f"store double {added}, ptr {place}")
    code.begin("done")

    vector = code if spec.lanes > 1 else _Writer(LANES, [])
    arrays = ", ".join(f"ptr noalias %{name}" for name in ("shared", "data", "inputs", "outputs", "totals"))
    return "\n".join(
        [
            *(
                f"declare {width.real} @llvm.{name}.{width.suffix}({width.real})"
                for width in dict.fromkeys((code, vector))
                for name in ("sqrt", "fabs")
            ),
            f"declare double @llvm.vector.reduce.fadd.v{vector.lanes}f64(double, {vector.double})",
            *(code.table(name, [*rule.points, *rule.weights]) for rule, name in code.tables.items()),
            f"define void @kernel(i64 %rows, {arrays}) nounwind {{",
            "entry:",
            *code.lines[:loop_start],
            *carried,
            *code.lines[loop_start:],
            "ret void",
            "}",
        ]
    )


@lru_cache(maxsize=512)
@compiling()
def compile_kernel(spec: KernelSpec) -> MachineCode:
    """A scalar kernel (one lane) handles one row, whatever `rows` says."""
    return kernel_from(_source(spec))


def operation_count(outputs: Sequence[Expr]) -> int:
    """The cost of a row, for choosing between ways to compute the same thing."""
    nodes = in_order(expand(outputs))
    return sum(_steps(node) * max((len(rule.points) for rule in node.points), default=1) for node in nodes)
