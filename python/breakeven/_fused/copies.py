"""Copies a function, with stand-ins for its globals, closure and defaults."""

import builtins
import contextlib
import dis
import functools
import itertools
import operator
import sys
from collections.abc import Callable
from types import CellType, CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from .stand_ins import MISSING
from .tape import Kind

if TYPE_CHECKING:
    from .outside import World

_REFUSED_CODE = {
    "PUSH_EXC_INFO": "a `try` or `with` block, which a replay would not enter. Put it outside",
    "IMPORT_NAME": "an `import`. Put it outside",
    "MATCH_CLASS": "a `match` on classes. Use isinstance",
    "MATCH_MAPPING": "a `match` on mappings. Use `if`",
    "MATCH_SEQUENCE": "a `match` on sequences. Use `if`",
}


@functools.lru_cache(maxsize=1024)
def _problem_in(code: CodeType) -> str | None:
    """Finds what stand-ins cannot notice."""
    for before, instruction in itertools.pairwise(dis.get_instructions(code)):
        if instruction.opname in _REFUSED_CODE:
            return _REFUSED_CODE[instruction.opname]
        if instruction.opname == "IS_OP" and before.opname != "LOAD_CONST":
            return "an `is` that is not followed by None, True or False. Use `==`"
    for name in {"__class__", "__dict__", "__doc__", "__module__"}.intersection(code.co_names):
        return f"a use of `{name}`. Read it outside"
    inner = (_problem_in(item) for item in code.co_consts if isinstance(item, CodeType))
    return next(filter(None, inner), None)


def _contents(cell: CellType) -> Any:
    with contextlib.suppress(ValueError):
        return cell.cell_contents
    return MISSING


class _Globals(dict[str, Any]):
    """It holds what the code stores, and the built-ins that C code looks for here."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        super().__init__(__builtins__=builtins)
        self.find = find

    def __missing__(self, name: str) -> Any:
        return self.find(name)


def copy_function(world: "World", place: int, real: FunctionType) -> FunctionType:
    code = real.__code__
    if problem := _problem_in(code):
        inner = "" if code.co_name == world.recording.name else f"calls {code.co_name}, which "
        world.recording.refuse(f"{inner}has {problem}.")
    for name in ("__code__", "__globals__"):
        world.draft.expect(Kind.SAME, world.attribute_place(place, name), getattr(real, name))
    cells = []
    for index, cell in enumerate(real.__closure__ or ()):
        cell_place = world.item_place(world.attribute_place(place, "__closure__"), index)
        cells.append(_copy_cell(world, cell_place, cell, code.co_freevars[index]))
    copy = FunctionType(code, _copy_globals(world, real), real.__name__, None, tuple(cells))
    if real.__defaults__:
        copy.__defaults__ = world.load(place, real, "__defaults__")
    if real.__kwdefaults__:
        copy.__kwdefaults__ = world.load(place, real, "__kwdefaults__")
    return copy


def _copy_cell(world: "World", place: int, cell: CellType, name: str) -> CellType:
    is_empty = _contents(cell) is MISSING
    copy = CellType() if is_empty else CellType(world.load(place, cell, "cell_contents"))
    before = _contents(copy)
    what = f"the variable {name!r}"
    world.watches.add(lambda: world.watches.require_same(before, _contents(copy), what))
    return copy


def _copy_globals(world: "World", function: Any) -> _Globals:
    def find(name: str) -> Any:
        name = sys.intern(name)
        for space in (function.__globals__, function.__builtins__):
            place = world.draft.constant(space)
            if name in space:
                return world.admit(world.item_place(place, name), space[name])
            world.ask(operator.contains, place, space, name)
        raise NameError(f"name {name!r} is not defined")

    def watch() -> None:
        for name in copy.keys() - {"__builtins__"}:
            before = find(name) if name in function.__globals__ else MISSING
            world.watches.require_same(before, copy[name], f"the global {name!r}")

    copy = _Globals(find)
    world.watches.add(watch)
    return copy
