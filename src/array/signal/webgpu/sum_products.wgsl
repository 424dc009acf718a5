// Adds the taps from `first_tap` to before `last_tap` to `count` results from `first_result` on.
//
// Ownership: a thread has one result, next to its neighbour's, so loads coalesce.

#include array/signal/webgpu/signal.wgsl

// The kernel is read backward.
fn product(element: Element, kernel_end: u32, tap: u32) -> Element {
  let at = given.kernel_lead + PARTS * (kernel_end - 1 - tap);
  if PARTS == 1 { return Element(element.x * kernel[at], 0); }
  return Element(element.x * kernel[at] - element.y * kernel[at + 1],
                 element.x * kernel[at + 1] + element.y * kernel[at]);
}

fn body(own_index: u32) {
  let index = given.first_result + own_index;
  let place = place_of(index, given.result_lengths);
  let lengths = given.kernel_lengths;
  let corner = place.at + given.origins;
  let kernel_end = place.item * given.kernel_distance + u32(lengths.x * lengths.y * lengths.z);
  let signal_start = place.item * given.signal_distance;

  var sum = Element();
  if given.first_tap > 0 {
    let at = given.result_lead + PARTS * index;
    sum = Element(results[at], results[at + PARTS - 1]);
  }
  var offset = vec3i();
  if given.first_tap > 0 { offset = place_of(given.first_tap, lengths).at; }
  var tap = given.first_tap;
  while tap < given.last_tap {
    // The rest of one row of the kernel.
    let row_end = min(tap + u32(lengths.x - offset.x), given.last_tap);
    var at = corner + offset;
    if is_inside(at) && at.x + i32(row_end - tap) <= given.signal_lengths.x {
      let start = signal_start + index_of(at, given.signal_lengths) - tap;
      for (; tap < row_end; tap++) { sum += product(source_at(start + tap), kernel_end, tap); }
    } else {
      for (; tap < row_end; tap++) {
        // An infinite tap does not meet zeros that are not there.
        if given.pads_with_zeros == 0 || is_inside(at) {
          sum += product(signal_at(place.item, at), kernel_end, tap);
        }
        at.x++;
      }
    }
    offset = select(vec3i(0, offset.y + 1, offset.z), vec3i(0, 0, offset.z + 1),
                    offset.y + 1 == lengths.y);
  }
  set_result(index, sum);
}
