// The hash function of hash.hpp. A number of 64 bits is its low half, then its high half.

fn add_wide(left: vec2u, right: vec2u) -> vec2u {
  let low = left.x + right.x;
  return vec2u(low, left.y + right.y + u32(low < left.x));
}

fn subtract_wide(left: vec2u, right: vec2u) -> vec2u {
  return vec2u(left.x - right.x, left.y - right.y - u32(left.x < right.x));
}

fn is_less_wide(left: vec2u, right: vec2u) -> bool {
  return left.y < right.y || (left.y == right.y && left.x < right.x);
}

fn full_product(left: u32, right: u32) -> vec2u {
  let lower = (left >> 16u) * (right & 0xffffu) + (((left & 0xffffu) * (right & 0xffffu)) >> 16u);
  let upper = (left & 0xffffu) * (right >> 16u) + (lower & 0xffffu);
  return vec2u(left * right, (left >> 16u) * (right >> 16u) + (lower >> 16u) + (upper >> 16u));
}

fn multiply_wide(left: vec2u, right: vec2u) -> vec2u {
  return full_product(left.x, right.x) + vec2u(0u, left.x * right.y + left.y * right.x);
}

fn mix_bits(bits: vec2u) -> vec2u {
  let first = multiply_wide(vec2u(bits.x ^ bits.y, bits.y), vec2u(0x7f4a7c15u, 0x9e3779b9u));
  let shifted = vec2u((first.x >> 29u) | (first.y << 3u), first.y >> 29u);
  let second = multiply_wide(first ^ shifted, vec2u(0x1ce4e5b9u, 0xbf58476du));
  return vec2u(second.x ^ second.y, second.y);
}

fn word_key(word: u32) -> u32 {
  if word < 4u * kSentKeyUnits { return launch.keys[word / 4u][word % 4u]; }
  return mix_bits(add_wide(launch.mixed_seed, vec2u(word + 1u, 0u))).x;
}

fn unit_keys(unit: u32) -> vec4u {
  if unit < kSentKeyUnits { return launch.keys[unit]; }
  let word = 4u * unit;
  return vec4u(word_key(word), word_key(word + 1u), word_key(word + 2u), word_key(word + 3u));
}

fn sum_of_path(path: Text) -> vec2u {
  var reader = reader_of(path);
  var sum = vec2u();
  for (var unit = 0u; reader.left > 0; unit++) {
    let words = next_bytes(&reader);
    let keys = unit_keys(unit);
    sum = add_wide(sum, add_wide(full_product(words.x, keys.x), full_product(words.y, keys.y)));
    sum = add_wide(sum, add_wide(full_product(words.z, keys.z), full_product(words.w, keys.w)));
  }
  return sum;
}

// What a byte, or a name, adds to the sum of a path in which it starts at `position`.
fn sum_of_byte(position: u32, byte: u32) -> vec2u {
  return full_product(byte << (position % 4u * 8u), word_key(position / 4u));
}

fn sum_of_name(position: u32, name: Text) -> vec2u {
  var sum = vec2u();
  for (var at = 0u; at < name.length; at++) {
    sum = add_wide(sum, sum_of_byte(position + at, byte_of(name, at)));
  }
  return sum;
}

struct Probe {
  bucket: u32,
  tag: u32,
}

fn probe_for(sum: vec2u) -> Probe {
  let hash = mix_bits(sum);
  return Probe(full_product(hash.y, launch.bucket_count).y, max(hash.x & 0xffffu, 1u));
}
