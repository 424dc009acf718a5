# BREAKEVEN_SANITIZE=address or thread instruments every target. It needs Clang.

if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
  message(FATAL_ERROR "BREAKEVEN_SANITIZE needs Clang, not ${CMAKE_CXX_COMPILER_ID}. Set CXX.")
elseif(BREAKEVEN_SANITIZE STREQUAL address)
  set(sanitizers -fsanitize=address,undefined)
  # Calls in place of inline checks build much faster.
  add_compile_options(-fsanitize-address-outline-instrumentation -D_GLIBCXX_ASSERTIONS)
elseif(BREAKEVEN_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "BREAKEVEN_SANITIZE must be address or thread, not ${BREAKEVEN_SANITIZE}.")
endif()
add_compile_options(${sanitizers} -O1 -gline-tables-only -fno-omit-frame-pointer)
# Instrumented loops cannot be vectorised, and a time stamp in a precompiled header defeats ccache.
add_compile_options(-Wno-pass-failed "SHELL:-Xclang -fno-pch-timestamp")
add_link_options(${sanitizers})

# The emulator of warps switches stacks, which the sanitizers cannot follow. Its kernels are checked.
set_source_files_properties(tests/cpp/warp_emulator.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS -fno-sanitize=all COMPILE_DEFINITIONS BREAKEVEN_SANITIZED)
