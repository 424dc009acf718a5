// One square tile of a product in each workgroup. The last axes are rows, columns and the inner
// one; the operands are the factors and the target.
//
// A thread keeps BLOCKS x BLOCKS blocks of 4 x 4 sums in registers, so with two, each value from
// workgroup memory serves 8 products. Half of the threads fetch each factor's next slab, a block
// apiece, while all multiply the last. Fetches past the rows and columns give sums that are not stored.

const ROWS = RANK - 3u;
const COLUMNS = RANK - 2u;
const INNER = RANK - 1u;
const TILE = 64u * BLOCKS;
const SPAN = TILE / 4u;
const DEPTH = 32u / BLOCKS;

// The left slab and then the right, each as [depth][rows or columns].
var<workgroup> slabs: array<vec4<f32>, 1024>;

fn multiplied(sums: mat4x4<f32>, a: vec4<f32>, b: vec4<f32>) -> mat4x4<f32> {
  return mat4x4(fma(vec4(a.x), b, sums[0]), fma(vec4(a.y), b, sums[1]),
                fma(vec4(a.z), b, sums[2]), fma(vec4(a.w), b, sums[3]));
}

fn widened(bits: array<u32, 4>) -> vec4<f32> {
  return vec4(widen(bits[0]), widen(bits[1]), widen(bits[2]), widen(bits[3]));
}

fn left_block(at: u32) -> mat4x4<f32> {
  let step = stride_of(0u, select(INNER, ROWS, LEFT_RUNS_INWARD));
  let block = mat4x4(widened(load0(at)), widened(load0(at + step)),
                     widened(load0(at + 2u * step)), widened(load0(at + 3u * step)));
  if LEFT_RUNS_INWARD { return transpose(block); }
  return block;
}

fn right_block(at: u32) -> mat4x4<f32> {
  let step = stride_of(1u, select(INNER, COLUMNS, RIGHT_RUNS_INWARD));
  let block = mat4x4(widened(load1(at)), widened(load1(at + step)),
                     widened(load1(at + 2u * step)), widened(load1(at + 3u * step)));
  if RIGHT_RUNS_INWARD { return transpose(block); }
  return block;
}

fn fetch(is_left: bool, at: u32) -> mat4x4<f32> {
  if is_left { return left_block(at); }
  return right_block(at);
}

fn store_row(start: u32, row: u32, column: u32, sums: vec4<f32>) {
  if row >= length_of(ROWS) || column >= length_of(COLUMNS) { return; }
  let at = start + row * stride_of(2u, ROWS) + column;
  var total = sums;
  if option(1u) != 0u { total += widened(load2(at)); }
  store(at, array(narrow(total.x), narrow(total.y), narrow(total.z), narrow(total.w)),
        length_of(COLUMNS) - column);
}

fn store_block(start: u32, row: u32, column: u32, sums: mat4x4<f32>) {
  store_row(start, row, column, sums[0]);
  store_row(start, row + 1u, column, sums[1]);
  store_row(start, row + 2u, column, sums[2]);
  store_row(start, row + 3u, column, sums[3]);
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group_id: vec3<u32>, @builtin(num_workgroups) group_counts: vec3<u32>,
        @builtin(local_invocation_index) thread: u32) {
  let group = group_id.y * group_counts.x + group_id.x;
  let across = rounded_up_quotient(length_of(COLUMNS), TILE);
  let down = rounded_up_quotient(length_of(ROWS), TILE);
  if group / across / down >= option(0u) { return; }
  let start = located(starts(), 0u, ROWS, group / across / down);
  let first_row = group / across % down * TILE;
  let first_column = group % across * TILE;

  // Two neighbours share each 32 bytes of a factor that runs along the inner axis.
  let is_left = thread < 128u;
  let own = thread % 128u;
  let runs_inward = select(RIGHT_RUNS_INWARD, LEFT_RUNS_INWARD, is_left);
  let own_span = select(own % SPAN, own / 2u % SPAN, runs_inward);
  let own_depth = 4u * select(own / SPAN, own / (2u * SPAN) * 2u + own % 2u, runs_inward);
  let inner_stride = select(stride_of(1u, INNER), stride_of(0u, INNER), is_left);
  var source = own_depth * inner_stride +
               select(start[1] + (first_column + 4u * own_span) * stride_of(1u, COLUMNS),
                      start[0] + (first_row + 4u * own_span) * stride_of(0u, ROWS), is_left);
  let slot = select(512u, 0u, is_left) + own_depth * SPAN + own_span;

  // Each 32 threads cover 4 x 8 blocks, which asks least of workgroup memory.
  let y = thread / 64u * 4u + thread / 8u % 4u;
  let x = thread / 32u % 2u * 8u + thread % 8u;
  var top_left = mat4x4<f32>();
  var top_right = mat4x4<f32>();
  var bottom_left = mat4x4<f32>();
  var bottom_right = mat4x4<f32>();
  var block = fetch(is_left, source);
  for (var done = 0u; done < length_of(INNER); done += DEPTH) {
    let rest = length_of(INNER) - done;
    slabs[slot] = select(vec4(0.0), block[0], own_depth < rest);
    slabs[slot + SPAN] = select(vec4(0.0), block[1], own_depth + 1u < rest);
    slabs[slot + 2u * SPAN] = select(vec4(0.0), block[2], own_depth + 2u < rest);
    slabs[slot + 3u * SPAN] = select(vec4(0.0), block[3], own_depth + 3u < rest);
    workgroupBarrier();
    source += DEPTH * inner_stride;
    if rest > DEPTH { block = fetch(is_left, source); }
    for (var depth = 0u; depth < DEPTH; depth++) {
      let a = slabs[depth * SPAN + y];
      let b = slabs[512u + depth * SPAN + x];
      top_left = multiplied(top_left, a, b);
      if BLOCKS == 2u {
        let lower = slabs[depth * SPAN + 16u + y];
        let later = slabs[512u + depth * SPAN + 16u + x];
        top_right = multiplied(top_right, a, later);
        bottom_left = multiplied(bottom_left, lower, b);
        bottom_right = multiplied(bottom_right, lower, later);
      }
    }
    workgroupBarrier();
  }

  let row = first_row + 4u * y;
  let column = first_column + 4u * x;
  store_block(start[2], row, column, top_left);
  if BLOCKS == 2u {
    store_block(start[2], row, column + 64u, top_right);
    store_block(start[2], row + 64u, column, bottom_left);
    store_block(start[2], row + 64u, column + 64u, bottom_right);
  }
}
