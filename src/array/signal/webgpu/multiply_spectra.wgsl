#include devices/webgpu/each_index.wgsl
#include array/fft/webgpu/roots.wgsl

struct Work {
  count: u32,
  size: u32,
  size_per_kernel: u32,
  scale: f32,
}

@group(0) @binding(0) var<uniform> given: Work;
@group(0) @binding(1) var<storage, read> kernel_spectra: array<vec2f>;
@group(0) @binding(2) var<storage, read_write> spectra: array<vec2f>;

fn body(index: u32) {
  let factor = kernel_spectra[index / given.size_per_kernel * given.size + index % given.size];
  spectra[index] = times(spectra[index] * given.scale, factor);
}
