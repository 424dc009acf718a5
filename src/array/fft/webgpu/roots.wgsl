// Complex numbers are pairs. WGSL's own sine may be wrong from the eleventh bit on.

const PI = 3.14159265358979323846;

fn times(a: vec2f, b: vec2f) -> vec2f {
  return vec2f(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// Returns exp(-2 pi i k / n), for k below n. The nearest quarter turn is taken off in integers.
fn root(k: u32, n: u32) -> vec2f {
  let quarters = u32(f32(k) * (4 / f32(n)) + 0.5);
  let x = f32(i32(4 * k - quarters * n)) / f32(n) * (PI / 2);
  let y = x * x;
  let sine = x + x * y * (-1.0 / 6 + y * (1.0 / 120 + y * (-1.0 / 5040 + y * (1.0 / 362880))));
  let cosine =
      1 + y * (-0.5 + y * (1.0 / 24 + y * (-1.0 / 720 + y * (1.0 / 40320 + y * (-1.0 / 3628800)))));
  let turned = select(vec2f(cosine, -sine), vec2f(-sine, -cosine), (quarters & 1) != 0);
  return select(turned, -turned, (quarters & 2) != 0);
}
