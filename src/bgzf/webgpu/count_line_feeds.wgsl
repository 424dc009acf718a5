// Counts each tile's line feeds, into the element of `counts` after the tile's own.

@group(0) @binding(2) var<storage, read_write> counts: array<vec2u>;

@compute @workgroup_size(kThreads)
fn main(@builtin(global_invocation_id) span: vec3u, @builtin(local_invocation_index) thread: u32) {
  let count = count_of(find_in_span(span.x, kLineFeed));
  let total = sum_before(count, thread) + count;
  if thread == kThreads - 1u {
    counts[search.first_tile + span.x / kThreads + 1u] = vec2u(total, 0u);
  }
}
