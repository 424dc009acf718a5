#include "breakeven/random.hpp"

#include <cstdint>
#include <optional>
#include <string>

#include "arguments.hpp"
#include "array/random/numpy_stream.hpp"
#include "breakeven/errors.hpp"
#include "devices.hpp"
#include "dtypes.hpp"
#include "module.hpp"

namespace breakeven::python {
namespace {

using namespace nb::literals;
using random::Generator;

std::optional<Shape> to_size(std::string_view operation, nb::handle size) {
  if (size.is_none()) return {};
  return to_integers(operation, "size", size);
}

/// The two parameters of a distribution.
struct Parameters {
  Parameters(std::string_view operation, nb::handle first_object, nb::handle second_object)
      : first(to_operand(operation, first_object, first_array)),
        second(to_operand(operation, second_object, second_array)) {}

  std::optional<Array> first_array;
  std::optional<Array> second_array;
  Operand first;
  Operand second;
};

template <auto method>
auto without_parameters(std::string_view operation) {
  return [operation](Generator& self, nb::handle size, nb::handle dtype, nb::handle device) {
    return (self.*method)(to_size(operation, size).value_or(Shape()),
                          to_optional_dtype(operation, dtype).value_or(DType::float64),
                          to_optional_device(operation, device));
  };
}

template <auto method>
auto with_parameters(std::string_view operation) {
  return [operation](Generator& self, nb::handle first, nb::handle second, nb::handle size,
                     nb::handle dtype, nb::handle device) {
    const Parameters parameters(operation, first, second);
    return (self.*method)(parameters.first, parameters.second, to_size(operation, size),
                          to_optional_dtype(operation, dtype).value_or(DType::float64),
                          to_optional_device(operation, device));
  };
}

Array integers(Generator& self, nb::handle low, nb::handle high, nb::handle size, nb::handle dtype,
               nb::handle endpoint, nb::handle device) {
  constexpr std::string_view kOperation = "random.integers";
  const nb::int_ zero(0);
  if (high.is_none()) {
    high = low;
    low = zero;
  }
  Parameters bounds(kOperation, low, high);
  bool includes_high = to_flag(kOperation, "endpoint", endpoint);
  // No `Scalar` holds 2^64 exactly, which ends the range of uint64.
  if (bounds.second.scalar().is_huge_integer() && !includes_high &&
      (high - nb::int_(1)).equal(nb::int_(UINT64_MAX))) {
    bounds.second = UINT64_MAX;
    includes_high = true;
  }
  return self.integers(bounds.first, bounds.second, to_size(kOperation, size),
                       to_optional_dtype(kOperation, dtype).value_or(DType::int64), includes_high,
                       to_optional_device(kOperation, device));
}

nb::tuple state_of(const Generator& generator) {
  const random::State state = generator.state();
  return nb::make_tuple(state.key, state.stream, state.position, state.spawn_count);
}

std::int64_t to_count(std::string_view operation, nb::handle object) {
  const std::int64_t count = to_integer(operation, "the count", object);
  if (count < 0) {
    throw ValueError(message(operation, "the count, " + std::to_string(count) + ", is negative."));
  }
  return count;
}

/// Returns the numbers, and the halves of the state that follows them.
nb::tuple draw_as_numpy(std::uint64_t state_high, std::uint64_t state_low,
                        std::uint64_t increment_high, std::uint64_t increment_low,
                        nb::handle size) {
  using Word = detail::Pcg64::Word;
  detail::Pcg64 generator{Word{state_high} << 64 | state_low,
                          Word{increment_high} << 64 | increment_low};
  const Array numbers = detail::draw_as_numpy(generator, to_integers("random", "size", size));
  generator.skip(static_cast<std::uint64_t>(numbers.size()));
  return nb::make_tuple(numbers, static_cast<std::uint64_t>(generator.state >> 64),
                        static_cast<std::uint64_t>(generator.state));
}

}  // namespace

void bind_random(nb::module_& /*module*/) {
  auto module = nb::borrow<nb::module_>(PyImport_AddModule("breakeven._random_core"));
  if (!module.is_valid()) throw nb::python_error();
  module.def("draw_as_numpy", draw_as_numpy);
  const auto size = "size"_a = nb::none();
  const auto dtype = "dtype"_a = nb::none();
  const auto device = "device"_a = nb::none();
  nb::class_<Generator>(module, "Generator")
      .def("__init__",
           [](Generator* self, std::uint64_t key, std::uint64_t stream, std::uint64_t position,
              std::uint64_t spawn_count) {
             new (self) Generator(random::State{key, stream, position, spawn_count});
           })
      .def("_state", state_of)
      .def("_spawn",
           [](Generator& self, nb::handle count) {
             nb::list states;
             for (const Generator& child : self.spawn(to_count("random.spawn", count))) {
               states.append(state_of(child));
             }
             return states;
           })
      .def(
          "advance",
          [](Generator& self, nb::handle count) {
            self.advance(static_cast<std::uint64_t>(to_count("random.advance", count)));
          },
          "count"_a, "Skips `count` numbers, in constant time.")
      .def("random", without_parameters<&Generator::random>("random.random"), size, dtype,
           nb::kw_only(), device, "Uniform numbers in [0, 1), of float64 or float32.")
      .def("standard_normal",
           without_parameters<&Generator::standard_normal>("random.standard_normal"), size, dtype,
           nb::kw_only(), device, "Normal numbers with mean 0 and standard deviation 1.")
      .def("uniform", with_parameters<&Generator::uniform>("random.uniform"), "low"_a = 0.0,
           "high"_a = 1.0, size, nb::kw_only(), dtype, device,
           "low + (high - low) * random(size). The bounds may be arrays.")
      .def("normal", with_parameters<&Generator::normal>("random.normal"), "loc"_a = 0.0,
           "scale"_a = 1.0, size, nb::kw_only(), dtype, device,
           "loc + scale * standard_normal(size). The parameters may be arrays.")
      .def("integers", integers, "low"_a, "high"_a = nb::none(), size, dtype, "endpoint"_a = false,
           nb::kw_only(), device,
           "Integers in [low, high), or without `high` in [0, low). `endpoint` includes the end.");
}

}  // namespace breakeven::python
