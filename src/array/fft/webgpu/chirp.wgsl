// Writes what Bluestein's transform of `span` points convolves with: exp(sign pi i k^2 / span), for
// each k that is nearer than `span` to 0, around a ring of `count` points.

#include array/fft/webgpu/step.wgsl

@group(0) @binding(1) var<storage, read_write> results: array<vec2f>;

// The square itself would not fit 32 bits.
fn square_modulo(k: u32, modulus: u32) -> u32 {
  var rest = 0u;
  for (var bit = 1u << firstLeadingBit(k | 1); bit != 0; bit >>= 1) {
    rest = (2 * rest + select(0, k, (k & bit) != 0)) % modulus;
  }
  return rest;
}

fn body(index: u32) {
  let k = min(index, given.count - index);
  let point = root(square_modulo(k, 2 * given.span), 2 * given.span) * vec2f(1, -given.sign);
  results[index] = select(vec2f(), point, k < given.span);
}
