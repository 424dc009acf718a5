"""Every form that a batch of paths can take."""

import asyncio
import errno
import os
import pathlib
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from path_trees import as_list

import breakeven as be
from breakeven.paths import Index

pytestmark = pytest.mark.wgsl

PATHS = [f"data/{'é' if n % 7 == 0 else 'e'}{n % 5}/{'x' * (n % 20)}{n}" for n in range(300)]
PROBES = [*PATHS, "", "data", "nope", "data/e1/..", "data/e1/x1/below"]
NOT_UTF8 = b"caf\xe9"


@pytest.fixture(scope="module")
def index():
    return Index.from_paths([*PATHS, NOT_UTF8])


def one_by_one(index, paths):
    return [index.lookup(path) for path in paths]


def encoded(paths):
    return [os.fsencode(path) for path in paths]


def arrow(kind, skipped_count=0):
    return lambda paths: pa.array(["skipped"] * skipped_count + paths, kind)[skipped_count:]


FORMS = {
    "list": list,
    "tuple": tuple,
    "iterator": iter,
    "bytes": encoded,
    "Path": lambda paths: [pathlib.PurePath(path) if path else path for path in paths],
    "numpy U": np.array,
    "numpy big-endian U": lambda paths: np.array(paths, ">U60"),
    "numpy S": lambda paths: np.array(encoded(paths)),
    "numpy S reversed": lambda paths: np.array(encoded(paths[::-1]))[::-1],
    "numpy U strided": lambda paths: np.repeat(np.array(paths), 2)[::2],
    "numpy T": lambda paths: np.array(paths, np.dtypes.StringDType()),
    "numpy object": lambda paths: np.array(paths, object),
    **{
        f"arrow {kind} from {skipped_count}": arrow(pa.type_for_alias(kind), skipped_count)
        for kind in ("string", "large_binary", "string_view")
        for skipped_count in (0, 3, 5000)
    },
    "arrow binary": arrow(pa.binary()),
    "arrow large_string": arrow(pa.large_string()),
    "arrow binary_view": arrow(pa.binary_view()),
    "arrow chunks": lambda paths: pa.chunked_array([paths[:9], [], paths[9:]], pa.string()),
    "arrow dictionary": lambda paths: pa.array(["x", *paths]).dictionary_encode()[1:],
    "arrow after a null": lambda paths: pa.array([None, *paths], pa.string())[1:],
    "pandas": pd.Series,
    "pandas category": lambda paths: pd.Series(paths, dtype="category"),
    "pandas of Path": lambda paths: pd.Series(FORMS["Path"](paths), dtype=object),
    "pandas Index": pd.Index,
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(index, device, form):
    ids = index.lookup(FORMS[form](PROBES))
    assert (ids.dtype, ids.device) == (be.int64, device)
    assert as_list(ids) == one_by_one(index, PROBES)
    assert index.lookup(FORMS[form]([])).shape == (0,)
    assert as_list(index.lookup(FORMS[form]([""]))) == [-errno.ENOENT]


@pytest.mark.parametrize("form", FORMS)
def test_forms_build_and_look_up_later(index, form):
    assert as_list(index.lookup_async(FORMS[form](PROBES)).result()) == one_by_one(index, PROBES)
    assert Index.from_paths(FORMS[form](PATHS)).diff(index) == [("added", "/caf\udce9")]


@pytest.mark.parametrize("form", ["list", "bytes", "Path", "numpy U", "numpy S", "pandas of Path"])
def test_bytes_that_are_not_utf8(index, form):
    (entry_id,) = as_list(index.lookup(FORMS[form]([os.fsdecode(NOT_UTF8)])))
    assert os.fsencode(index.path(entry_id)) == b"/" + NOT_UTF8


def test_text_follows_the_file_system_encoding(run_script):
    script = r"""
        import os, breakeven as be
        index = be.paths.Index.from_paths([b"caf\xc3\xa9"])
        assert index.listdir() == [os.fsdecode(b"caf\xc3\xa9")]
        assert int(index.lookup(index.listdir())[0]) == 1
        for encode in (os.fsencode, index.lookup):
            try:
                print(bool(encode("caf\xe9")))
            except UnicodeEncodeError:
                print("refused")
    """
    theirs, ours = run_script(script, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0").split()
    assert ours == theirs


def pack(paths, dtype=np.int64):
    parts = encoded(paths)
    return b"".join(parts), np.cumsum([0, *map(len, parts)]).astype(dtype)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_bytes_with_offsets(index, device, dtype):
    text, offsets = pack(PROBES, dtype)
    array = np.frombuffer(text, np.uint8)
    expected = one_by_one(index, PROBES)
    for data in (text, pa.py_buffer(text), array, be.asarray(array), np.repeat(array, 2)[::2]):
        for ends in (offsets, offsets.tolist(), be.asarray(offsets)):
            assert as_list(index.lookup(data, offsets=ends)) == expected
    assert as_list(index.lookup(text, offsets=offsets[5:9])) == expected[5:8]
    assert index.lookup(b"", offsets=[0]).shape == (0,)


@pytest.mark.sanitizer
def test_a_batch_on_a_gpu_stays_there(index, gpu):
    text, offsets = pack(PROBES)
    data = be.asarray(np.frombuffer(text, np.uint8), device=gpu)
    ids = index.lookup(data, offsets=be.asarray(offsets, device=gpu))
    assert ids.device == gpu
    assert as_list(ids) == one_by_one(index, PROBES)
    assert index.lookup(PROBES, device=gpu).device == gpu


@pytest.mark.sanitizer
@pytest.mark.parametrize("offsets", [[0, 3, 2], [0, 5], [-1, 2], [0, 2**40]])
def test_bad_offsets(index, device, offsets):
    with pytest.raises(ValueError, match="offset"):
        as_list(index.lookup(b"data", offsets=offsets))


@pytest.mark.parametrize(
    ("batch", "error", "cause"),
    [
        (["a", None], TypeError, "path 1 must be .* not NoneType"),
        ([["a"]], TypeError, "path 0 must be .* not list"),
        (["\ud800"], UnicodeEncodeError, "surrogates"),
        (np.arange(3), TypeError, "path 0"),
        (np.array([["a"]]), ValueError, "one axis"),
        (np.ma.array(["a", "b"], mask=[0, 1]), TypeError, "path 1"),
        (bytearray(b"a"), TypeError, "offsets"),
        (be.zeros(3, dtype=be.uint8), TypeError, "offsets"),
        (pa.array(["a", None]), ValueError, "path 1 is null"),
        (pa.array([None]), ValueError, "path 0 is null"),
        (pa.chunked_array([["a"], ["b", None]]), ValueError, "path 2 is null"),
        (pa.array(["a", None]).dictionary_encode(), ValueError, "path 1 is null"),
        (pa.array([1]), TypeError, "strings or binary"),
        (pa.table({"path": ["a"]}), TypeError, "one column"),
        (pd.DataFrame({"path": ["a"]}), ValueError, "one column"),
        (pd.Series(["a", None]), ValueError, "path 1 is null"),
    ],
)
def test_bad_batches(index, batch, error, cause):
    for call in (index.lookup, index.lookup_async, Index.from_paths):
        with pytest.raises(error, match=cause):
            call(batch)


def test_batches_are_given_back(index):
    path, before = "".join(PATHS[:2]), pa.total_allocated_bytes()
    reference_count = sys.getrefcount(path)
    index.lookup([path] * 1000)
    index.lookup(pa.array([path] * 1000))
    index.lookup(pa.chunked_array([[path]] * 9))
    assert (sys.getrefcount(path), pa.total_allocated_bytes()) == (reference_count, before)


def test_a_list_that_is_emptied_meanwhile(index):
    class Emptying:
        def __fspath__(self):
            paths.clear()
            return PATHS[1]

    paths = ["/" + PATHS[0], Emptying(), *PATHS]
    assert as_list(index.lookup(paths)) == one_by_one(index, PATHS[:2])


def test_futures(index, device):
    probes = list(PROBES)
    batch, one = index.lookup_async(probes), index.lookup_async(PATHS[3])
    probes.clear()
    assert isinstance(batch, be.Future)
    assert as_list(batch.result(timeout=60)) == one_by_one(index, PROBES)
    assert batch.done()
    assert batch.result().device == device
    assert type(one.result()) is int
    assert one.result() == index.lookup(PATHS[3])


def test_futures_can_be_awaited(index):
    async def main():
        return await asyncio.gather(*(index.lookup_async(path) for path in PROBES))

    assert asyncio.run(main()) == one_by_one(index, PROBES)


def test_threads_share_an_index(index):
    def work(start):
        probes = PROBES[start:] * 3
        now, later = index.lookup(probes), index.lookup_async(probes).result()
        return as_list(now) == as_list(later) == one_by_one(index, probes), index.count("e1")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(24))) == [(True, 1)] * 24
