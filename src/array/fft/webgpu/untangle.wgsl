// Turns the transform of `span` pairs of real numbers, each taken for a complex one, into the half
// spectrum of the real numbers; or, backward, the half spectrum into that transform.

#include array/fft/webgpu/step.wgsl

@group(0) @binding(1) var<storage, read> source: array<vec2f>;
@group(0) @binding(2) var<storage, read_write> results: array<vec2f>;

fn point_at(place: Place, position: u32) -> vec2f {
  let wrapped = select(position, 0, position == given.source_length);
  let point = source[given.source_lead / 2 + index_of(place, wrapped, given.source_length)];
  // The ends of a real signal's half spectrum are real.
  return select(point, vec2f(point.x, 0), given.sign < 0 && place.position == 0) * given.scale;
}

fn body(index: u32) {
  let place = place_of(index, given.target_length);
  let own = point_at(place, place.position);
  let opposite = point_at(place, given.span - place.position) * vec2f(1, -1);
  let odd = times(own - opposite, root(place.position, 2 * given.span) * vec2f(1, given.sign));
  results[given.target_lead / 2 + index] = own + opposite + given.sign * vec2f(odd.y, -odd.x);
}
