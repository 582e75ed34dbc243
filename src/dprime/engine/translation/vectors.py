"""The one operation on whole vectors that a loop may use."""

from dprime.engine.kernels import LANES
from dprime.engine.translation.instructions import Instructions
from dprime.engine.translation.values import DOUBLE, Value, constant

_VECTOR = f"<{LANES} x double>"


def add_vector(code: Instructions, target: Value, source: Value, scale: Value, at: Value) -> Value:
    places = [code.word(f"getelementptr double, {row.typed[0]}, {at.typed[0]}") for row in (target, source)]
    before, addend = (code.word(f"load {_VECTOR}, ptr {place}, align 8") for place in places)
    first = code.word(f"insertelement {_VECTOR} poison, {code.convert(scale, DOUBLE).typed[0]}, i32 0")
    every = code.word(f"shufflevector {_VECTOR} {first}, {_VECTOR} poison, <{LANES} x i32> zeroinitializer")
    scaled = code.word(f"fmul contract {_VECTOR} {every}, {addend}")
    after = code.word(f"fadd contract {_VECTOR} {before}, {scaled}")
    code.do(f"store {_VECTOR} {after}, ptr {places[0]}, align 8")
    return constant(None)
