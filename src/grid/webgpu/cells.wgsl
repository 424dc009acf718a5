// How diffuse.wgsl loads, rounds and stores packs. float16 cells are handled as their bits, which
// needs no feature and leaves no rounding to the driver.

#if IS_FLOAT16
#if IS_ALIGNED
alias Unit = vec2u;
alias TargetUnit = vec2u;
const UNIT_CELLS = 4;
#else
alias Unit = u32;
alias TargetUnit = atomic<u32>;  // The other cell in a word may be another thread's.
const UNIT_CELLS = 2;
#end
#else
#if IS_ALIGNED
alias Unit = vec4f;
const UNIT_CELLS = 4;
#else
alias Unit = f32;
const UNIT_CELLS = 1;
#end
alias TargetUnit = Unit;
#end

@group(0) @binding(1) var<storage, read> source: array<Unit>;
// If IS_PARTIAL, `source` has only the rows near those that are written, and this the rows at the
// grid's other end.
@group(0) @binding(2) var<storage, read> far: array<Unit>;
@group(0) @binding(3) var<storage, read_write> results: array<TargetUnit>;

const SIGN = vec4u(0x80000000);
const INFINITY = vec4u(0x7f800000);

#if IS_FLOAT16
const LEAST_NORMAL = vec4u(0x38800000);
const BIAS = vec4u(112 << 10);

fn widened(halves: vec4u) -> vec4f {
  let size = halves & vec4u(0x7fff);
  var bits = (size + BIAS) << vec4u(13);
  bits = select(bits, bitcast<vec4u>(vec4f(size) * 0x1p-24), size < vec4u(0x400));
  bits = select(bits, bits | INFINITY, size >= vec4u(0x7c00));
  return bitcast<vec4f>(bits | ((halves << vec4u(16)) & SIGN));
}

fn rounded(cells: vec4f) -> vec4f {
  let size = bitcast<vec4u>(cells) & ~SIGN;
  var bits = (size + 0xfff + ((size >> vec4u(13)) & vec4u(1))) & vec4u(0xffffe000);
  bits = select(bits, max(size, INFINITY), bits >= vec4u(0x47800000));
  bits = select(bits, bitcast<vec4u>(round(abs(cells) * 0x1p24) * 0x1p-24), size < LEAST_NORMAL);
  return bitcast<vec4f>(bits | (bitcast<vec4u>(cells) & SIGN));
}

// Takes rounded cells.
fn narrowed(cells: vec4f) -> vec4u {
  let size = bitcast<vec4u>(cells) & ~SIGN;
  var halves = min((size >> vec4u(13)) - BIAS, vec4u(0x7c00));
  halves = select(halves, vec4u(abs(cells) * 0x1p24), size < LEAST_NORMAL);
  halves = select(halves, vec4u(0x7e00), size > INFINITY);
  return halves | ((bitcast<vec4u>(cells) & SIGN) >> vec4u(16));
}
#else
fn rounded(cells: vec4f) -> vec4f { return cells; }

// A driver need not flush subnormals, and fading cells would then never reach zero.
fn flushed(cells: vec4f) -> vec4f {
  let bits = bitcast<vec4u>(cells);
  return bitcast<vec4f>(select(bits, bits & SIGN, (bits & INFINITY) == vec4u()));
}
#end

fn unit_at(is_far: bool, cell: u32) -> Unit {
#if IS_PARTIAL
  // A tile may reach beyond both, but only with rows that its results do not depend on.
  if is_far { return far[min(cell / UNIT_CELLS, arrayLength(&far) - 1)]; }
#end
  return source[cell / UNIT_CELLS];
}

fn load(grid_start: u32, y: u32, columns: vec4u) -> vec4f {
  let is_far = IS_PARTIAL != 0 &&
               (i32(y) < given.top - given.steps || i32(y) >= given.bottom + given.steps);
  let at = select(given.source_origin, given.far_origin, is_far) + grid_start +
           y * u32(given.width) + columns;
#if IS_ALIGNED
#if IS_FLOAT16
  let cells = widened((unit_at(is_far, at.x).xxyy >> vec4u(0, 16, 0, 16)) & vec4u(0xffff));
#else
  let cells = unit_at(is_far, at.x);
#end
  // A mirror reverses packs.
  return select(cells, cells.wzyx, columns.x % 4 != 0);
#else
  let units = vec4(unit_at(is_far, at.x), unit_at(is_far, at.y), unit_at(is_far, at.z),
                   unit_at(is_far, at.w));
#if IS_FLOAT16
  return widened((units >> (at % 2 * 16)) & vec4u(0xffff));
#else
  return units;
#end
#end
}

// Writes those of the cells from column `x` on that lie from `first` to before `last`.
fn store(row_start: u32, x: i32, first: i32, last: i32, cells: vec4f) {
#if IS_FLOAT16
  let values = narrowed(cells);
#else
  let values = flushed(cells);
#end
#if IS_ALIGNED
  if x < first || x >= last { return; }
#if IS_FLOAT16
  results[(row_start + u32(x)) / 4] = values.xz | (values.yw << vec2u(16));
#else
  results[(row_start + u32(x)) / 4] = values;
#end
#else
#for lane PACK_CELLS
  if x + $lane >= first && x + $lane < last {
    let at = row_start + u32(x + $lane);
#if IS_FLOAT16
    atomicAnd(&results[at / 2], 0xffff0000u >> (at % 2 * 16));
    atomicOr(&results[at / 2], values[$lane] << (at % 2 * 16));
#else
    results[at] = values[$lane];
#end
  }
#end
#end
}
