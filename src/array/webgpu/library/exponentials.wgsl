// Exponentials and logarithms. WGSL's own have absolute error bounds, so these sum series. Those
// with decimal coefficients are minimax fits.
// None needs `fma` to be fused, which it is not on every adapter.

// The first has so few bits that its product with an exponent is exact.
const LN2_HIGH = 0.693359375;
const LN2_LOW = -2.12194440055e-4;
const LN2 = 0.6931471805599453;
const LOG2_E = 1.4426950408889634;

fn power_of_two(exponent: i32) -> f32 { return bitcast<f32>((exponent + 127) << 23u); }

// Adding this rounds a small number, and leaves that in the last bits. It saves two conversions.
const ROUNDER = 12582912.0;

// exp(high + low) is (1 + result.x) * 2^result.y.
fn reduced_exp(high: f32, low: f32) -> vec2<f32> {
  let k = round((high + low) * LOG2_E);
  let r = opaque(high - k * LN2_HIGH) + opaque(low - k * LN2_LOW);
  let series = 1.0 / 2 + r * (1.0 / 6 + r * (1.0 / 24 + r * (1.0 / 120 + r * (1.0 / 720 + r * (1.0 / 5040)))));
  return vec2(opaque(r + r * r * series), k);
}

// exp(high + low) * 2^shift, for arguments of up to 170.
fn scaled_exp(high: f32, low: f32, shift: i32) -> f32 {
  let reduced = reduced_exp(high, low);
  let k = i32(reduced.y) + shift;
  return opaque((1.0 + reduced.x) * power_of_two(k >> 1u)) * power_of_two(k - (k >> 1u));
}

// For arguments of up to 88.
fn bounded_expm1(x: f32) -> f32 {
  let reduced = reduced_exp(x, 0.0);
  let scale = power_of_two(i32(reduced.y));
  return opaque(scale * reduced.x + opaque(scale - 1.0));
}

fn exp_float32(x: f32) -> f32 {
  let shifted = fma(x, LOG2_E, ROUNDER);
  let k = opaque_difference(shifted, ROUNDER);
  let r = fma(k, -LN2_LOW, opaque(fma(k, -LN2_HIGH, x)));
  let series = 0.49999994 + r * (0.1666652 + r * (0.04166838 + r * (0.008368748 + r * 0.0013815223)));
  let usual = bitcast<f32>(bitcast<u32>(1.0 + r * (1.0 + r * series)) + (bitcast<u32>(shifted) << 23u));
  let or_nan = fma(r, opaque(0.0), usual);
  return select(select(or_nan, 0.0, x < -87.33654), infinity(), x > 88.72283);
}

fn expm1_float32(x: f32) -> f32 {
  if isnan_float32(x) || x > 80.0 { return exp_float32(x); }
  return copysign_float32(bounded_expm1(max(x, -20.0)), x);
}

fn cosh_float32(x: f32) -> f32 {
  let half = opaque(scaled_exp(min(abs(x), 90.0), 0.0, -1));
  return opaque(select(half + 0.25 / min(half, 1e30), x, isnan_float32(x)));
}

fn sinh_float32(x: f32) -> f32 {
  if isnan_float32(x) || abs(x) > 20.0 { return copysign_float32(cosh_float32(x), x); }
  let grown = bounded_expm1(abs(x));
  return copysign_float32(0.5 * (grown + grown / (grown + 1.0)), x);
}

// From 0.7 on, the errors of WGSL's exp2 and division shrink in the result.
fn tanh_float32(x: f32) -> f32 {
  let a = abs(x);
  let z = x * x;
  let series = -0.3333319 + z * (0.13329111 + z * (-0.05355886 + z * (0.02009197 + z * -0.0051386617)));
  let far = 1.0 - 2.0 / (exp2(a * (2 * LOG2_E)) + 1.0);
  return copysign_float32(select(far, a + a * z * series, a < 0.7), x);
}

// A positive normal number is (1 + result.x) * 2^result.y, with the first within sqrt(2) of 1.
fn reduced_log(x: f32) -> vec2<f32> {
  let exponent = (bitcast<i32>(x) - 0x3f3504f3) >> 23u;
  return vec2(opaque(bitcast<f32>(bitcast<i32>(x) - (exponent << 23u)) - 1.0), f32(exponent));
}

// 2 * atanh(s) / s - 2
fn atanh_series(s: f32) -> f32 {
  let z = s * s;
  return z * (2.0 / 3 + z * (2.0 / 5 + z * (2.0 / 7 + z * (2.0 / 9 + z * (2.0 / 11)))));
}

// The logarithm to a base in which that of 2 is high + low, and that of e is `factor`.
fn logarithm(x: f32, high: f32, low: f32, factor: f32) -> f32 {
  if is_tiny(x) { return negative_float32(infinity()); }
  if signbit_float32(x) { return not_a_number(); }
  let reduced = reduced_log(x);
  let s = reduced.x / (2.0 + reduced.x);
  let natural = opaque(reduced.x - s * opaque(reduced.x - atanh_series(s)));
  let result = reduced.y * high + opaque(natural * factor + reduced.y * low);
  return opaque(select(x, result, isfinite_float32(x)));
}

fn log_float32(x: f32) -> f32 { return logarithm(x, LN2_HIGH, LN2_LOW, 1.0); }
fn log2_float32(x: f32) -> f32 { return logarithm(x, 1.0, 0.0, LOG2_E); }
fn log10_float32(x: f32) -> f32 { return logarithm(x, 0.30078125, 2.48745663981e-4, 0.4342944819032518); }

fn log1p_float32(x: f32) -> f32 {
  let sum = opaque(1.0 + x);
  let plain = log_float32(sum);
  if !isfinite_float32(plain) || x > 1e7 { return plain; }
  return copysign_float32(plain + opaque(x - opaque(sum - 1.0)) / sum, x);
}

fn logaddexp_float32(a: f32, b: f32) -> f32 {
  if equal_float32(a, b) { return opaque(a + LN2); }
  let gap = negative_float32(abs_float32(subtract_float32(a, b)));
  return opaque(maximum_float32(a, b) + log1p_float32(exp_float32(gap)));
}

fn asinh_float32(x: f32) -> f32 {
  let a = abs_float32(x);
  if !less_float32(a, 1e9) { return copysign_float32(log_float32(a) + LN2, x); }
  return copysign_float32(log1p_float32(opaque(a + a * a / (1.0 + sqrt_float32(1.0 + a * a)))), x);
}

fn acosh_float32(x: f32) -> f32 {
  if !less_equal_float32(1.0, x) { return not_a_number(); }
  if x > 1e9 { return opaque(log_float32(x) + LN2); }
  let excess = opaque(x - 1.0);
  return log1p_float32(opaque(excess + sqrt_float32(excess * (excess + 2.0))));
}

fn atanh_float32(x: f32) -> f32 {
  let a = abs_float32(x);
  if !less_equal_float32(a, 1.0) { return not_a_number(); }
  return copysign_float32(0.5 * log1p_float32(divide_float32(2.0 * a, 1.0 - a)), x);
}

// The first 12 bits. A product of two such is exact.
fn leading(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) & 0xfffff000u); }

// For a positive normal x. The logarithm is carried in two floats, as exp magnifies its error.
fn positive_pow(x: f32, y: f32) -> f32 {
  let reduced = reduced_log(x);
  let f = reduced.x;
  let sum = opaque(2.0 + f);
  let s = f / sum;
  let sum_low = opaque(opaque(2.0 - leading(sum)) + f);
  let s_low = (opaque(f - leading(s) * leading(sum)) - leading(s) * sum_low) / sum;
  let exact_s = opaque(leading(s) + s_low);
  let whole = opaque(reduced.y * LN2_HIGH);
  let tail = opaque(2.0 * s_low + exact_s * atanh_series(exact_s) + reduced.y * LN2_LOW);
  let high = leading(whole + 2.0 * leading(s) + tail);
  let low = opaque(opaque(opaque(whole - high) + 2.0 * leading(s)) + tail);
  if abs(y * high) > 120.0 { return select(0.0, infinity(), y * high > 0.0); }
  return scaled_exp(opaque(leading(y) * high), opaque(opaque(y - leading(y)) * high + y * low), 0);
}

fn pow_float32(x: f32, y: f32) -> f32 {
  if equal_float32(x, 1.0) || !to_bool_float32(y) { return 1.0; }
  if !are_numbers(x, y) { return not_a_number(); }
  let a = abs_float32(x);
  let is_whole = floor(y) == y;
  var power = 1.0;
  if is_normal(a) && isfinite_float32(y) {
    if signbit_float32(x) && !is_whole { return not_a_number(); }
    power = positive_pow(a, y);
  } else if a != 1.0 {
    power = select(infinity(), 0.0, (a > 1.0) == signbit_float32(y));
  }
  let is_odd = is_whole && floor(0.5 * y) != 0.5 * y;
  return copysign_float32(power, select(1.0, x, is_odd));
}
