# Most of a small file's compile time goes into other libraries' headers, so each target precompiles
# those. Lint runs without them, and so still finds a missing #include.

function(precompile_headers target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <atomic> <cmath> <complex> <filesystem> <functional> <map> <memory> <mutex>
    <optional> <span> <string> <variant> <vector> <fmt/core.h> ${ARGN})
endfunction()
