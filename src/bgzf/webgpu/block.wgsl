// What all the BGZF shaders share. They keep the counts of shifts below 32 themselves, since a
// larger one that reaches a Vulkan driver is undefined.

// As in block.hpp. An offset is its low half, then its high half.
struct Block {
  packed_offset: vec2u,
  plain_offset: vec2u,
  header_bytes: u32,
  packed_bytes: u32,
  plain_bytes: u32,
  crc: u32,
}

// The 32 bits from `bit` modulo 32 on, of two words that follow each other.
fn funnel(low: u32, high: u32, bit: u32) -> u32 {
  return (low >> (bit % 32u)) | ((high << 1u) << (~bit % 32u));
}

// The bits of word `word` that lie in [first_bit, end_bit).
fn bits_between(word: u32, first_bit: u32, end_bit: u32) -> u32 {
  let first = max(first_bit, 32u * word);
  let end = min(end_bit, 32u * word + 32u);
  return select(0u, (~0u >> (32u - (end - first))) << (first % 32u), first < end);
}
