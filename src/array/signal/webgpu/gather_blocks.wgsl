#include array/signal/webgpu/signal.wgsl

fn body(index: u32) {
  let within = place_of(index, given.block_lengths);
  let block = place_of(within.item, given.block_counts);
  set_result(index, signal_at(block.item, block.at * given.block_steps + given.origins + within.at));
}
