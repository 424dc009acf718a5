// Writes the position after each line feed, if its place is in the window on the offsets.

@group(0) @binding(2) var<storage, read> counts: array<vec2u>;
@group(0) @binding(3) var<storage, read_write> offsets: array<vec2u>;

@compute @workgroup_size(kThreads)
fn main(@builtin(global_invocation_id) span: vec3u, @builtin(local_invocation_index) thread: u32) {
  var found = find_in_span(span.x, kLineFeed);
  let before = sum_before(count_of(found), thread);
  var line = plus(counts[search.first_tile + span.x / kThreads], before);
  while any(found != vec2u()) {
    let end = span.x * kSpanBytes + take_first(&found) + 1u;
    line = plus(line, 1u);
    let place = line.x - search.first_output.x;
    if place < search.output_count && plus(search.first_output, place).y == line.y {
      offsets[place] = plus(search.origin, end);
    }
  }
}
