// Searches a window on some bytes. A workgroup takes a tile, and each thread a span of it.

// As in search.cpp. A number of 64 bits is its low half, then its high half.
struct Search {
  origin: vec2u,  // Of the window, in the bytes.
  first_output: vec2u,
  output_count: u32,
  lead: u32,
  size_bytes: u32,  // The binding may go on after the last tile.
  first_tile: u32,
}

@group(0) @binding(0) var<uniform> search: Search;
@group(0) @binding(1) var<storage, read> bytes: array<u32>;

const kThreads = 256u;
const kSpanBytes = kTextTileBytes / kThreads;
const_assert kSpanBytes == 64u;
const kLineFeed = 10u;

fn plus(wide: vec2u, count: u32) -> vec2u {
  return vec2u(wide.x + count, wide.y + u32(wide.x + count < count));
}

// Bytes past the end are unspecified.
fn word_at(offset: u32) -> u32 {
  let at = search.lead + offset;
  let last = (search.lead + search.size_bytes - 1u) / 4u;
  return funnel(bytes[min(at / 4u, last)], bytes[min(at / 4u + 1u, last)], 8u * at);
}

// Has a bit for each of the 32 bytes from `offset` on that equals `byte`.
fn find_in_row(offset: u32, byte: u32) -> u32 {
  if offset >= search.size_bytes { return 0u; }
  var found = 0u;
  for (var at = 0u; at < 32u; at += 4u) {
    let difference = word_at(offset + at) ^ (byte * 0x01010101u);
    let marks = ~(((difference & 0x7f7f7f7fu) + 0x7f7f7f7fu) | difference) & 0x80808080u;
    found |= ((marks * 0x00204081u) >> 28u) << at;
  }
  return found & bits_between(0u, 0u, search.size_bytes - offset);
}

fn find_in_span(span: u32, byte: u32) -> vec2u {
  return vec2u(find_in_row(span * kSpanBytes, byte), find_in_row(span * kSpanBytes + 32u, byte));
}

fn count_of(found: vec2u) -> u32 {
  return countOneBits(found.x) + countOneBits(found.y);
}

// Removes the first place from `found`, and returns it.
fn take_first(found: ptr<function, vec2u>) -> u32 {
  let old = *found;
  *found = old & (old - select(vec2u(1, 0), vec2u(0, 1), old.x == 0u));
  return select(firstTrailingBit(old.x), 32u + firstTrailingBit(old.y), old.x == 0u);
}
