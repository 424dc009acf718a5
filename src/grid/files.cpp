#include "array/npy.hpp"
#include "breakeven/grid.hpp"

namespace breakeven::grid {

Array load(const std::filesystem::path& path) { return detail::read_npy("grid.load", path); }

void save(const std::filesystem::path& path, const Array& grid) {
  detail::write_npy("grid.save", path, grid);
}

}  // namespace breakeven::grid
