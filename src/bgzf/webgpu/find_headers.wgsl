// Lists everything that looks like a block with the usual header, in any order.
//
// Ownership: the thread that finds gzip's first byte in its span checks the rest.
//
// Speed: bound by reading the bytes once.
//
// Invariants:
// - The binding holds a whole block more than the tiles, unless the bytes end first.
// - `found_count` starts at zero. Blocks past `search.output_count` are counted, but not stored.

@group(0) @binding(2) var<storage, read_write> blocks: array<Block>;
@group(0) @binding(3) var<storage, read_write> found_count: array<atomic<u32>>;

const kHeaderBytes = 18u;
const kFrameBytes = kHeaderBytes + 8u;

fn consider(start: u32) {
  const kGzipWithExtraField = 0x04088b1fu;
  const kSizeSubfield = 0x00024342u;  // "BC", two bytes long.
  if word_at(start) != kGzipWithExtraField || (word_at(start + 10u) & 0xffffu) != 6u ||
      word_at(start + 12u) != kSizeSubfield {
    return;
  }
  let size = (word_at(start + 16u) & 0xffffu) + 1u;
  if size < kFrameBytes || size > search.size_bytes - start { return; }
  let index = atomicAdd(&found_count[0], 1u);
  if index >= search.output_count { return; }
  blocks[index] = Block(plus(search.origin, start + kHeaderBytes), vec2u(), kHeaderBytes,
                        size - kFrameBytes, word_at(start + size - 4u), word_at(start + size - 8u));
}

@compute @workgroup_size(kThreads)
fn main(@builtin(global_invocation_id) span: vec3u) {
  var found = find_in_span(span.x, 0x1fu);
  while any(found != vec2u()) {
    consider(span.x * kSpanBytes + take_first(&found));
  }
}
