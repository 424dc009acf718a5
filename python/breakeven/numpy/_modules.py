"""Lets `import breakeven.numpy.ma` and the like find NumPy's modules."""

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from ._dispatch import mirror

_PREFIX = "breakeven."
_OUR_MODULES = ("fft", "linalg", "random")
# These treat what is no `numpy.ndarray` as a scalar, so their functions have to get NumPy's arrays.
MIRRORED = ("polynomial", "testing")


class _Finder:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if not name.startswith("breakeven.numpy."):
            return None
        first = name.split(".")[2]
        if first in _OUR_MODULES or first.startswith("_"):
            return None
        if importlib.util.find_spec(name.removeprefix(_PREFIX)) is None:
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, specification: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        original = importlib.import_module(name.removeprefix(_PREFIX))
        if name.split(".")[2] not in MIRRORED or not hasattr(original, "__all__"):
            sys.modules[name] = original
            return
        submodules = tuple(
            key
            for key, value in vars(original).items()
            if isinstance(value, ModuleType) and value.__name__ == f"{original.__name__}.{key}"
        )
        module.__doc__ = original.__doc__
        if hasattr(original, "__path__"):
            module.__path__ = []
        mirror(original, vars(module), deferred=submodules)


def install() -> None:
    # It goes first, or the usual finder would load a second copy of a nested module.
    sys.meta_path.insert(0, _Finder())
