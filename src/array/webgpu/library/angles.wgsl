// Trigonometry. WGSL's own sine may be off by 2^-11, and beyond pi by anything.

const PI = 3.141592653589793;

// x is rest + quarters * pi / 2.
struct Angle { rest: f32, quarters: u32 }

// 32 bits of 2 / pi, from an offset at which 32 stands for the first after the point.
fn two_over_pi(offset: u32) -> u32 {
  let first = vec4(0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u);
  let second = vec4(0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);
  let at = offset / 32u;
  let high = select(first, second, at > 3u)[at % 4u];
  let low = select(first, second, at > 2u)[(at + 1u) % 4u];
  return (high << (offset % 32u)) | ((low >> 1u) >> (31u - offset % 32u));
}

// Payne and Hanek's method: the bits of 2 / pi that would give whole turns are skipped.
fn reduced_large_angle(a: f32) -> Angle {
  if !isfinite_float32(a) { return Angle(not_a_number(), 0u); }
  let mantissa = u32(mantissa_of(a));
  let offset = u32(exponent_of(a) + 7);
  let window = uint64(two_over_pi(offset + 32u), two_over_pi(offset));
  let carried = uint64(full_product(mantissa, two_over_pi(offset + 64u)).y, 0u);
  let turns = add_uint64(multiply_uint64(uint64(mantissa, 0u), window), carried);
  let quarters = (turns.y + (1u << 29u)) >> 30u;
  // Three pieces that floats hold exactly, and whose sum does not cancel.
  let signed_rest = uint64(turns.x, turns.y - (quarters << 30u));
  let rest = abs_int64(signed_rest);
  let high = f32(rest.y >> 8u) * 0x1p-22f;
  let low = f32(((rest.y & 0xffu) << 16u) | (rest.x >> 16u)) * 0x1p-46f + f32(rest.x & 0xffffu) * 0x1p-62f;
  let size = high + opaque(high * (PI / 2 - 1) + low * (PI / 2));
  return Angle(select(size, -size, signed_rest.y >= SIGN), quarters);
}

// Returns a - k * pi / 2, for a whole k of up to 255. Its products with the first two pieces are exact.
fn less_quarters(a: f32, k: f32) -> f32 {
  return fma(k, 0x1.e973dcp-35f, opaque(fma(k, 0x1.2aeep-18f, opaque(fma(k, -0x1.922p0f, a)))));
}

const LARGEST_NEAR_ANGLE = 398.0;

// A branch for each element is slow. A loop that sets `is_hasty` has none, but must drop what it
// has computed once `was_too_hasty`.
var<private> is_hasty: bool;
var<private> largest_angle: u32;
fn is_large_angle(bits: u32) -> bool { return bits > bitcast<u32>(f32(LARGEST_NEAR_ANGLE)); }
fn was_too_hasty() -> bool { return is_large_angle(largest_angle); }
fn needs_wide_reduction(x: f32) -> bool {
  largest_angle = max(largest_angle, magnitude_bits(x));
  return !is_hasty & is_large_angle(magnitude_bits(x));
}

fn near_sin(r: f32) -> f32 {
  let z = r * r;
  return r + r * z * (-0.16666655 + z * (0.0083321575 + z * -0.00019514785));
}

fn near_cos(r: f32) -> f32 {
  let z = r * r;
  return 1.0 + z * (-0.5 + z * (0.041666646 + z * (-0.0013887312 + z * 2.4432587e-05)));
}

fn with_sign_flipped(x: f32, sign: u32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ (sign & SIGN)); }

fn sine_of(rest: f32, quarters: u32) -> f32 {
  return with_sign_flipped(select(near_sin(rest), near_cos(rest), (quarters & 1u) != 0u), quarters << 30u);
}

// The size of the sine, for up to pi / 2 either way. One series is quicker than a choice of two.
fn wide_sin(r: f32) -> f32 {
  let z = r * r;
  return saturate(fma(abs(r), z * (-0.1666666 + z * (0.0083330665 + z * (-0.00019809595 + z * 2.605761e-06))), abs(r)));
}

fn sin_float32(x: f32) -> f32 {
  if needs_wide_reduction(x) {
    let angle = reduced_large_angle(abs_float32(x));
    return with_sign_flipped(sine_of(angle.rest, angle.quarters), bitcast<u32>(x));
  }
  let shifted = fma(abs(x), 2 / PI, 2 * ROUNDER);  // This rounds to an even number.
  let rest = less_quarters(abs(x), opaque_difference(shifted, 2 * ROUNDER));
  return with_sign_flipped(wide_sin(rest), bitcast<u32>(x) ^ bitcast<u32>(rest) ^ (bitcast<u32>(shifted) << 31u));
}

fn cos_float32(x: f32) -> f32 {
  if needs_wide_reduction(x) {
    let angle = reduced_large_angle(abs_float32(x));
    return sine_of(angle.rest, angle.quarters + 1u);
  }
  let shifted = opaque(opaque(fma(abs(x), 2 / PI, 1.0)) + 2 * ROUNDER);
  let rest = less_quarters(abs(x), opaque(shifted - 2 * ROUNDER) - 1.0);
  let sign = bitcast<u32>(rest) ^ (bitcast<u32>(shifted) << 31u);
  return select(with_sign_flipped(wide_sin(rest), sign), 1.0, abs(x) < 0x1p-12f);
}

fn tan_float32(x: f32) -> f32 {
  let k = round(abs(x) * (2 / PI));
  var angle = Angle(less_quarters(abs(x), k), u32(k));
  if needs_wide_reduction(x) { angle = reduced_large_angle(abs_float32(x)); }
  let r = angle.rest;
  let z = r * r;
  let high = 0.02127749 + z * (0.010848356 + z * (7.318614e-05 + z * 0.004384554));
  let near = opaque(fma(r, z * (0.3333335 + z * (0.13332656 + z * (0.0540608 + z * high))), r));
  return with_sign_flipped(select(near, divide_float32(-1.0, near), (angle.quarters & 1u) != 0u), bitcast<u32>(x));
}

// For an `a` from 0 to 1.
fn near_atan(a: f32) -> f32 {
  // Above 0.5, the angle is measured from pi / 4.
  let is_far = a > 0.5;
  let t = select(a, divide_float32(a - 1.0, a + 1.0), is_far);
  let z = t * t;
  let high = -1.0 / 11 + z * (1.0 / 13 + z * (-1.0 / 15 + z * (1.0 / 17 + z * (-1.0 / 19 + z * (1.0 / 21)))));
  let series = -1.0 / 3 + z * (1.0 / 5 + z * (-1.0 / 7 + z * (1.0 / 9 + z * high)));
  return opaque(t + opaque(t * z * series + select(0.0, PI / 4 - 0.78515625, is_far))) + select(0.0, 0.78515625, is_far);
}

fn atan2_float32(y: f32, x: f32) -> f32 {
  if !are_numbers(x, y) { return not_a_number(); }
  let larger = bitcast<f32>(max(magnitude_bits(x), magnitude_bits(y)));
  let smaller = bitcast<f32>(min(magnitude_bits(x), magnitude_bits(y)));
  let ratio = select(divide_float32(smaller, larger), f32(isinf_float32(smaller)), !is_normal(smaller));
  var angle = opaque(near_atan(ratio));
  if magnitude_bits(y) > magnitude_bits(x) { angle = opaque(PI / 2 - angle); }
  return copysign_float32(select(angle, PI - angle, signbit_float32(x)), y);
}

fn other_leg(x: f32) -> f32 {
  return sqrt_float32(select(opaque(1.0 - x) * opaque(1.0 + x), 1.0 - x * x, abs(x) < 0.5));
}

fn atan_float32(x: f32) -> f32 { return atan2_float32(x, 1.0); }
fn asin_float32(x: f32) -> f32 { return atan2_float32(x, other_leg(x)); }
fn acos_float32(x: f32) -> f32 { return atan2_float32(other_leg(x), x); }

fn hypot_float32(a: f32, b: f32) -> f32 {
  if isinf_float32(a) || isinf_float32(b) { return infinity(); }
  let exponent = clamp(max(exponent_of(a), exponent_of(b)), -126, 126);
  let x = opaque(a * power_of_two(-exponent));
  let y = opaque(b * power_of_two(-exponent));
  return opaque(sqrt_float32(x * x + y * y) * power_of_two(exponent));
}
