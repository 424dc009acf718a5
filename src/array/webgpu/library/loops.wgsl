// Walks a kernel's loops. `bind` in loops.cpp lays the words out.

fn word(index: u32) -> u32 { return parameters[index / 4u][index % 4u]; }
fn option(index: u32) -> u32 { return word(1u + index); }
fn length_of(axis: u32) -> u32 { return word(8u + axis); }
fn operand_word(operand: u32, index: u32) -> u32 { return word(8u + RANK + operand * (RANK + 3u) + index); }
fn start_of(operand: u32) -> u32 { return operand_word(operand, 0u); }
fn base_of(operand: u32) -> int64 { return int64(operand_word(operand, 1u), operand_word(operand, 2u)); }
fn stride_of(operand: u32, axis: u32) -> u32 { return operand_word(operand, 3u + axis); }
fn constant_bits(index: u32) -> vec4<u32> {
  let first = 8u + RANK + OPERAND_COUNT * (RANK + 3u) + 4u * index;
  return vec4(word(first), word(first + 1u), word(first + 2u), word(first + 3u));
}

fn rounded_up_quotient(count: u32, divisor: u32) -> u32 { return (count + divisor - 1u) / divisor; }

// Moves to the `index`-th step of the axes from `first` up to `last`.
fn located(start: Offsets, first: u32, last: u32, index: u32) -> Offsets {
  if first == last { return start; }
  var at = start;
  var rest = index;
  for (var axis = last - 1u; axis > first; axis--) {
    at = moved(at, axis, rest % length_of(axis));
    rest /= length_of(axis);
  }
  return moved(at, first, rest);
}
