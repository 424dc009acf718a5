// Floating-point numbers in integer arithmetic: exact casts, and enough of float64 for the steps
// within `linspace` and for the states of reductions.

// mantissa * 2^exponent. If bits were lost, the mantissa's last is set, and rounding drops two more.
struct Parts { is_negative: bool, is_nan: bool, mantissa: uint64, exponent: i32 }

const INFINITE_EXPONENT = 100000;

fn is_infinite(x: Parts) -> bool { return x.exponent == INFINITE_EXPONENT; }
fn is_zero(x: Parts) -> bool { return !to_bool_uint64(x.mantissa); }

fn right_sticky(x: uint64, count: u32) -> uint64 {
  let kept = right_uint64(x, count);
  return kept | uint64(u32(any(left_uint64(kept, count) != x)), 0u);
}

// Moves the mantissa's top to bit 61. It must be no higher.
fn normalized(x: Parts) -> Parts {
  let count = 62 - bit_length(x.mantissa);
  let exponent = select(x.exponent - count, -INFINITE_EXPONENT, is_zero(x));
  return Parts(x.is_negative, x.is_nan, left_uint64(x.mantissa, u32(count)), exponent);
}

fn unpacked(is_negative: bool, field: u32, fraction: uint64, digits: u32, bias: u32) -> Parts {
  let is_special = field == 2u * bias + 1u;
  let mantissa = fraction | left_uint64(uint64(u32(field != 0u), 0u), digits);
  let exponent = select(i32(max(field, 1u)) - i32(bias + digits), INFINITE_EXPONENT, is_special);
  return Parts(is_negative, is_special && to_bool_uint64(fraction), mantissa, exponent);
}

// Rounds to nearest even. Returns the bits of a format with `digits` of fraction, less the sign.
fn rounded(x: Parts, digits: u32, bias: i32) -> uint64 {
  let special = left_uint64(uint64(u32(2 * bias + 1), 0u), digits);
  if x.is_nan { return special | right_uint64(special, 1u); }
  if is_zero(x) { return uint64(); }
  let top = max(bit_length(x.mantissa) - 1 + x.exponent, 1 - bias);
  if top > bias { return special; }
  let excess = top - i32(digits) - x.exponent - 2;
  let guarded = select(left_uint64(x.mantissa, u32(max(-excess, 0))),
                       right_sticky(x.mantissa, u32(max(excess, 0))), excess > 0);
  let kept = right_uint64(add_uint64(guarded, uint64(1u + ((guarded.x >> 2u) & 1u), 0u)), 2u);
  return add_uint64(left_uint64(uint64(u32(top + bias - 1), 0u), digits), kept);
}

fn parts_float32(x: f32) -> Parts {
  let bits = bitcast<u32>(x);
  return unpacked(bits >= SIGN, (bits >> 23u) & 0xffu, uint64(bits & 0x7fffffu, 0u), 23u, 127u);
}
fn parts_float64(x: float64) -> Parts {
  return unpacked(x.y >= SIGN, (x.y >> 20u) & 0x7ffu, uint64(x.x, x.y & 0xfffffu), 52u, 1023u);
}

fn from_parts_float16(x: Parts) -> float16 {
  return rounded(x, 10u, 15).x | (u32(x.is_negative) << 15u);
}
fn from_parts_bfloat16(x: Parts) -> bfloat16 {
  return rounded(x, 7u, 127).x | (u32(x.is_negative) << 15u);
}
fn from_parts_float32(x: Parts) -> f32 {
  return bitcast<f32>(rounded(x, 23u, 127).x | (u32(x.is_negative) << 31u));
}
fn from_parts_float64(x: Parts) -> float64 {
  return rounded(x, 52u, 1023) | uint64(0u, u32(x.is_negative) << 31u);
}

// T: int32 uint32 int64 uint64
fn parts_T(x: T) -> Parts {
  let wide = to_int64_T(x);
  return Parts(is_negative_T(x), false, select(wide, negative_int64(wide), is_negative_T(x)), 0);
}
fn from_parts_T(x: Parts) -> T {
  let whole = right_uint64(left_uint64(x.mantissa, u32(max(x.exponent, 0))), u32(max(-x.exponent, 0)));
  return to_T_int64(select(whole, negative_int64(whole), x.is_negative));
}

// Integers are compared with Python's floats, and tested for their sign, as float64.
fn signbit_float64(x: float64) -> bool { return x.y >= SIGN; }
fn isnan_float64(x: float64) -> bool { return parts_float64(x).is_nan; }
fn order_float64(x: float64) -> int64 {
  return select(x, negative_int64(x ^ float64(0u, SIGN)), signbit_float64(x));
}
fn equal_float64(a: float64, b: float64) -> bool {
  return all(order_float64(a) == order_float64(b)) && !isnan_float64(a);
}
fn less_float64(a: float64, b: float64) -> bool {
  return less_int64(order_float64(a), order_float64(b)) && !isnan_float64(a) && !isnan_float64(b);
}
fn less_equal_float64(a: float64, b: float64) -> bool { return less_float64(a, b) || equal_float64(a, b); }

fn negative_float64(x: float64) -> float64 { return x ^ float64(0u, SIGN); }
fn subtract_float64(a: float64, b: float64) -> float64 { return add_float64(a, negative_float64(b)); }

fn add_float64(a: float64, b: float64) -> float64 {
  let is_ordered = less_uint64(b & float64(~0u, ~SIGN), a & float64(~0u, ~SIGN));
  let larger = parts_float64(select(b, a, is_ordered));
  let smaller = parts_float64(select(a, b, is_ordered));
  let cancels = larger.is_negative != smaller.is_negative;
  let part = right_sticky(left_uint64(smaller.mantissa, 8u), u32(larger.exponent - smaller.exponent));
  let sum = add_uint64(left_uint64(larger.mantissa, 8u), select(part, negative_uint64(part), cancels));
  let is_nan = larger.is_nan || (cancels && is_infinite(smaller));
  let is_negative = larger.is_negative && (!cancels || to_bool_uint64(sum));
  return from_parts_float64(Parts(is_negative, is_nan, sum, larger.exponent - 8));
}

fn multiply_float64(first: float64, second: float64) -> float64 {
  let x = parts_float64(first);
  let y = parts_float64(second);
  let is_nan = x.is_nan || y.is_nan || (is_infinite(x) && is_zero(y)) || (is_zero(x) && is_infinite(y));
  let a = normalized(x);
  let b = normalized(y);
  let sticky = uint64(u32(to_bool_uint64(multiply_uint64(a.mantissa, b.mantissa))), 0u);
  return from_parts_float64(Parts(a.is_negative != b.is_negative, is_nan,
                                  high_product(a.mantissa, b.mantissa) | sticky,
                                  a.exponent + b.exponent + 64));
}

fn divide_float64(first: float64, second: float64) -> float64 {
  let x = parts_float64(first);
  let y = parts_float64(second);
  let is_nan = x.is_nan || y.is_nan || (is_infinite(x) && is_infinite(y)) || (is_zero(x) && is_zero(y));
  let a = normalized(x);
  let b = normalized(y);
  var rest = a.mantissa;
  var quotient = uint64();
  for (var place = 0; place < 58; place++) {
    let fits = !less_uint64(rest, b.mantissa);
    rest = left_uint64(select(rest, subtract_uint64(rest, b.mantissa), fits), 1u);
    quotient = left_uint64(quotient, 1u) | uint64(u32(fits), 0u);
  }
  return from_parts_float64(Parts(a.is_negative != b.is_negative, is_nan,
                                  quotient | uint64(u32(to_bool_uint64(rest)), 0u),
                                  a.exponent - b.exponent - 57));
}

fn floor_float64(bits: float64) -> float64 {
  let x = parts_float64(bits);
  if x.exponent >= 0 { return bits; }
  let whole = right_uint64(x.mantissa, u32(-x.exponent));
  let grows = x.is_negative && any(left_uint64(whole, u32(-x.exponent)) != x.mantissa);
  return from_parts_float64(Parts(x.is_negative, false, add_uint64(whole, uint64(u32(grows), 0u)), 0));
}
