#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "array/portable/scalar_types.hpp"
#include "breakeven/dtype.hpp"

namespace breakeven::detail::cpu {

/// The portable type of a dtype's elements.
template <DType dtype>
using Element = std::tuple_element_t<
    static_cast<std::size_t>(dtype),
    std::tuple<portable::bool_t, portable::int8_t, portable::int16_t, portable::int32_t,
               portable::int64_t, portable::uint8_t, portable::uint16_t, portable::uint32_t,
               portable::uint64_t, portable::float16_t, portable::bfloat16_t, portable::float32_t,
               portable::float64_t, portable::complex64_t, portable::complex128_t>>;

/// Calls `visit.template operator()<dtype>()` for every dtype.
template <class Visitor>
void for_each_dtype(Visitor visit) {
  [&]<std::size_t... index>(std::index_sequence<index...>) {
    (visit.template operator()<static_cast<DType>(index)>(), ...);
  }
  (std::make_index_sequence<kDTypeCount>{});
}

/// Reads an element. A bool from foreign memory may be any byte, so it is never read as a `bool`.
/// Structs are read and written by member, which is the form that compilers vectorise.
template <class T>
T load(const void* elements, std::size_t index) {
  if constexpr (portable::kIsBool<T>) {
    return load<std::uint8_t>(elements, index) != 0;
  } else if constexpr (portable::kIsHalf<T>) {
    return {load<std::uint16_t>(elements, index)};
  } else if constexpr (portable::kIsComplex<T>) {
    using Part = decltype(T::re);
    return {load<Part>(elements, 2 * index), load<Part>(elements, 2 * index + 1)};
  } else {
    return static_cast<const T*>(elements)[index];
  }
}

template <class T>
void store(void* elements, std::size_t index, T value) {
  if constexpr (portable::kIsBool<T>) {
    store(elements, index, static_cast<std::uint8_t>(value));
  } else if constexpr (portable::kIsHalf<T>) {
    store(elements, index, value.bits);
  } else if constexpr (portable::kIsComplex<T>) {
    store(elements, 2 * index, value.re);
    store(elements, 2 * index + 1, value.im);
  } else {
    static_cast<T*>(elements)[index] = value;
  }
}

}  // namespace breakeven::detail::cpu
