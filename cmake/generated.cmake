# Writes the headers that depend on the build. A file whose text is unchanged keeps its time stamp.

set(generated_directory ${PROJECT_BINARY_DIR}/generated)
configure_file(cmake/config.hpp.in ${generated_directory}/core/config.hpp)

# Kernels are compiled at run time, so the library carries the headers that they include.
function(embed_headers folder)
  file(GLOB embedded_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src ${ARGN})
  set(embedded_rows "")
  foreach(name IN LISTS embedded_headers)
    file(READ src/${name} text)
    string(APPEND embedded_rows "{\"${name}\", R\"be(${text})be\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/${name})
  endforeach()
  file(CONFIGURE OUTPUT ${generated_directory}/${folder}/embedded_headers.inc
       CONTENT "@embedded_rows@" @ONLY)
endfunction()
embed_headers(array/cuda src/array/portable/*.hpp src/array/cuda/*.cuh)
embed_headers(grid/cuda src/core/host_device.hpp src/grid/stencil.hpp src/grid/gpu/pass.hpp
              src/grid/cuda/*.cuh)
file(GLOB_RECURSE shaders CONFIGURE_DEPENDS src/*.wgsl)
embed_headers(devices/webgpu ${shaders})
