# The kernels that nvcc compiles ahead of time. Those of array ops are compiled at run time instead.

# The toolkit may have been found although its compiler is not on the PATH.
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
if(NOT CMAKE_CUDA_HOST_COMPILER AND NOT DEFINED ENV{CUDAHOSTCXX})
  set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
endif()
if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Machine code for Ampere, Ada and Hopper. The driver compiles the PTX for later GPUs.
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
endif()
if(NOT CMAKE_CUDA_COMPILER_LAUNCHER)
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY None)  # Targets that need it link it by name.
enable_language(CUDA)
# The library was declared before that, and CMake 4 wants to know this of it too.
set_target_properties(breakeven PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")

file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.cu)
add_library(breakeven_kernels OBJECT ${kernel_sources})
target_include_directories(breakeven_kernels PRIVATE src)
# As on the CPU, a product and a sum are fused only where the source says so.
target_compile_options(breakeven_kernels PRIVATE --fmad=false)
# CMake before 3.25.2 cannot ask nvcc for C++20.
set_target_properties(breakeven_kernels PROPERTIES CUDA_STANDARD 17 POSITION_INDEPENDENT_CODE ON)
target_sources(breakeven PRIVATE $<TARGET_OBJECTS:breakeven_kernels>)

include(cmake/interpreter.cmake)
