"""Damage gives the same error on every device, and only where zlib too finds it."""

import random
import struct
import zlib

import numpy as np
import pytest
from bgzf_files import EOF_BLOCK, HEADER_BYTES, blocks, deflate, fastq, frame
from oracle import is_software

import breakeven as be

pytestmark = pytest.mark.wgsl

TEXT = fastq(300)
FIRST, SECOND, THIRD = blocks(TEXT[:3000], 1000)
ORIGINALS = [
    (deflate(plain, **options), plain)
    for plain in (TEXT[:60], TEXT[:2500], TEXT[:40_000], b"abc" * 900 + TEXT[:300])
    for options in ({}, {"level": 0}, {"strategy": zlib.Z_FIXED}, {"memory_level": 1})
]


def outcome(packed, device):
    try:
        return be.bgzf.decompress(packed, device=device).tobytes()
    except be.bgzf.FormatError as error:
        return str(error)


def with_field(block, offset, layout, value):
    changed = bytearray(block)
    struct.pack_into(layout, changed, offset % len(block), value)
    return bytes(changed)


DAMAGED = {
    "crc": (with_field(SECOND, -8, "<I", 0), "CRC"),
    "size too small": (with_field(SECOND, -4, "<I", 999), "size"),
    "size too large": (with_field(SECOND, -4, "<I", 1001), "size"),
    "size zero": (with_field(SECOND, -4, "<I", 0), "size"),
    "size huge": (with_field(SECOND, -4, "<I", 2**32 - 1), "size"),
    "block size": (with_field(SECOND, 16, "<H", 3), ""),
    "reserved block type": (with_field(SECOND, HEADER_BYTES, "B", 7), "invalid DEFLATE data"),
    "no DEFLATE data": (frame(b"", b""), "invalid DEFLATE data"),
    "magic": (with_field(SECOND, 0, "B", 0), "gzip"),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_the_first_damage_is_named(device, name):
    block, cause = DAMAGED[name]
    packed = FIRST + block + with_field(THIRD, -8, "<I", 0) + EOF_BLOCK
    message = outcome(packed, device)
    assert cause in message
    assert str(len(FIRST)) in message
    assert message == outcome(packed, "cpu")
    assert message == outcome(be.asarray(np.frombuffer(packed, np.uint8)), device)


def test_damage_comes_before_a_later_cut(device):
    assert "CRC" in outcome(FIRST + DAMAGED["crc"][0] + THIRD[:-5], device)


@pytest.mark.parametrize("kept_bytes", [1, 2, 11, 17, 18, 19, len(SECOND) - 8, len(SECOND) - 1])
def test_cut_blocks(device, kept_bytes):
    packed = FIRST + SECOND[:kept_bytes]
    message = outcome(be.asarray(np.frombuffer(packed, np.uint8)), device)
    assert "truncated" in message
    assert str(len(FIRST)) in message


def mutate(generator, deflated):
    changed = bytearray(deflated)
    # Half of the changes hit the start, where the codes are described.
    position = generator.randrange(min(len(changed), generator.choice([80, 65536])))
    match generator.randrange(5):
        case 0:
            del changed[position:]
        case 1:
            del changed[position]
        case 2:
            changed[position : position + 4] = generator.randbytes(4)
        case _:
            changed[position] ^= 1 << generator.randrange(8)
    return bytes(changed)


def check_mutations(device, seed, count):
    generator = random.Random(seed)
    accepted_count = 0
    for _ in range(count):
        deflated, plain = generator.choice(ORIGINALS)
        deflated = mutate(generator, deflated)
        inflater = zlib.decompressobj(-15)
        try:
            # The trailer fits what zlib got, so that only the DEFLATE data can be at fault.
            plain = inflater.decompress(deflated, 65536)
        except zlib.error:
            is_valid = False
        else:
            is_valid = inflater.eof and not inflater.unused_data
        packed = FIRST + frame(deflated, plain) + THIRD + EOF_BLOCK
        result = outcome(packed, device)
        if is_valid:
            assert result == TEXT[:1000] + plain + TEXT[2000:3000], deflated.hex()
            accepted_count += 1
        else:
            assert isinstance(result, str), deflated.hex()
            assert str(len(FIRST)) in result
            assert result == outcome(packed, "cpu")
    assert 0 < accepted_count < count


@pytest.mark.parametrize("seed", range(3))
def test_mutated_blocks(device, seed):
    check_mutations(device, seed, 50 if is_software(device) else 400)


@pytest.mark.sanitizer
def test_mutated_blocks_under_the_sanitizer(cuda):
    check_mutations(cuda, 100, 80)
