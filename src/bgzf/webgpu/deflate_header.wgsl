// Reads the header of a DEFLATE block (RFC 1951, 3.2.3 to 3.2.7) and builds its codes. One thread
// reads, and all fill the index.

const kStored = 0u;
const kFixed = 1u;
const kDynamic = 2u;
const kInvalid = 3u;

struct Header {
  kind: u32,
  is_final: u32,
  data_bit: u32,
  stored_bytes: u32,
}

var<workgroup> shared_header: Header;

// 31 bits of alignment, 74 before the lengths, at most 7 for each of 316, and a look ahead.
const kHeaderWords = 76u;
// The rest of the window holds, by code and length, a count of symbols and later the place of the
// first; and by symbol, its rank among those of its length, above four bits for that length.
const kCountsAt = kHeaderWords;
const kRanksAt = kCountsAt + 48u;

fn count_at(symbol: u32, length: u32) -> u32 {
  let code = u32(symbol >= kFirstDistanceSymbol) + u32(symbol >= kFirstLengthSymbol);
  return kCountsAt + 16u * code + length;
}

// Symbols come in order.
fn add_symbol(symbol: u32, length: u32) {
  let rank = window[count_at(symbol, length)];
  window[count_at(symbol, length)] = rank + 1u;
  window[kRanksAt + symbol] = (rank << 4u) | length;
}

// Says whether the symbols make a code. zlib allows gaps only if no code is over one bit.
fn finish_code(code: u32, first_symbol: u32) -> bool {
  var limit = 0u;
  var place = first_symbol;
  code_limits[4u * code].x = 0u;
  for (var length = 1u; length <= kLongestCode; length++) {
    let at = 16u * code + length;
    let count = window[kCountsAt + at];
    window[kCountsAt + at] = place;
    code_offsets[at] = place - (limit >> (kLongestCode - length));
    limit += count << (kLongestCode - length);
    code_limits[at / 4u][at % 4u] = limit;
    place += count;
  }
  let may_have_gaps = code != kLengthCode && limit == code_limits[4u * code].y;
  return limit == kCodeSpace || (limit < kCodeSpace && may_have_gaps);
}

fn sort_symbol(symbol: u32) {
  let ranked = window[kRanksAt + symbol];
  let length = ranked & 15u;
  if length != 0u {
    sorted_entries[window[count_at(symbol, length)] + (ranked >> 4u)] =
        meaning(symbol) + ((length << 8u) | length);
  }
}

fn add_fixed_symbols() {
  for (var symbol = 0u; symbol < kFirstLengthSymbol; symbol++) {
    let length = 8u + u32(symbol >= 144u) - 2u * u32(symbol >= 256u) + u32(symbol >= 280u);
    add_symbol(symbol, select(length, 5u, symbol >= kFirstDistanceSymbol));
  }
}

fn read_length_code(bit: u32, sent_count: u32) -> bool {
  for (var symbol = 0u; symbol < 19u; symbol++) {
    // They come in the order 16, 17, 18, 0, 8, 7, 9, 6, 10 and so on, outwards.
    let outwards = select(19u - 2u * symbol, 2u * symbol - 12u, symbol >= 8u);
    let turn = select(select(outwards, 3u, symbol == 0u), symbol - 16u, symbol >= 16u);
    if turn < sent_count { add_symbol(kFirstLengthSymbol + symbol, peek(bit + 3u * turn) & 7u); }
  }
  if !finish_code(kLengthCode, kFirstLengthSymbol) { return false; }
  for (var symbol = kFirstLengthSymbol; symbol < kSymbolCount; symbol++) {
    sort_symbol(symbol);
  }
  return true;
}

// Returns the bit after the codes' description, or 0 if that is bad.
fn add_dynamic_symbols(first_bit: u32) -> u32 {
  let counts = peek(first_bit);
  let literal_count = 257u + (counts & 31u);
  let distance_count = 1u + ((counts >> 5u) & 31u);
  let sent_count = 4u + ((counts >> 10u) & 15u);
  if literal_count > 286u || distance_count > 30u { return 0u; }
  if !read_length_code(first_bit + 14u, sent_count) { return 0u; }

  var bit = first_bit + 14u + 3u * sent_count;
  let count = literal_count + distance_count;
  var length = 0u;
  var run_end = 0u;
  for (var index = 0u; index < count;) {
    if index == run_end {
      let bits = peek(bit);
      let entry = search_code(kLengthCode, 0u, bits);
      bit += entry & kWidthMask;
      let is_repeat = (entry & (kMatchFlag | kEndFlag)) != 0u;
      run_end += select(1u, value_of(entry, bits), is_repeat);
      if run_end > count || (index == 0u && (entry & kMatchFlag) != 0u) { return 0u; }
      if (entry & kMatchFlag) == 0u { length = select(base_of(entry), 0u, is_repeat); }
    }
    add_symbol(index + select(0u, kFirstDistanceSymbol - literal_count, index >= literal_count),
               length);
    index = select(index + 1u, run_end, length == 0u);
  }
  return select(0u, bit, (window[kRanksAt + kEndSymbol] & 15u) != 0u);
}

fn needs_codes(kind: u32, has_fixed_codes: bool) -> bool {
  return kind == kDynamic || (kind == kFixed && !has_fixed_codes);
}

// Bits count from the start of the window.
fn parse_header(bit: u32, has_fixed_codes: bool) -> Header {
  let bits = peek(bit);
  var header = Header((bits >> 1u) & 3u, bits & 1u, bit + 3u, 0u);
  var is_valid = true;
  if header.kind == kStored {
    let size_bit = (header.data_bit + 7u) & ~7u;
    let sizes = peek(size_bit);
    header.data_bit = size_bit + 32u;
    header.stored_bytes = sizes & 0xffffu;
    is_valid = header.stored_bytes == (~sizes >> 16u);
  } else if needs_codes(header.kind, has_fixed_codes) {
    if header.kind == kFixed {
      add_fixed_symbols();
    } else {
      header.data_bit = add_dynamic_symbols(header.data_bit);
    }
    is_valid = header.data_bit != 0u && finish_code(kLiteralCode, 0u) &&
               finish_code(kDistanceCode, kFirstDistanceSymbol);
  }
  if !is_valid { header.kind = kInvalid; }
  return header;
}

// The caller checks that the header, and any stored bytes, end in the stream.
fn read_header(stream: Stream, bit: u32, has_fixed_codes: bool, thread: u32) -> Header {
  load_window(stream, bit / 32u, kHeaderWords, kRanksAt + kSymbolCount, thread);
  if thread == 0u { shared_header = parse_header(bit % 32u, has_fixed_codes); }
  var header = workgroupUniformLoad(&shared_header);
  header.data_bit += bit - bit % 32u;
  if needs_codes(header.kind, has_fixed_codes) {
    for (var symbol = thread; symbol < kFirstLengthSymbol; symbol += kThreads) {
      sort_symbol(symbol);
    }
    workgroupBarrier();
    fill_index(kLiteralCode, 0u, kLiteralIndexSize, thread);
    fill_index(kDistanceCode, kLiteralIndexSize, kDistanceIndexSize, thread);
  }
  return header;
}
