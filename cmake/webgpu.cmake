# The files that call wgpu-native, and a link by which a build folder's programs find it.

file(GLOB wgpu_sources CONFIGURE_DEPENDS src/devices/webgpu/native/*.cpp)
set_source_files_properties(${wgpu_sources} PROPERTIES
  COMPILE_OPTIONS "-isystem;${WGPU_INCLUDE_DIR}" SKIP_PRECOMPILE_HEADERS ON)

set(wgpu_library libwgpu_native-release${CMAKE_SHARED_LIBRARY_SUFFIX})
if(EXISTS ${WGPU_INCLUDE_DIR}/${wgpu_library})
  file(CREATE_LINK ${WGPU_INCLUDE_DIR}/${wgpu_library} ${PROJECT_BINARY_DIR}/${wgpu_library} SYMBOLIC)
endif()
