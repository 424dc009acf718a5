// Runs a fused program. In each turn a thread computes WIDTH neighbours along the last axis, and is
// their only writer. It is bound by memory, unless the program is long.
//
// If an input runs along the axis before the last, as in a transposition, a workgroup covers a
// tile of 32 rows. Each 32 threads then read and write whole cache sectors.

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group_id: vec3<u32>, @builtin(num_workgroups) group_counts: vec3<u32>,
        @builtin(local_invocation_index) thread: u32) {
  let turn_count = option(1u);
  let first = (group_id.y * group_counts.x + group_id.x) * turn_count;
  for (var turn = 0u; turn < turn_count; turn++) { take_turn(first + turn, thread); }
}

fn take_turn(group: u32, thread: u32) {
  let row_count = option(0u);
  let row_length = length_of(RANK - 1u);
  let pack_count = rounded_up_quotient(row_length, WIDTH);
  var row = 0u;
  var pack = group * 256u + thread;
  if IS_TILED {
    let height = length_of(max(RANK, 2u) - 2u);
    let across = rounded_up_quotient(pack_count, 8u);
    let down = rounded_up_quotient(height, 32u);
    let line = group / across % down * 32u + thread / 64u * 8u + thread / 4u % 8u;
    row = select(row_count, group / across / down * height + line, line < height);
    pack = group % across * 8u + thread / 32u % 2u * 4u + thread % 4u;
  } else if RANK > 1u {
    row = pack / pack_count;
    pack %= pack_count;
  }
  if row >= row_count || pack >= pack_count { return; }
  let at = moved(located(starts(), 0u, RANK - 1u, row), RANK - 1u, pack * WIDTH);
  store(at[OPERAND_COUNT - 1u], compute(at), row_length - pack * WIDTH);
}
