// What each step of a transform is given. Its source and target have the shape
// (any, length, inner_count), and it works on the lines along the middle axis.

#include devices/webgpu/each_index.wgsl
#include array/fft/webgpu/roots.wgsl

struct Step {
  count: u32,
  inner_count: u32,
  source_length: u32,
  target_length: u32,
  source_part_count: u32,
  target_part_count: u32,
  span: u32,
  sign: f32,  // 1 forward, and -1 backward.
  scale: f32,
  source_lead: u32,
  target_lead: u32,
}

@group(0) @binding(0) var<uniform> given: Step;

struct Place {
  outer: u32,
  position: u32,
  inner: u32,
}

fn place_of(index: u32, length: u32) -> Place {
  let row = index / given.inner_count;
  let outer = row / length;
  return Place(outer, row - outer * length, index - row * given.inner_count);
}

fn index_of(place: Place, position: u32, length: u32) -> u32 {
  return (place.outer * length + position) * given.inner_count + place.inner;
}
