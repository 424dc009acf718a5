cmake_minimum_required(VERSION 3.25)
project(breakeven VERSION 0.1.0 LANGUAGES CXX)

option(BREAKEVEN_CUDA "Build the CUDA device if the toolkit is found" ON)
option(BREAKEVEN_WEBGPU "Build the WebGPU device" ON)
option(BREAKEVEN_PYTHON "Build the Python module" OFF)
option(BREAKEVEN_TESTS "Build the C++ tests" OFF)
set(BREAKEVEN_SANITIZE "" CACHE STRING "Instrument the build: address (with UBSan) or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(BREAKEVEN_CCACHE ccache)
if(BREAKEVEN_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Paths inside the build folder are hashed as relative ones, so that build folders share hits.
  # The sloppiness is what ccache asks for to work with precompiled headers.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${CMAKE_BINARY_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros ${BREAKEVEN_CCACHE})
endif()

if(EMSCRIPTEN)
  include(cmake/web.cmake)
  return()
endif()

include(cmake/dependencies.cmake)
include(cmake/generated.cmake)
include(cmake/precompiled.cmake)
if(BREAKEVEN_SANITIZE)
  include(cmake/sanitizers.cmake)
endif()

# What every target that sees the headers under src/ is compiled with.
add_library(breakeven_internals INTERFACE)
target_include_directories(breakeven_internals INTERFACE src ${generated_directory})
target_compile_definitions(breakeven_internals INTERFACE XXH_INLINE_ALL)
# fmt/core.h compiles faster than fmt/format.h, but new versions keep `format` out of it.
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  target_compile_definitions(breakeven_internals INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
# Contracting a * b + c would make results differ between devices and instruction sets.
target_compile_options(breakeven_internals INTERFACE
  -Wall -Wextra -ffp-contract=off -fno-math-errno -fno-trapping-math)
target_link_libraries(breakeven_internals INTERFACE
  highway::highway sleef::sleef png::headers archive::headers xxhash::headers fmt::fmt
  nlohmann_json::nlohmann_json deflate::deflate ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "^src/cli/")
if(NOT BREAKEVEN_WITH_CUDA)
  list(FILTER library_sources EXCLUDE REGEX "/cuda/")
endif()
if(NOT BREAKEVEN_WITH_WEBGPU)
  list(FILTER library_sources EXCLUDE REGEX "/webgpu/")
endif()

add_library(breakeven SHARED ${library_sources})
add_library(breakeven::breakeven ALIAS breakeven)
# Without optimisation, g++ 12 refuses the constants that Highway gives some AVX-512 instructions.
set_source_files_properties(src/array/cpu/simd_kernels.cpp src/paths/cpu/search.cpp PROPERTIES
  COMPILE_OPTIONS $<$<NOT:$<CONFIG:Release>>:-O2> SKIP_PRECOMPILE_HEADERS ON)
# The folder has other libraries' headers too, so only the file that needs it sees it.
set_source_files_properties(src/array/fft/cpu/kernels.cpp PROPERTIES
  COMPILE_OPTIONS "-isystem;${POCKETFFT_INCLUDE_DIR};-Wno-psabi" SKIP_PRECOMPILE_HEADERS ON)
# The file name of OpenBLAS, and what the names of its functions start with.
set_source_files_properties(src/array/cpu/blas.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS
  "BREAKEVEN_BLAS_LIBRARY=\"${BREAKEVEN_BLAS_LIBRARY}\";BREAKEVEN_BLAS_PREFIX=\"${BREAKEVEN_BLAS_PREFIX}\"")
precompile_headers(breakeven)
target_compile_features(breakeven PUBLIC cxx_std_20)
target_include_directories(breakeven PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(breakeven PRIVATE $<BUILD_INTERFACE:breakeven_internals>)
# Without this, g++ copies Highway's tables to the stack for every vector that it partitions.
set_source_files_properties(src/array/sorting/cpu/quicksort.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-fmerge-all-constants" SKIP_PRECOMPILE_HEADERS ON)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # Highway's NEON target assumes the AES extension, and g++ inlines its vectors only into code that
  # does too. We call nothing that needs it, so the kernels run on processors without it.
  set(highway_sources src/array/cpu/simd_kernels.cpp src/array/sorting/cpu/quicksort.cpp
      src/grid/cpu/row_kernels.cpp src/paths/cpu/search.cpp)
  set_property(SOURCE ${highway_sources} APPEND PROPERTY COMPILE_OPTIONS -march=armv8-a+crypto)
  set_property(SOURCE ${highway_sources} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endif()
if(NOT APPLE)
  # Calls within the library are direct and may be inlined, which small ops depend on.
  target_compile_options(breakeven PRIVATE -fno-semantic-interposition)
  target_link_options(breakeven PRIVATE LINKER:-Bsymbolic-functions
    LINKER:--exclude-libs,libdeflate.a:libz.a)
endif()
if(BREAKEVEN_WITH_CUDA)
  include(cmake/cuda.cmake)
  target_link_libraries(breakeven PRIVATE $<BUILD_INTERFACE:CUDA::cudart_static>)
  # Other libraries in the process bring their own CUDA runtime, which must not mix with ours.
  target_link_options(breakeven PRIVATE LINKER:--exclude-libs,libcudart_static.a)
endif()
if(BREAKEVEN_WITH_WEBGPU)
  include(cmake/webgpu.cmake)
endif()

file(GLOB program_sources CONFIGURE_DEPENDS src/cli/*.cpp)
if(SKBUILD)
  add_library(breakeven_program MODULE ${program_sources})  # See src/cli/wheel/launcher.cpp.
else()
  add_executable(breakeven_program ${program_sources})
  set_target_properties(breakeven_program PROPERTIES OUTPUT_NAME breakeven)
endif()
precompile_headers(breakeven_program)
target_link_libraries(breakeven_program PRIVATE breakeven breakeven_internals CLI11::CLI11 gif::gif)

if(BREAKEVEN_TESTS)
  enable_testing()
  include(cmake/tests.cmake)
endif()
if(BREAKEVEN_TESTS AND BREAKEVEN_SANITIZE STREQUAL address)
  include(cmake/fuzz.cmake)
endif()
if(BREAKEVEN_PYTHON)
  include(cmake/python.cmake)
endif()

# How a binary names its own folder in a search path.
if(APPLE)
  set(origin @loader_path)
else()
  set(origin $ORIGIN)
endif()
if(SKBUILD)
  include(cmake/wheel.cmake)
else()
  include(cmake/install.cmake)
endif()
