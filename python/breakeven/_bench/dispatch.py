"""What small and new work costs on the GPU, and what each way of saving a launch buys."""

import itertools
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

import breakeven as be
from breakeven._bench import libraries
from breakeven._bench.gpu import ours
from breakeven._bench.libraries import Library, Loader
from breakeven._bench.paths_inputs import synthetic_paths
from breakeven._bench.records import Case, Timing, best, judge
from breakeven._bench.timing import Contender, measure
from breakeven._bench.works import make_input, reference_for, size_label
from breakeven._core import _testing

SIZE = 1000
CHAIN_LENGTH = 1000

Work = Callable[[Library, Any, Any], Any]


@contextmanager
def _without(*techniques: str) -> Iterator[None]:
    with ExitStack() as stack:
        for technique in techniques:
            stack.callback(_testing.set_switch, technique, _testing.set_switch(technique, False))
        with be.use_device("cuda"):
            yield


def _ours_without(*techniques: str) -> Library:
    library = ours()
    library.context = partial(_without, *techniques)
    return library


def _add(library: Library, x: Any, y: Any) -> Any:
    result = x + y
    library.wait(result)
    return result


def _chain(library: Library, x: Any, y: Any) -> Any:
    for _ in range(CHAIN_LENGTH):
        x = x + y
    library.wait(x)
    return x


def _total(library: Library, x: Any, y: Any) -> Any:
    return float(library.namespace.sum(x * y))


def _contender(load: Loader, work: Work) -> Contender:
    library = load()
    # Small whole numbers, so that every library is exact.
    a, b = np.random.default_rng(0).integers(-9, 10, (2, SIZE)).astype(np.float32)
    x, y = libraries.uploaded(library, a), libraries.uploaded(library, b)
    expected = work(libraries.numpy(), a, b)

    def check(result: Any) -> None:
        actual = result if isinstance(result, float) else library.download(result)
        np.testing.assert_array_equal(actual, expected)

    return Contender(partial(work, library, x), lambda: y, check, library.context)


def _small(title: str, work: Work, quick: bool) -> Case:
    loaders: dict[str, Loader] = {
        "breakeven cuda": ours,
        "  no resident kernel": partial(_ours_without, "resident kernel"),
        "  nor interpreter": partial(_ours_without, "resident kernel", "interpreter"),
    }
    if work is _total:
        loaders["  no queued copies"] = partial(_ours_without, "queued copies")
    loaders |= {"PyTorch": libraries.torch_cuda, "CuPy": libraries.cupy}
    entries = [(name, partial(_contender, load, work)) for name, load in loaders.items()]
    return Case(title, measure(entries, 0.01 if quick else 0.15))


def _independent(quick: bool) -> Case:
    count, size = 16, 10**5
    a = np.arange(size, dtype=np.float32)

    def contender(*without: str) -> Contender:
        arrays = [libraries.uploaded(ours(), a + index) for index in range(count)]

        def call(arrays: list[be.Array]) -> list[be.Array]:
            results = [x + x for x in arrays]
            be.eval(*results)
            return results

        def check(results: list[be.Array]) -> None:
            for index, result in enumerate(results):
                np.testing.assert_array_equal(result, 2 * (a + index))

        return Contender(call, lambda: arrays, check, partial(_without, *without))

    entries = [
        ("breakeven cuda", partial(contender)),
        ("  no graphs", partial(contender, "graphs")),
    ]
    title = f"{count} independent adds of {size_label(size)}, awaited together"
    return Case(title, measure(entries, 0.01 if quick else 0.15))


def _lookups(quick: bool) -> Case:
    paths = synthetic_paths(10**4)
    index, batch = be.paths.Index.from_paths(paths), paths[::100]
    expected = [index.lookup(path) for path in batch]

    def contender(*without: str) -> Contender:
        return Contender(
            lambda batch: np.asarray(index.lookup(batch)),
            lambda: batch,
            lambda ids: np.testing.assert_array_equal(ids, expected),
            partial(_without, *without),
        )

    entries = [
        ("breakeven cuda", partial(contender)),
        ("  no resident kernel", partial(contender, "resident kernel")),
    ]
    return Case(f"{len(batch)} paths, host to host", measure(entries, 0.01 if quick else 0.15))


def _new_expressions() -> Iterator[Callable[[Any, Any], Any]]:
    """Each has the ops of the chain, in an order that no other has."""

    def expression(names: tuple[str, ...], xp: Any, x: Any) -> Any:
        first, second, third, fourth = (getattr(xp, name) for name in names)
        return first(second(x) * third(fourth(x) * x) + 0.5 * x)

    for names in itertools.permutations(("tanh", "sin", "exp", "negative", "cos"), 4):
        yield partial(expression, names)


def _first_uses(
    name: str, expressions: list[Callable[[Any, Any], Any]], a: NDArray[Any], *without: str
) -> Timing:
    samples = []
    with _without(*without):
        x = libraries.uploaded(ours(), a)
        for expression in expressions:
            _testing.finish_purchases()
            start = perf_counter()
            result = expression(be, x)
            be.eval(result)
            samples.append(perf_counter() - start)
            try:
                np.testing.assert_allclose(result, expression(np, a), rtol=1e-4, atol=1e-5)
            except AssertionError:
                return Timing(name, problem="a result is wrong")
            del result
    return Timing.of(name, samples, samples[0])


def _first_use_cases(quick: bool) -> Iterator[Case]:
    expressions = _new_expressions()
    for size in (SIZE, 10**5) if quick else (SIZE, 10**6):
        a = np.random.default_rng(0).uniform(-1, 1, size).astype(np.float32)
        few = list(itertools.islice(expressions, 2 if quick else 6))
        timings = [
            _first_uses("breakeven cuda", few[1:], a),
            _first_uses("  no interpreter", few[:1], a, "interpreter"),
        ]
        verdict = judge("milliseconds", best(timings[:1]), 1e-3, "at most", 1)
        yield Case(f"first use of an expression, {size_label(size)}", timings, [verdict])


def _interpreting(quick: bool) -> Case:
    a = make_input("chain", 10**5 if quick else 10**8)
    loaders = {"compiled": "interpreter", "interpreted": "compiler"}
    reference = reference_for("chain", a)
    entries = [
        (
            f"breakeven cuda, {name}",
            partial(libraries.resident, partial(_ours_without, unused), "chain", a, reference),
        )
        for name, unused in loaders.items()
    ]
    return Case(f"the chain, {size_label(a.size)}", measure(entries, 0.01 if quick else 0.1))


def dispatch(quick: bool) -> Iterator[Case]:
    # The section has its own process, and nothing may come from the kernels of an earlier one.
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BREAKEVEN_CACHE_DIR"] = folder
        ours()
        yield from _first_use_cases(quick)
        case = _small(f"add of {SIZE:,} elements, awaited", _add, quick)
        case.verdicts = [judge("microseconds", best(case.timings[:1]), 1e-6, "at most", 6)]
        yield case
        case = _small(f"{CHAIN_LENGTH:,} such ops, awaited once", _chain, quick)
        op_seconds = 1e-6 * CHAIN_LENGTH
        case.verdicts = [
            judge("microseconds an op", best(case.timings[:1]), op_seconds, "at most", 1)
        ]
        yield case
        yield _small("a dot product of them, read as a number", _total, quick)
        yield _independent(quick)
        yield _lookups(quick)
        yield _interpreting(quick)
        _testing.finish_purchases()
        del os.environ["BREAKEVEN_CACHE_DIR"]
