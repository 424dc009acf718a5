"""breakeven.numpy against NumPy, call by call."""

import ast
import contextlib
import copy
import importlib
import pickle
import re
import warnings
from pathlib import Path

import numpy
import numpy_calls
import pytest
from oracle import ordinary

import breakeven as be
import breakeven.numpy as np
from breakeven._bench import numpy_programs
from breakeven.numpy._catalogue import NATIVE
from breakeven.numpy._dispatch import _numpy_core


def inputs():
    square = ordinary((3, 3), "float64", 9)
    return {
        "v": ordinary(12, "float64", 1),
        "w": ordinary(12, "float64", 2),
        "m": ordinary((4, 3), "float64", 3),
        "s": square @ square.T + numpy.eye(3),
        "t": ordinary((2, 3, 4), "float32", 4),
        "i": ordinary(12, "int64", 5) % 5 + 1,
        "k": numpy.array([2, 0, 1]),
        "b": ordinary(12, "bool", 6),
        "z": ordinary((4, 3), "complex128", 7),
        "n": numpy.array([1, numpy.nan, -numpy.inf, numpy.nan, 0]),
    }


INPUTS = inputs()


def outcome(program, module, is_explained=False):
    """Returns the program's value or the class of its error, its arrays, and NumPy's steps."""
    arrays = {name: module.array(array) for name, array in INPUTS.items()}
    namespace = {"np": module, "copy": copy, "pickle": pickle, **arrays}
    tree = ast.parse(program)
    last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else ast.Constant(None)
    explaining = be.explain() if is_explained else contextlib.nullcontext()
    with explaining as report, warnings.catch_warnings(action="ignore"):
        try:
            exec(compile(tree, program, "exec"), namespace)
            value = eval(ast.unparse(last), namespace)
        except Exception as error:
            value = type(error)
    steps = [step for step in report.steps if step.name.startswith("numpy.")] if report else []
    return value, list(arrays.values()), steps


def assert_same(actual, expected):
    if type(expected) is numpy.ndarray:
        assert isinstance(actual, np.ndarray)
    else:
        assert type(actual) is type(expected), (actual, expected)
    if isinstance(expected, list | tuple):
        for ours, theirs in zip(actual, expected, strict=True):
            assert_same(ours, theirs)
    elif isinstance(expected, numpy.ndarray | numpy.generic):
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        assert numpy.array_equal(numpy.ma.getmask(actual), numpy.ma.getmask(expected))
        actual, expected = numpy.asarray(actual), numpy.asarray(expected)
        if expected.dtype.kind in "fc":
            tolerance = 200 * numpy.finfo(expected.dtype).eps
            assert numpy.allclose(actual, expected, tolerance, tolerance, True), (actual, expected)
        else:
            assert numpy.array_equal(actual, expected), (actual, expected)
    else:
        assert actual == expected


def check_all(programs, judge=None):
    problems = []
    for program in programs:
        value, arrays, steps = outcome(program, np, judge is not None)
        try:
            assert_same((value, arrays), outcome(program, numpy)[:2])
            assert judge is None or judge(value, steps), (value, steps)
        except AssertionError as error:
            problems.append(f"{program}: {error}")
    assert not problems, "\n".join(problems)


def is_error(value):
    return isinstance(value, type) and issubclass(value, Exception)


def ran_natively(value, steps):
    return not is_error(value) and not steps


@contextlib.contextmanager
def large_from(element_count):
    usual = _numpy_core.set_large_count(element_count)
    try:
        yield
    finally:
        _numpy_core.set_large_count(usual)


@pytest.fixture
def all_large(device):
    with large_from(0):
        yield


@pytest.mark.parametrize("element_count", [4, 13, 1e9])
def test_calls_on_small_and_large_arrays_together(element_count):
    with large_from(element_count):
        check_all(numpy_calls.NATIVE + numpy_calls.FALLBACKS + numpy_calls.OTHERS)


def test_native_calls(all_large):
    check_all(numpy_calls.NATIVE, ran_natively)


def test_fallbacks_are_reported(all_large):
    check_all(
        numpy_calls.FALLBACKS,
        lambda value, steps: not is_error(value) and any("fallback" in s.reason for s in steps),
    )


def test_attributes_and_errors(all_large):
    check_all(numpy_calls.OTHERS)


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8", "bool", "complex64"])
def test_other_dtypes(dtype, monkeypatch):
    for name in "vwms":
        values = INPUTS[name] if numpy.dtype(dtype).kind in "fc" else abs(INPUTS[name] * 3)
        monkeypatch.setitem(INPUTS, name, values.astype(dtype))
    with large_from(0):
        check_all(call for call in numpy_calls.NATIVE if call != "np.argsort(v)")  # It has ties.


def is_ufunc(name):
    return isinstance(getattr(numpy, name, None), numpy.ufunc)


def test_ufuncs():
    with large_from(0):
        for name in filter(is_ufunc, NATIVE):
            count = getattr(numpy, name).nin
            operands = "i" if re.search("bitwise|shift|invert", name) else "v"
            check_all([f"np.{name}({', '.join([operands] * count)})"], ran_natively)
            check_all(f"np.{name}({', '.join([other] * count)})" for other in "ibzt")


def test_every_native_function_is_tested():
    text = "\n".join(numpy_calls.NATIVE)
    for name in NATIVE:
        if not is_ufunc(name.removesuffix(".outer")) and name != "ndarray.__copy__":
            pattern = name.replace("ndarray.", r"(?<!np)\.") if "ndarray" in name else f"np.{name}"
            assert re.search(pattern + r"\b", text), name


def test_the_manual_lists_what_is_native():
    page = (Path(__file__).parents[2] / "docs/numpy.md").read_text()
    rows = re.findall(r"^\| `(np|x)([a-z.]*)\.` \| (.*) \|$", page, re.MULTILINE)
    listed = {
        f"{'ndarray' if root == 'x' else module[1:]}.{name}".lstrip(".")
        for root, module, names in rows
        for name in re.findall(r"`([\w.]+)`", names)
    }
    assert listed == {name for name in NATIVE if not name.endswith((".outer", "__"))}


@pytest.mark.parametrize("module", ["", ".fft", ".linalg", ".random", ".polynomial.hermite"])
def test_every_public_name_resolves(module):
    theirs, ours = (importlib.import_module(f"{root}numpy{module}") for root in ("", "breakeven."))
    assert set(theirs.__all__) <= set(dir(ours))
    with warnings.catch_warnings(action="ignore"):
        assert [name for name in theirs.__all__ if not hasattr(ours, name)] == []


def test_every_attribute_of_ndarray_resolves():
    x = np.ones((2, 2))
    names = [name for name in dir(numpy.ndarray) if hasattr(numpy.ones((2, 2)), name)]
    assert [name for name in names if name[0] != "_" and not hasattr(x, name)] == []


@pytest.mark.parametrize("name", numpy_programs.PROGRAMS)
def test_programs(name, all_large):
    expected = numpy_programs.load(name, "numpy")(12, 2)
    actual = numpy_programs.load(name, "breakeven.numpy")(12, 2)
    numpy.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-12)
