#pragma once

#include <memory>

#include "paths/search/tasks.hpp"

namespace breakeven::detail::paths::search {

std::unique_ptr<Launcher> make_cuda_launcher(const MarkTask& task, Backend& backend);
std::unique_ptr<Launcher> make_cuda_launcher(const ListTask& task, Backend& backend);

}  // namespace breakeven::detail::paths::search
