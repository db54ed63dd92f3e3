"""A numba type for `LANES` floats that are worked on at once.

Compiled code treats it like a float: + - * / < min and max work lane by lane, and a float on
either side stands for all lanes. LLVM maps it to whatever vector registers the processor has.
Left to vectorize a loop over lanes by itself, it keeps the values in memory, at half the speed.

numba does not see that its cache depends on this file: delete `__pycache__` after a change.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
"""Enough to hide the latency of each operation, and few enough to stay in registers."""

Lanes: TypeAlias = Any

# Callers leave out an intrinsic's first parameter, which numba's own annotations do not say.
_intrinsic: Callable[..., Callable[..., Lanes]] = intrinsic

_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)
# Adding this leaves x + 1023 in the mantissa, with 11 bits before the point like an exponent's.
_FIXED_POINT = 2.0**11 + 1023


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _spread(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    if value.type == _FLOATS:
        return value
    index = ir.IntType(32)
    first = builder.insert_element(_FLOATS(None), value, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, LANES)(None))


def _lanewise(emit: Callable[..., ir.Value]) -> Callable[..., Lanes]:
    """Make a function for compiled code out of `emit(builder, *vectors)`."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return emit(builder, *(_spread(builder, arg) for arg in args))

    typers = (
        lambda _, a: (_LANES(a), generate),
        lambda _, a, b: (_LANES(a, b), generate),
        lambda _, a, b, c: (_LANES(a, b, c), generate),
    )
    return _intrinsic(typers[emit.__code__.co_argcount - 2])


def _call(builder: ir.IRBuilder, name: str, *args: ir.Value) -> ir.Value:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(args))
    function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
    return builder.call(function, args)


def _define(function: Callable, emit: Callable[..., ir.Value]) -> None:
    apply = _lanewise(emit)
    overload(function)(lambda a, b: (lambda a, b: apply(a, b)) if _LANES in (a, b) else None)


# No fast-math flags: every operation rounds as written, which the bit tricks need.
_define(operator.add, lambda code, a, b: code.fadd(a, b))
_define(operator.sub, lambda code, a, b: code.fsub(a, b))
_define(operator.mul, lambda code, a, b: code.fmul(a, b))
_define(operator.truediv, lambda code, a, b: code.fdiv(a, b))
_define(operator.lt, lambda code, a, b: code.uitofp(code.fcmp_ordered("<", a, b), _FLOATS))
_define(min, lambda code, a, b: code.select(code.fcmp_ordered("<", a, b), a, b))
_define(max, lambda code, a, b: code.select(code.fcmp_ordered(">", a, b), a, b))

full = _lanewise(lambda code, a: a)
rint = _lanewise(lambda code, a: _call(code, "rint", a))
multiply_add = _lanewise(lambda code, a, b, c: _call(code, "fmuladd", a, b, c))


@_lanewise
def linear_exp2(code: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """Return 2**x for a whole x within 1000 of 0, and a straight line in between.

    That is how a float's bits count: whole part in the exponent, the rest in the mantissa.
    """
    bits = code.bitcast(code.fadd(x, _FLOATS(_FIXED_POINT)), _INTEGERS)
    return code.bitcast(code.shl(bits, _INTEGERS(11)), _FLOATS)


@_lanewise
def linear_log2(code: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """Undo `linear_exp2`. Together they keep 41 bits of a positive x."""
    bits = code.lshr(code.bitcast(x, _INTEGERS), _INTEGERS(11))
    bits = code.or_(bits, _INTEGERS((1023 + 11) << 52))
    return code.fsub(code.bitcast(bits, _FLOATS), _FLOATS(_FIXED_POINT))


def _address(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _FLOATS.as_pointer()), [args[1]])


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Return row `index` of a C-ordered float64 array (rows, LANES). Bounds are not checked."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return builder.load(_address(context, builder, signature, args), align=8)

    return _LANES(types.float64[:, ::1], types.intp), generate


@_intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write the row that `load` reads."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args)
        builder.store(_spread(builder, args[2]), address, align=8)

    return types.void(types.float64[:, ::1], types.intp, value), generate
