// Undoes the Huffman coding of each block, and makes every check but the CRC.
//
// Ownership: a workgroup takes one BGZF block, a window at a time, and each thread one segment of
// the window. A thread guesses that a token starts at its segment's first bit. A wrong guess soon
// falls into step, so a round or two of corrections gives the true starts and counts. A last pass
// stores the tokens.
//
// Speed: bound by integer instructions, since each token is decoded between two and three times.
// It keeps to the 16 KiB of workgroup memory that every adapter has, and needs no subgroups.
//
// Invariants:
// - Each header and each round takes a step. A block that runs out of them is marked as bad, which
//   leaves it to the CPU, so that no input can keep the GPU for long.
// - Tokens are stored only once their bytes are known to fit the declared size.
// - Valid tokens cover the plain bytes exactly, and no match reaches before them.

@group(0) @binding(0) var<uniform> launch: Launch;
@group(0) @binding(1) var<storage, read> packed: array<u32>;
@group(0) @binding(2) var<storage, read> blocks: array<Block>;
@group(0) @binding(3) var<storage, read_write> scratch: array<atomic<u32>>;

const kThreads = 128u;
// A usual block takes about ten.
const kMostSteps = 4096;
// Odd sizes start the segments in different banks. A shorter one would end before a wrong guess has
// met the right path.
const kFewestSegmentWords = 7u;
const kMostSegmentWords = 17u;
const kWindowWords = kThreads * kMostSegmentWords;
// The last token runs on into these.
const kSpareWords = 2u;

struct Stream {
  first_word: u32,  // In `packed`. Bits count from there.
  end_bit: u32,
  first_byte: u32,  // Of the plain bytes.
  end_byte: u32,
  scratch: u32,
}

const kUnfinished = 0u;
const kFinished = 1u;
const kFailed = 2u;

// Every thread holds the same.
struct Progress {
  outcome: u32,  // Of the present DEFLATE block.
  bit: u32,
  token_count: u32,
  byte: u32,
  steps_left: i32,
}

var<workgroup> window: array<u32, kWindowWords + kSpareWords>;
var<workgroup> least_verdict: atomic<u32>;
var<workgroup> shared_verdict: u32;
var<workgroup> shared_totals: Path;
var<workgroup> has_bad_distance: atomic<u32>;

fn divide_up(count: u32, size: u32) -> u32 {
  return (count + size - 1u) / size;
}

// Fills `filled_count` words of the window: `count` of the stream's, as far as it goes, then zeros.
fn load_window(stream: Stream, first: u32, count: u32, filled_count: u32, thread: u32) {
  workgroupBarrier();
  for (var index = thread; index < filled_count; index += kThreads) {
    var word = 0u;
    if index < count && 32u * (first + index) < stream.end_bit {
      word = packed[stream.first_word + first + index];
    }
    window[index] = word;
  }
  workgroupBarrier();
}

fn peek(bit: u32) -> u32 {
  return funnel(window[bit / 32u], window[bit / 32u + 1u], bit);
}

fn failed() -> Progress {
  return Progress(kFailed, 0u, 0u, 0u, 0);
}

fn stored_byte(stream: Stream, byte: u32) -> u32 {
  return (packed[stream.first_word + byte / 4u] >> (byte % 4u * 8u)) & 0xffu;
}

fn copy_stored(stream: Stream, before: Progress, size: u32, thread: u32) -> Progress {
  let after = Progress(kFinished, before.bit + 8u * size, before.token_count + size,
                       before.byte + size, before.steps_left);
  if after.bit > stream.end_bit || after.byte > stream.end_byte { return failed(); }
  let source = before.bit / 8u - before.token_count;
  let first = (before.token_count & ~1u) + 2u * thread;
  for (var index = first; size != 0u && index < after.token_count; index += 2u * kThreads) {
    if index >= before.token_count && index + 1u < after.token_count {
      atomicStore(&scratch[stream.scratch + kValuesAt + index / 2u],
                  stored_byte(stream, source + index) |
                      (stored_byte(stream, source + index + 1u) << 16u));
    } else {
      let own = max(index, before.token_count);
      store_value(stream, own, stored_byte(stream, source + own));
    }
  }
  for (var row = before.byte / 32u + thread; 32u * row < after.byte; row += kThreads) {
    atomicOr(&scratch[stream.scratch + row], bits_between(row, before.byte, after.byte));
  }
  return after;
}

// Returns to all threads the least of their verdicts.
fn agree(verdict: u32, thread: u32) -> u32 {
  if verdict < 2u * kThreads { atomicMin(&least_verdict, verdict); }
  workgroupBarrier();
  if thread == 0u { shared_verdict = atomicExchange(&least_verdict, 2u * kThreads); }
  return workgroupUniformLoad(&shared_verdict);
}

fn decode_window(stream: Stream, before: Progress, word_count: u32, thread: u32) -> Progress {
  let segment_words = max(divide_up(word_count, kThreads) | 1u, kFewestSegmentWords);
  let segment_count = divide_up(word_count, segment_words);
  let loaded_count = segment_count * segment_words + kSpareWords;
  load_window(stream, before.bit / 32u, loaded_count, loaded_count, thread);
  let origin = before.bit - before.bit % 32u;
  let stop = min(32u * segment_words * min(thread + 1u, segment_count), stream.end_bit - origin);
  var path = follow(max(32u * segment_words * thread, before.bit % 32u), stop);

  // Corrects the paths until each starts where the one before it ends, up to the first that stops
  // or the last of all. Each round settles at least one more.
  var steps_left = before.steps_left;
  var verdict = 0u;
  while verdict % 2u == 0u {
    steps_left--;
    if steps_left < 0 { return failed(); }
    by_thread[thread] = path.end;
    workgroupBarrier();
    let start = by_thread[max(thread, 1u) - 1u];
    let is_wrong = thread > 0u && thread < segment_count && (start & kStopFlags) == 0u &&
                   start != path.start;
    let is_last = (path.end & kStopFlags) != 0u || thread == segment_count - 1u;
    // The least verdict is odd if a last path comes before every wrong one.
    let own = select(2u * kThreads, 2u * thread + u32(!is_wrong), is_wrong || is_last);
    verdict = agree(own, thread);
    if is_wrong && verdict % 2u == 0u { path = correct(path, start, stop); }
  }

  let last = verdict / 2u;
  if thread > last {
    path = Path();
  } else if (path.end & kEndFlag) != 0u {
    path.token_count--;
    path.byte_count--;
  }
  let first_index = before.token_count + sum_before(path.token_count, thread);
  let first_byte = before.byte + sum_before(path.byte_count, thread);
  if thread == last {
    shared_totals =
        Path(0u, path.end, first_index + path.token_count, first_byte + path.byte_count);
  }
  let totals = workgroupUniformLoad(&shared_totals);
  if (totals.end & kInvalidFlag) != 0u || totals.byte_count > stream.end_byte { return failed(); }
  if !write_path(stream, path, first_index, first_byte) { atomicStore(&has_bad_distance, 1u); }
  return Progress(select(kUnfinished, kFinished, (totals.end & kEndFlag) != 0u),
                  origin + (totals.end & ~kStopFlags), totals.token_count, totals.byte_count,
                  steps_left);
}

// Says whether the data is valid, ends in its last byte and gives the declared size.
fn decode(stream: Stream, first_bit: u32, thread: u32) -> bool {
  var progress = Progress(kFinished, first_bit, 0u, stream.first_byte, kMostSteps);
  var has_fixed_codes = false;
  // Work past the end code is wasted. Looking only a little further than the last DEFLATE block was
  // long keeps the waste in proportion when there are many.
  var reach_words = kWindowWords;
  while progress.steps_left > 0 {
    let header = read_header(stream, progress.bit, has_fixed_codes, thread);
    progress.steps_left--;
    progress.bit = header.data_bit;
    progress.outcome = kUnfinished;
    if header.kind == kStored {
      progress = copy_stored(stream, progress, header.stored_bytes, thread);
    } else if header.kind != kInvalid {
      has_fixed_codes = header.kind == kFixed;
      while progress.outcome == kUnfinished && progress.bit < stream.end_bit {
        let words_left = divide_up(stream.end_bit, 32u) - progress.bit / 32u;
        let even_share = divide_up(words_left, divide_up(words_left, kWindowWords));
        progress = decode_window(stream, progress, min(even_share, reach_words), thread);
        reach_words = min(8u * reach_words, kWindowWords);
      }
      reach_words = max((progress.bit - header.data_bit) / 16u, kFewestSegmentWords);
    }
    if progress.outcome != kFinished || progress.bit > stream.end_bit { return false; }
    if header.is_final != 0u {
      return stream.end_bit - progress.bit < 8u && progress.byte == stream.end_byte;
    }
  }
  return false;
}

@compute @workgroup_size(kThreads)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let block = blocks[launch.first_block + group.x];
  let start = block.packed_offset.x - launch.packed_origin;
  let first_byte = block.plain_offset.x % 4u;
  let stream = Stream(start / 4u, 8u * (start % 4u + block.packed_bytes), first_byte,
                      first_byte + block.plain_bytes, group.x * kScratchWords);
  atomicStore(&has_bad_distance, 0u);
  var is_valid = block.packed_bytes <= kMostBlockBytes && block.plain_bytes <= kMostBlockBytes;
  if is_valid {
    for (var row = thread; 32u * row < stream.end_byte; row += kThreads) {
      atomicStore(&scratch[stream.scratch + row], 0u);
    }
    atomicStore(&least_verdict, 2u * kThreads);
    storageBarrier();
    is_valid = decode(stream, 8u * (start % 4u), thread);
  }
  workgroupBarrier();
  if thread == 0u {
    atomicStore(&scratch[stream.scratch + kIsValidAt],
                u32(is_valid && atomicLoad(&has_bad_distance) == 0u));
  }
}
