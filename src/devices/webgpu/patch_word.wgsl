// Replaces some bytes of one word, as WebGPU copies only whole ones.

struct Patch { index: u32, mask: u32, bits: u32 }

@group(0) @binding(0) var<uniform> change: Patch;
@group(0) @binding(1) var<storage, read_write> words: array<u32>;

@compute @workgroup_size(1)
fn main() {
  words[change.index] = (words[change.index] & ~change.mask) | change.bits;
}
