// The loops around the functors. simd_kernels.cpp includes this once for each instruction set.

// A step turns the vector at `start` of one or two operands into a vector of results. `usual`
// may be used only where `is_usual` holds, and `general` anywhere.

template <Op op, class T>
struct OpStep {
  using Source = T;
  using Target = T;
  static constexpr hn::ScalableTag<T> kTargetTag{};
  static constexpr bool kIsBinary = row_of(op).arity == 2;
  static constexpr bool kHasSpecialLanes = requires(Vector<T> x) { Simd<op>::is_special(x); };

  static HWY_INLINE bool is_usual([[maybe_unused]] const T* a, [[maybe_unused]] std::size_t start) {
    if constexpr (kHasSpecialLanes) {
      return AllFalse(kTargetTag, Simd<op>::is_special(LoadU(kTargetTag, a + start)));
    }
    return true;
  }

  static HWY_INLINE Vector<T> usual(const T* a, [[maybe_unused]] const T* b, std::size_t start) {
    if constexpr (kIsBinary) {
      return Simd<op>::compute(LoadU(kTargetTag, a + start), LoadU(kTargetTag, b + start));
    } else {
      return Simd<op>::compute(LoadU(kTargetTag, a + start));
    }
  }

  static HWY_INLINE Vector<T> general(const T* a, const T* b, std::size_t start) {
    if constexpr (kHasSpecialLanes) {
      if (HWY_UNLIKELY(!is_usual(a, start))) {
        std::array<T, MaxLanes(kTargetTag)> results;
        mix_in_special(a + start, results.data());
        return LoadU(kTargetTag, results.data());
      }
    }
    return usual(a, b, start);
  }

  static HWY_NOINLINE void mix_in_special(const T* a, T* results) {
    const Vector<T> x = LoadU(kTargetTag, a);
    if constexpr (requires { Simd<op>::special(x); }) {
      StoreU(Simd<op>::special(x), kTargetTag, results);
    } else {
      for (std::size_t lane = 0; lane < MaxLanes(kTargetTag); ++lane) {
        results[lane] = PortableOp<op>::compute(a[lane]);
      }
    }
    const Vector<T> special = LoadU(kTargetTag, results);
    StoreU(IfThenElse(Simd<op>::is_special(x), special, Simd<op>::compute(x)), kTargetTag, results);
  }
};

/// The processor's own conversions between float16 and float32.
template <class From, class To>
struct HalfStep {
  using Source = From;
  using Target = To;
  static constexpr hn::Rebind<To, hn::ScalableTag<float>> kTargetTag{};
  static constexpr bool kIsBinary = false;

  static HWY_INLINE bool is_usual(const From* /*a*/, std::size_t /*start*/) { return true; }

  static HWY_INLINE auto usual(const From* a, const From* /*b*/, std::size_t start) {
    const auto source = LoadU(hn::Rebind<From, hn::ScalableTag<float>>(), a + start);
    if constexpr (sizeof(To) > sizeof(From)) {
      return PromoteTo(kTargetTag, source);
    } else {
      return DemoteTo(kTargetTag, source); } }

 static HWY_INLINE auto general(const From* a, const From* b, std::size_t start) { return usual(a, b, start); }
};

/// Every element goes through the same vector code, so that its place in the run changes no bit.
template <class Step>
void run_steps(const void* first, const void* second, const void* /*third*/, void* results,
               std::size_t count) {
  constexpr std::size_t kLaneCount = MaxLanes(Step::kTargetTag);
  const auto* a = static_cast<const typename Step::Source*>(first);
  const auto* b = static_cast<const typename Step::Source*>(second);
  auto* out = static_cast<typename Step::Target*>(results);

  if (count < kLaneCount) {
    if (count == 0) return;
    std::array<typename Step::Source, kLaneCount> padded_a{};
    std::array<typename Step::Source, kLaneCount> padded_b{};
    std::array<typename Step::Target, kLaneCount> padded_out;
    std::copy_n(a, count, padded_a.data());
    if constexpr (Step::kIsBinary) std::copy_n(b, count, padded_b.data());
    StoreU(Step::general(padded_a.data(), padded_b.data(), 0), Step::kTargetTag, padded_out.data());
    std::copy_n(padded_out.data(), count, out);
    return;
  }

  // The last vector may overlap the one before it, so it is read before anything is written.
  const std::size_t last_start = count - kLaneCount;
  const auto last = Step::general(a, b, last_start);
  for (std::size_t start = 0; start < last_start; start += kLaneCount) {
    // The inner loop has no call for special lanes, so its constants stay in registers.
    for (; start < last_start && Step::is_usual(a, start); start += kLaneCount) {
      StoreU(Step::usual(a, b, start), Step::kTargetTag, out + start);
    }
    if (start < last_start) StoreU(Step::general(a, b, start), Step::kTargetTag, out + start);
  }
  StoreU(last, Step::kTargetTag, out + last_start);
}

template <Op op>
ElementKernel kernel_of([[maybe_unused]] DType dtype) {
  if constexpr (!std::is_base_of_v<NotVectorized, Simd<op>>) {
    if (dtype == DType::float32) return run_steps<OpStep<op, float>>;
    if (dtype == DType::float64) return run_steps<OpStep<op, double>>;
  }
  return nullptr;
}

ElementKernel find_kernel(Op op, DType dtype) {
  if (op == Op::random_word) return random_words;
  if (op == Op::random_integer) return random_integers;
  if (op == Op::random_normal) {
    return dtype == DType::float32 ? random_normals<float> : random_normals<double>;
  }
  static constexpr std::array kFinders{
#define BREAKEVEN_OP(name, ...) &kernel_of<Op::name>,
#include "array/all_ops.inc"
#undef BREAKEVEN_OP
  };
  return kFinders[static_cast<std::size_t>(op)](dtype);
}

ElementKernel find_cast(DType from, DType to) {
  if (from == DType::float16 && to == DType::float32) {
    return run_steps<HalfStep<hwy::float16_t, float>>;
  }
  if (from == DType::float32 && to == DType::float16) {
    return run_steps<HalfStep<float, hwy::float16_t>>;
  }
  return nullptr;
}
