// The exact ops on float32. WGSL lets a driver assume that there are no NaNs, so tests use the bits.

fn isnan_float32(x: f32) -> bool { return magnitude_bits(x) > INFINITY; }
fn isinf_float32(x: f32) -> bool { return magnitude_bits(x) == INFINITY; }
fn isfinite_float32(x: f32) -> bool { return magnitude_bits(x) < INFINITY; }
fn signbit_float32(x: f32) -> bool { return bitcast<u32>(x) >= SIGN; }
fn is_normal(x: f32) -> bool { return magnitude_bits(x) - 0x800000u < 0x7f000000u; }
fn is_tiny(x: f32) -> bool { return magnitude_bits(x) < 0x800000u; }
fn are_numbers(a: f32, b: f32) -> bool { return max(magnitude_bits(a), magnitude_bits(b)) <= INFINITY; }

fn abs_float32(x: f32) -> f32 { return bitcast<f32>(magnitude_bits(x)); }
fn negative_float32(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ SIGN); }
fn copysign_float32(a: f32, b: f32) -> f32 {
  return bitcast<f32>(magnitude_bits(a) | (bitcast<u32>(b) & SIGN));
}
fn sign_float32(x: f32) -> f32 {
  return select(select(0.0, copysign_float32(1.0, x), to_bool_float32(x)), x, isnan_float32(x));
}

fn add_float32(a: f32, b: f32) -> f32 { return opaque(a + b); }
fn subtract_float32(a: f32, b: f32) -> f32 { return opaque(a - opaque(b)); }
fn multiply_float32(a: f32, b: f32) -> f32 { return opaque(a * b); }

fn equal_float32(a: f32, b: f32) -> bool { return (a == b) & are_numbers(a, b); }
fn less_float32(a: f32, b: f32) -> bool { return (a < b) & are_numbers(a, b); }
fn less_equal_float32(a: f32, b: f32) -> bool { return (a <= b) & are_numbers(a, b); }
fn maximum_float32(a: f32, b: f32) -> f32 { return select(b, a, less_float32(b, a) | isnan_float32(a)); }
fn minimum_float32(a: f32, b: f32) -> f32 { return select(b, a, less_float32(a, b) | isnan_float32(a)); }

fn ceil_float32(x: f32) -> f32 { return copysign_float32(ceil(x), x); }
fn floor_float32(x: f32) -> f32 { return copysign_float32(floor(x), x); }
fn round_float32(x: f32) -> f32 { return copysign_float32(round(x), x); }
fn trunc_float32(x: f32) -> f32 { return copysign_float32(trunc(x), x); }

fn mantissa_of(x: f32) -> i32 { return i32((bitcast<u32>(x) & 0x7fffffu) | 0x800000u); }
fn exponent_of(x: f32) -> i32 { return i32(magnitude_bits(x) >> 23u) - 127; }

// A GPU's division and root may be some ULP off. Their remainders are exact in integers, which
// gives the correctly rounded result.
fn divide_float32(a: f32, b: f32) -> f32 {
  let divisor = mantissa_of(b);
  let shift = u32(mantissa_of(a) < divisor);
  let dividend = mantissa_of(a) << shift;
  let exponent = exponent_of(a) - exponent_of(b) - i32(shift);
  let inverse = 1.0 / f32(divisor);
  var quotient = i32(f32(dividend) * inverse * 0x1p23f);
  quotient += i32(round(f32((dividend << 23u) - quotient * divisor) * inverse));
  let twice_rest = 2 * ((dividend << 23u) - quotient * divisor);
  quotient += i32(twice_rest > divisor) - i32(twice_rest < -divisor);
  var bits = bitcast<u32>(((exponent + 126) << 23u) + quotient);
  if !is_normal(a) || !is_normal(b) || exponent < -126 || exponent > 127 {
    let is_large = select(is_tiny(b) || isinf_float32(a), exponent > 0, is_normal(a) && is_normal(b));
    let is_nan = !are_numbers(a, b) || (is_tiny(a) && is_tiny(b)) || (isinf_float32(a) && isinf_float32(b));
    bits = select(select(0u, INFINITY, is_large), 0x7fc00000u, is_nan);
  }
  return bitcast<f32>(bits | ((bitcast<u32>(a) ^ bitcast<u32>(b)) & SIGN));
}

fn reciprocal_float32(x: f32) -> f32 { return divide_float32(1.0, x); }

fn sqrt_float32(x: f32) -> f32 {
  let mantissa = mantissa_of(x) << u32(exponent_of(x) & 1);
  var root = i32(sqrt(f32(mantissa) * 0x1p23f));
  root += i32(round(f32((mantissa << 23u) - root * root) / f32(2 * root)));
  let rest = (mantissa << 23u) - root * root;
  root += i32(rest > root) - i32(rest <= -root);
  if is_tiny(x) { return copysign_float32(0.0, x); }
  if signbit_float32(x) { return not_a_number(); }
  return select(x, bitcast<f32>((((exponent_of(x) >> 1u) + 126) << 23u) + root), is_normal(x));
}

fn fmod(a: f32, b: f32) -> f32 {
  if !isfinite_float32(a) || isnan_float32(b) || !to_bool_float32(b) { return not_a_number(); }
  if magnitude_bits(a) < magnitude_bits(b) { return a; }
  let x = parts_float32(a);
  let y = parts_float32(b);
  var rest = x.mantissa.x % y.mantissa.x;
  for (var gap = x.exponent - y.exponent; gap > 0; gap -= 8) {
    rest = (rest << u32(min(gap, 8))) % y.mantissa.x;
  }
  return from_parts_float32(Parts(x.is_negative, false, uint64(rest, 0u), y.exponent));
}

fn rounded_up(rest: f32, divisor: f32) -> bool {
  return to_bool_float32(rest) && signbit_float32(rest) != signbit_float32(divisor);
}

fn remainder_float32(a: f32, b: f32) -> f32 {
  let rest = fmod(a, b);
  return copysign_float32(select(rest, add_float32(rest, b), rounded_up(rest, b)), b);
}

fn floor_divide_float32(a: f32, b: f32) -> f32 {
  if !to_bool_float32(b) { return divide_float32(a, b); }
  let rest = fmod(a, b);
  let nearly_whole = subtract_float32(divide_float32(subtract_float32(a, rest), b), f32(rounded_up(rest, b)));
  if !to_bool_float32(nearly_whole) { return bitcast<f32>((bitcast<u32>(a) ^ bitcast<u32>(b)) & SIGN); }
  let whole = floor(nearly_whole);
  return select(whole, whole + 1.0, less_float32(0.5, subtract_float32(nearly_whole, whole)));
}

fn next_bits(start: u32, goal: u32, sign: u32, infinite: u32) -> u32 {
  let size = start & ~sign;
  if size > infinite { return start; }
  if (goal & ~sign) > infinite || start == goal || (size | (goal & ~sign)) == 0u { return goal; }
  if size == 0u { return (goal & sign) | 1u; }
  return select(start - 1u, start + 1u, ((start ^ goal) & sign) == 0u && goal > start);
}
fn nextafter_float16(a: u32, b: u32) -> u32 { return next_bits(a, b, 0x8000u, 0x7c00u); }
fn nextafter_bfloat16(a: u32, b: u32) -> u32 { return next_bits(a, b, 0x8000u, 0x7f80u); }
fn nextafter_float32(a: f32, b: f32) -> f32 {
  return bitcast<f32>(next_bits(bitcast<u32>(a), bitcast<u32>(b), SIGN, INFINITY));
}
