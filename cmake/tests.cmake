# One GoogleTest program. The kernel suites run again on each older instruction set.

file(GLOB test_sources CONFIGURE_DEPENDS tests/cpp/*.cpp)
add_executable(breakeven_tests ${test_sources})
precompile_headers(breakeven_tests <random> <thread> <gmock/gmock.h> <gtest/gtest.h>)
target_link_libraries(breakeven_tests PRIVATE
  breakeven breakeven_internals GTest::gmock GTest::gtest_main)
if(BREAKEVEN_WITH_CUDA)
  target_link_libraries(breakeven_tests PRIVATE CUDA::cudart_static)
  add_executable(stencil_sweep EXCLUDE_FROM_ALL bench/stencil_sweep.cpp)
  target_link_libraries(stencil_sweep PRIVATE breakeven breakeven_internals CUDA::toolkit)
endif()
# Optimising GoogleTest's macros fully takes longer than it saves.
target_compile_options(breakeven_tests PRIVATE $<$<CONFIG:Release>:-O1>)
# These files compile CUDA kernels for the host, whose compiler does not know `#pragma unroll`.
file(GLOB emulated_sources CONFIGURE_DEPENDS tests/cpp/*_on_host.cpp)
set_source_files_properties(${emulated_sources} PROPERTIES COMPILE_OPTIONS -Wno-unknown-pragmas)
set_source_files_properties(tests/cpp/paths_build_test.cpp tests/cpp/paths_file_test.cpp PROPERTIES
  COMPILE_DEFINITIONS BREAKEVEN_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")

# The browser's build needs Emscripten, so this shows when a change of interface would break it.
add_library(web_sources OBJECT web/src/bindings.cpp web/src/devices/webgpu/browser_driver.cpp)
target_include_directories(web_sources PRIVATE include web/src)
target_link_libraries(web_sources PRIVATE breakeven_internals)
target_compile_options(web_sources PRIVATE -O0)

set(test_cache BREAKEVEN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
# In two halves, which can run side by side.
foreach(half 0 1)
  add_test(NAME all_${half} COMMAND breakeven_tests --gtest_brief=1)
  set_tests_properties(all_${half} PROPERTIES
    ENVIRONMENT "${test_cache};GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=${half}")
endforeach()
foreach(simd baseline avx2)
  add_test(NAME kernels_${simd}
           COMMAND breakeven_tests --gtest_brief=1 --gtest_filter=Kernel*:*/Kernel*)
  set_tests_properties(kernels_${simd} PROPERTIES ENVIRONMENT "${test_cache};BREAKEVEN_SIMD=${simd}")
endforeach()
