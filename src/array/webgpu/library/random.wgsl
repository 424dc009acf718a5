// The ops of portable/random_ops.hpp, bit for bit.

fn random_word_uint64(position: uint64, stream: uint64, key: uint64) -> uint64 {
  var block = vec4(right_uint64(position, 1u), stream);
  for (var turn = 0u; turn < 10u; turn++) {
    let first = full_product(block.x, 0xD2511F53u);
    let second = full_product(block.z, 0xCD9E8D57u);
    block = vec4(second.y ^ block.y ^ (key.x + turn * 0x9E3779B9u), second.x,
                 first.y ^ block.w ^ (key.y + turn * 0xBB67AE85u), first.x);
  }
  return select(block.zw, block.xy, (position.x & 1u) == 0u);
}

fn random_integer_uint64(word: uint64, extra: uint64, limit: uint64) -> uint64 {
  let count = add_uint64(limit, uint64(1u, 0u));
  if !to_bool_uint64(count) { return word; }
  let low = multiply_uint64(word, count);
  let carries = limit.y != 0u && less_uint64(add_uint64(low, high_product(extra, count)), low);
  return add_uint64(high_product(word, count), uint64(u32(carries), 0u));
}

fn cubic(x: f32, c: vec4<f32>) -> f32 {
  let square = opaque(opaque(c.w * x) + c.z);
  return opaque(opaque(opaque(opaque(square * x) + c.y) * x) + c.x);
}

fn repeatable_log(x: f32) -> f32 {
  let reduced = reduced_log(x);
  let ratio = divide_float32(reduced.x, opaque(opaque(reduced.x + 1.0) + 1.0));
  let series = cubic(opaque(ratio * ratio), vec4(2.0, 2.0 / 3, 2.0 / 5, 2.0 / 7));
  return opaque(opaque(reduced.y * LN2) + opaque(ratio * series));
}

fn random_normal_float32(word: f32) -> f32 {
  let share = opaque(abs(word) * 0x1p-64f);
  var ratio: vec2<f32>;
  if share < 0.075 {
    let depth = sqrt_float32(-repeatable_log(share));
    if depth <= 5.0 {
      let x = opaque(depth - 1.6);
      ratio = vec2(cubic(x, vec4(1.4234372777, 2.7568153900, 1.3067284816, 0.17023821103)),
                   cubic(x, vec4(1.0, 0.73700164250, 0.12021132975, 0.0)));
    } else {
      let x = opaque(depth - 5.0);
      ratio = vec2(cubic(x, vec4(6.6579051150, 3.0812263860, 0.42868294337, 0.017337203997)),
                   cubic(x, vec4(1.0, 0.24197894225, 0.012258202635, 0.0)));
    }
  } else {
    let inner = opaque(0.5 - share);
    let x = opaque(0.180625 - opaque(inner * inner));
    ratio = vec2(cubic(x, vec4(3.3871327179, 50.434271938, 159.29113202, 59.109374720)) * inner,
                 cubic(x, vec4(1.0, 17.895169469, 78.757757664, 67.187563600)));
  }
  return copysign_float32(divide_float32(ratio.x, ratio.y), word);
}
