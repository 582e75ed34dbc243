"""Kernels that move values between tables of records and planes, eight rows at a time.

A row takes a whole record with one load, where a link takes one value, and eight rows are then transposed
in registers. `data` has a plane of 32-bit places for each table, at which each row's record begins.
"""

from functools import lru_cache

from dprime.engine.code_cache import kernel_from
from dprime.engine.kernels import LANES
from dprime.engine.machine import MachineCode
from dprime.engine.stopwatch import compiling

RECORD_UNIT = LANES // 2  # a record's width is a multiple of this
_VECTOR, _ZERO = f"<{LANES} x double>", "zeroinitializer"


class _Mover:
    """Writes the loop's body. LLVM drops the shuffles that no plane or record needs."""

    def __init__(self, widths: tuple[int, ...], planes: int) -> None:
        self.widths, self.planes = widths, planes
        self.lines: list[str] = []

    def emit(self, instruction: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {instruction}")
        return f"%v{len(self.lines) - 1}"

    def shuffle(self, a: str, b: str, places: range | list[int], width: int = LANES) -> str:
        kind, mask = f"<{width} x double>", ", ".join(f"i32 {place}" for place in places)
        return self.emit(f"shufflevector {kind} {a}, {kind} {b}, <{len(places)} x i32> <{mask}>")

    def transposed(self, vectors: list[str], spans: tuple[int, ...]) -> list[str]:
        """Each round swaps the blocks of one span across the diagonal."""
        for span in spans:
            low = [k + (LANES - span) * bool(k & span) for k in range(LANES)]
            vectors = [
                self.shuffle(vectors[i & ~span], vectors[i | span], [k + (i & span) for k in low])
                for i in range(LANES)
            ]
        return vectors

    def in_plane(self, array: str, kind: str, plane: int, lane: int = 0) -> str:
        row = self.emit(f"add i64 %row, {self.emit(f'mul i64 %rows, {plane}')}")
        return self.emit(f"getelementptr {kind}, ptr %{array}, i64 {self.emit(f'add i64 {row}, {lane}')}")

    def parts(self, array: str, lane: int, start: int) -> list[tuple[str, int]]:
        """Where each table holds a row's values from column `start` on, and how many fit a vector."""
        found = []
        for table, width in enumerate(self.widths):
            if width > start:
                place = self.emit(f"load i32, ptr {self.in_plane('data', 'i32', table, lane)}")
                record = self.emit(f"getelementptr double, ptr %{array}, i32 {place}")
                found.append(
                    (self.emit(f"getelementptr double, ptr {record}, i64 {start}"), min(width - start, LANES))
                )
        return found

    def gather(self, start: int) -> None:
        rows = []
        for lane in range(LANES):
            row = _ZERO
            for place, width in self.parts("shared", lane, start):
                part = self.emit(f"load <{width} x double>, ptr {place}, align 8")
                part = self.shuffle(part, _ZERO, range(LANES), width)
                row = part if row is _ZERO else self.emit(f"fadd {_VECTOR} {row}, {part}")
            rows.append(row)
        for plane, value in zip(range(start, self.planes), self.transposed(rows, (4, 2, 1)), strict=False):
            self.lines.append(
                f"store {_VECTOR} {value}, ptr {self.in_plane('outputs', 'double', plane)}, align 8"
            )

    def scatter(self, start: int) -> None:
        columns = [
            self.emit(f"load {_VECTOR}, ptr {self.in_plane('inputs', 'double', plane)}, align 8")
            if plane < self.planes
            else _ZERO
            for plane in range(start, start + LANES)
        ]
        for lane, row in enumerate(self.transposed(columns, (1, 2, 4))):
            for place, width in self.parts("totals", lane, start):
                kind, part = f"<{width} x double>", self.shuffle(row, _ZERO, range(width))
                total = self.emit(f"fadd {kind} {self.emit(f'load {kind}, ptr {place}, align 8')}, {part}")
                self.lines.append(f"store {kind} {total}, ptr {place}, align 8")


@lru_cache(maxsize=64)
@compiling()
def record_kernel(widths: tuple[int, ...], planes: int, gathers: bool) -> MachineCode:
    """One that gathers sets `outputs` to the sum of each row's records in `shared`.

    Its reverse adds `inputs` to the records in `totals`.
    """
    mover = _Mover(widths, planes)
    for start in range(0, planes, LANES):
        (mover.gather if gathers else mover.scatter)(start)
    source = [
        "define void @kernel(i64 %rows, ptr %shared, ptr %data, ptr %inputs, ptr %outputs, ptr %totals)",
        "nounwind {",
        "entry: br label %loop",
        "loop: %row = phi i64 [0, %entry], [%next, %loop]",
        *mover.lines,
        f"%next = add i64 %row, {LANES}",
        "%more = icmp slt i64 %next, %rows",
        "br i1 %more, label %loop, label %done",
        "done: ret void }",
    ]
    return kernel_from("\n".join(source))
