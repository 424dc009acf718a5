"""Lets `import breakeven.numpy.ma` and the like find NumPy's own modules."""

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_PREFIX = "breakeven."
_OUR_MODULES = ("fft", "linalg", "random")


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
        sys.modules[name] = importlib.import_module(name.removeprefix(_PREFIX))


def install() -> None:
    # It goes first, or the usual finder would load a second copy of a nested module.
    sys.meta_path.insert(0, _Finder())
