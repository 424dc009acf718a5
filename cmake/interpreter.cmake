# The GPU's interpreter, which NVRTC compiles during the build for each numbered architecture.

set(interpreter_architectures ${CMAKE_CUDA_ARCHITECTURES})
list(FILTER interpreter_architectures INCLUDE REGEX "^[0-9]+(-real)?$")
list(TRANSFORM interpreter_architectures REPLACE "-real" "")
list(REMOVE_DUPLICATES interpreter_architectures)
list(SORT interpreter_architectures COMPARE NATURAL)
if(TARGET CUDA::nvrtc AND NOT CMAKE_CROSSCOMPILING)
  add_executable(compile_interpreter EXCLUDE_FROM_ALL tools/compile_interpreter.cpp)
  target_include_directories(compile_interpreter PRIVATE src)
  target_link_libraries(compile_interpreter PRIVATE CUDA::nvrtc)
else()
  set(interpreter_architectures "")
endif()
if(NOT interpreter_architectures)
  message(STATUS "breakeven: no GPU interpreter; it needs NVRTC and numbered CUDA architectures")
endif()

file(GLOB interpreter_sources CONFIGURE_DEPENDS
  include/breakeven/detail/op_table.inc src/core/host_device.hpp src/array/all_ops.inc src/array/portable/*.hpp
  src/array/cuda/interpreter/*.cuh src/array/cuda/interpreter/command.hpp
  src/devices/cuda/resident/*.cuh src/devices/cuda/resident/mailbox.hpp)
set(interpreter_rows "")
foreach(architecture IN LISTS interpreter_architectures)
  set(image ${generated_directory}/interpreter/sm_${architecture}.inc)
  # NVRTC opens a second library by its bare name.
  add_custom_command(OUTPUT ${image}
    COMMAND ${CMAKE_COMMAND} -E env --modify LD_LIBRARY_PATH=path_list_prepend:${CUDAToolkit_LIBRARY_DIR}
            $<TARGET_FILE:compile_interpreter> ${PROJECT_SOURCE_DIR} ${architecture} ${image}
    DEPENDS compile_interpreter ${interpreter_sources}
    COMMENT "Compiling the interpreter for sm_${architecture}" VERBATIM)
  set_property(SOURCE src/devices/cuda/resident/image.cpp APPEND PROPERTY OBJECT_DEPENDS ${image})
  string(APPEND interpreter_rows "#include \"interpreter/sm_${architecture}.inc\"\n")
endforeach()
file(CONFIGURE OUTPUT ${generated_directory}/interpreter/images.inc CONTENT "@interpreter_rows@" @ONLY)
