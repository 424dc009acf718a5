"""The file objects, against Python's own."""

import contextlib
import gzip
import io
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from bgzf_files import EOF_BLOCK, block_starts, blocks, fastq, pack, plain_offset, unpack

import breakeven as be

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.wgsl]

TEXT = fastq(1000)
PACKED = pack(TEXT[:50_000], 777) + pack(TEXT[50_000:])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "x.gz"


class Trickle(io.RawIOBase):
    """Cannot seek, and moves few bytes at a time."""

    def __init__(self, content=b""):
        self.inner = io.BytesIO(content)

    def readinto(self, buffer):
        return self.inner.readinto(memoryview(buffer)[:1001])

    def write(self, data):
        return self.inner.write(data[:1001])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["path", "indexed", "file object", "with gzip"])
def test_random_operations(path, kind, seed):
    path.write_bytes(pack(TEXT[:9000]) + gzip.compress(TEXT[9000:]) if "gzip" in kind else PACKED)
    if kind == "indexed":
        be.bgzf.write_index(path, f"{path}.gzi")
    generator, model = random.Random(seed), io.BytesIO(TEXT)
    marks = []
    with be.bgzf.open(io.BytesIO(PACKED) if kind == "file object" else path) as file:
        for _ in range(400):
            size = generator.choice([0, 1, 50, 777, 70_000, -1, None, 2**70])
            model_size = -1 if size == 2**70 else size
            target = generator.randrange(len(TEXT) + 1)
            match generator.choice(["read", "readline", "into", "some", "seek", "seek", "mark"]):
                case "read" | "readline" as name:
                    assert getattr(file, name)(size) == getattr(model, name)(model_size)
                case "into":
                    ours, theirs = bytearray(target // 8), bytearray(target // 8)
                    assert (file.readinto(ours), ours) == (model.readinto(theirs), theirs)
                case "some":
                    ahead = file.peek()
                    assert TEXT.startswith(ahead, model.tell())
                    assert bool(ahead) == (model.tell() < len(TEXT))
                    some = file.read1(size)
                    assert some == model.read(len(some))
                    assert bool(some) == bool(ahead and size != 0)
                case "seek":
                    whence = generator.randrange(3)
                    offset = target - [0, model.tell(), len(TEXT)][whence]
                    assert file.seek(offset, whence) == model.seek(offset, whence)
                case "mark" if "gzip" not in kind:
                    marks.append((file.tell_virtual(), model.tell()))
                    assert plain_offset(block_starts(PACKED), marks[-1][0]) == model.tell()
                    virtual, position = generator.choice(marks)
                    file.seek_virtual(virtual)
                    model.seek(position)
            if generator.random() < 0.5:
                assert file.tell() == model.tell()


def test_lines(device):
    with be.bgzf.open(io.BytesIO(PACKED)) as file:
        assert list(file) == TEXT.splitlines(keepends=True)


def test_seeks_stop_at_the_ends():
    with be.bgzf.open(io.BytesIO(PACKED)) as file:
        assert (file.seek(2**70), file.read()) == (len(TEXT), b"")
        assert file.seek(-(10**9), io.SEEK_CUR) == 0
        for arguments in ([-1], [0, 3]):
            with pytest.raises(ValueError, match="seek"):
                file.seek(*arguments)


@pytest.mark.parametrize("newline", [None, "", "\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_as_with_gzip(path, encoding, newline):
    text, options = "größe\t€\r\nb\rc\n" * 300, {"encoding": encoding, "newline": newline}
    for opener in (gzip.open, be.bgzf.open):
        with opener(path, "wt", **options) as file:
            file.write(text)
        plain = unpack(path.read_bytes())
        expected = io.TextIOWrapper(io.BytesIO(plain), **options).readlines()
        assert "".join(expected).count("größe\t€") == 300
        assert plain.decode(encoding) == text.replace("\n", newline or "\n")
    path.write_bytes(pack(plain, 5))  # Cuts characters and CRLF in two.
    with be.bgzf.open(path, "rt", **options) as file:
        assert file.readline() == expected[0]
        mark = file.tell()
        assert list(file) == expected[1:]
        file.seek(mark)
        assert file.readline() == expected[1]


@pytest.mark.parametrize("seed", range(3))
def test_random_writes(path, seed):
    generator, model = random.Random(seed), io.BytesIO()
    marks = []
    for mode in ("xb", "ab", "a"):
        first = model.tell()
        with be.bgzf.open(path, mode, binary=seed == 0) as file:
            for _ in range(40):
                data = TEXT[generator.randrange(999) :][: generator.choice([0, 1, 900, 70_000])]
                assert file.write(data) == model.write(data)
                assert file.tell() == model.tell() - first
                if generator.random() < 0.3:
                    marks.append((file.tell_virtual(), model.tell()))
                if generator.random() < 0.1:
                    file.flush()
    packed = path.read_bytes()
    assert packed.endswith(EOF_BLOCK)
    assert unpack(packed) == model.getvalue()
    starts = block_starts(packed)
    assert all(plain_offset(starts, virtual) == position for virtual, position in marks)


def test_modes_and_existing_files(path):
    for mode, expected in (("at", b"1"), ("at", b"11"), ("wt", b"1")):
        with be.bgzf.open(path, mode) as file:
            file.write("1")
        assert unpack(path.read_bytes()) == expected
    with pytest.raises(FileExistsError):
        be.bgzf.open(path, "x")
    assert unpack(path.read_bytes()) == b"1"
    with pytest.raises(FileNotFoundError):
        be.bgzf.open(path.parent / "absent" / "x.gz", "w")


@pytest.mark.parametrize(
    ("mode", "options", "error"),
    [
        ("r+", {}, ValueError),
        ("rbt", {}, ValueError),
        ("wb", {"encoding": "utf-8"}, ValueError),
        ("xb", {"level": 10}, ValueError),
        ("wt", {"encoding": "no such"}, LookupError),
        ("xt", {"newline": "x"}, ValueError),
    ],
)
def test_bad_arguments_leave_no_file(path, mode, options, error):
    with pytest.raises(error):
        be.bgzf.open(path, mode, **options)
    assert os.listdir(path.parent) == []


def write_and_fail(target, mode):
    with contextlib.suppress(KeyboardInterrupt), be.bgzf.open(target, mode) as file:
        file.write(TEXT.decode() if "t" in mode else TEXT)
        file.flush()
        file.write("more" if "t" in mode else b"more")
        raise KeyboardInterrupt
    assert file.closed


@pytest.mark.parametrize("kind", ["b", "t"])
def test_an_exception_gives_no_eof_block(path, kind):
    for mode in "wx":
        write_and_fail(path, mode + kind)
        assert os.listdir(path.parent) == []
    path.write_bytes(pack(b"old"))
    write_and_fail(path, "w" + kind)
    assert path.read_bytes() == pack(b"old")

    write_and_fail(path, "a" + kind)
    write_and_fail(memory := io.BytesIO(), "w" + kind)
    for packed, expected in ((path.read_bytes(), b"old" + TEXT), (memory.getvalue(), TEXT)):
        assert unpack(packed) == expected
        assert not packed.endswith(EOF_BLOCK)


def test_a_full_disk():
    if not os.path.exists("/dev/full"):
        pytest.skip("this system has no /dev/full")
    with open("/dev/full", "wb", buffering=0) as full:
        file = be.bgzf.open(full, "wb")
        file.write(b"data")
        with pytest.raises(OSError, match="No space"):
            file.close()
    assert file.closed


def test_file_objects_are_used_from_where_they_stand_and_stay_open():
    memory = io.BytesIO()
    memory.write(b"prefix")
    with be.bgzf.open(memory, "wb") as file:
        file.write(TEXT)
    memory.seek(len(b"prefix"))
    with be.bgzf.open(memory) as file:
        assert file.read() == TEXT
        file.seek(5)
        assert file.read(5) == TEXT[5:10]
    assert not memory.closed


def test_streams_that_cannot_seek():
    with be.bgzf.open(sink := Trickle(), "wb") as file:
        file.write(TEXT)
    with be.bgzf.open(Trickle(sink.inner.getvalue())) as file:
        assert not file.seekable()
        assert file.seek(100_000) == 100_000
        assert file.read() == TEXT[100_000:]
        with pytest.raises(OSError, match="seek"):
            file.seek(0)


def test_a_file_objects_error_passes_through():
    class Failing(io.BytesIO):
        def read(self, size):
            raise ZeroDivisionError

        write = read

    with pytest.raises(ZeroDivisionError), be.bgzf.open(Failing()) as file:
        file.read()
    with pytest.raises(ZeroDivisionError), be.bgzf.open(Failing(), "wb") as file:
        file.write(TEXT)


def test_bgzf_inside_bgzf():
    with be.bgzf.open(io.BytesIO(pack(PACKED))) as outer, be.bgzf.open(outer) as inner:
        assert inner.read() == TEXT


def test_the_bytes_before_damage_can_be_read():
    first, second, *_ = blocks(TEXT)
    with be.bgzf.open(io.BytesIO(first + second[:-8] + bytes(4) + second[-4:] + EOF_BLOCK)) as file:
        assert file.read(60_000) == TEXT[:60_000]
        for _ in range(2):
            with pytest.raises(be.bgzf.FormatError, match="CRC"):
                file.read(1)


def test_the_io_protocol(path):
    with be.bgzf.open(path, "w") as writer, pytest.raises(io.UnsupportedOperation):
        assert (writer.readable(), writer.writable(), writer.seekable()) == (False, True, False)
        writer.read()
    with be.bgzf.open(path, "r") as reader, pytest.raises(io.UnsupportedOperation):
        assert (reader.readable(), reader.writable(), reader.seekable()) == (True, False, True)
        reader.write(b"")
    for file, mode in ((reader, "rb"), (writer, "wb")):
        assert isinstance(file, io.BufferedIOBase)
        assert (file.name, file.mode, file.closed) == (str(path), mode, True)
        file.close()
    for call in (
        reader.read,
        reader.readline,
        reader.tell,
        writer.flush,
        lambda: writer.write(b""),
    ):
        with pytest.raises(ValueError, match="closed"):
            call()


def test_threads_share_a_file(path):
    lines = [b"%d %b\n" % (number, TEXT[:9].hex().encode() * 50) for number in range(4000)]
    with ThreadPoolExecutor(4) as pool:
        with be.bgzf.open(path, "wb") as file:
            list(pool.map(file.write, lines))
        with be.bgzf.open(path) as file:
            assert sorted(pool.map(lambda _: file.readline(), lines)) == sorted(lines)


def test_files_left_open_at_exit(run_script, path):
    run_script("""
        import io, breakeven as be

        packed = be.bgzf.compress(bytes(10**7)) * 20
        reader = be.bgzf.open(io.BytesIO(packed))
        reader.read(3 * 10**7)
        chunks = be.bgzf.chunks(io.BytesIO(packed), 10**6)
        next(chunks)
        writer = be.bgzf.open("x.gz", "wt")
        writer.write("kept" * 10**6)
    """)
    assert unpack(path.read_bytes()) == b"kept" * 10**6


@pytest.mark.parametrize("kind", ["b", "t"])
def test_pandas(path, kind):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"position": range(20_000), "gene": "größe"})
    with be.bgzf.open(path, "w" + kind) as file:
        frame.to_csv(file, sep="\t", index=False)
    assert pandas.read_csv(path, sep="\t").equals(frame)
    for engine in ("c", "python"):
        with be.bgzf.open(path, "r" + kind) as file:
            assert pandas.read_csv(file, sep="\t", engine=engine).equals(frame)


def test_biopython(path):
    sequences, bgzf = pytest.importorskip("Bio.SeqIO"), pytest.importorskip("Bio.bgzf")
    with be.bgzf.open(io.BytesIO(PACKED), "rt") as source, be.bgzf.open(path, "wt") as target:
        assert sequences.write(sequences.parse(source, "fastq"), target, "fastq") == 1000
    with be.bgzf.open(path) as ours, bgzf.BgzfReader(path, "rb") as theirs:
        for line in TEXT.splitlines(keepends=True):
            assert ours.tell_virtual() == theirs.tell()
            assert ours.readline() == theirs.readline() == line
