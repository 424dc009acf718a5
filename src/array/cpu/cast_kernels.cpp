#include <array>
#include <cstddef>
#include <type_traits>

#include "array/cpu/element_types.hpp"
#include "array/cpu/instruction_set.hpp"
#include "array/cpu/kernels.hpp"
#include "array/cpu/simd_kernels.hpp"

namespace breakeven::detail::cpu {
namespace {

template <class From, class To>
void cast_loop(const void* a, const void* /*b*/, const void* /*c*/, void* out, std::size_t count) {
  BREAKEVEN_INDEPENDENT_ITERATIONS
  for (std::size_t i = 0; i < count; ++i) store(out, i, portable::cast<To>(load<From>(a, i)));
}

/// A loop, because `memcpy` took twenty times as long at some alignments on an AMD processor.
template <std::size_t size_bytes>
void keep_bits(const void* a, const void* /*b*/, const void* /*c*/, void* out, std::size_t count) {
  BREAKEVEN_INDEPENDENT_ITERATIONS
  for (std::size_t i = 0; i < count * size_bytes; ++i) store(out, i, load<std::byte>(a, i));
}

constexpr bool is_integer(DType dtype) {
  return kind_of(dtype) == DTypeKind::signed_integer ||
         kind_of(dtype) == DTypeKind::unsigned_integer;
}

/// Copies per instruction set cost build time, so the rare pairs go without.
constexpr bool is_common(DType from, DType to) {
  const auto is_plain = [](DType dtype) { return dtype == DType::bool_ || is_integer(dtype); };
  const auto is_float = [](DType dtype) {
    return dtype == DType::float32 || dtype == DType::float64;
  };
  return is_float(from) || is_float(to) || (is_plain(from) && is_plain(to));
}

template <DType from, DType to>
ElementKernel cast_kernel(InstructionSet set) {
  using From = Element<from>;
  using To = Element<to>;
  if constexpr (from == to || (is_integer(from) && is_integer(to) && sizeof(From) == sizeof(To))) {
    return Vectorized<keep_bits<sizeof(To)>>::choose(set);
  } else if constexpr (!is_common(from, to)) {
    return cast_loop<From, To>;
  } else if constexpr (is_integer(to) && kind_of(from) != DTypeKind::real) {
    // The target's sign changes no bit, so both signs share a loop.
    using Unsigned = std::conditional_t<portable::kIsComplex<From>, To, portable::Bits<To>>;
    return Vectorized<cast_loop<From, Unsigned>>::choose(set);
  } else {
    const ElementKernel faster = find_simd_cast(set, from, to);
    return faster != nullptr ? faster : Vectorized<cast_loop<From, To>>::choose(set);
  }
}

using CastTable = std::array<std::array<ElementKernel, kDTypeCount>, kDTypeCount>;

CastTable make_casts(InstructionSet set) {
  CastTable casts{};
  for_each_dtype([&]<DType from>() {
    auto& row = casts[static_cast<std::size_t>(from)];
    for_each_dtype(
        [&]<DType to>() { row[static_cast<std::size_t>(to)] = cast_kernel<from, to>(set); });
  });
  return casts;
}

}  // namespace

ElementKernel find_cast(DType from, DType to) {
  static const CastTable casts = make_casts(chosen_instruction_set());
  return casts[static_cast<std::size_t>(from)][static_cast<std::size_t>(to)];
}

}  // namespace breakeven::detail::cpu
