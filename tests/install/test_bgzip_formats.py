"""`breakeven bgzip` on files of other writers, and other readers on its files."""

import gzip
import hashlib
import shutil

import pytest
from bgzip_support import (
    EOF_BLOCK,
    bgzip,
    blocks,
    listing,
    on_device,
    pack,
    peer,
    read,
    shared_file,
    shared_table,
    table_text,
    write,
)

pytestmark = pytest.mark.usefixtures("empty_folder")
TEXT = table_text()


def digest(contents):
    return hashlib.sha256(contents).hexdigest()


def check_message(message, row, name):
    assert name in message
    for fact in row["message_must_name"].split("; "):
        assert fact.replace("file name", name).removeprefix("offset ") in message


@pytest.mark.parametrize("row", shared_table("cases/EXPECTED.tsv"))
def test_unusual_and_damaged_files(row):
    packed = read(shared_file(f"cases/{row['file']}"))
    write("a.gz", packed)
    status = int(row["outcome"] == "error")
    tested = bgzip("-t", "a.gz", status=int(row["outcome"] != "ok"))
    piped = bgzip("-d", "-@1", input=packed, status=status)
    result = bgzip("-d", "-@4", "a.gz", status=status)
    assert listing() == {"ok": ["a"], "warn": ["a", "a.gz"], "error": ["a.gz"]}[row["outcome"]]
    if row["outcome"] != "error":
        assert digest(read("a")) == digest(piped.stdout) == row["sha256_of_decompressed"]
    if row["outcome"] == "ok":
        assert tested.stderr == piped.stderr == result.stderr == ""
    else:
        check_message(tested.stderr, row, "a.gz")
        check_message(result.stderr, row, "a.gz")
        check_message(piped.stderr, row, "standard input")


@pytest.mark.parametrize("row", shared_table("public/MANIFEST.tsv"))
def test_files_of_other_writers(row):
    path = shared_file(f"public/{row['file']}")
    if path.suffix == ".gzi":
        plain = gzip.decompress(read(path.with_suffix("")))
        for offset in [1, 6, len(plain) - 1, len(plain)]:
            assert bgzip("-b", offset, path.with_suffix("")).stdout == plain[offset:]
    else:
        assert digest(bgzip("-dc", path).stdout) == row["sha256_of_decompressed"]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("name", ["short_reads.bam", "genotypes.vcf.gz"])
def test_samples(name, device):
    packed = read(shared_file(f"samples/{name}"))
    write("a.gz", packed * 3)
    result = bgzip("-dc", "a.gz", environment=on_device(device))
    assert digest(result.stdout) == digest(gzip.decompress(packed) * 3)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("name", ["wrong_crc.gz", "distance_before_block.gz"])
def test_damage_reads_the_same_on_every_device(name, device):
    write("a.gz", pack(TEXT) * 20 + read(shared_file(f"cases/{name}")))
    expected = bgzip("-t", "a.gz", status=1).stderr
    assert bgzip("-d", "a.gz", status=1, environment=on_device(device)).stderr == expected
    assert listing() == ["a.gz"]


@pytest.mark.parametrize("bad_block", [None, 0, 1, 57, 199])
def test_threads_keep_the_order_of_a_small_file_up_to_any_damage(bad_block):
    plain = (TEXT * 9)[:4_000_000]
    packed = bytearray(pack(plain, 20_000))
    if bad_block is not None:
        packed[list(blocks(packed))[bad_block + 1] - 8] ^= 1
        plain = plain[: 20_000 * bad_block]
    path = write("a.gz", packed)
    status = int(bad_block is not None)
    result = bgzip("-dc", path, status=status, environment={"BREAKEVEN_THREADS": "8"})
    assert digest(result.stdout) == digest(plain)


def test_unknown_device_is_named():
    result = bgzip("-d", input=pack(TEXT), status=1, environment={"BREAKEVEN_DEVICE": "plenty"})
    assert "plenty" in result.stderr


def test_file_without_eof_block_cannot_pass_for_whole():
    write("a.gz", pack(TEXT).removesuffix(EOF_BLOCK))
    assert "EOF" in bgzip("-r", "a.gz").stderr
    assert "EOF" in bgzip("-b", 100_000, "a.gz").stderr
    assert bgzip("-b", 100_000, "-s", 5, "a.gz").stdout == TEXT[100_000:100_005]


@pytest.mark.parametrize("options", ["-l0", "-l1", "-l9", "--binary"])
def test_htslib_reads_ours(options):
    write("a.gz", bgzip(options, input=TEXT).stdout)
    assert peer("bgzip", "-t", "a.gz").stderr == ""
    assert peer("bgzip", "-dc", "-@2", "a.gz").stdout == TEXT


@pytest.mark.parametrize("level", [-1, 0, 1, 5, 9])
def test_size_is_close_to_that_of_htslib(level):
    theirs = peer("bgzip", "-l", level, input=TEXT).stdout
    assert bgzip("-d", input=theirs).stdout == TEXT
    assert len(bgzip("-l", level, input=TEXT).stdout) < 1.05 * len(theirs)


def test_indexes_work_both_ways():
    write("ours", TEXT)
    write("theirs", TEXT)
    bgzip("-i", "ours")
    peer("bgzip", "-i", "theirs")
    for offset in [1, 65_279, 65_280, 300_000]:
        words = ["-b", offset, "-s", 70_000]
        expected = TEXT[offset : offset + 70_000]
        assert peer("bgzip", *words, "ours.gz").stdout == expected
        assert bgzip(*words, "theirs.gz").stdout == expected
    peer("bgzip", "-r", "-I", "index", "ours.gz")
    assert read("index") == read("ours.gz.gzi")
    bgzip("-r", "-I", "index", "theirs.gz")
    assert read("index") == read("theirs.gz.gzi")


def test_tabix_indexes_ours():
    write("a.bed", TEXT)
    bgzip("a.bed")
    assert peer("tabix", "-p", "bed", "a.bed.gz").stderr == ""
    found = peer("tabix", "a.bed.gz", "chr1:50001-90000").stdout
    assert found == b"".join(TEXT.splitlines(keepends=True)[5000:9000])


def test_samtools_uses_our_index_of_a_fasta():
    bases = TEXT.translate(b"ACGT" * 64)
    lines = [bases[start : start + 60] for start in range(0, len(bases), 60)]
    write("a.fa", b"\n".join([b">one", *lines, b""]))
    bgzip("-i", "a.fa")
    shutil.copy("a.fa.gz.gzi", "ours")
    peer("samtools", "faidx", "a.fa.gz")
    found = peer("samtools", "faidx", "--gzi-idx", "ours", "a.fa.gz", "one:200001-200050").stdout
    assert found.split()[1] == bases[200_000:200_050]


def test_samtools_reads_and_indexes_our_bam():
    original = shared_file("public/biopython_ex1.bam")
    write("a.bam", bgzip(input=bgzip("-dc", original).stdout).stdout)
    peer("samtools", "quickcheck", "a.bam")
    peer("samtools", "index", "a.bam")
    records = peer("samtools", "view", original).stdout.splitlines()
    expected = [record for record in records if record.split(b"\t")[2] == b"chr2"]
    assert expected
    assert peer("samtools", "view", "a.bam", "chr2").stdout.splitlines() == expected
