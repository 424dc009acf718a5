// Turns the counts of `search.output_count` tiles from `search.first_tile` on into those of all the
// line feeds up to their ends. One workgroup does it, once the tiles before them are done.

@group(0) @binding(2) var<storage, read_write> counts: array<vec2u>;

@compute @workgroup_size(kThreads)
fn main(@builtin(local_invocation_index) thread: u32) {
  let run = (search.output_count + kThreads - 1u) / kThreads;
  let first = search.first_tile + 1u + thread * run;
  let end = min(first + run, search.first_tile + 1u + search.output_count);
  var count = 0u;
  for (var at = first; at < end; at++) {
    count += counts[at].x;
  }
  var total = plus(counts[search.first_tile], sum_before(count, thread));
  for (var at = first; at < end; at++) {
    total = plus(total, counts[at].x);
    counts[at] = total;
  }
}
