// The random ops on vectors. simd_kernels.cpp includes this once for each instruction set.

using Words = Vector<std::uint64_t>;
constexpr hn::ScalableTag<std::uint64_t> kWordTag{};
constexpr std::size_t kWordLaneCount = MaxLanes(kWordTag);

/// One Philox state in each lane. Its numbers are the lanes' low halves; the rest is ignored.
struct PhiloxState {
  HWY_INLINE void start(Words block, Words stream) {
    a = block;
    b = hn::ShiftRight<32>(block);
    c = stream;
    d = hn::ShiftRight<32>(stream);
  }

  HWY_INLINE void mix(Words first_key, Words second_key) {
    const hn::ScalableTag<std::uint32_t> tag;
    const Words first = MulEven(BitCast(tag, a), Set(tag, portable::kPhiloxFirstFactor));
    const Words second = MulEven(BitCast(tag, c), Set(tag, portable::kPhiloxSecondFactor));
    // Shuffles get the high halves without the ports that multiply.
    a = Xor(BitCast(kWordTag, Shuffle2301(BitCast(tag, second))), Xor(b, first_key));
    b = second;
    c = Xor(BitCast(kWordTag, Shuffle2301(BitCast(tag, first))), Xor(d, second_key));
    d = first;
  }

  static HWY_INLINE Words join(Words low, Words high) {
    return Or(And(low, Set(kWordTag, UINT32_MAX)), hn::ShiftLeft<32>(high));
  }
  [[nodiscard]] HWY_INLINE Words even_word() const { return join(a, b); }
  [[nodiscard]] HWY_INLINE Words odd_word() const { return join(c, d); }

  Words a, b, c, d;
};

/// Each round waits for the one before it, so several states at once take hardly longer than one.
template <std::size_t count>
HWY_INLINE void philox(std::array<PhiloxState, count>& states, Words key) {
  Words second_key = hn::ShiftRight<32>(key);
  HWY_UNROLL(1)  // Copies of the round would run out of registers.
  for (int round = 0; round < portable::kPhiloxRoundCount; ++round) {
    for (PhiloxState& state : states) state.mix(key, second_key);
    key = Add(key, Set(kWordTag, portable::kPhiloxFirstKeyStep));
    second_key = Add(second_key, Set(kWordTag, portable::kPhiloxSecondKeyStep));
  }
}

/// Says whether the operands ask for one stream's words in order. `count` is whole vectors.
HWY_INLINE bool are_consecutive(const std::uint64_t* positions, const std::uint64_t* streams,
                                const std::uint64_t* keys, std::size_t count) {
  Words expected = Iota(kWordTag, positions[0]);
  Words differences = Zero(kWordTag);
  for (std::size_t start = 0; start < count; start += kWordLaneCount) {
    const Words of_stream = Xor(LoadU(kWordTag, streams + start), Set(kWordTag, streams[0]));
    const Words of_key = Xor(LoadU(kWordTag, keys + start), Set(kWordTag, keys[0]));
    const Words of_position = Xor(LoadU(kWordTag, positions + start), expected);
    differences = Or(differences, Or(of_position, Or(of_stream, of_key)));
    expected = Add(expected, Set(kWordTag, kWordLaneCount));
  }
  return positions[0] + count > positions[0] && AllTrue(kWordTag, Eq(differences, Zero(kWordTag)));
}

void random_words(const void* a, const void* b, const void* c, void* results, std::size_t count) {
  const auto* positions = static_cast<const std::uint64_t*>(a);
  const auto* streams = static_cast<const std::uint64_t*>(b);
  const auto* keys = static_cast<const std::uint64_t*>(c);
  auto* out = static_cast<std::uint64_t*>(results);
  const auto compute_one = [&](std::size_t index) HWY_ATTR {
    out[index] = portable::random_word(positions[index], streams[index], keys[index]);
  };
  std::size_t done = 0;
  if (count > 0 && positions[0] % 2 != 0) compute_one(done++);

  // Words in order use both halves of each block.
  constexpr std::size_t kStateCount = HWY_TARGET == HWY_AVX2 ? 3 : 4;
  constexpr std::size_t kStep = 2 * kStateCount * kWordLaneCount;
  const std::size_t paired_count = (count - done) / kStep * kStep;
  if (paired_count > 0 && positions[done] % 2 == 0 &&
      are_consecutive(positions + done, streams + done, keys + done, paired_count)) {
    Words blocks = Iota(kWordTag, positions[done] / 2);
    const Words stream = Set(kWordTag, streams[done]);
    const Words key = Set(kWordTag, keys[done]);
    for (const std::size_t last = done + paired_count; done < last;) {
      std::array<PhiloxState, kStateCount> states;
      for (PhiloxState& state : states) {
        state.start(blocks, stream);
        blocks = Add(blocks, Set(kWordTag, kWordLaneCount));
      }
      philox(states, key);
      for (const PhiloxState& state : states) {
        StoreInterleaved2(state.even_word(), state.odd_word(), kWordTag, out + done);
        done += 2 * kWordLaneCount;
      }
    }
  }
  for (; done + kWordLaneCount <= count; done += kWordLaneCount) {
    const Words position = LoadU(kWordTag, positions + done);
    std::array<PhiloxState, 1> states;
    states[0].start(hn::ShiftRight<1>(position), LoadU(kWordTag, streams + done));
    philox(states, LoadU(kWordTag, keys + done));
    const auto is_odd = TestBit(position, Set(kWordTag, 1));
    StoreU(IfThenElse(is_odd, states[0].odd_word(), states[0].even_word()), kWordTag, out + done);
  }
  for (; done < count; ++done) compute_one(done);
}

void random_integers(const void* a, const void* b, const void* c, void* results, std::size_t count) {
  const auto* words = static_cast<const std::uint64_t*>(a);
  const auto* extras = static_cast<const std::uint64_t*>(b);
  const auto* limits = static_cast<const std::uint64_t*>(c);
  auto* out = static_cast<std::uint64_t*>(results);
  const hn::ScalableTag<std::uint32_t> tag;
  std::size_t done = 0;
  for (; done + kWordLaneCount <= count; done += kWordLaneCount) {
    const Words limit = LoadU(kWordTag, limits + done);
    if (!AllTrue(kWordTag, Eq(hn::ShiftRight<32>(limit), Zero(kWordTag)))) break;
    // Each half of the word times limit + 1, which may need 33 bits.
    const Words low = And(LoadU(kWordTag, words + done), Set(kWordTag, UINT32_MAX));
    const Words high = hn::ShiftRight<32>(LoadU(kWordTag, words + done));
    const Words of_low = Add(MulEven(BitCast(tag, low), BitCast(tag, limit)), low);
    const Words of_high = Add(MulEven(BitCast(tag, high), BitCast(tag, limit)), high);
    StoreU(hn::ShiftRight<32>(Add(of_high, hn::ShiftRight<32>(of_low))), kWordTag, out + done);
  }
  for (; done < count; ++done) {
    out[done] = portable::random_integer(words[done], extras[done], limits[done]);
  }
}

/// The tails take five times as long as the centre and hold 15% of the words, so they are gathered.
template <class T>
HWY_FLATTEN void random_normals(const void* a, const void* /*b*/, const void* /*c*/, void* results,
                                std::size_t count) {
  constexpr std::size_t kBatchLength = 512;
  std::array<T, kBatchLength> tails;
  std::array<std::uint32_t, kBatchLength> places;
  for (std::size_t first = 0; first < count; first += kBatchLength) {
    const T* words = static_cast<const T*>(a) + first;
    T* out = static_cast<T*>(results) + first;
    const std::size_t length = std::min(kBatchLength, count - first);
    std::size_t tail_count = 0;
    for (std::uint32_t index = 0; index < length; ++index) {
      places[tail_count] = index;
      tail_count += portable::is_in_tail(words[index]) ? 1 : 0;
    }
    for (std::size_t index = 0; index < tail_count; ++index) tails[index] = words[places[index]];
    BREAKEVEN_INDEPENDENT_ITERATIONS
    for (std::size_t index = 0; index < length; ++index) {
      out[index] = portable::central_normal(words[index]);
    }
    for (T& tail : std::span(tails).first(tail_count)) tail = portable::tail_normal(tail);
    for (std::size_t index = 0; index < tail_count; ++index) out[places[index]] = tails[index];
  }
}
