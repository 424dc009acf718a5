#include "elements.hpp"

#include <array>

#include "array/apply.hpp"

namespace breakeven::python {
namespace {

struct Spares {
  std::array<ArrayObject*, 15> objects{};
  std::size_t count = 0;
};

Spares& spares_of(DType dtype) {
  static constinit std::array<Spares, detail::kDTypeCount> all;
  return all[static_cast<std::size_t>(dtype)];
}

}  // namespace

PyObject* new_element_object(const detail::Element& element) {
  Spares& spares = spares_of(element.dtype);
  if (spares.count == 0) return new_array_object(detail::to_array(element));
  ArrayObject* object = spares.objects[--spares.count];
  detail::refill(object->array, element);
  object->weak_references = nullptr;
  return PyObject_Init(&object->head, array_type);
}

bool keep_for_reuse(ArrayObject* object) {
  if (object->array.ndim() != 0) return false;
  Spares& spares = spares_of(object->array.dtype());
  if (spares.count == spares.objects.size() || !detail::can_refill(object->array)) return false;
  spares.objects[spares.count++] = object;
  return true;
}

PyObject* new_result(detail::Op op, std::span<const Operand> operands) {
  const Array* first = operands[0].array();
  if (first == nullptr || first->ndim() == 0) {
    detail::Element element;
    if (detail::try_apply_to_elements(op, operands, element)) return new_element_object(element);
  }
  return new_array_object(detail::apply(op, operands));
}

}  // namespace breakeven::python
