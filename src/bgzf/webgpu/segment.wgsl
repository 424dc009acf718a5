// One thread decodes one segment of the window.
//
// A position is a bit of the window, plus one of these flags once decoding has met its code. That
// puts it past every segment's end, so the loops need no other test.
const kStopFlags = kEndFlag | kInvalidFlag;

struct Token {
  advance: u32,  // What it adds to a position.
  length: u32,
  value: i32,
}

// The tokens that start in a segment, given where the first does. A code that stops decoding counts
// as a literal.
struct Path {
  start: u32,
  end: u32,
  token_count: u32,
  byte_count: u32,
}

fn read_token(position: u32) -> Token {
  const kAdvanceMask = kWidthMask | kStopFlags;
  let word = position / 32u;
  let middle = window[word + 1u];
  let bits = funnel(window[word], middle, position);
  let first = look_up(kLiteralCode, 0u, kLiteralIndexSize, bits);
  var token = Token(first & kAdvanceMask, 1u, i32(base_of(first)));
  if (first & kMatchFlag) != 0u {
    let distance_bits = funnel(bits, funnel(middle, window[word + 2u], position), first);
    let second = look_up(kDistanceCode, kLiteralIndexSize, kDistanceIndexSize, distance_bits);
    token.advance += second & kAdvanceMask;
    token.length = value_of(first, bits);
    token.value = -i32(value_of(second, distance_bits));
  }
  return token;
}

fn follow(start: u32, stop: u32) -> Path {
  var path = Path(start, start, 0u, 0u);
  while path.end < stop {
    let token = read_token(path.end);
    path.end += token.advance;
    path.byte_count += token.length;
    path.token_count++;
  }
  return path;
}

// Returns `follow(start, stop)`. Two paths soon meet and then stay together, so it is enough to
// walk both, the one behind first, until they do.
fn correct(old: Path, start: u32, stop: u32) -> Path {
  var path = Path(start, old.end, old.token_count, old.byte_count);
  var old_position = old.start;
  var new_position = start;
  while old_position != new_position && min(old_position, new_position) < stop {
    let is_new = new_position < old_position;
    let token = read_token(min(old_position, new_position));
    let sign = select(~0u, 1u, is_new);
    new_position += select(0u, token.advance, is_new);
    old_position += select(token.advance, 0u, is_new);
    path.byte_count += sign * token.length;
    path.token_count += sign;
  }
  if old_position != new_position { path.end = new_position; }
  return path;
}

// Stores one token's value, in a word whose other half may be another thread's.
fn store_value(stream: Stream, index: u32, value: u32) {
  let word = stream.scratch + kValuesAt + index / 2u;
  let shift = 16u * (index % 2u);
  atomicAnd(&scratch[word], ~(0xffffu << shift));
  atomicOr(&scratch[word], value << shift);
}

// Stores the tokens of `path`, of which the first is number `first_index` and gives the plain byte
// `first_byte`. Returns false if a match reaches before the block.
fn write_path(stream: Stream, path: Path, first_index: u32, first_byte: u32) -> bool {
  let end_index = first_index + path.token_count;
  var position = path.start;
  var byte = first_byte;
  var least_source = i32(byte);
  var pair = 0u;
  var starts = 0u;
  for (var index = first_index; index < end_index; index++) {
    let token = read_token(position);
    position += token.advance;
    least_source = min(least_source, i32(byte) + token.value);

    pair = (pair >> 16u) | (u32(token.value) << 16u);
    if index % 2u == 1u {
      if index == first_index {
        store_value(stream, index, pair >> 16u);
      } else {
        atomicStore(&scratch[stream.scratch + kValuesAt + index / 2u], pair);
      }
    }

    starts |= 1u << (byte % 32u);
    let row = byte / 32u;
    byte += token.length;
    if byte / 32u != row {
      atomicOr(&scratch[stream.scratch + row], starts);
      starts = 0u;
    }
  }
  if starts != 0u { atomicOr(&scratch[stream.scratch + byte / 32u], starts); }
  if path.token_count != 0u && end_index % 2u == 1u {
    store_value(stream, end_index - 1u, pair >> 16u);
  }
  return least_source >= i32(stream.first_byte);
}
