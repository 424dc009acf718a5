"""The methods and attributes of `ndarray`, and the hooks that other libraries call."""

import inspect
import operator
from collections.abc import Callable, Collection
from types import GenericAlias
from typing import Any

import numpy

from .. import _numpy_core
from . import _standard
from ._catalogue import NATIVE
from ._dispatch import NAMES, UFUNCS, host_of, ndarray, pair, pin

__all__ = ["ndarray"]

_SPECIAL_METHODS = (
    "__bool__",
    "__complex__",
    "__contains__",
    "__copy__",
    "__deepcopy__",
    "__dlpack__",
    "__float__",
    "__format__",
    "__index__",
    "__int__",
    "__repr__",
    "__sizeof__",
    "__str__",
)

_construct = pair("ndarray", numpy.ndarray)
_as_array = pair("asarray", numpy.asarray, is_reported=False)
_implementations: dict[Any, Any] = {}


def _new(cls: type, *arguments: Any, **keywords: Any) -> Any:
    if cls is ndarray:
        return _construct(*arguments, **keywords)
    return numpy.ndarray.__new__(cls, *arguments, **keywords)


def _to_numpy(self: Any, dtype: Any = None, copy: bool | None = None) -> Any:
    return numpy.asarray(host_of(self), dtype=dtype, copy=copy)


def _without_handles(result: Any) -> Any:
    if type(result) is ndarray:
        return host_of(result)
    if type(result) in (list, tuple):
        return type(result)(map(_without_handles, result))
    if isinstance(result, tuple) and hasattr(result, "_make"):
        return result._make(map(_without_handles, result))
    return result


def _array_function(
    self: Any, function: Any, types: Collection[Any], arguments: Any, keywords: Any
) -> Any:
    """Code that imported NumPy itself gets NumPy's arrays, which it may well hand on to C."""
    plain = numpy.ndarray.__array_function__
    if any(other is not ndarray and other.__array_function__ is not plain for other in types):
        return NotImplemented
    if function not in _implementations:
        module = function.__module__.removeprefix("numpy").removeprefix(".")
        name = NAMES.get(function, f"{module}.{function.__name__}".removeprefix("."))
        _implementations[function] = pair(name, getattr(function, "_implementation", function))
    return _without_handles(_implementations[function](*arguments, **keywords))


def _namespace(self: Any, /, *, api_version: str | None = None) -> Any:
    numpy.empty(0).__array_namespace__(api_version=api_version)  # type: ignore[arg-type]
    return _standard


# Stored pickles refer to this function by its name and module.
def _unpickle(host: Any) -> Any:
    # An array over the pickle's own bytes would count as shared for good.
    return _as_array(host.copy(order="K") if isinstance(host.base, bytes) else host)


def _reduce(self: Any) -> tuple[Any, ...]:
    return _unpickle, (host_of(self),)


def _resize(self: Any, *arguments: Any, **keywords: Any) -> None:
    """Changes the shape and size in place. Views keep the old elements."""
    if self.base is not None:
        return host_of(self).resize(*arguments, **keywords)  # type: ignore[no-any-return]
    resized = host_of(self).copy(order="K")
    resized.resize(*arguments, **keywords | {"refcheck": False})
    return pin(self, resized)


def _address_property(name: str) -> property:
    """For what gives out the address of the elements, which must then stay valid."""

    def get(self: Any) -> Any:
        host = host_of(self)
        pin(self, host)
        return getattr(host, name)

    return property(get)


def _pandas_class(self: Any) -> str:
    """pandas takes only the classes that it knows for masks, and knows them by this attribute."""
    if self.dtype != bool:
        raise AttributeError("only boolean arrays have this attribute.")
    return "npy_extension"


def _attach() -> None:
    members: dict[str, Any] = {
        "__new__": staticmethod(_new),
        "__array__": _to_numpy,
        "__array_function__": _array_function,
        "__array_namespace__": _namespace,
        "__array_priority__": 0.0,
        "__array_ufunc__": _numpy_core.make_array_ufunc(UFUNCS),
        "__class_getitem__": classmethod(GenericAlias),
        "__dlpack_device__": lambda self: numpy.empty(0).__dlpack_device__(),
        "__reduce__": _reduce,
        "ctypes": _address_property("ctypes"),
        "__array_interface__": _address_property("__array_interface__"),
        "resize": _resize,
        "_typ": property(_pandas_class),
        # pandas calls it on masks. Without it, matplotlib takes rows where it should take columns.
        "to_numpy": _to_numpy,
        # These need no elements, so they must not compute any.
        "device": "cpu",
        "itemsize": property(lambda self: self.dtype.itemsize),
        "nbytes": property(lambda self: self.size * self.dtype.itemsize),
    }
    for name, original in vars(numpy.ndarray).items():
        is_special = name in _SPECIAL_METHODS
        if name in members or not (is_special or (name[0] != "_" and name not in vars(ndarray))):
            continue
        full_name = f"ndarray.{name}"
        if inspect.isdatadescriptor(original):
            get: Callable[[Any], Any] = operator.attrgetter(name)
            members[name] = property(pair(full_name, get, is_reported=False), doc=original.__doc__)
        else:
            is_reported = full_name in NATIVE or not is_special
            members[name] = pair(full_name, original, is_method=True, is_reported=is_reported)
    for name, member in members.items():
        setattr(ndarray, name, member)


_attach()
