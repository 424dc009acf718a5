#include array/signal/webgpu/signal.wgsl

fn body(index: u32) {
  let place = place_of(index, given.result_lengths);
  let counts = given.block_counts;
  let lengths = given.block_lengths;
  let block_at = place.at / given.block_steps;
  let block = place.item * u32(counts.x * counts.y * counts.z) + index_of(block_at, counts);
  let within = given.block_skips + place.at - block_at * given.block_steps;
  set_result(index,
             source_at(block * u32(lengths.x * lengths.y * lengths.z) + index_of(within, lengths)));
}
