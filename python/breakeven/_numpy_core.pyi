from collections.abc import Callable, Mapping
from typing import Any

from ._core import Array

Function: Any
Method: Any

def make_type(metaclass: type, /) -> Any: ...
def make_function(
    name: str,
    in_numpy: Callable[..., Any],
    natively: Callable[..., Any] | None,
    measure: str,
    weight: float,
    out_position: int,
    takes_out: bool,
    is_reported: bool,
    is_method: bool,
    /,
) -> Any: ...
def make_array_ufunc(functions: Mapping[Any, Any], /) -> Any: ...
def host_of(array: Any, /) -> Any: ...
def pin(array: Any, host: Any, /) -> None: ...
def is_row_major(array: Array, /) -> bool: ...
def set_large_count(count: float, /) -> float: ...
