// The reducers of portable/reducers.hpp. `encode` gives a state the bits that it has there, so
// that the CPU can finish what a GPU began, and the reverse.

// A sum of float32 is carried as a float and the rounding errors so far.
fn two_sum(a: f32, b: f32) -> vec2<f32> {
  let sum = opaque(a + b);
  let part = opaque_difference(sum, a);
  return vec2(sum, -opaque(opaque_difference(opaque_difference(sum, part), a)) - opaque(opaque_difference(part, b)));
}
// As on CUDA, a pack is first summed in pairs.
fn sum_of_pack(bits: array<u32, 4>, count: u32) -> f32 {
  let all_four = bitcast<vec4<f32>>(vec4(bits[0], bits[1], bits[2], bits[3]));
  let x = select(vec4(0.0), all_four, vec4(0u, 1u, 2u, 3u) < vec4(count));
  return opaque((x.x + x.z) + (x.y + x.w));
}
fn sum_errors(state: vec2<f32>) -> f32 { return select(0.0, state.y, isfinite_float32(state.x)); }

alias sum_state_float32 = vec2<f32>;
fn sum_identity_float32() -> vec2<f32> { return vec2(0.0); }
fn sum_take_float32(state: vec2<f32>, x: f32, position: u32) -> vec2<f32> {
  let sum = two_sum(state.x, x);
  return vec2(sum.x, sum.y + state.y);
}
fn sum_combine_float32(a: vec2<f32>, b: vec2<f32>) -> vec2<f32> {
  return sum_take_float32(vec2(a.x, a.y + b.y), b.x, 0u);
}
fn sum_finish_float32(state: vec2<f32>, divisor: f32) -> f32 {
  let sum = state.x + sum_errors(state);
  return select(divide_float32(sum, divisor), sum, divisor == 1.0);
}
fn sum_encode_float32(state: vec2<f32>) -> vec4<u32> {
  let high = from_parts_float64(parts_float32(state.x));
  return vec4(add_float64(high, from_parts_float64(parts_float32(sum_errors(state)))), 0u, 0u);
}
fn sum_decode_float32(bits: vec4<u32>) -> vec2<f32> {
  let field = ((bits.y >> 20u) & 0x7ffu) - 896u;
  if field - 53u < 202u {  // Both parts are normal, as they nearly always are.
    let sign = bits.y & SIGN;
    return vec2(bitcast<f32>(sign | (field << 23u) | ((bits.y & 0xfffffu) << 3u) | (bits.x >> 29u)),
                f32(bits.x & 0x1fffffffu) * bitcast<f32>(sign | ((field - 52u) << 23u)));
  }
  let x = parts_float64(bits.xy);
  let high = uint64(x.mantissa.x & 0xe0000000u, x.mantissa.y);
  let low = f32(x.mantissa.x & 0x1fffffffu) * 0x1p-52f * power_of_two(clamp(x.exponent + 52, -126, 127));
  return vec2(from_parts_float32(Parts(x.is_negative, x.is_nan, high, x.exponent)),
              select(low, -low, x.is_negative));
}

alias sum_state_complex64 = vec4<f32>;
fn sum_identity_complex64() -> vec4<f32> { return vec4(0.0); }
fn sum_take_complex64(state: vec4<f32>, z: complex64, position: u32) -> vec4<f32> {
  return vec4(sum_take_float32(state.xy, z.x, 0u), sum_take_float32(state.zw, z.y, 0u));
}
fn sum_combine_complex64(a: vec4<f32>, b: vec4<f32>) -> vec4<f32> {
  return vec4(sum_combine_float32(a.xy, b.xy), sum_combine_float32(a.zw, b.zw));
}
fn sum_finish_complex64(state: vec4<f32>, divisor: f32) -> complex64 {
  return vec2(sum_finish_float32(state.xy, divisor), sum_finish_float32(state.zw, divisor));
}
fn sum_encode_complex64(state: vec4<f32>) -> vec4<u32> {
  return vec4(sum_encode_float32(state.xy).xy, sum_encode_float32(state.zw).xy);
}
fn sum_decode_complex64(bits: vec4<u32>) -> vec4<f32> {
  return vec4(sum_decode_float32(bits), sum_decode_float32(bits.zwxy));
}

// A product of float32 needs the range of float64.
alias prod_state_float32 = float64;
fn prod_identity_float32() -> float64 { return float64(0u, 0x3ff00000u); }
fn prod_take_float32(state: float64, x: f32, position: u32) -> float64 {
  return multiply_float64(state, from_parts_float64(parts_float32(x)));
}
fn prod_combine_float32(a: float64, b: float64) -> float64 { return multiply_float64(a, b); }
fn prod_finish_float32(state: float64, divisor: f32) -> f32 { return from_parts_float32(parts_float64(state)); }

// T: int64 uint64
alias sum_state_T = T;
fn sum_identity_T() -> T { return T(); }
fn sum_take_T(state: T, x: T, position: u32) -> T { return add_T(state, x); }
fn sum_combine_T(a: T, b: T) -> T { return add_T(a, b); }
fn sum_finish_T(state: T, divisor: f32) -> T { return state; }
fn sum_encode_T(state: T) -> vec4<u32> { return vec4(state, 0u, 0u); }
fn sum_decode_T(bits: vec4<u32>) -> T { return bits.xy; }
alias prod_state_T = T;
fn prod_identity_T() -> T { return whole_T(1u); }
fn prod_take_T(state: T, x: T, position: u32) -> T { return multiply_T(state, x); }
fn prod_combine_T(a: T, b: T) -> T { return multiply_T(a, b); }
fn prod_finish_T(state: T, divisor: f32) -> T { return state; }

// T: int64 uint64 float32
fn prod_encode_T(state: vec2<u32>) -> vec4<u32> { return vec4(state, 0u, 0u); }
fn prod_decode_T(bits: vec4<u32>) -> vec2<u32> { return bits.xy; }

// A rank is a signed integer of ITEM_BITS that grows as the value gets better. The shader says
// which that is, in SEEKS_LARGEST.
fn rank_offset() -> u32 { return 1u << ((ITEM_BITS - 1u) % 32u); }
fn oriented(order: i32) -> i32 { return select(~order, order, SEEKS_LARGEST); }
fn float_order(bits: i32) -> i32 { return select(bits, bits ^ 0x7fffffff, bits < 0); }

fn rank_bool(x: bool) -> i32 { return rank_uint32(u32(x)); }
fn rank_int32(x: i32) -> i32 { return oriented(x); }
fn rank_uint32(x: u32) -> i32 { return oriented(bitcast<i32>(x - rank_offset())); }
fn rank_float32(x: f32) -> i32 {
  return select(oriented(float_order(bitcast<i32>(x))), 0x7fffffff, isnan_float32(x));
}
fn rank_int64(x: int64) -> int64 { return select(~x, x, SEEKS_LARGEST); }
fn rank_uint64(x: uint64) -> int64 { return rank_int64(x ^ uint64(0u, SIGN)); }

fn extreme_finish_bool(rank: i32, divisor: f32) -> bool { return extreme_finish_uint32(rank, divisor) != 0u; }
fn extreme_finish_int32(rank: i32, divisor: f32) -> i32 { return oriented(rank); }
fn extreme_finish_uint32(rank: i32, divisor: f32) -> u32 { return bitcast<u32>(oriented(rank)) + rank_offset(); }
fn extreme_finish_float32(rank: i32, divisor: f32) -> f32 {
  return select(bitcast<f32>(float_order(oriented(rank))), not_a_number(), rank == 0x7fffffff);
}

// T: bool int32 uint32 float32
alias extreme_state_T = i32;
fn extreme_identity_T() -> i32 { return bitcast<i32>(0u - rank_offset()); }
fn extreme_take_T(state: i32, x: T, position: u32) -> i32 { return max(state, rank_T(x)); }
fn extreme_combine_T(a: i32, b: i32) -> i32 { return max(a, b); }
fn extreme_encode_T(state: i32) -> vec4<u32> { return vec4(bitcast<u32>(state), 0u, 0u, 0u); }
fn extreme_decode_T(bits: vec4<u32>) -> i32 { return extractBits(bitcast<i32>(bits.x), 0u, ITEM_BITS); }

// T: int64 uint64
alias extreme_state_T = int64;
fn extreme_identity_T() -> int64 { return int64(0u, SIGN); }
fn extreme_take_T(state: int64, x: T, position: u32) -> int64 { return maximum_int64(state, rank_T(x)); }
fn extreme_combine_T(a: int64, b: int64) -> int64 { return maximum_int64(a, b); }
fn extreme_finish_T(rank: int64, divisor: f32) -> T { return rank_T(rank); }
fn extreme_encode_T(state: int64) -> vec4<u32> { return vec4(state, 0u, 0u); }
fn extreme_decode_T(bits: vec4<u32>) -> int64 { return bits.xy; }
fn wide_rank_T(x: T) -> int64 { return rank_T(x); }

// T: bool int32 uint32
fn wide_rank_T(x: T) -> int64 { return to_int64_int32(rank_T(x)); }

// The two zeros tie.
fn wide_rank_float32(x: f32) -> int64 {
  return to_int64_int32(rank_float32(bitcast<f32>(select(0u, bitcast<u32>(x), to_bool_float32(x)))));
}

// The rank, and then the position.
// T: bool int32 uint32 float32 int64 uint64
alias first_state_T = vec4<u32>;
fn first_identity_T() -> vec4<u32> { return vec4(0u, SIGN, ~0u, ~SIGN); }
fn first_take_T(state: vec4<u32>, x: T, position: u32) -> vec4<u32> {
  return first_combine_T(state, vec4(wide_rank_T(x), position, 0u));
}
fn first_combine_T(a: vec4<u32>, b: vec4<u32>) -> vec4<u32> {
  return select(b, a, select(less_int64(b.xy, a.xy), less_uint64(a.zw, b.zw), all(a.xy == b.xy)));
}
fn first_finish_T(state: vec4<u32>, divisor: f32) -> int64 { return state.zw; }
fn first_encode_T(state: vec4<u32>) -> vec4<u32> { return state; }
fn first_decode_T(bits: vec4<u32>) -> vec4<u32> { return bits; }
