"""The hooks that NumPy calls on an Array. NumPy is loaded by then; we never load it first."""

from typing import Any

from . import _core
from ._core import Array

# NumPy's ufuncs that we have under another name. The rest of the op table goes by NumPy's names.
RENAMED = {
    "absolute": "abs",
    "arccos": "acos",
    "arccosh": "acosh",
    "arcsin": "asin",
    "arcsinh": "asinh",
    "arctan": "atan",
    "arctan2": "atan2",
    "arctanh": "atanh",
    "conjugate": "conj",
    "invert": "bitwise_invert",
    "left_shift": "bitwise_left_shift",
    "power": "pow",
    "right_shift": "bitwise_right_shift",
}


def to_numpy(self: Array, dtype: Any = None, copy: bool | None = None) -> Any:
    """Serves the arrays that have no buffer: bfloat16 ones, and those shared on a GPU."""
    import numpy

    own_dtype = self.dtype.__numpy_dtype__
    try:
        view = numpy.asarray(_core._host_bits(self)).view(own_dtype)
    except ValueError:
        if copy is False:
            raise
        # Read-only, because a write would not reach the array as it does through a view.
        view = numpy.frombuffer(self.tobytes(), own_dtype).reshape(self.shape)
    return numpy.asarray(view, dtype=dtype, copy=copy)


def _changes_nothing(keywords: dict[str, Any], inputs: tuple[Any, ...]) -> bool:
    """Dask adds up the parts of a product with the `dtype` that they have."""
    return keywords.keys() == {"dtype"} and all(
        isinstance(x, Array) and x.dtype == keywords["dtype"] for x in inputs
    )


def apply_ufunc(self: Array, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
    """Runs a plain call of a ufunc that we have, and leaves any other to NumPy, on views.

    NumPy's operators come through here, so `ndarray + Array` is an Array while
    `ndarray += Array` updates the ndarray.
    """
    import numpy

    name = ufunc.__name__
    is_plain = not keywords or (name == "add" and _changes_nothing(keywords, inputs))
    if method == "__call__" and is_plain and getattr(numpy, name, None) is ufunc:
        function = getattr(_core, RENAMED.get(name, name), None)
        if function is not None:
            return function(*inputs)

    def as_numpy(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(as_numpy(item) for item in value)
        return numpy.asarray(value) if isinstance(value, Array) else value

    return getattr(ufunc, method)(
        *as_numpy(inputs), **{key: as_numpy(value) for key, value in keywords.items()}
    )
