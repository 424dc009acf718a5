// The arithmetic of complex64, as spectra need it.

fn real_complex64(z: complex64) -> f32 { return z.x; }
fn imag_complex64(z: complex64) -> f32 { return z.y; }
fn abs_complex64(z: complex64) -> f32 { return hypot_float32(z.x, z.y); }
fn conj_complex64(z: complex64) -> complex64 { return vec2(z.x, negative_float32(z.y)); }
fn negative_complex64(z: complex64) -> complex64 { return vec2(negative_float32(z.x), negative_float32(z.y)); }
fn round_complex64(z: complex64) -> complex64 { return vec2(round_float32(z.x), round_float32(z.y)); }
fn isfinite_complex64(z: complex64) -> bool { return isfinite_float32(z.x) & isfinite_float32(z.y); }
fn isinf_complex64(z: complex64) -> bool { return isinf_float32(z.x) | isinf_float32(z.y); }
fn isnan_complex64(z: complex64) -> bool { return isnan_float32(z.x) | isnan_float32(z.y); }
fn equal_complex64(a: complex64, b: complex64) -> bool { return equal_float32(a.x, b.x) & equal_float32(a.y, b.y); }
fn add_complex64(a: complex64, b: complex64) -> complex64 { return vec2(add_float32(a.x, b.x), add_float32(a.y, b.y)); }
fn subtract_complex64(a: complex64, b: complex64) -> complex64 {
  return vec2(subtract_float32(a.x, b.x), subtract_float32(a.y, b.y));
}

fn multiply_complex64(a: complex64, b: complex64) -> complex64 {
  return vec2(opaque(opaque(a.x * b.x) - opaque(a.y * b.y)), opaque(opaque(a.x * b.y) + opaque(a.y * b.x)));
}

// Smith's method, which never squares the divisor.
fn divide_complex64(a: complex64, b: complex64) -> complex64 {
  if !to_bool_complex64(b) { return vec2(divide_float32(a.x, 0.0), divide_float32(a.y, 0.0)); }
  let is_flat = magnitude_bits(b.x) >= magnitude_bits(b.y);
  let over = select(vec2(a.y, -a.x), a, is_flat);
  let under = select(vec2(b.y, -b.x), b, is_flat);
  let ratio = divide_float32(under.y, under.x);
  let divisor = under.x + under.y * ratio;
  return vec2(divide_float32(over.x + over.y * ratio, divisor), divide_float32(over.y - over.x * ratio, divisor));
}

fn reciprocal_complex64(z: complex64) -> complex64 { return divide_complex64(vec2(1.0, 0.0), z); }
