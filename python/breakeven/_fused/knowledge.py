"""What a recording may assume about the objects that it meets."""

import builtins
import functools
import operator
import sys
from collections.abc import Sequence
from types import BuiltinFunctionType, EllipsisType, FunctionType, MethodType, NoneType
from typing import Any

from .. import _core
from .._numpy import RENAMED
from .tape import Kind, Op

NUMBERS = (int, float, complex)
_CONSTANTS = (NoneType, bool, str, bytes, EllipsisType, range, _core.DType, _core.Device)
_LIBRARIES = ("breakeven", "numpy", "scipy")
_NOT_LIBRARIES = ("breakeven._bench", "breakeven._demo")

# These reach their arguments through special methods alone, and touch nothing else.
_TRANSPARENT_NAMES = """
    NotImplemented abs all any bool complex dict divmod enumerate filter float format frozenset
    hash int iter len list map max min next object pow range repr reversed round set
    slice sorted str sum tuple zip
"""
_TRANSPARENT = {id(getattr(builtins, name)) for name in _TRANSPARENT_NAMES.split()}
_TRANSPARENT |= {id(functools.reduce), id(functools.partial)}

_DTYPE_FUNCTIONS = ("can_cast", "isdtype", "issubdtype", "promote_types", "result_type")

# By the name of the special method.
BINARY_OPERATORS = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "pow",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift",
    "matmul": "matmul",
}
COMPARISONS = {
    "lt": "less",
    "le": "less_equal",
    "eq": "equal",
    "ne": "not_equal",
    "gt": "greater",
    "ge": "greater_equal",
}
UNARY_OPERATORS = {"neg": "negative", "pos": "positive", "abs": "abs", "invert": "bitwise_invert"}
_OPERATOR_OPS = {
    id(getattr(operator, f"__{method}__")): name
    for method, name in (BINARY_OPERATORS | COMPARISONS | UNARY_OPERATORS).items()
}
_ARRAY_OPS = {id(getattr(_core, name)): name for name in _core._arities if hasattr(_core, name)}


def _numpy_class(name: str) -> Any:
    """No object can be of a class of NumPy's before something else has loaded it."""
    return getattr(sys.modules.get("numpy"), name, ())


def is_number(value: object) -> bool:
    return type(value) in NUMBERS or isinstance(value, _numpy_class("number"))


def is_constant(value: object) -> bool:
    """Whether it is immutable, and `==` tells it from others of its type."""
    return type(value) in _CONSTANTS or isinstance(
        value, (_numpy_class("dtype"), _numpy_class("bool_"))
    )


def _is_handle(value: object) -> bool:
    return (type(value).__module__, type(value).__name__) == ("breakeven.numpy", "ndarray")


def is_array(value: object) -> bool:
    return isinstance(value, (_core.Array, _numpy_class("ndarray"))) or _is_handle(value)


def _module_of(value: Any) -> str:
    if isinstance(value, FunctionType):  # `functools.wraps` forges `__module__`.
        return str(value.__globals__.get("__name__"))
    if isinstance(value, MethodType):
        return _module_of(value.__func__)
    has_own = isinstance(value, type | BuiltinFunctionType) or type(value).__name__ in (
        "cython_function_or_method",
        "nb_func",
    )
    return str(value.__module__ if has_own else type(value).__module__)


def is_transparent(value: Any) -> bool:
    """Whether recorded code may have the object itself, since using it reads and writes nothing."""
    if isinstance(value, type) and (
        issubclass(value, (BaseException, _numpy_class("generic")))
        or value is _numpy_class("dtype")
    ):
        return True
    if isinstance(value, type | BuiltinFunctionType) and _module_of(value) in (
        "_operator",
        "operator",
        "itertools",
    ):
        return not value.__name__.startswith("is_")
    return id(value) in _TRANSPARENT


def is_library(value: object) -> bool:
    """Whether using it can change arrays and generators, but no other object of the program."""
    module = _module_of(value)
    if module in ("math", "cmath"):
        return True
    return module.partition(".")[0] in _LIBRARIES and not module.startswith(_NOT_LIBRARIES)


def is_arithmetic(function: Any, result: object) -> bool:
    """Whether a library's function gives equal results for equal numbers or dtypes."""
    if hasattr(function, "nin"):  # A ufunc.
        return is_number(result) or is_constant(result)
    name = getattr(function, "__name__", "")
    return _module_of(function) in ("math", "cmath") or name in _DTYPE_FUNCTIONS


def op_of(function: Any, operands: Sequence[Any], result: Any) -> Op | None:
    """Returns the element-wise op that a call was, if a formula could do it."""
    name = _OPERATOR_OPS.get(id(function))
    if type(result) is _core.Array:
        kind, name = Kind.FORMULA_OF_ARRAYS, name or _ARRAY_OPS.get(id(function))
        arrays = [operand for operand in operands if type(operand) not in (bool, *NUMBERS)]
        is_plain = all(type(array) is _core.Array for array in arrays)
    elif _is_handle(result):
        kind = Kind.FORMULA_OF_HANDLES
        if type(function).__module__ == "breakeven.numpy":
            name = RENAMED.get(function.__qualname__, function.__qualname__)
            name = name if name == "where" or hasattr(function, "nin") else None
            # Another library's ufunc may bear the name of one of NumPy's.
            name = name if function.__wrapped__ is _numpy_class(function.__name__) else None
        arrays = [operand for operand in operands if not is_number(operand)]
        is_plain = all(map(_is_handle, arrays))
    else:
        return None
    if name is None or _core._arities.get(name) != len(operands) or not (arrays and is_plain):
        return None
    shape = result.shape
    return Op(name, kind, shape) if all(x.shape in (shape, ()) for x in arrays) else None
