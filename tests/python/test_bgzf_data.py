"""The shared test data: unusual and damaged files, other writers' files, and real samples."""

import hashlib
import warnings

import numpy as np
import pytest
from bgzf_files import DATA, shared_rows, unpack
from oracle import is_software

import breakeven as be

pytestmark = pytest.mark.wgsl

SAMPLES = ["short_reads.bam", "long_reads.bam", "reads.fastq.gz", "genotypes.vcf.gz"]


def through_a_file(path):
    with be.bgzf.open(path) as file:
        return file.read()


READERS = {
    "read": lambda path: be.bgzf.read(path).tobytes(),
    "decompress": lambda path: be.bgzf.decompress(be.asarray(np.fromfile(path, "uint8"))).tobytes(),
    "chunks": lambda path: b"".join(chunk.tobytes() for chunk in be.bgzf.chunks(path, 50_000)),
    "open": through_a_file,
}


def readers_for(device, readers=READERS):
    """A software adapter is a hundred times slower, and all readers use the same shaders."""
    return ["decompress"] if is_software(device) else readers


def outcome(reader, path):
    """Returns the outcome as the table of cases names it, the digest and the message."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", be.bgzf.MissingEOFWarning)
        try:
            digest = hashlib.sha256(READERS[reader](path)).hexdigest()
        except be.bgzf.FormatError as error:
            return "error", "-", str(error)
    return "warn" if caught else "ok", digest, " ".join(str(each.message) for each in caught)


@pytest.mark.parametrize("row", shared_rows("cases/EXPECTED.tsv"))
def test_cases(device, row):
    for reader in readers_for(device):
        kind, digest, message = outcome(reader, row["path"])
        assert (kind, digest) == (row["outcome"], row["sha256_of_decompressed"]), reader
        for fact in row["message_must_name"].split("; "):
            if fact not in ("-", "file name"):
                assert fact.removeprefix("offset ") in message
        if message and reader != "decompress":
            assert row["file"] in message
        with be.use_device("cpu"):
            assert outcome(reader, row["path"]) == (kind, digest, message)


@pytest.mark.sanitizer
@pytest.mark.parametrize("row", shared_rows("cases/EXPECTED.tsv"))
def test_cases_under_the_sanitizer(cuda, row):
    with be.use_device(cuda):
        assert outcome("decompress", row["path"])[1] == row["sha256_of_decompressed"]


@pytest.mark.parametrize("row", shared_rows("public/MANIFEST.tsv"))
def test_other_writers(device, row):
    if row["path"].suffix != ".gzi":
        for reader in readers_for(device):
            assert outcome(reader, row["path"])[1] == row["sha256_of_decompressed"], reader
        return
    path = row["path"].with_suffix("")
    plain = unpack(path.read_bytes())
    for start in range(0, len(plain) + 1, 1 + len(plain) // 20):
        part = be.bgzf.read(path, start, start + 4, index=row["path"])
        assert part.tobytes() == plain[start : start + 4]


@pytest.fixture(scope="module", params=SAMPLES)
def sample(request):
    path = DATA / "samples" / request.param
    if not path.exists():
        pytest.skip(f"{DATA} is absent")
    return path, hashlib.sha256(unpack(path.read_bytes())).hexdigest()


def test_samples(device, sample):
    path, digest = sample
    if is_software(device) and path.name == "genotypes.vcf.gz":
        pytest.skip("too large for a software adapter")
    for reader in readers_for(device, ["read", "decompress"]):
        assert outcome(reader, path) == ("ok", digest, "")
