#pragma once

#include <nanobind/nanobind.h>

namespace breakeven::python {

void bind_choose(nanobind::module_& module);

}  // namespace breakeven::python
