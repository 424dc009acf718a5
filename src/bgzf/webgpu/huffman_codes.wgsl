// DEFLATE's canonical Huffman codes. Short codes are looked up in an index. Others are found from
// where the codes of each length end, which needs no subtables.

// An entry says what a code means. Bits 0-5: the width of the code and its extra bits. Bits 8-11:
// that of the code alone. Bits 12-27: the value to which the extra bits are added.
const kWidthMask = 63u;
const kMatchFlag = 1u << 6u;
const kLongFlag = 1u << 7u;  // The code is longer than the index.
const kEndFlag = 1u << 28u;
const kInvalidFlag = 1u << 29u;

const kLongestCode = 15u;
const kCodeSpace = 1u << kLongestCode;

const kLiteralCode = 0u;  // Lengths of matches included.
const kDistanceCode = 1u;
const kLengthCode = 2u;  // The one in which code lengths are sent.

// The symbols of the three codes are numbered in one run.
const kEndSymbol = 256u;
const kFirstDistanceSymbol = 288u;
const kFirstLengthSymbol = 320u;
const kSymbolCount = 339u;

const kLiteralIndexSize = 1024u;
const kDistanceIndexSize = 256u;

var<workgroup> code_index: array<u32, kLiteralIndexSize + kDistanceIndexSize>;
// Each code's entries, by length and then by symbol.
var<workgroup> sorted_entries: array<u32, kSymbolCount>;
// By code and length: the end of its codes, padded to 15 bits; an entry's place less its code.
var<workgroup> code_limits: array<vec4u, 12>;
var<workgroup> code_offsets: array<u32, 48>;

fn make_entry(base: u32, extra_bits: u32) -> u32 {
  return (base << 12u) | extra_bits;
}

fn base_of(entry: u32) -> u32 {
  return (entry >> 12u) & 0xffffu;
}

// The value of the code that `bits` starts with, extra bits included.
fn value_of(entry: u32, bits: u32) -> u32 {
  return base_of(entry) + ((bits & ~(~0u << (entry % 32u))) >> ((entry >> 8u) & 15u));
}

fn literal_meaning(symbol: u32) -> u32 {
  if symbol < kEndSymbol { return make_entry(symbol, 0u); }
  if symbol == kEndSymbol { return kEndFlag; }
  if symbol > 285u { return kInvalidFlag; }
  if symbol == 285u { return make_entry(258u, 0u) | kMatchFlag; }
  let rank = symbol - kEndSymbol - 1u;
  if rank < 4u { return make_entry(3u + rank, 0u) | kMatchFlag; }
  let extra_bits = rank / 4u - 1u;
  return make_entry(3u + ((4u + rank % 4u) << extra_bits), extra_bits) | kMatchFlag;
}

fn distance_meaning(symbol: u32) -> u32 {
  if symbol >= 30u { return kInvalidFlag; }
  if symbol < 2u { return make_entry(1u + symbol, 0u); }
  let extra_bits = symbol / 2u - 1u;
  return make_entry(1u + ((2u + symbol % 2u) << extra_bits), extra_bits);
}

// A length, or how often to repeat the last length (`kMatchFlag`) or zero (`kEndFlag`).
fn length_meaning(symbol: u32) -> u32 {
  if symbol <= kLongestCode { return make_entry(symbol, 0u); }
  if symbol == 16u { return make_entry(3u, 2u) | kMatchFlag; }
  return select(make_entry(11u, 7u), make_entry(3u, 3u), symbol == 17u) | kEndFlag;
}

fn meaning(symbol: u32) -> u32 {
  if symbol < kFirstDistanceSymbol { return literal_meaning(symbol); }
  if symbol < kFirstLengthSymbol { return distance_meaning(symbol - kFirstDistanceSymbol); }
  return length_meaning(symbol - kFirstLengthSymbol);
}

// Finds the entry of the code that `bits` starts with, among the eight lengths from `shortest` on,
// which is 0 or 8. It is `kLongFlag` if the code is longer.
fn search_code(code: u32, shortest: u32, bits: u32) -> u32 {
  // DEFLATE sends a code's top bit first.
  let padded = reverseBits(bits) >> (32u - kLongestCode);
  let row = 4u * code + shortest / 4u;
  let passed = vec4u(vec4u(padded) >= code_limits[row]) +
               vec4u(vec4u(padded) >= code_limits[row + 1u]);
  let length = shortest + passed.x + passed.y + passed.z + passed.w;
  if length == shortest + 8u { return select(kInvalidFlag, kLongFlag, shortest == 0u); }
  return sorted_entries[code_offsets[16u * code + length] + (padded >> (kLongestCode - length))];
}

fn fill_index(code: u32, first: u32, size: u32, thread: u32) {
  for (var bits = thread; bits < size; bits += kThreads) {
    var entry = search_code(code, 0u, bits);
    if entry == kLongFlag { entry = search_code(code, 8u, bits); }
    code_index[first + bits] = select(entry, kLongFlag, (1u << ((entry >> 8u) & 15u)) > size);
  }
}

fn look_up(code: u32, first: u32, size: u32, bits: u32) -> u32 {
  let entry = code_index[first + (bits & (size - 1u))];
  if entry == kLongFlag { return search_code(code, 8u, bits); }
  return entry;
}
