// One pass of Stockham's transform, which needs no reordering: it joins each RADIX transforms of
// `span` points into one.
//
// Ownership: a thread does one butterfly in its registers. Adjacent threads load adjacent numbers.
//
// Speed: bound by memory, so the roots are computed and not looked up.

#include array/fft/webgpu/step.wgsl

@group(0) @binding(1) var<storage, read> source: array<vec2f>;
@group(0) @binding(2) var<storage, read_write> results: array<vec2f>;

// Rounded, so that those on the axes are exact.
#for k RADIX
const ANGLE_$k = -2 * PI * $k / RADIX;
const ROOT_$k = vec2f(round(cos(ANGLE_$k) * 0x1p40) / 0x1p40, round(sin(ANGLE_$k) * 0x1p40) / 0x1p40);
#end
const ROOTS = array(
#for k RADIX
    ROOT_$k,
#end
);

alias Points = array<vec2f, RADIX>;

#if LEVELS
// The same scheme again, with a radix of 2.
fn butterfly(inputs: Points) -> Points {
  var points = inputs;
#for level LEVELS
  {
    const SPAN = 1 << $level;
    let before = points;
#for pair PAIRS
    {
      const K = $pair % SPAN;
      let odd = times(before[$pair + PAIRS], ROOTS[K * PAIRS / SPAN]);
      points[2 * $pair - K] = before[$pair] + odd;
      points[2 * $pair - K + SPAN] = before[$pair] - odd;
    }
#end
  }
#end
  return points;
}
#else
// Opposite inputs share their cosines and sines, and so do opposite outputs.
fn butterfly(inputs: Points) -> Points {
  var points: Points;
  points[0] = inputs[0];
#for pair PAIRS
  let sum_$pair = inputs[$pair + 1] + inputs[RADIX - 1 - $pair];
  let difference_$pair = inputs[$pair + 1] - inputs[RADIX - 1 - $pair];
  points[0] += sum_$pair;
#end
#for k PAIRS
  {
    var even = inputs[0];
    var odd = vec2f();
#for pair PAIRS
    even += sum_$pair * ROOTS[($k + 1) * ($pair + 1) % RADIX].x;
    odd += difference_$pair * ROOTS[($k + 1) * ($pair + 1) % RADIX].y;
#end
    points[$k + 1] = even + vec2f(-odd.y, odd.x);
    points[RADIX - 1 - $k] = even - vec2f(-odd.y, odd.x);
  }
#end
  return points;
}
#end

fn body(index: u32) {
  let length = given.source_length;
  let place = place_of(index, length / RADIX);
  let k = place.position % given.span;
  // A backward transform is a forward one between two conjugations.
  let conjugate = vec2f(1, given.sign);

  var points: Points;
  let first_source = given.source_lead / 2 + index_of(place, place.position, length);
#for point RADIX
  points[$point] = source[first_source + $point * (length / RADIX) * given.inner_count] * conjugate;
#end
  if given.span > 1 {
#for point RADIX
    if $point > 0 { points[$point] = times(points[$point], root($point * k, given.span * RADIX)); }
#end
  }
  points = butterfly(points);
  let first_target =
      given.target_lead / 2 + index_of(place, (place.position - k) * RADIX + k, length);
#for point RADIX
  results[first_target + $point * given.span * given.inner_count] =
      points[$point] * (conjugate * given.scale);
#end
}
