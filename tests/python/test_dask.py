import gzip
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from bgzf_files import EOF_BLOCK, block_starts, blocks, fastq, pack

import breakeven as be
import breakeven.numpy

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

CELLS = np.random.default_rng(0).random((12, 10), dtype="float32")
NATIVE = [
    lambda x: np.sin(x) * x + CELLS,
    lambda x: x.sum(0) + x.max(),
    lambda x: x.mean(1),
    lambda x: x.T[::-1, 2:9],
    lambda x: x[[7, 1, 3]],
    lambda x: x[x > 0.5],
    lambda x: x @ x.T,
    lambda x: np.tensordot(x, x, 2),
    lambda x: np.einsum("ij,kj->ik", x, x),
    lambda x: np.concatenate([x, x]).astype("f8").reshape(-1),
]
OTHER = [
    lambda x: x.var() + x.std(0),
    lambda x: x.argmax(),
    lambda x: x[0] @ x[1],
    lambda x: np.where(x > 0.5, x.cumsum(0), np.nanmean(x)),
    lambda x: np.isin(x, CELLS[0]),
    lambda x: np.percentile(x[0, :4], [50]),
    lambda x: np.cov(x),
]


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def chunks_of(array):
    return dask.compute(*array.to_delayed().ravel())


def assert_close(ours, expected):
    ours = np.asarray(ours)
    assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(ours, expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("make", ["asarray", "from_array", "breakeven.numpy"])
def test_arrays_as_chunks(make):
    x = be.dask.asarray(CELLS, (7, 6))
    if make == "from_array":
        x = da.from_array(be.asarray(CELLS), (7, 6))
    elif make == "breakeven.numpy":
        x = da.from_array(breakeven.numpy.array(CELLS), (7, 6))
    for work in NATIVE + OTHER:
        result = work(x).compute()
        assert_close(result, np.asarray(work(CELLS)))
        assert type(result) is be.Array or work in OTHER or make == "breakeven.numpy"


def test_chunks_keep_their_device_and_weight(gpu):
    x = da.from_array(be.asarray(CELLS, device=gpu), 6)
    result = (x @ x.T + 1).sum(0).compute()
    assert result.device == gpu
    assert_close(result, (CELLS @ CELLS.T + 1).sum(0))
    assert dask.sizeof.sizeof(be.zeros(10**6, dtype="int8")) == 10**6


def test_what_dask_calls_on_a_chunk():
    cells = CELLS.reshape(3, 1, 40)
    for call in [
        lambda x: x.ravel(),
        lambda x: x.squeeze(),
        lambda x: x.transpose(),
        lambda x: x.transpose(2, 0, 1),
        lambda x: np.transpose(x, (1, 2, 0)),
        lambda x: np.squeeze(x, 1),
        *(lambda x, code=code: x.astype(code) for code in ("b1", "u2", "i8", "f2", "c16")),
    ]:
        assert_close(call(be.asarray(cells)), call(cells))
    assert be.float32.type is np.float32


def noise(size):
    return np.random.default_rng(size).bytes(size)


TEXTS = {
    "reads": lambda: pack(fastq(2000), 5000),
    "crlf and no last line feed": lambda: pack(fastq(500, b"\r\n")[:-2], 777),
    "blocks that end with lines": lambda: pack(b"123456789\n" * 20_000, 1000),
    "lines longer than chunks": lambda: pack(noise(200_000).hex().encode().replace(b"abcd", b"\n")),
    "one line": lambda: pack(noise(100_000).hex().encode()),
    "joined files": lambda: pack(fastq(100), 900) * 9,
    "stored BGZF": lambda: pack(pack(noise(300_000), 700), level=0),
    "empty": lambda: EOF_BLOCK,
}


@pytest.mark.parametrize("whole_lines", [True, False])
@pytest.mark.parametrize("name", TEXTS)
def test_read_bgzf_splits_at_boundaries(tmp_path, name, whole_lines):
    packed = TEXTS[name]()
    (tmp_path / "x.gz").write_bytes(packed)
    plain, starts = gzip.decompress(packed), block_starts(packed)
    for chunk_bytes in (len(packed) // 23, len(packed) - 1, starts[len(starts) // 2][0] or "1 MB"):
        text = be.dask.read_bgzf(tmp_path / "x.gz", chunk_bytes, whole_lines=whole_lines)
        chunks = [chunk.tobytes() for chunk in chunks_of(text)]
        assert b"".join(chunks) == plain
        cuts = set(np.cumsum([len(chunk) for chunk in chunks]).tolist()) - {len(plain)}
        if whole_lines:
            assert all(plain[cut - 1] == ord("\n") for cut in cuts)
        else:
            assert cuts <= {start for _, start in starts}
        if len(chunks) > 20 and name not in ("one line", "empty"):
            assert len(cuts) >= 3


def test_read_bgzf_notices_all_damage(tmp_path):
    path = tmp_path / "x.gz"
    packed = pack(fastq(2000), 20_000)
    middle = block_starts(packed)[9][0]

    def read(data):
        path.write_bytes(data)
        return be.dask.read_bgzf(path, len(packed) // 5).compute().tobytes()

    flipped = [
        packed[:at] + bytes([packed[at] ^ 1]) + packed[at + 1 :]
        for at in (0, middle, middle + 12, middle + 16, middle + 500, middle - 6)
    ]
    mixed = packed[:middle] + gzip.compress(b"plain\n") + packed[middle:] * 3
    for data in (*flipped, mixed, packed[: middle + 99], b"", b"words", gzip.compress(fastq(2000))):
        with pytest.raises(be.bgzf.FormatError, match=r"x\.gz"):
            read(data)
    with pytest.warns(be.bgzf.MissingEOFWarning):
        assert read(b"".join(blocks(fastq(2000), 20_000))) == fastq(2000)

    text = be.dask.read_bgzf(path)
    path.write_bytes(packed)
    with pytest.raises(ValueError, match="has changed"):
        text.compute()
    with pytest.raises(ValueError, match="chunk_bytes"):
        be.dask.read_bgzf(path, 0)
    with pytest.raises(ValueError, match="regular file"):
        be.dask.read_bgzf(tmp_path)
    with pytest.raises(FileNotFoundError):
        be.dask.read_bgzf(tmp_path / "absent")


@pytest.fixture
def tree(tmp_path):
    """Returns an index's file, some paths and which of them exist."""
    (tmp_path / "tree").mkdir()
    for number in range(0, 60, 3):
        (tmp_path / "tree" / f"é{number}").touch()
    (tmp_path / "tree" / "é1").symlink_to("nowhere")
    be.paths.Index.scan(tmp_path / "tree").save(tmp_path / "index")
    paths = [f"é{number}" for number in range(60)]
    return tmp_path / "index", paths, [(tmp_path / "tree" / path).exists() for path in paths]


def test_lookup(tree):
    file, paths, exist = tree
    index = be.paths.Index.open(file)
    bag, frames = pytest.importorskip("dask.bag"), pytest.importorskip("dask.dataframe")
    for batches in (
        da.from_array(np.array(paths), 7),
        da.from_array(np.array(paths, object).reshape(6, 10), 4),
        bag.from_sequence(paths, npartitions=4).map(str),
        frames.from_dict({"path": paths}, npartitions=3)["path"],
    ):
        ids = be.dask.lookup(file, batches).compute().ravel()
        assert (ids >= 0).tolist() == exist
        assert ids.tolist() == index.lookup(paths).tolist()
    links = be.dask.lookup(index.refresh(), da.from_array(np.array(paths)), follow_symlinks=False)
    assert index.path(links[1].compute()) == "/é1"
    for wrong in (paths, batches.to_frame()):
        with pytest.raises(TypeError, match="Dask array, bag or series"):
            be.dask.lookup(index, wrong)

    ids = be.dask.lookup(file, batches)
    be.paths.Index.from_paths(["other"]).save(file)
    with pytest.raises(ValueError, match="was replaced"):
        ids.compute()


def test_a_cluster_loses_a_worker(tmp_path, tree):
    file, paths, exist = tree
    (tmp_path / "x.gz").write_bytes(pack(fastq(2000), 5000))
    victim = tmp_path / "victim"

    def count_lines(chunk, block_id=None):
        if block_id == (7,) and not victim.exists():
            victim.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        assert type(chunk) is be.Array
        return (chunk == ord("\n")).sum(keepdims=True)

    def share():
        return be._core._thread_count(), be._sharing.gpu_count()

    thread_count = min(2, be._core._usable_core_count())
    with (
        dask.config.set({"scheduler": None, "temporary-directory": str(tmp_path)}),
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        be.dask.share_machines(client)
        ids = be.dask.lookup(file, da.from_array(np.array(paths), 7)).persist()
        x = be.dask.asarray(CELLS, 4).persist()
        distributed.wait([ids, x])
        text = be.dask.read_bgzf(tmp_path / "x.gz", 20_000)
        lines = text.map_blocks(count_lines, chunks=(1,), meta=np.empty(0, "int64")).sum()
        assert int(lines.compute()) == 8000
        assert (ids >= 0).compute().tolist() == exist
        assert_close((x @ x.T).compute(), CELLS @ CELLS.T)
        assert text.compute().tobytes() == fastq(2000)

        client.wait_for_workers(2, timeout=120)
        assert int(victim.read_text()) not in client.run(os.getpid).values()
        threads, gpus = zip(*client.run(share).values(), strict=True)
        assert threads == (thread_count,) * 2
        assert (max(gpus) <= 1, sum(gpus)) == (True, min(2, be._sharing.gpu_count()))


def test_seats_at_gpus_are_limited_and_end_with_their_holder():
    from breakeven.dask._workers import _take_seat

    cluster = f"test {os.getpid()}"
    name = f"\0breakeven {cluster} 0 0"
    script = f"import socket; s = socket.socket(socket.AF_UNIX); s.bind({name!r}); print(); input()"
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-u", "-c", script], **pipes) as holder:
        holder.stdout.readline()
        assert [_take_seat(cluster, ["0", "1"], 2) for _ in range(4)] == ["1", "0", "1", ""]
        holder.kill()
    assert _take_seat(cluster, ["0", "1"], 2) == "0"
