// Several steps in one pass over memory, in the order of operations of grid/stencil.hpp.
//
// Ownership: a workgroup takes a tile through the steps. Each thread keeps a patch of ROWS rows of
// PACKS packs in registers, and gets the cells around it through workgroup memory. Each step spoils
// one more cell at every side of the tile, which is why tiles overlap by a halo.
//
// Speed: bound by arithmetic and by that exchange, which a larger patch needs less of.
//
// Invariants:
// - A pack is four adjacent cells. If IS_ALIGNED, rows and tiles start at whole packs.
// - Every position stands for some cell, so no load depends on a branch. Those beyond a constant
//   edge are then replaced.

struct Pass {
  height: i32,
  width: i32,
  y_edge: u32,
  x_edge: u32,
  keep: f32,
  spread: f32,
  edge_value: f32,
  steps: i32,
  clamping_steps: i32,
  halo_columns: i32,
  // The rows that are written, of each grid.
  top: i32,
  bottom: i32,
  band_count: u32,
  strip_count: u32,
  grid_count: u32,
  // Where the first grid's first cell would be in each binding, were all of the grid there.
  source_origin: u32,
  far_origin: u32,
  target_origin: u32,
}

@group(0) @binding(0) var<uniform> given: Pass;

#include grid/webgpu/cells.wgsl

const REFLECT = 1;
const CONSTANT = 2;
const THREADS = THREADS_ACROSS * THREADS_DOWN;
const COLUMNS = 4 * PACKS;

var<workgroup> top_rows: array<array<vec4f, THREADS>, PACKS>;
var<workgroup> bottom_rows: array<array<vec4f, THREADS>, PACKS>;
var<workgroup> west_columns: array<array<vec4f, THREADS>, ROW_QUADS>;
var<workgroup> east_columns: array<array<vec4f, THREADS>, ROW_QUADS>;

// Walks along an axis that repeats, mirrored if it reflects.
struct Walk {
  phase: u32,
  period: u32,
  length: u32,
}

fn walk_from(position: i32, length: i32, edge: u32) -> Walk {
  let period = u32(select(length, 2 * length, edge == REFLECT));
  let rest = u32(max(position, -1 - position)) % period;
  return Walk(select(rest, period - 1 - rest, position < 0), period, u32(length));
}

fn advance(walk: ptr<function, Walk>, distance: u32) -> u32 {
  let phase = (*walk).phase;
  (*walk).phase = select(phase + distance, 0, phase + distance == (*walk).period);
  return select((*walk).period - 1 - phase, phase, phase < (*walk).length);
}

fn next_columns(walk: ptr<function, Walk>) -> vec4u {
#if IS_ALIGNED
  return vec4u(advance(walk, 4));
#else
  return vec4u(advance(walk, 1), advance(walk, 1), advance(walk, 1), advance(walk, 1));
#end
}

// What a column adds to the sums of those to its west and east.
fn offer(north: vec4f, centre: vec4f, south: vec4f) -> vec4f {
#if HAS_NINE_POINTS
  return (north + south) + centre;
#else
  return centre;
#end
}

fn stepped(centre: vec4f, vertical: vec4f, west: f32, offers: vec4f, east: f32) -> vec4f {
  let sum = vertical + (vec4f(west, offers.xyz) + vec4f(offers.yzw, east));
  return rounded(fma(vec4f(given.spread), sum, given.keep * centre));
}

// By its bits, as a driver may assume that there is no NaN.
fn clamped(cells: vec4f) -> vec4f {
  let bits = bitcast<vec4u>(cells);
  return bitcast<vec4f>(select(vec4u(), min(bits, vec4u(0x3f800000)), bits <= vec4u(0x7f800000)));
}

fn with_edge_value(cells: vec4f, y: i32, x: i32) -> vec4f {
  let is_row_outside = given.y_edge == CONSTANT && u32(y) >= u32(given.height);
  let are_columns_outside = vec4<bool>(given.x_edge == CONSTANT) &
                            (vec4u(x + vec4i(0, 1, 2, 3)) >= vec4u(u32(given.width)));
  return select(cells, vec4f(given.edge_value), vec4<bool>(is_row_outside) | are_columns_outside);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u,
        @builtin(local_invocation_index) thread: u32) {
  let tile = group.y * groups.x + group.x;
  let band = tile / given.strip_count;
  let grid = band / given.band_count;
  if grid >= given.grid_count { return; }

  // The cells that this tile writes, and the first of this patch.
  let halo = vec2i(given.halo_columns, given.steps);
  let size = vec2i(THREADS_ACROSS * COLUMNS, THREADS_DOWN * ROWS) - 2 * halo;
  let first = vec2i(0, given.top) +
              size * vec2i(i32(tile % given.strip_count), i32(band % given.band_count));
  let last = min(first + size, vec2i(given.width, given.bottom));
  let corner = first - halo +
               vec2i(COLUMNS * i32(thread % THREADS_ACROSS), ROWS * i32(thread / THREADS_ACROSS));
  let grid_start = grid * u32(given.height) * u32(given.width);

  // Rows 0 and ROWS + 1 belong to the threads above and below.
  var cells: array<array<vec4f, PACKS>, ROWS + 2>;
  var across = walk_from(corner.x, given.width, given.x_edge);
  var down = walk_from(corner.y, given.height, given.y_edge);
#for pack PACKS
  let columns_$pack = next_columns(&across);
#end
#for row ROWS
  let y_$row = advance(&down, 1);
#for pack PACKS
  cells[$row + 1][$pack] = load(grid_start, y_$row, columns_$pack);
#end
#end

  // At the tile's sides any neighbour will do.
  let above = (thread + THREADS - THREADS_ACROSS) % THREADS;
  let below = (thread + THREADS_ACROSS) % THREADS;
  let left = (thread + THREADS - 1) % THREADS;
  let right = (thread + 1) % THREADS;
  let meets_edge = any(corner < vec2i()) ||
                   any(corner + vec2i(COLUMNS, ROWS) > vec2i(given.width, given.height));

  for (var done = 0; done < given.steps; done++) {
#if HAS_CONSTANT_EDGE
    if meets_edge {
#for row ROWS
#for pack PACKS
      cells[$row + 1][$pack] =
          with_edge_value(cells[$row + 1][$pack], corner.y + $row, corner.x + 4 * $pack);
#end
#end
    }
#end

    // Rows and columns take turns, so each barrier also keeps the other exchange's reads from the
    // next step's writes.
#for pack PACKS
    top_rows[$pack][thread] = cells[1][$pack];
    bottom_rows[$pack][thread] = cells[ROWS][$pack];
#end
    workgroupBarrier();
#for pack PACKS
    cells[0][$pack] = bottom_rows[$pack][above];
    cells[ROWS + 1][$pack] = top_rows[$pack][below];
#end

    var west: array<vec4f, ROW_QUADS>;
    var east: array<vec4f, ROW_QUADS>;
#for row ROWS
    west[$row / 4][$row % 4] = offer(cells[$row][0], cells[$row + 1][0], cells[$row + 2][0]).x;
    east[$row / 4][$row % 4] =
        offer(cells[$row][PACKS - 1], cells[$row + 1][PACKS - 1], cells[$row + 2][PACKS - 1]).w;
#end
#for quad ROW_QUADS
    west_columns[$quad][thread] = west[$quad];
    east_columns[$quad][thread] = east[$quad];
#end
    workgroupBarrier();
#for quad ROW_QUADS
    west[$quad] = east_columns[$quad][left];
    east[$quad] = west_columns[$quad][right];
#end

    var north = cells[0];
    var offers: array<vec4f, PACKS + 2>;
#for row ROWS
    {
      let centre = cells[$row + 1];
      offers[0].w = west[$row / 4][$row % 4];
      offers[PACKS + 1].x = east[$row / 4][$row % 4];
#for pack PACKS
      offers[$pack + 1] = offer(north[$pack], centre[$pack], cells[$row + 2][$pack]);
#end
#for pack PACKS
      cells[$row + 1][$pack] = stepped(centre[$pack], north[$pack] + cells[$row + 2][$pack],
                                       offers[$pack].w, offers[$pack + 1], offers[$pack + 2].x);
#end
      north = centre;
    }
#end

    if done < given.clamping_steps {
#for row ROWS
#for pack PACKS
      cells[$row + 1][$pack] = clamped(cells[$row + 1][$pack]);
#end
#end
    }
  }

#for row ROWS
  if corner.y + $row >= first.y && corner.y + $row < last.y {
    let start = given.target_origin + grid_start + u32(corner.y + $row) * u32(given.width);
#for pack PACKS
    store(start, corner.x + 4 * $pack, first.x, last.x, cells[$row + 1][$pack]);
#end
  }
#end
}
