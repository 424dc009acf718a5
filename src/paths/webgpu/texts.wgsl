// Reads bytes of any alignment from the bindings, in aligned units of 16.

// WGSL has no pointer that could lead into any of several bindings.
const kInBatch = 0u;
const kInRoot = 1u;
const kInTexts = 2u;
const kInRecords = 3u;

const kSlash = 47u;
const kDot = 46u;

struct Text {
  space: u32,
  at: u32,
  length: u32,
}

fn part(text: Text, start: u32, length: u32) -> Text {
  return Text(text.space, text.at + start, length);
}

fn rest(text: Text, start: u32) -> Text {
  return part(text, start, text.length - start);
}

fn unit_of(space: u32, index: u32) -> vec4u {
  if space == kInBatch { return batch[index]; }
  if space == kInRoot { return root[index]; }
  if space == kInTexts { return texts[index]; }
  return records[index];
}

fn word_of(space: u32, index: u32) -> u32 {
  if space == kInBatch { return batch[index / 4u][index % 4u]; }
  if space == kInRoot { return root[index / 4u][index % 4u]; }
  if space == kInTexts { return texts[index / 4u][index % 4u]; }
  return records[index / 4u][index % 4u];
}

fn byte_of(text: Text, index: u32) -> u32 {
  let at = text.at + index;
  return (word_of(text.space, at / 4u) >> (at % 4u * 8u)) & 0xffu;
}

// Loads only units that hold some of the text.
struct Reader {
  space: u32,
  unit: u32,
  skipped: u32,
  left: i32,
  held: vec4u,
}

fn reader_of(text: Text) -> Reader {
  var reader = Reader(text.space, text.at / 16u, text.at % 16u, i32(text.length), vec4u());
  if text.length > 0u { reader.held = unit_of(text.space, reader.unit); }
  return reader;
}

// Returns the next 16 bytes, with zeros for those after the end.
fn next_bytes(reader: ptr<function, Reader>) -> vec4u {
  let old = *reader;
  var following = vec4u();
  if i32(old.skipped) + old.left > 16 { following = unit_of(old.space, old.unit + 1u); }
  *reader = Reader(old.space, old.unit + 1u, old.skipped, old.left - 16, following);

  let skips_pair = (old.skipped & 8u) != 0u;
  let front = select(old.held, vec4u(old.held.zw, following.xy), skips_pair);
  let back = select(following.xy, following.zw, skips_pair);
  let skips_word = (old.skipped & 4u) != 0u;
  let low = select(front, vec4u(front.yzw, back.x), skips_word);
  let high = vec4u(low.yzw, select(back.x, back.y, skips_word));
  let shift = vec4u(8u * (old.skipped % 4u));
  let bytes = (low >> shift) | ((high << vec4u(1)) << (31u - shift));
  let kept_bits = max(8 * old.left - vec4i(0, 32, 64, 96), vec4i());
  return select(bytes & ~(vec4u(~0u) << (vec4u(kept_bits) % 32u)), bytes, kept_bits >= vec4i(32));
}

// The texts are equally long.
fn are_equal(left: Text, right: Text) -> bool {
  var left_reader = reader_of(left);
  var right_reader = reader_of(right);
  var difference = vec4u();
  while left_reader.left > 0 {
    difference |= next_bytes(&left_reader) ^ next_bytes(&right_reader);
  }
  return all(difference == vec4u());
}

// Returns the place of the first `byte`, or the text's length.
fn first_place(text: Text, byte: u32) -> u32 {
  var reader = reader_of(text);
  for (var at = 0u; at < text.length; at += 16u) {
    let bytes = next_bytes(&reader) ^ vec4u(byte * 0x01010101u);
    // The lowest mark is on the first zero byte.
    let marks = (bytes - 0x01010101u) & ~bytes & vec4u(0x80808080u);
    let places = select(vec4u(16), firstTrailingBit(marks) / 8u + vec4u(0, 4, 8, 12),
                        marks != vec4u());
    let place = min(min(places.x, places.y), min(places.z, places.w));
    if place < 16u { return min(at + place, text.length); }
  }
  return text.length;
}

fn has_nul(text: Text) -> bool {
  return first_place(text, 0u) < text.length;
}

// Returns the place of the last slash, or -1.
fn last_slash(text: Text) -> i32 {
  var at = i32(text.length) - 1;
  while at >= 0 && byte_of(text, u32(at)) != kSlash {
    at--;
  }
  return at;
}

// Returns 1 for ".", 2 for ".." and 0 for any other name.
fn dot_count(name: Text) -> u32 {
  let is_dots = name.length >= 1u && name.length <= 2u && byte_of(name, 0u) == kDot &&
                byte_of(name, name.length - 1u) == kDot;
  return select(0u, name.length, is_dots);
}
