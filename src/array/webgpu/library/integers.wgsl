// The ops on bools and integers, and those that are the same for all dtypes.

// T: bool int32 uint32 int64 uint64 float16 bfloat16 float32 float64 complex64
fn where_T(condition: bool, a: T, b: T) -> T { return select(b, a, condition); }
fn positive_T(x: T) -> T { return x; }
fn square_T(x: T) -> T { return multiply_T(x, x); }
fn not_equal_T(a: T, b: T) -> bool { return !equal_T(a, b); }
fn greater_T(a: T, b: T) -> bool { return less_T(b, a); }
fn greater_equal_T(a: T, b: T) -> bool { return less_equal_T(b, a); }

// T: bool int32 uint32 int64 uint64 float32 float64
fn conj_T(x: T) -> T { return x; }
fn real_T(x: T) -> T { return x; }
fn imag_T(x: T) -> T { return T(); }

// T: bool int32 uint32 int64 uint64
fn ceil_T(x: T) -> T { return x; }
fn floor_T(x: T) -> T { return x; }
fn round_T(x: T) -> T { return x; }
fn trunc_T(x: T) -> T { return x; }
fn isfinite_T(x: T) -> bool { return true; }
fn isinf_T(x: T) -> bool { return false; }
fn isnan_T(x: T) -> bool { return false; }
fn equal_T(a: T, b: T) -> bool { return all(a == b); }
fn less_equal_T(a: T, b: T) -> bool { return !less_T(b, a); }
fn maximum_T(a: T, b: T) -> T { return select(a, b, less_T(a, b)); }
fn minimum_T(a: T, b: T) -> T { return select(b, a, less_T(a, b)); }
fn bitwise_and_T(a: T, b: T) -> T { return a & b; }
fn bitwise_or_T(a: T, b: T) -> T { return a | b; }

fn abs_bool(x: bool) -> bool { return x; }
fn add_bool(a: bool, b: bool) -> bool { return a | b; }
fn multiply_bool(a: bool, b: bool) -> bool { return a & b; }
fn less_bool(a: bool, b: bool) -> bool { return !a & b; }
fn bitwise_invert_bool(x: bool) -> bool { return !x; }
fn bitwise_xor_bool(a: bool, b: bool) -> bool { return a != b; }
fn logical_and_bool(a: bool, b: bool) -> bool { return a & b; }
fn logical_not_bool(x: bool) -> bool { return !x; }
fn logical_or_bool(a: bool, b: bool) -> bool { return a | b; }
fn logical_xor_bool(a: bool, b: bool) -> bool { return a != b; }

// T: int32 uint32
fn whole_T(x: u32) -> T { return T(x); }
fn add_T(a: T, b: T) -> T { return a + b; }
fn subtract_T(a: T, b: T) -> T { return a - b; }
fn multiply_T(a: T, b: T) -> T { return a * b; }
fn less_T(a: T, b: T) -> bool { return a < b; }
fn left_T(x: T, count: u32) -> T { return select(T(), x << count, count < 32u); }
fn right_T(x: T, count: u32) -> T { return (x >> min(count, 31u)) >> u32(count > 31u); }
fn shift_count_T(count: T) -> u32 { return bitcast<u32>(count); }
fn unsigned_quotient_T(a: T, b: T) -> T { return bitcast<T>(bitcast<u32>(a) / bitcast<u32>(b)); }

fn full_product(a: u32, b: u32) -> uint64 {
  let low = (a & 0xffffu) * (b & 0xffffu);
  let middle = (a >> 16u) * (b & 0xffffu) + (low >> 16u);
  let other = (a & 0xffffu) * (b >> 16u) + (middle & 0xffffu);
  return uint64(a * b, (a >> 16u) * (b >> 16u) + (middle >> 16u) + (other >> 16u));
}

// The upper half of the 128-bit product.
fn high_product(a: uint64, b: uint64) -> uint64 {
  let middle = add_uint64(full_product(a.y, b.x), uint64(full_product(a.x, b.x).y, 0u));
  let other = add_uint64(full_product(a.x, b.y), uint64(middle.x, 0u));
  return add_uint64(add_uint64(full_product(a.y, b.y), uint64(middle.y, 0u)), uint64(other.y, 0u));
}

fn less_uint64(a: uint64, b: uint64) -> bool { return select(a.y < b.y, a.x < b.x, a.y == b.y); }
fn less_int64(a: int64, b: int64) -> bool {
  return less_uint64(uint64(a.x, a.y ^ SIGN), uint64(b.x, b.y ^ SIGN));
}

fn right_uint64(x: uint64, count: u32) -> uint64 {
  let near = uint64(right_uint32(x.x, count) | left_uint32(x.y, 32u - count), x.y >> count);
  return select(uint64(right_uint32(x.y, count - 32u), 0u), near, count < 32u);
}
fn right_int64(x: int64, count: u32) -> int64 {
  let fill = int64(select(0u, ~0u, x.y >= SIGN));
  return right_uint64(x ^ fill, count) ^ fill;
}

fn bit_length(x: uint64) -> i32 {
  return i32(select(64u - countLeadingZeros(x.y), 32u - countLeadingZeros(x.x), x.y == 0u));
}

// T: int64 uint64
fn whole_T(x: u32) -> T { return T(x, 0u); }
fn add_T(a: T, b: T) -> T { return T(a.x + b.x, a.y + b.y + u32(a.x + b.x < a.x)); }
fn subtract_T(a: T, b: T) -> T { return T(a.x - b.x, a.y - b.y - u32(a.x < b.x)); }
fn multiply_T(a: T, b: T) -> T { return full_product(a.x, b.x) + T(0u, a.x * b.y + a.y * b.x); }
fn left_T(x: T, count: u32) -> T {
  let near = T(x.x << count, (x.y << count) | right_uint32(x.x, 32u - count));
  return select(T(0u, left_uint32(x.x, count - 32u)), near, count < 32u);
}
fn shift_count_T(count: T) -> u32 { return select(64u, count.x, count.y == 0u); }
fn unsigned_quotient_T(a: T, b: T) -> T {
  if (a.y | b.y) == 0u { return T(a.x / b.x, 0u); }
  var rest = a;
  var quotient = T();
  for (var place = bit_length(a) - bit_length(b); place >= 0; place--) {
    let part = left_uint64(b, u32(place));
    let fits = !less_uint64(rest, part);
    rest = select(rest, subtract_uint64(rest, part), fits);
    quotient = left_uint64(quotient, 1u) | T(u32(fits), 0u);
  }
  return quotient;
}

// T: int32 uint32 int64 uint64
fn bitwise_invert_T(x: T) -> T { return ~x; }
fn bitwise_xor_T(a: T, b: T) -> T { return a ^ b; }
fn bitwise_left_shift_T(x: T, count: T) -> T { return left_T(x, shift_count_T(count)); }
fn bitwise_right_shift_T(x: T, count: T) -> T { return right_T(x, shift_count_T(count)); }
fn is_negative_T(x: T) -> bool { return less_T(x, T()); }
fn negative_T(x: T) -> T { return subtract_T(T(), x); }
fn abs_T(x: T) -> T { return select(x, negative_T(x), is_negative_T(x)); }
fn reciprocal_T(x: T) -> T { return select(T(), x, equal_T(abs_T(x), whole_T(1u))); }
fn sign_T(x: T) -> T { return select(whole_T(u32(to_bool_T(x))), ~T(), is_negative_T(x)); }

// Vulkan leaves the signed remainder of negative numbers undefined, so these divide magnitudes.
fn floor_divide_T(a: T, b: T) -> T {
  if !to_bool_T(b) { return T(); }
  let is_negative = to_bool_T(a) && is_negative_T(a) != is_negative_T(b);
  let quotient = unsigned_quotient_T(subtract_T(abs_T(a), whole_T(u32(is_negative))), abs_T(b));
  return select(quotient, ~quotient, is_negative);
}
fn remainder_T(a: T, b: T) -> T {
  return select(T(), subtract_T(a, multiply_T(floor_divide_T(a, b), b)), to_bool_T(b));
}

fn pow_T(x: T, exponent: T) -> T {
  var power = whole_T(1u);
  var base = x;
  for (var rest = to_uint64_T(exponent); to_bool_uint64(rest); rest = right_uint64(rest, 1u)) {
    power = select(power, multiply_T(power, base), (rest.x & 1u) != 0u);
    base = multiply_T(base, base);
  }
  return power;
}
