// Writes the number of line feeds before each byte. Threads search spans, but write adjacent
// numbers, which are eight times as large.

@group(0) @binding(2) var<storage, read> counts: array<vec2u>;
@group(0) @binding(3) var<storage, read_write> numbers: array<vec2u>;

// For each row of 32 bytes, its line feeds, and how many come before it in the tile.
var<workgroup> rows: array<vec2u, 2u * kThreads>;

@compute @workgroup_size(kThreads)
fn main(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) thread: u32) {
  let found = find_in_span(tile.x * kThreads + thread, kLineFeed);
  let before = sum_before(count_of(found), thread);
  rows[2u * thread] = vec2u(found.x, before);
  rows[2u * thread + 1u] = vec2u(found.y, before + countOneBits(found.x));
  workgroupBarrier();
  let first = tile.x * kTextTileBytes;
  for (var at = thread; at < min(kTextTileBytes, search.size_bytes - first); at += kThreads) {
    let row = rows[at / 32u];
    let in_tile = row.y + countOneBits(row.x & ~(~0u << (at % 32u)));
    numbers[first + at] = plus(counts[search.first_tile + tile.x], in_tile);
  }
}
