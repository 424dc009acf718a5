# One libFuzzer program for each reader of files, in the build that has AddressSanitizer.

# Only the readers report their coverage, as that would slow the tests of everything else.
set(reader_sources ${library_sources})
list(FILTER reader_sources INCLUDE REGEX "^src/(bgzf/|paths/|array/npy)")
# This is -fsanitize=fuzzer-no-link, in a form that can share the precompiled header.
set_property(SOURCE ${reader_sources} APPEND PROPERTY COMPILE_OPTIONS
  -fsanitize-coverage=inline-8bit-counters,indirect-calls,trace-cmp,pc-table)

function(add_fuzzer reader)
  add_executable(fuzz_${reader} tests/fuzz/${reader}_fuzzer.cpp tests/fuzz/fuzzer.cpp ${ARGN})
  target_include_directories(fuzz_${reader} PRIVATE tests/cpp)
  target_link_libraries(fuzz_${reader} PRIVATE breakeven breakeven_internals GTest::gmock)
  target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
  target_precompile_headers(fuzz_${reader} REUSE_FROM breakeven_tests)
endfunction()
add_fuzzer(bgzf)
add_fuzzer(gzi)
add_fuzzer(npy)
add_fuzzer(index tests/cpp/lookup_kernel_on_host.cpp tests/cpp/warp_emulator.cpp)
