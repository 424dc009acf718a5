// Reduces one segment of some outputs in each workgroup. Axis 0 counts the segments, those below
// KEPT_END the outputs, and the others are reduced. Each output has `lane_count` threads, which
// stride through its elements and then combine their states in a tree. The order depends on the
// shapes alone. Neighbouring threads read neighbouring memory, which bounds the speed.

var<workgroup> states: array<State, 256>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group_id: vec3<u32>, @builtin(num_workgroups) group_counts: vec3<u32>,
        @builtin(local_invocation_index) thread: u32) {
  let group = group_id.y * group_counts.x + group_id.x;
  let output_count = option(0u);
  let pack_count = option(1u);
  let lane_count = option(2u);
  let neighbour_count = 256u / lane_count;
  let groups_across = rounded_up_quotient(output_count, neighbour_count);
  let segment = group / groups_across;
  let lane = select(thread / neighbour_count, thread % lane_count, IS_ALONG_ROWS);
  let lane_step = select(neighbour_count, 1u, IS_ALONG_ROWS);
  let output = group % groups_across * neighbour_count +
               select(thread % neighbour_count, thread / lane_count, IS_ALONG_ROWS);
  let is_wanted = output < output_count && segment < length_of(0u);
  let start = located(moved(starts(), 0u, segment), 1u, KEPT_END, output);

  let row_length = length_of(RANK - 1u);
  let packs_per_row = rounded_up_quotient(row_length, WIDTH);
  let share = rounded_up_quotient(rounded_up_quotient(pack_count, length_of(0u)), 8u) * 8u;
  let last = select(0u, min(pack_count, (segment + 1u) * share), is_wanted);
  var state = identity();
  var pack = segment * share + lane;
  if WIDTH > 1u && RANK == KEPT_END + 1u {
    // Most packs of a single row are whole and hold nothing unusual, which saves instructions.
    is_hasty = true;
    for (let end = min(last, row_length / WIDTH); pack < end; pack += lane_count) {
      let next = take_pack(state, moved(start, RANK - 1u, pack * WIDTH), WIDTH);
      if was_too_hasty() { break; }
      state = next;
    }
    is_hasty = false;
  }
  for (; pack < last; pack += lane_count) {
    let row = select(0u, pack / packs_per_row, RANK > KEPT_END + 1u);
    let column = (pack - row * packs_per_row) * WIDTH;
    let at = moved(located(start, KEPT_END, RANK - 1u, row), RANK - 1u, column);
    state = take_pack(state, at, row_length - column);
  }

  for (var distance = lane_count / 2u; distance > 0u; distance /= 2u) {
    if lane >= distance && lane < 2u * distance { states[thread] = state; }
    workgroupBarrier();
    if lane < distance { state = combine(state, states[thread + distance * lane_step]); }
  }
  if lane == 0u && is_wanted { deliver(start[OPERAND_COUNT - 1u], state); }
}
