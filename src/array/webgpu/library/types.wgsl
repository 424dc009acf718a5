// How each dtype is held, its bits in memory, and the casts. library.hpp explains `T`.
// Integers of 8 and 16 bits are held as those of 32.

alias int32 = i32;
alias uint32 = u32;
alias float32 = f32;
alias complex64 = vec2<f32>;
// These are held as their bits, the low word first.
alias int64 = vec2<u32>;
alias uint64 = vec2<u32>;
alias float16 = u32;
alias bfloat16 = u32;
alias float64 = vec2<u32>;
alias complex128 = vec4<u32>;

const SIGN = 0x80000000u;
const INFINITY = 0x7f800000u;

// Drivers fuse and reorder arithmetic. They cannot across this, as they do not know of the zero.
// It must not be an exclusive or, two of which cancel.
fn opaque(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) | parameters[0].x); }
// As opaque(a) - b for an `a` that is a sum, in one instruction.
fn opaque_difference(a: f32, b: f32) -> f32 { return fma(a, opaque(1.0), -b); }
fn infinity() -> f32 { return bitcast<f32>(INFINITY ^ parameters[0].x); }
fn not_a_number() -> f32 { return bitcast<f32>(0x7fc00000u ^ parameters[0].x); }
fn magnitude_bits(x: f32) -> u32 { return bitcast<u32>(x) & ~SIGN; }

// T: int32 uint32 float32 complex64 int64 uint64 float16 bfloat16 float64
fn from_bits_T(bits: WORDS) -> T { return bitcast<T>(bits); }
fn to_bits_T(x: T) -> WORDS { return bitcast<WORDS>(x); }

fn from_bits_complex128(bits: vec4<u32>) -> complex128 { return bits; }
fn to_bits_complex128(z: complex128) -> vec4<u32> { return z; }
fn from_bits_bool(bits: u32) -> bool { return bits != 0u; }
fn to_bits_bool(x: bool) -> u32 { return u32(x); }

fn wrap_int8(x: i32) -> i32 { return (x << 24u) >> 24u; }
fn wrap_int16(x: i32) -> i32 { return (x << 16u) >> 16u; }
fn wrap_uint8(x: u32) -> u32 { return x & 0xffu; }
fn wrap_uint16(x: u32) -> u32 { return x & 0xffffu; }

// The casts that are quick. The others go through `Parts`.

// T: int32 uint32
fn to_bool_T(x: T) -> bool { return x != T(0); }
fn to_int32_T(x: T) -> i32 { return bitcast<i32>(x); }
fn to_uint32_T(x: T) -> u32 { return bitcast<u32>(x); }
fn to_int64_T(x: T) -> int64 { return int64(bitcast<u32>(x), select(0u, ~0u, x < T(0))); }
fn to_uint64_T(x: T) -> uint64 { return to_int64_T(x); }
fn to_float32_T(x: T) -> f32 { return f32(x); }

// T: int64 uint64
fn to_bool_T(x: T) -> bool { return (x.x | x.y) != 0u; }
fn to_int32_T(x: T) -> i32 { return bitcast<i32>(x.x); }
fn to_uint32_T(x: T) -> u32 { return x.x; }
fn to_int64_T(x: T) -> int64 { return x; }
fn to_uint64_T(x: T) -> uint64 { return x; }
fn to_float32_T(x: T) -> f32 {
  if x.y == 0u { return f32(x.x); }
  return from_parts_float32(parts_T(x));
}

fn to_uint32_bool(x: bool) -> u32 { return u32(x); }
fn to_bool_float32(x: f32) -> bool { return magnitude_bits(x) != 0u; }
fn to_bool_float64(x: float64) -> bool { return (x.x | (x.y & ~SIGN)) != 0u; }
fn to_bool_complex64(z: complex64) -> bool { return to_bool_float32(z.x) || to_bool_float32(z.y); }
fn to_int32_float32(x: f32) -> i32 { return i32(x); }
fn to_float32_complex64(z: complex64) -> f32 { return z.x; }
fn to_complex64_float32(x: f32) -> complex64 { return complex64(x, 0.0); }
fn to_bool_complex128(z: complex128) -> bool { return to_bool_float64(z.xy | z.zw); }
fn to_float64_complex128(z: complex128) -> float64 { return z.xy; }
fn to_complex128_float64(x: float64) -> complex128 { return vec4(x, 0u, 0u); }
fn to_complex64_complex128(z: complex128) -> complex64 {
  return vec2(from_parts_float32(parts_float64(z.xy)), from_parts_float32(parts_float64(z.zw)));
}
fn to_complex128_complex64(z: complex64) -> complex128 {
  return vec4(from_parts_float64(parts_float32(z.x)), from_parts_float64(parts_float32(z.y)));
}

fn to_float32_bfloat16(x: bfloat16) -> f32 { return bitcast<f32>(x << 16u); }

fn to_bfloat16_float32(x: f32) -> bfloat16 {
  let bits = bitcast<u32>(x);
  return select(bits + 0x7fffu + ((bits >> 16u) & 1u), bits | 0x400000u, isnan_float32(x)) >> 16u;
}

// WGSL's own conversions may round either way, and need not keep infinities.
fn to_float32_float16(x: float16) -> f32 {
  let rest = x & 0x7fffu;
  let normal = (rest << 13u) + select(112u << 23u, 224u << 23u, rest >= 0x7c00u);
  let subnormal = bitcast<u32>(f32(rest) * 0x1p-24f);
  return bitcast<f32>(((x & 0x8000u) << 16u) | select(normal, subnormal, rest < 0x400u));
}

fn to_float16_float32(x: f32) -> float16 {
  let rest = magnitude_bits(x);
  let normal = (rest - (112u << 23u) + 0xfffu + ((rest >> 13u) & 1u)) >> 13u;
  let subnormal = u32(round(bitcast<f32>(min(rest, 113u << 23u)) * 0x1p24f));
  let finite = select(normal, subnormal, rest < (113u << 23u));
  let special = select(0x7c00u, 0x7e00u, rest > INFINITY);
  return ((bitcast<u32>(x) >> 16u) & 0x8000u) | select(special, finite, rest < (143u << 23u));
}
