// The loops over `Lanes`. row_kernels.cpp includes this once for each instruction set.

/// Transposes a square of `Lanes::kCount` vectors.
template <class T>
HWY_INLINE void transpose(const T* from, std::int64_t from_stride, T* to, std::int64_t to_stride) {
  using L = Lanes<T>;
  typename L::Vector rows[L::kCount];
#pragma GCC unroll 16
  for (int row = 0; row < L::kCount; ++row) rows[row] = L::load(from + row * from_stride);
  if constexpr (L::kCount > 1) {
#pragma GCC unroll 4
    for (int done = 1; done < L::kCount; done *= 2) {
      typename L::Vector next[L::kCount];
#pragma GCC unroll 8
      for (int pair = 0; pair < L::kCount / 2; ++pair) {
        next[pair] = L::evens(rows[2 * pair], rows[2 * pair + 1]);
        next[pair + L::kCount / 2] = L::odds(rows[2 * pair], rows[2 * pair + 1]);
      }
#pragma GCC unroll 16
      for (int row = 0; row < L::kCount; ++row) rows[row] = next[row];
    }
  }
#pragma GCC unroll 16
  for (int row = 0; row < L::kCount; ++row) L::store(rows[row], to + row * to_stride);
}

template <class T, bool folds>
void reorder(const void* source, void* target, std::int64_t vector_count) {
  constexpr int kLaneCount = Lanes<T>::kCount;
  const auto* from = static_cast<const T*>(source);
  auto* to = static_cast<T*>(target);
  if (vector_count < kLaneCount) {
    for (std::int64_t vector = 0; vector < vector_count; ++vector) {
      for (int lane = 0; lane < kLaneCount; ++lane) {
        const std::int64_t cell = lane * vector_count + vector;
        const std::int64_t place = vector * kLaneCount + lane;
        to[folds ? place : cell] = from[folds ? cell : place];
      }
    }
    return;
  }
  for (std::int64_t next = 0; next < vector_count; next += kLaneCount) {
    const std::int64_t first = std::min(next, vector_count - kLaneCount);
    if constexpr (folds) {
      transpose(from + first, vector_count, to + first * kLaneCount, kLaneCount);
    } else {
      transpose(from + first * kLaneCount, kLaneCount, to + first, vector_count);
    }
  }
}

/// One vector of each of the rows that are computed at once.
template <class T, bool has_nine_points>
struct Column {
  using L = Lanes<T>;
  using Vector = typename L::Vector;
  static constexpr int kHeight = L::kRowsAtOnce;

  HWY_INLINE Column(T* const* rows, std::int64_t offset) {
    Vector north = L::load(rows[0] + offset);
    Vector middle = L::load(rows[1] + offset);
#pragma GCC unroll 4
    for (int row = 0; row < kHeight; ++row) {
      const Vector south = L::load(rows[row + 2] + offset);
      center[row] = middle;
      vertical[row] = north + south;
      share[row] = has_nine_points ? vertical[row] + middle : middle;
      north = middle;
      middle = south;
    }
  }

  /// Makes the first or last column the neighbour of the other.
  HWY_INLINE void rotate(int distance) {
#pragma GCC unroll 4
    for (int row = 0; row < kHeight; ++row) share[row] = L::rotate(share[row], distance);
  }

  Vector center[kHeight];
  Vector vertical[kHeight];
  Vector share[kHeight];  ///< What it adds to the sums of the columns beside it.
};

template <class L, bool clamps, class Vector>
HWY_INLINE Vector next_state(Vector center, Vector sum, Vector keep, Vector spread) {
  const Vector result = L::fma(spread, sum, keep * center);
  return clamps ? L::clamp(result) : result;
}

template <class T, bool has_nine_points, bool clamps, bool is_half>
void step(char* const* block, std::int64_t vector_count, const Stencil& stencil) {
  using L = Lanes<T>;
  using C = Column<T, has_nine_points>;
  const auto keep = L::repeat(static_cast<T>(stencil.keep));
  const auto spread = L::repeat(static_cast<T>(stencil.spread));
  const std::int64_t last = (vector_count - 1) * L::kCount;

  for (int top = 0; top < kBlockRows; top += C::kHeight) {
    T* rows[C::kHeight + 2];
#pragma GCC unroll 6
    for (int row = 0; row < C::kHeight + 2; ++row) {
      rows[row] = reinterpret_cast<T*>(block[top + row]);
    }
    const auto compute = [&](const C& west, const C& middle, const C& east,
                             std::int64_t offset) __attribute__((always_inline)) {
#pragma GCC unroll 4
      for (int row = 0; row < C::kHeight; ++row) {
        const auto sum = middle.vertical[row] + (west.share[row] + east.share[row]);
        auto result = next_state<L, clamps>(middle.center[row], sum, keep, spread);
        if constexpr (is_half) result = L::round_to_half(result);
        L::store(result, rows[row] + offset);
      }
    };
    C west(rows, last);
    west.rotate(-1);
    C middle(rows, 0);
    C beyond = middle;
    beyond.rotate(1);
    std::int64_t offset = 0;
    // In pairs, each column stays in the registers that it was loaded into.
    for (; offset + L::kCount < last; offset += 2 * L::kCount) {
      const C east(rows, offset + L::kCount);
      compute(west, middle, east, offset);
      const C further(rows, offset + 2 * L::kCount);
      compute(middle, east, further, offset + L::kCount);
      west = east;
      middle = further;
    }
    if (offset < last) {
      const C east(rows, last);
      compute(west, middle, east, offset);
      west = middle;
      middle = east;
    }
    compute(west, middle, beyond, last);
  }
}

/// `at(row, shift)` loads from one of three rows, `shift` cells to the east.
template <class L, bool has_nine_points, bool clamps, class T, class Loader>
HWY_INLINE void step_cells(const Loader& at, T keep, T spread, T* target) {
  const auto share = [&](int shift) __attribute__((always_inline)) {
    return has_nine_points ? (at(0, shift) + at(2, shift)) + at(1, shift) : at(1, shift);
  };
  const auto sum = (at(0, 0) + at(2, 0)) + (share(-1) + share(1));
  L::store(next_state<L, clamps>(at(1, 0), sum, L::repeat(keep), L::repeat(spread)), target);
}

template <class T, bool has_nine_points, bool clamps>
void step_plain(const char* const* sources, char* target, const Stencil& stencil) {
  using L = Lanes<T>;
  const T* const rows[] = {reinterpret_cast<const T*>(sources[0]), reinterpret_cast<const T*>(sources[1]),
                           reinterpret_cast<const T*>(sources[2])};
  T* results = reinterpret_cast<T*>(target);
  const auto keep = static_cast<T>(stencil.keep);
  const auto spread = static_cast<T>(stencil.spread);
  const std::int64_t last = stencil.x.length - 1;
  const std::int64_t before = cell_at(stencil.x, -1);
  const std::int64_t after = cell_at(stencil.x, last + 1);
  const auto step_one = [&](std::int64_t x) __attribute__((always_inline)) {
    const auto at = [&](int row, int shift) __attribute__((always_inline)) {
      const std::int64_t column = x + shift < 0 ? before : (x + shift > last ? after : x + shift);
      return column < 0 ? static_cast<T>(stencil.edge_value) : rows[row][column];
    };
    step_cells<OneLane<T>, has_nine_points, clamps>(at, keep, spread, results + x);
  };
  const auto step_vector = [&](std::int64_t x) __attribute__((always_inline)) {
    const auto at = [&](int row, int shift)
                        __attribute__((always_inline)) { return L::load(rows[row] + x + shift); };
    step_cells<L, has_nine_points, clamps>(at, keep, spread, results + x);
  };

  if (last <= L::kCount) {
    for (std::int64_t x = 0; x <= last; ++x) step_one(x);
    return;
  }
  step_one(0);
  step_vector(1);
  // Stores that straddle two cache lines are slow.
  const auto phase = reinterpret_cast<std::uintptr_t>(results) / sizeof(T) % L::kCount;
  for (auto x = L::kCount - static_cast<std::int64_t>(phase); x + L::kCount < last; x += L::kCount) {
    step_vector(x);
  }
  step_vector(last - L::kCount);
  step_one(last);
}

template <class T, bool has_nine_points, bool is_half>
RowKernels kernels_of() {
  return {Lanes<T>::kCount,
          reorder<T, true>,
          reorder<T, false>,
          {step<T, has_nine_points, false, is_half>, step<T, has_nine_points, true, is_half>},
          {step_plain<T, has_nine_points, false>, step_plain<T, has_nine_points, true>}};
}

template <class T, bool is_half>
RowKernels kernels_of(bool has_nine_points) {
  return has_nine_points ? kernels_of<T, true, is_half>() : kernels_of<T, false, is_half>();
}

inline RowKernels find_kernels(const Stencil& stencil) {
  if (stencil.type == CellType::float64) return kernels_of<double, false>(stencil.has_nine_points);
  return stencil.type == CellType::float32 ? kernels_of<float, false>(stencil.has_nine_points)
                                           : kernels_of<float, true>(stencil.has_nine_points);
}
