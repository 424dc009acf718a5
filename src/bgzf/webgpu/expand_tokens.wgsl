// Turns each block's tokens into its plain bytes, checks their CRC, and gives the verdict.
//
// Ownership: a workgroup builds one BGZF block, a tile at a time, and a thread one word of each
// tile, so long and short matches cost the same. A byte is a literal, a copy from a finished tile,
// or a link to an earlier byte of its own tile.
//
// Speed: bound by the latency of the three loads that lead to a copied byte. A block does not fit
// workgroup memory, so finished tiles are read back from `plain`.
//
// Invariants:
// - Links lead only backwards, whatever the tokens are.
// - Only the block's own bytes change. Its first and last words, and that of its verdict, may be
//   shared with other blocks.

@group(0) @binding(0) var<uniform> launch: Launch;
@group(0) @binding(1) var<storage, read> blocks: array<Block>;
@group(0) @binding(2) var<storage, read> scratch: array<u32>;
@group(0) @binding(3) var<storage, read_write> plain: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> is_bad: array<atomic<u32>>;

const kThreads = 256u;
const kTileBytes = 4u * kThreads;
// A row is the 32 bytes that one word of starts describes.
const kRowsPerThread = kMostBlockBytes / 32u / kThreads + 1u;

struct Place {
  first_word: u32,  // In `plain`. Bytes count from there.
  first_byte: u32,
  end_byte: u32,
  scratch: u32,
}

var<workgroup> tokens_before: array<u32, kThreads * kRowsPerThread>;
// For each byte of the tile its value, or else the complement of the slot of a byte that it equals.
var<workgroup> links: array<atomic<i32>, kTileBytes>;

// Neighbouring threads get neighbouring banks.
fn slot_of(byte: u32) -> u32 {
  return byte % 4u * kThreads + byte % kTileBytes / 4u;
}

fn starts_in(place: Place, row: u32) -> u32 {
  if 32u * row >= place.end_byte { return 0u; }
  return scratch[place.scratch + row];
}

fn index_rows(place: Place, thread: u32) {
  let first = thread * kRowsPerThread;
  var count = 0u;
  for (var row = first; row < first + kRowsPerThread; row++) {
    tokens_before[row] = count;
    count += countOneBits(starts_in(place, row));
  }
  let before = sum_before(count, thread);
  for (var row = first; row < first + kRowsPerThread; row++) {
    tokens_before[row] += before;
  }
  workgroupBarrier();
}

fn token_value(place: Place, index: u32) -> i32 {
  return i32(scratch[place.scratch + kValuesAt + index / 2u] << (~index % 2u * 16u)) >> 16u;
}

// The values of the tokens that give a word's bytes; zero for bytes outside the block.
fn fetch_values(place: Place, word: u32) -> vec4i {
  if 4u * word >= place.end_byte { return vec4i(); }
  let bytes = 4u * word + vec4u(0, 1, 2, 3);
  let counts = tokens_before[word / 8u] +
               countOneBits(vec4u(scratch[place.scratch + word / 8u]) << (~bytes % 32u));
  let indices = max(counts, vec4u(1)) - 1u;
  let values = vec4i(token_value(place, indices.x), token_value(place, indices.y),
                     token_value(place, indices.z), token_value(place, indices.w));
  let is_own = (bytes - place.first_byte) < vec4u(place.end_byte - place.first_byte);
  return select(vec4i(), values, is_own);
}

fn first_link(place: Place, byte: u32, value: i32) -> i32 {
  if value >= 0 { return value; }
  let source = byte + u32(value);
  if source / kTileBytes == byte / kTileBytes { return ~i32(slot_of(source)); }
  return i32((atomicLoad(&plain[place.first_word + source / 4u]) >> (source % 4u * 8u)) & 0xffu);
}

fn publish(own: vec4i, thread: u32) {
  atomicStore(&links[thread], own.x);
  atomicStore(&links[thread + kThreads], own.y);
  atomicStore(&links[thread + 2u * kThreads], own.z);
  atomicStore(&links[thread + 3u * kThreads], own.w);
}

fn next_link(link: i32) -> i32 {
  if link >= 0 { return link; }
  return atomicLoad(&links[~link]);
}

fn next_links(own: vec4i) -> vec4i {
  return vec4i(next_link(own.x), next_link(own.y), next_link(own.z), next_link(own.w));
}

// Publishing how far a thread has come lets others skip ahead, which makes a chain's cost
// logarithmic. Whatever they read, old or new, is true of that byte.
fn expand_word(place: Place, word: u32, values: vec4i, thread: u32) -> u32 {
  var own = vec4i(first_link(place, 4u * word, values.x),
                  first_link(place, 4u * word + 1u, values.y),
                  first_link(place, 4u * word + 2u, values.z),
                  first_link(place, 4u * word + 3u, values.w));
  publish(own, thread);
  workgroupBarrier();
  while (own.x | own.y | own.z | own.w) < 0 {
    own = next_links(next_links(own));
    publish(own, thread);
  }
  return u32(own.x | (own.y << 8u) | (own.z << 16u) | (own.w << 24u));
}

fn store_word(place: Place, word: u32, bytes: u32) {
  let mask = bits_between(word, 8u * place.first_byte, 8u * place.end_byte);
  if mask == ~0u {
    atomicStore(&plain[place.first_word + word], bytes);
  } else if mask != 0u {
    atomicAnd(&plain[place.first_word + word], ~mask);
    atomicOr(&plain[place.first_word + word], bytes);
  }
}

// Tells thread 0 whether the bytes have the CRC.
fn expand(place: Place, crc: u32, thread: u32) -> bool {
  prepare_crc(thread);
  index_rows(place, thread);
  let word_count = max((place.end_byte + 3u) / 4u, 1u);
  var sum = 0u;
  var initial = 0u;
  if thread == 0u { initial = after_zeros(kCrcPreamble, 4u - place.first_byte); }
  var values = fetch_values(place, thread);
  for (var first = 0u; first < word_count; first += kThreads) {
    let word = first + thread;
    let next_values = fetch_values(place, word + kThreads);
    let bytes = expand_word(place, word, values, thread);
    store_word(place, word, bytes);
    if word < word_count { sum = advance_crc(sum) ^ bytes ^ initial; }
    initial = 0u;
    values = next_values;
    storageBarrier();
    workgroupBarrier();
  }
  return join_crcs(sum, word_count, thread) == after_zeros(~crc, 4u * word_count - place.end_byte);
}

@compute @workgroup_size(kThreads)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let block = blocks[launch.first_block + group.x];
  let start = block.plain_offset.x - launch.plain_origin;
  let place =
      Place(start / 4u, start % 4u, start % 4u + block.plain_bytes, group.x * kScratchWords);
  var is_valid = scratch[place.scratch + kIsValidAt] == 1u;
  if is_valid { is_valid = expand(place, block.crc, thread); }
  if thread == 0u {
    let verdict = launch.first_verdict + group.x;
    atomicAnd(&is_bad[verdict / 4u], ~(0xffu << (verdict % 4u * 8u)));
    atomicOr(&is_bad[verdict / 4u], u32(!is_valid) << (verdict % 4u * 8u));
  }
}
