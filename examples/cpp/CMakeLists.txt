cmake_minimum_required(VERSION 3.25)
project(layer LANGUAGES CXX)

find_package(breakeven 0.1 REQUIRED)

add_executable(layer layer.cpp)
target_link_libraries(layer PRIVATE breakeven::breakeven)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "Later GPUs compile its PTX")
  enable_language(CUDA)
  set_source_files_properties(collatz.cpp PROPERTIES LANGUAGE CUDA)
  set(CMAKE_CUDA_STANDARD 20)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)  # It does not know that nvcc has C++20.
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
endif()
add_executable(collatz collatz.cpp)
target_link_libraries(collatz PRIVATE breakeven::breakeven)
