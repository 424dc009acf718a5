// `Signal` and `Blocks` of array/signal/geometry.hpp. A vector has the axes x, y and z in that
// order, and an element is a pair of numbers, of which only a complex one uses the second.

#include devices/webgpu/each_index.wgsl

#if IS_INTEGER
alias Number = u32;
#else
alias Number = f32;
#end
alias Element = vec2<Number>;

struct Work {
  signal_lengths: vec3i,
  count: u32,
  kernel_lengths: vec3i,
  edge: u32,
  result_lengths: vec3i,
  pads_with_zeros: u32,
  origins: vec3i,  // Of the first result's elements, or of the first block.
  signal_distance: u32,
  block_lengths: vec3i,
  kernel_distance: u32,
  block_counts: vec3i,
  source_lead: u32,
  block_steps: vec3i,
  kernel_lead: u32,
  block_skips: vec3i,
  result_lead: u32,
  fill: Element,
  first_tap: u32,
  last_tap: u32,
  first_result: u32,
}

@group(0) @binding(0) var<uniform> given: Work;
@group(0) @binding(1) var<storage, read> source: array<Number>;
@group(0) @binding(2) var<storage, read> kernel: array<Number>;
@group(0) @binding(3) var<storage, read_write> results: array<Number>;

const FILL = 0;
const WRAP = 1;

struct Place {
  item: u32,
  at: vec3i,
}

fn place_of(index: u32, lengths: vec3i) -> Place {
  let row = index / u32(lengths.x);
  let plane = row / u32(lengths.y);
  let item = plane / u32(lengths.z);
  return Place(item, vec3i(vec3u(index, row, plane) - vec3u(row, plane, item) * vec3u(lengths)));
}

fn index_of(at: vec3i, lengths: vec3i) -> u32 {
  return u32((at.z * lengths.y + at.y) * lengths.x + at.x);
}

fn is_inside(at: vec3i) -> bool { return all(vec3u(at) < vec3u(given.signal_lengths)); }

fn source_at(index: u32) -> Element {
  let at = given.source_lead + PARTS * index;
  return Element(source[at], source[at + PARTS - 1]);
}

// The signal, continued beyond its ends.
fn signal_at(item: u32, at: vec3i) -> Element {
  var within = at;
  if !is_inside(at) {
    if given.edge == FILL { return given.fill; }
    let periods = given.signal_lengths * select(2, 1, given.edge == WRAP);
    let rests = vec3i(vec3u(max(at, -1 - at)) % vec3u(periods));
    let phases = select(rests, periods - 1 - rests, at < vec3i());
    within = select(periods - 1 - phases, phases, phases < given.signal_lengths);
  }
  return source_at(item * given.signal_distance + index_of(within, given.signal_lengths));
}

fn set_result(index: u32, element: Element) {
  let at = given.result_lead + PARTS * index;
  results[at] = element.x;
  if PARTS == 2 { results[at + 1] = element.y; }
}
