#include "inflate_kernel_cases.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <random>

#include "inflate_kernel_writer.hpp"

namespace breakeven::test {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Lengths = DeflateWriter::Lengths;
using Writer = DeflateWriter;

constexpr std::size_t kMostBytes = 65536;

InflateCase valid(const std::string& name, const Writer& writer) {
  return {name, writer.packed, writer.plain};
}

InflateCase invalid(const std::string& name, const Writer& writer) {
  return {name, writer.packed, writer.plain, false};
}

Lengths code_of(std::initializer_list<std::pair<int, int>> lengths, int symbol_count = 258) {
  Lengths code(symbol_count);
  for (const auto& [symbol, length] : lengths) code[symbol] = length;
  return code;
}

/// A complete code of `used_count` random symbols, `needed` among them.
Lengths random_code(std::mt19937& engine, int symbol_count, std::size_t used_count, int needed) {
  Lengths code{1, 1};
  const unsigned depth_bias = engine() % 4;
  while (code.size() < used_count) {
    const std::size_t leaf = engine() % 4 < depth_bias ? code.size() - 1 : engine() % code.size();
    if (code[leaf] < 15) code.push_back(++code[leaf]);
  }
  const int needed_length = code[engine() % code.size()];
  code.resize(symbol_count);
  std::shuffle(code.begin(), code.end(), engine);
  std::swap(code[needed], *std::find(code.begin(), code.end(), needed_length));
  return code;
}

/// Sends `lengths` with repeats where it can.
Writer::LengthSymbols with_repeats(const Lengths& lengths) {
  Writer::LengthSymbols symbols;
  for (std::size_t index = 0, run = 0; index < lengths.size(); index += run) {
    const int length = lengths[index];
    run = 1;
    while (index + run < lengths.size() && lengths[index + run] == length && run < 138) ++run;
    if (run >= 3 && index > 0 && lengths[index - 1] == length) {
      run = std::min<std::size_t>(run, 6);
      symbols.emplace_back(16, run - 3);
    } else if (run >= 3 && length == 0) {
      symbols.emplace_back(run < 11 ? 17 : 18, run < 11 ? run - 3 : run - 11);
    } else {
      run = 1;
      symbols.emplace_back(length, 0);
    }
  }
  return symbols;
}

void write_random_block(std::mt19937& engine, bool is_final, std::size_t size, Writer& writer) {
  const unsigned type = engine() % 6;
  if (type == 0) {
    Bytes bytes(size);
    for (std::uint8_t& byte : bytes) byte = engine();
    writer.stored(is_final, bytes);
    return;
  }
  Lengths literals(286, 1);
  Lengths distances(30, 1);
  if (type == 1) {
    writer.fixed(is_final);
  } else {
    literals = random_code(engine, 286, 2 + engine() % 285, 256);
    distances = random_code(engine, 30, 2 + engine() % 29, 0);
    Lengths both = literals;
    both.insert(both.end(), distances.begin(), distances.end());
    writer.dynamic(is_final, literals, distances, with_repeats(both),
                   engine() % 2 == 0
                       ? Lengths{1, 3, 4, 4, 5, 5, 6, 6, 6, 6, 6, 7, 7, 7, 7, 7, 7, 5, 5}
                       : Lengths{5, 5, 5, 5, 5, 5, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4});
  }
  const std::size_t end = writer.plain.size() + size;
  for (std::size_t attempt = 0; attempt < 2 * size && writer.plain.size() < end; ++attempt) {
    const int symbol = static_cast<int>(engine() % 286);
    const int distance = static_cast<int>(engine() % 30);
    const unsigned extra = engine();
    if (literals[symbol] == 0 || symbol == 256) continue;
    if (symbol < 256) {
      writer.literal(symbol);
    } else if (distances[distance] != 0 &&
               std::cmp_less_equal(Writer::distance_of(distance, extra), writer.plain.size()) &&
               writer.plain.size() + Writer::length_of(symbol - 257, extra) <= end) {
      writer.match(symbol - 257, distance, extra);
    }
  }
  writer.end();
}

InflateCase random_case(std::mt19937& engine, std::size_t most_bytes) {
  Writer writer;
  for (unsigned left = 1 + engine() % 4; left > 0; --left) {
    write_random_block(engine, left == 1, engine() % (most_bytes - writer.plain.size()), writer);
  }
  return valid("random", writer);
}

/// Bytes of an alphabet, with copies of up to `longest_copy` among them.
Bytes random_data(std::mt19937& engine, std::size_t size, unsigned alphabet,
                  unsigned longest_copy) {
  Bytes data;
  while (data.size() < size) {
    data.push_back(engine() % (1 + engine() % alphabet));
    if (longest_copy == 0 || engine() % 3 != 0) continue;
    const std::size_t distance = 1 + engine() % std::min(data.size(), 1ul << engine() % 16);
    for (unsigned left = engine() % longest_copy; left > 0; --left) {
      data.push_back(data[data.size() - distance]);
    }
  }
  data.resize(size);
  return data;
}

Bytes deflate_with_zlib(Bytes plain, int level, int memory_level, int strategy) {
  z_stream stream{};
  deflateInit2(&stream, level, Z_DEFLATED, -15, memory_level, strategy);
  Bytes packed(2 * kMostBytes);
  stream.next_in = plain.data();
  stream.avail_in = plain.size();
  stream.next_out = packed.data();
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

Bytes deflate_with_libdeflate(const Bytes& plain, int level) {
  libdeflate_compressor* compressor = libdeflate_alloc_compressor(level);
  Bytes packed(2 * kMostBytes);
  packed.resize(libdeflate_deflate_compress(compressor, plain.data(), plain.size(), packed.data(),
                                            packed.size()));
  libdeflate_free_compressor(compressor);
  return packed;
}

void add_code_cases(std::vector<InflateCase>& cases) {
  const Lengths usual = code_of({{'a', 1}, {256, 2}, {257, 2}});
  const auto add = [&](const char* name, bool is_valid, const Lengths& literals,
                       const Lengths& distances, const Writer::LengthSymbols& symbols = {}) {
    const Writer writer = Writer().dynamic(true, literals, distances, symbols).literal('a').end();
    cases.push_back({name, writer.packed, writer.plain, is_valid});
  };
  add("no distance code", true, usual, {0});
  add("one distance code of two bits", false, usual, {2});
  add("incomplete distances", false, usual, {1, 2});
  add("over-subscribed distances", false, usual, {1, 1, 15});
  add("incomplete literals", false, code_of({{'a', 1}, {256, 2}}), {1});
  add("over-subscribed literals", false, code_of({{'a', 1}, {256, 1}, {257, 15}}), {1});
  add("far over-subscribed literals", false, Lengths(286, 1), {1});
  add("no end code", false, code_of({{'a', 1}, {'b', 1}}), {1});
  for (const int count : {286, 287, 288}) {
    add("literal count", count == 286, code_of({{'a', 1}, {256, 1}}, count), {1});
  }
  for (const int count : {30, 31, 32}) add("distance count", count == 30, usual, Lengths(count));
  add("repeat into the distances", true, usual, {2, 2, 2, 2},
      {{18, 86}, {1, 0}, {18, 127}, {18, 9}, {2, 0}, {16, 2}});
  add("repeat past the end", false, usual, {2, 2, 2, 2},
      {{18, 86}, {1, 0}, {18, 127}, {18, 9}, {2, 0}, {16, 3}});
  add("zeros past the end", false, usual, {0, 0},
      {{18, 86}, {1, 0}, {18, 127}, {18, 9}, {2, 0}, {2, 0}, {17, 0}});
  add("repeat of nothing", false, usual, {0},
      {{16, 0}, {18, 83}, {1, 0}, {18, 127}, {18, 9}, {2, 0}, {2, 0}, {0, 0}});

  const auto with_length_code = [&](const Lengths& code) {
    return Writer().dynamic(true, usual, {0}, {}, code).literal('a').end();
  };
  const auto one_distance = [&] { return Writer().dynamic(true, usual, {1}).literal('a'); };
  const auto only_end = [&](int bits) {
    return Writer().dynamic(true, code_of({{256, bits}}), {0});
  };
  cases.insert(
      cases.end(),
      {
          valid("small length code", with_length_code(code_of({{0, 1}, {1, 2}, {2, 2}}, 19))),
          invalid("incomplete length code",
                  with_length_code(code_of({{0, 1}, {1, 2}, {2, 3}}, 19))),
          invalid("over-subscribed length code",
                  with_length_code(code_of({{0, 1}, {1, 2}, {2, 2}, {3, 7}}, 19))),
          invalid("one length code", with_length_code(code_of({{0, 1}}, 19))),
          invalid("no length code", with_length_code(Lengths(19))),
          valid("one distance code", one_distance().match(0, 0).end()),
          invalid("the unused distance code", one_distance().symbol(257).bits(1, 1).end()),
          invalid("match without a distance code",
                  Writer().dynamic(true, usual, {0}).literal('a').match(0, 0).end()),
          valid("only the end code", only_end(1).end()),
          invalid("only an end code of two bits", only_end(2).end()),
          invalid("the unused literal code", only_end(1).bits(1, 1).end()),
      });
}

}  // namespace

std::optional<Bytes> inflate_with_zlib(const Bytes& packed) {
  z_stream stream{};
  inflateInit2(&stream, -15);
  Bytes plain(kMostBytes);
  stream.next_in = const_cast<std::uint8_t*>(packed.data());
  stream.avail_in = packed.size();
  stream.next_out = plain.data();
  stream.avail_out = plain.size();
  const bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_in == 0;
  plain.resize(stream.total_out);
  inflateEnd(&stream);
  return is_whole ? std::optional(plain) : std::nullopt;
}

std::vector<InflateCase> edge_cases() {
  const auto start = [] { return Writer().fixed(true).literal('a', 40); };
  const auto far = [](int size) { return Writer().stored(false, Bytes(size, 7)).fixed(true); };
  Writer full = Writer().fixed(true).literal(1).literal(2).literal(3).literal(4);
  while (full.plain.size() < kMostBytes) full.match(28, 2);
  std::vector<InflateCase> cases{
      valid("empty fixed", Writer().fixed(true).end()),
      valid("empty stored", Writer().stored(true, {})),
      valid("largest stored", Writer().stored(true, Bytes(65505, 9))),
      valid("full block", Writer(full).end()),
      valid("258 by extra bits", start().match(27, 0, 31).end()),
      valid("match from the first byte", start().match(0, 10, 7).end()),
      valid("farthest match", far(32768).match(28, 29, 8191).end()),
      valid("fixed code after a dynamic one", Writer()
                                                  .fixed(false)
                                                  .end()
                                                  .dynamic(false, code_of({{256, 1}}), {0})
                                                  .end()
                                                  .stored(false, {1})
                                                  .fixed(true)
                                                  .literal(200)
                                                  .end()),
      invalid("no data", Writer()),
      invalid("block type 3", Writer().bits(7, 3).bits(0, 7)),
      invalid("no final block", Writer().fixed(false).literal('a').end()),
      invalid("no end", start()),
      invalid("a byte after the end", start().end().bits(0, 8)),
      invalid("wrong complement", Writer().stored(true, {1, 2, 3}, 0x100)),
      invalid("too large for a block", Writer(full).literal(5).end()),
      invalid("match before the start", Writer().fixed(true).match(0, 6).end()),
      invalid("match just before the start", start().match(0, 10, 8).end()),
      invalid("match far before the start", far(32767).match(28, 29, 8191).end()),
      invalid("symbol 286", start().symbol(286).end()),
      invalid("symbol 287", start().symbol(287).end()),
      invalid("distance symbol 30", far(40000).match(0, 30).end()),
      invalid("distance symbol 31", far(40000).match(0, 31).end()),
  };
  add_code_cases(cases);
  for (const Writer& writer : {Writer(start()).match(9, 3).end(), Writer().stored(true, Bytes(40)),
                               Writer().fixed(true).literal(0).end()}) {
    cases.push_back(invalid("wrong CRC", writer));
    cases.back().crc_error = 0x80000000;
    cases.push_back(invalid("declared too long", writer));
    cases.back().plain.push_back(0);
    cases.push_back(invalid("declared too short", writer));
    cases.back().plain.pop_back();
    for (InflateCase cut = invalid("cut short", writer); cut.packed.size() > 1;) {
      cut.packed.pop_back();
      cases.push_back(cut);
    }
  }
  for (int size = 1; size < 40; ++size) {
    cases.push_back(valid("short", Writer().fixed(true).literal(size, size).end()));
  }
  return cases;
}

std::vector<InflateCase> laborious_cases() {
  Writer fixed, dynamic, stored, chain, widest;
  for (int block = 0; block < 1000; ++block) {
    fixed.fixed(false).literal(block % 256).end();
    stored.stored(false, Bytes(block % 3, block));
  }
  for (int block = 0; block < 200; ++block) {
    const Lengths literals = code_of({{block, 1}, {256, 1}});
    dynamic.dynamic(false, literals, {0}).literal(block).end();
  }
  chain.fixed(false).literal(1).literal(2).literal(3);
  while (chain.plain.size() + 3 <= kMostBytes) chain.match(0, 2);

  // Lengths 1, 2, ... 15, 15, with the longest for the symbols that have most extra bits.
  Lengths literals(286), distances(30);
  for (int length = 1; length <= 15; ++length) {
    literals[length == 14 ? 256 : length == 15 ? 281 : length] = distances[length] = length;
  }
  literals[282] = distances[28] = 15;
  widest.stored(false, Bytes(24576, 3)).dynamic(false, literals, distances);
  for (unsigned index = 0; index < 250; ++index) widest.match(24, 28, index * 33);

  const auto finish = [](Writer writer) { return writer.fixed(true).end(); };
  return {
      valid("many fixed blocks", finish(fixed)),
      valid("many dynamic blocks", finish(dynamic)),
      valid("many stored blocks", finish(stored)),
      valid("longest chain of matches", finish(chain.end())),
      valid("tokens of 48 bits", finish(widest.end())),
      valid("never in step", Writer().fixed(true).literal(255, 40000).end()),
      valid("tokens of one bit",
            Writer().dynamic(true, code_of({{0, 1}, {256, 1}}), {0}).literal(0, kMostBytes).end()),
  };
}

std::vector<InflateCase> compressed_cases() {
  std::mt19937 engine(1);
  std::vector<InflateCase> cases;
  for (const auto& [alphabet, longest_copy] : {std::pair{256, 0}, {4, 0}, {90, 12}, {3, 600}}) {
    const auto data = [&, alphabet = alphabet, longest_copy = longest_copy] {
      return random_data(engine, 65280 - engine() % 3000, alphabet, longest_copy);
    };
    for (const int strategy : {Z_DEFAULT_STRATEGY, Z_HUFFMAN_ONLY, Z_RLE, Z_FIXED}) {
      const Bytes plain = data();
      const int memory_level = strategy == Z_RLE ? 3 : 8;
      cases.push_back({"zlib", deflate_with_zlib(plain, 4, memory_level, strategy), plain});
    }
    for (const int level : {1, 6}) {
      const Bytes plain = data();
      cases.push_back({"libdeflate", deflate_with_libdeflate(plain, level), plain});
    }
  }
  return cases;
}

std::vector<InflateCase> random_cases(unsigned seed, int count) {
  std::mt19937 engine(seed);
  std::vector<InflateCase> cases;
  while (std::ssize(cases) < count) {
    InflateCase one = random_case(engine, engine() % 8 == 0 ? kMostBytes : 3000);
    if (one.packed.size() <= kMostBytes) cases.push_back(std::move(one));
  }
  return cases;
}

std::vector<InflateCase> mutated_cases(unsigned seed, int count) {
  std::mt19937 engine(seed);
  std::vector<InflateCase> cases;
  while (std::ssize(cases) < count) {
    const std::size_t size = engine() % 30 == 0 ? 40000 : 1500;
    InflateCase original = random_case(engine, size);
    if (engine() % 2 == 0) {
      original.plain = random_data(engine, 1 + engine() % size, 1 + engine() % 256, engine() % 40);
      original.packed = deflate_with_zlib(original.plain, 4, 1 + engine() % 8, Z_DEFAULT_STRATEGY);
    }
    if (original.packed.size() >= kMostBytes) continue;
    for (int copy = 0; copy < 10; ++copy) {
      InflateCase& one = cases.emplace_back(original);
      Bytes& packed = one.packed;
      // Half of the damage goes to the first header.
      const std::size_t place = engine() % std::min(packed.size(), copy % 2 ? kMostBytes : 60);
      const unsigned kind = engine() % 8;
      if (kind == 0) packed.resize(place);
      if (kind == 1) packed.erase(packed.begin() + place);
      if (kind == 2) packed.insert(packed.begin() + place, engine());
      if (kind == 3) packed[place] = engine();
      if (kind > 3) packed[place] ^= 1 << engine() % 8;
      const std::optional<Bytes> plain = inflate_with_zlib(packed);
      one.name = "mutated";
      one.is_valid = plain.has_value();
      if (plain) one.plain = *plain;
    }
  }
  return cases;
}

}  // namespace breakeven::test
