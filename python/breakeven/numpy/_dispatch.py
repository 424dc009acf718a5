"""Pairs each of NumPy's functions with ours. The choice between the two is made in C++."""

import importlib
import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy

from .. import _numpy_core
from ._catalogue import NATIVE, Native

_ABSENT = Native(None)
_UFUNC_METHODS = ("accumulate", "at", "outer", "reduce", "reduceat")
_UFUNC_ATTRIBUTES = (
    "identity nargs nin nout ntypes resolve_dtypes signature types".split()  # noqa: SIM905
)
_MOST_UFUNCS = 4096  # `frompyfunc` can make any number of them.
# These compute nothing on arrays, and some look at their caller's frame or at what they are given.
_UNPAIRED = frozenset(
    """
    base_repr binary_repr broadcast_shapes format_float_positional format_float_scientific
    get_include get_printoptions getbufsize geterr geterrcall info isdtype isscalar issubdtype
    iterable mintypecode printoptions promote_types set_printoptions setbufsize seterr seterrcall
    show_config show_runtime test typename
    """.split()  # noqa: SIM905
)


class StandIn(type):
    """A class in place of NumPy's `_original`, whose instances count as its own."""

    def __instancecheck__(cls, instance: object) -> bool:
        return issubclass(type(instance), cls)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return super().__subclasscheck__(subclass) or issubclass(
            subclass, vars(cls).get("_original", ())
        )


class _ArrayClass(StandIn):
    # Python has already accepted our own instances when it asks, and this needs no frame.
    __instancecheck__ = type.__instancecheck__.__get__(numpy.ndarray)

    def __new__(cls, name: str, bases: tuple[type, ...], members: Any, **keywords: Any) -> Any:
        """A subclass of `ndarray` becomes one of NumPy's, which has the hooks that it needs."""
        bases = tuple(numpy.ndarray if base is ndarray else base for base in bases)
        return type(name, bases, members, **keywords)


class _UfuncClass(StandIn):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(getattr(instance, "__wrapped__", instance), numpy.ufunc)


ndarray: Any = _numpy_core.make_type(_ArrayClass)
ndarray._original = numpy.ndarray
ufunc = _UfuncClass("ufunc", (), {"_original": numpy.ufunc, "__doc__": numpy.ufunc.__doc__})

host_of = _numpy_core.host_of
pin = _numpy_core.pin
for _kind in (_numpy_core.Function, _numpy_core.Method):
    _kind.__reduce__ = lambda self: self.__qualname__
    _kind.__repr__ = lambda self: repr(self.__wrapped__)


def pair(
    name: str,
    in_numpy: Callable[..., Any],
    native: Native | None = None,
    *,
    is_method: bool = False,
    is_reported: bool = True,
) -> Any:
    """Returns a function that runs `in_numpy`, or on large arrays what the catalogue has."""
    native = native or NATIVE.get(name, _ABSENT)
    function = _numpy_core.make_function(
        name,
        in_numpy,
        native.function,
        native.measure,
        native.weight,
        native.out_position or 0,
        native.out_position is not None,
        is_reported,
        is_method,
    )
    vars(function).update(
        __name__=name.rpartition(".")[2],
        __qualname__=name,
        __module__="breakeven.numpy",
        __doc__=in_numpy.__doc__,
        __wrapped__=in_numpy,
    )
    return function


class _Ufuncs(dict[Any, Any]):
    """Our function for each ufunc: NumPy's, SciPy's or anyone's."""

    def __missing__(self, original: Any) -> Any:
        name = original.__name__
        # Another library's ufunc may bear the name of one of NumPy's.
        native = None if getattr(numpy, name, None) is original else _ABSENT
        function = pair(name, original, native)
        for method in _UFUNC_METHODS:
            setattr(function, method, pair(f"{name}.{method}", getattr(original, method), native))
        for attribute in _UFUNC_ATTRIBUTES:
            setattr(function, attribute, getattr(original, attribute))
        if len(self) < _MOST_UFUNCS:
            self[original] = function
        return function


UFUNCS = _Ufuncs()
NAMES: dict[Any, str] = {}  # The name in the catalogue of each of NumPy's functions.


class Indexer:
    """Stands for `r_`, `mgrid` and the like."""

    def __init__(self, name: str) -> None:
        self._get = pair(name, getattr(numpy, name).__getitem__)

    def __getitem__(self, key: Any) -> Any:
        return self._get(key)


def mirror(original: ModuleType, namespace: dict[str, Any], deferred: tuple[str, ...] = ()) -> None:
    """Gives a module, whose globals are `namespace`, each name of `original` that it lacks.

    It has its own submodules of the `deferred` names, which are slow to load.
    """
    prefix = f"{original.__name__}.".removeprefix("numpy.")
    for name, value in vars(original).items():
        if name in namespace or (name.startswith("_") and name != "__array_namespace_info__"):
            continue
        if name in deferred:
            continue
        if isinstance(value, numpy.ufunc):
            value = UFUNCS[value]
        elif callable(value) and not inspect.isclass(value) and name not in _UNPAIRED:
            if prefix + name in NATIVE:
                NAMES[value] = prefix + name
            value = pair(prefix + name, value)
        namespace[name] = value

    def find(name: str) -> Any:
        """Serves the modules that NumPy loads on first use, and its hints about old names."""
        if name.startswith("__"):
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        if name in deferred:
            return importlib.import_module(f"{namespace['__name__']}.{name}")
        return getattr(original, name)

    namespace.update(
        __all__=list(original.__all__), __getattr__=find, __dir__=lambda: dir(original)
    )
