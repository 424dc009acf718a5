#include "array/fft/cpu/kernels.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "array/cpu/instruction_set.hpp"
#include "array/fft/cpu/vectors.hpp"
#include "array/fft/cpu/workspace.hpp"

// Threads, vectors and the cache of plans are ours. The new name keeps this configuration apart
// from any other in the process.
#define POCKETFFT_NO_MULTITHREADING
#define POCKETFFT_NO_VECTORS
#define POCKETFFT_CACHE_SIZE 0
#define pocketfft breakeven_pocketfft  // NOLINT(readability-identifier-naming)
#include <pocketfft_hdronly.h>

namespace pocket = pocketfft::detail;

/// pocketfft takes its second buffer from this class in every call, by default with `malloc`.
template <class Vector>
requires(!std::is_floating_point_v<Vector>) class pocket::arr<pocket::cmplx<Vector>> {
 public:
  explicit arr(std::size_t count) : memory_(static_cast<std::int64_t>(count * sizeof(*data()))) {}
  cmplx<Vector>* data() { return memory_.as<cmplx<Vector>>(); }
  cmplx<Vector>& operator[](std::size_t index) { return data()[index]; }

 private:
  breakeven::detail::fft::cpu::Workspace memory_;
};

namespace breakeven::detail::fft::cpu {
namespace {

// Only the forward transform is compiled: swapping real and imaginary parts before and after it
// gives the backward one.
template <class T, int size_bytes>
struct Loops : Vectors<T, size_bytes> {
  using Base = Vectors<T, size_bytes>;
  using Base::kLaneCount;
  using Base::load;
  using Base::store;
  using Vector = typename Base::Vector;
  using Complex = std::complex<T>;
  using Split = pocket::cmplx<Vector>;

  template <bool is_reversed = false>
  static Split load_split(const void* from) {
    constexpr int kFirst = is_reversed ? 2 * kLaneCount - 2 : 0;
    constexpr int kStep = is_reversed ? -2 : 2;
    const Vector low = load(from);
    const Vector high = load(static_cast<const T*>(from) + kLaneCount);
    return {Base::template pick<kFirst, kStep>(low, high),
            Base::template pick<kFirst + 1, kStep>(low, high)};
  }

  static void store_split(const Split& x, void* to) {
    store(Base::template zip<0>(x.r, x.i), to);
    store(Base::template zip<1>(x.r, x.i), static_cast<T*>(to) + kLaneCount);
  }

  [[gnu::always_inline]] static Vector reversed(const Vector& x) {
    return Base::template pick<kLaneCount - 1, -1>(x, x);
  }

  static void gather_columns(const Group<T>& group, Vector* buffer) {
    const int swap = group.is_backward ? 1 : 0;
    const Complex* from = group.source.first;
    std::int64_t step = group.source.step;
    if (group.count < kLaneCount) {
      for (std::int64_t k = 0; k < group.length; ++k) {
        buffer[2 * k] = buffer[2 * k + 1] = Vector{};
        std::memcpy(buffer + 2 * k, from + k * step, group.count * sizeof(Complex));
      }
      from = reinterpret_cast<const Complex*>(buffer);
      step = kLaneCount;
    }
    for (std::int64_t k = 0, length = group.length; k < length; ++k) {
      const Split x = load_split(from + k * step);
      buffer[2 * k + swap] = x.r;
      buffer[2 * k + 1 - swap] = x.i;
    }
  }

  static void scatter_columns(const Group<T>& group, Vector* buffer) {
    const int swap = group.is_backward ? 1 : 0;
    const T scale = group.scale;
    const bool is_full = group.count == kLaneCount;
    Complex* to = is_full ? group.target.first : reinterpret_cast<Complex*>(buffer);
    const std::int64_t step = is_full ? group.target.step : kLaneCount;
    for (std::int64_t k = 0, length = group.length; k < length; ++k) {
      store_split({buffer[2 * k + swap] * scale, buffer[2 * k + 1 - swap] * scale}, to + k * step);
    }
    for (std::int64_t k = 0; !is_full && k < group.length; ++k) {
      std::copy_n(to + k * step, group.count, group.target.first + k * group.target.step);
    }
  }

  // Rows move in squares of numbers, the last of which may overlap the one before it.
  static void gather_rows(const Group<T>& group, Vector* buffer) {
    const int swap = group.is_backward ? 1 : 0;
    const std::int64_t size = 2 * group.length;
    const auto row = [source = group.source, last = group.count - 1](std::int64_t lane) {
      return reinterpret_cast<const T*>(source.line(std::min(lane, last)));
    };
    if (size < kLaneCount) {
      for (int k = 0; k < size; ++k) buffer[k] = Vector{};
      for (int lane = 0; lane < group.count; ++lane) {
        for (int k = 0; k < size; ++k) buffer[k ^ swap][lane] = row(lane)[k];
      }
      return;
    }
    for (std::int64_t next = 0; next < size; next += kLaneCount) {
      const std::int64_t first = std::min(next, size - kLaneCount);
      Vector square[kLaneCount];
#pragma GCC unroll 16
      for (int lane = 0; lane < kLaneCount; ++lane) square[lane] = load(row(lane) + first);
      Base::transpose(square);
#pragma GCC unroll 16
      for (int k = 0; k < kLaneCount; ++k) buffer[first + (k ^ swap)] = square[k];
    }
  }

  static void scatter_rows(const Group<T>& group, const Vector* buffer) {
    const int swap = group.is_backward ? 1 : 0;
    const T scale = group.scale;
    const std::int64_t size = 2 * group.length;
    const std::int64_t count = group.count;
    const auto row = [target = group.target](std::int64_t lane) {
      return reinterpret_cast<T*>(target.line(lane));
    };
    if (size < kLaneCount) {
      for (int lane = 0; lane < count; ++lane) {
        for (int k = 0; k < size; ++k) row(lane)[k] = buffer[k ^ swap][lane] * scale;
      }
      return;
    }
    for (std::int64_t next = 0; next < size; next += kLaneCount) {
      const std::int64_t first = std::min(next, size - kLaneCount);
      Vector square[kLaneCount];
#pragma GCC unroll 16
      for (int k = 0; k < kLaneCount; ++k) square[k] = buffer[first + (k ^ swap)] * scale;
      Base::transpose(square);
#pragma GCC unroll 16
      for (int lane = 0; lane < kLaneCount; ++lane) {
        if (lane < count) store(square[lane], row(lane) + first);
      }
    }
  }

  static void transform(const Group<T>& group) {
    const Workspace memory(group.length * static_cast<std::int64_t>(sizeof(Split)));
    auto* buffer = memory.as<Vector>();
    auto* lines = memory.as<Split>();
    group.source.step == 1 ? gather_rows(group, buffer) : gather_columns(group, buffer);
    static_cast<const pocket::cfftp<T>*>(group.factors)->exec(lines, T(1), true);
    for (std::int64_t k = 1; group.shared_twiddles != nullptr && k < group.length; ++k) {
      const T* own = group.lane_twiddles + 2 * k * kLaneCount;
      const Complex shared = group.shared_twiddles[k];
      lines[k] = lines[k] * (Split(load(own), load(own + kLaneCount)) *
                             pocket::cmplx<T>(shared.real(), shared.imag()));
    }
    group.target.step == 1 ? scatter_rows(group, buffer) : scatter_columns(group, buffer);
  }

  static pocket::cmplx<T> load_one(Complex x) { return {x.real(), x.imag()}; }

  static void multiply(const Complex* source, const Complex* factors, Complex* target,
                       std::int64_t count, bool is_backward) {
    const T sign = is_backward ? -1 : 1;
    std::int64_t k = 0;
    for (; k + kLaneCount <= count; k += kLaneCount) {
      const Split factor = load_split(factors + k);
      store_split(load_split(source + k) * Split(factor.r, factor.i * sign), target + k);
    }
    for (; k < count; ++k) {
      const auto x = load_one(source[k]) * load_one({factors[k].real(), factors[k].imag() * sign});
      target[k] = {x.r, x.i};
    }
  }

  template <class Number>
  static void untangle_pair(Number& low, Number& high, Number twiddle, bool is_backward) {
    const T scale = is_backward ? 1 : 0.5;
    twiddle.i *= T(is_backward ? -1 : 1);
    const Number even = (low + conj(high)) * scale;
    const Number odd = (low - conj(high)) * scale * twiddle;
    low = even + odd;
    high = conj(even - odd);
  }

  static void untangle(const Complex* source, const Complex* twiddles, Complex* target,
                       std::int64_t half, std::int64_t first, std::int64_t last, bool is_backward) {
    std::int64_t k = first;
    for (; k + kLaneCount <= last; k += kLaneCount) {
      const std::int64_t mirror = half - k - (kLaneCount - 1);
      Split low = load_split(source + k);
      Split high = load_split<true>(source + mirror);
      untangle_pair(low, high, load_split(twiddles + k), is_backward);
      store_split(low, target + k);
      store_split({reversed(high.r), reversed(high.i)}, target + mirror);
    }
    for (; k < last; ++k) {
      auto low = load_one(source[k]);
      auto high = load_one(source[half - k]);
      untangle_pair(low, high, load_one(twiddles[k]), is_backward);
      target[k] = {low.r, low.i};
      target[half - k] = {high.r, high.i};
    }
  }
};

template <class T>
std::shared_ptr<const void> factorize(std::int64_t length) {
  return std::make_shared<pocket::cfftp<T>>(static_cast<std::size_t>(length));
}

template <class T>
Kernels<T> choose_kernels() {
  using detail::cpu::InstructionSet;
  using detail::cpu::Vectorized;
#define BREAKEVEN_KERNELS(size_bytes, set)                \
  Kernels<T> {                                            \
    Loops<T, size_bytes>::kLaneCount, factorize<T>,       \
        Vectorized<Loops<T, size_bytes>::transform>::set, \
        Vectorized<Loops<T, size_bytes>::multiply>::set,  \
        Vectorized<Loops<T, size_bytes>::untangle>::set   \
  }
#ifdef __x86_64__
  const InstructionSet chosen = detail::cpu::chosen_instruction_set();
  if (chosen == InstructionSet::avx512) return BREAKEVEN_KERNELS(64, avx512);
  if (chosen == InstructionSet::avx2) return BREAKEVEN_KERNELS(32, avx2);
#endif
  return BREAKEVEN_KERNELS(16, baseline);
#undef BREAKEVEN_KERNELS
}

using RootTables = pocket::sincos_2pibyn<double>;

}  // namespace

template <class T>
const Kernels<T>& kernels() {
  static const Kernels<T> kChosen = choose_kernels<T>();
  return kChosen;
}

template const Kernels<float>& kernels();
template const Kernels<double>& kernels();

Roots::Roots(std::int64_t order)
    : tables_(std::make_shared<RootTables>(static_cast<std::size_t>(order))) {}

std::complex<double> Roots::operator[](std::int64_t power) const {
  const auto& tables = *static_cast<const RootTables*>(tables_.get());
  const auto root = tables[static_cast<std::size_t>(power)];
  return {root.r, -root.i};
}

double factored_cost(std::int64_t length) {
  return pocket::util::cost_guess(static_cast<std::size_t>(length));
}

}  // namespace breakeven::detail::fft::cpu
