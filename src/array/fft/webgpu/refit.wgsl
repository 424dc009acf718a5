// Copies lines, and cuts them or pads them with zeros. A real number has one part. If `span` is not
// 0, each is the half spectrum of so many real numbers, and is first completed. If HAS_FACTORS,
// each point is multiplied by the factor at its position, conjugated if `sign` is -1.

#include array/fft/webgpu/step.wgsl

@group(0) @binding(1) var<storage, read> source: array<f32>;
#if HAS_FACTORS
@group(0) @binding(2) var<storage, read> factors: array<vec2f>;
@group(0) @binding(3) var<storage, read_write> results: array<f32>;
#else
@group(0) @binding(2) var<storage, read_write> results: array<f32>;
#end

fn body(index: u32) {
  let place = place_of(index, given.target_length);
  let is_mirrored = place.position >= given.source_length && place.position < given.span;
  let position = select(place.position, given.span - place.position, is_mirrored);
  var point = vec2f();
  if position < given.source_length {
    let at = given.source_lead +
             given.source_part_count * index_of(place, position, given.source_length);
    point.x = source[at];
    // A frequency that is its own opposite has no imaginary part in a real signal's spectrum.
    let is_real = given.span != 0 && (position == 0 || 2 * position == given.span);
    if given.source_part_count == 2 && !is_real {
      point.y = select(source[at + 1], -source[at + 1], is_mirrored);
    }
#if HAS_FACTORS
    point = times(point, factors[place.position] * vec2f(1, given.sign));
#end
  }
  let at = given.target_lead + given.target_part_count * index;
  results[at] = point.x * given.scale;
  if given.target_part_count == 2 { results[at + 1] = point.y * given.scale; }
}
