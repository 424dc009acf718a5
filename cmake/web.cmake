# The site that `./dev web` builds with Emscripten. Its module has the part of the library that
# web/src/bindings.cpp needs. A file under web/src replaces the one at the same path under src.

set(BREAKEVEN_WITH_CUDA OFF)
set(BREAKEVEN_WITH_WEBGPU ${BREAKEVEN_WEBGPU})
set(CMAKE_CXX_FLAGS_RELEASE -DNDEBUG)
include(cmake/generated.cmake)
include(cmake/precompiled.cmake)

# These serve as headers alone. They are linked into a folder of their own, because the host's C
# library stands beside them.
set(borrowed_directory ${PROJECT_BINARY_DIR}/borrowed)
file(MAKE_DIRECTORY ${borrowed_directory})
foreach(name Eigen fmt hwy nlohmann xxhash.h)
  find_file(${name}_HEADERS ${name} PATHS ${BREAKEVEN_WEB_TOOLS}/include/eigen3 /usr/include
            NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  file(CREATE_LINK ${${name}_HEADERS} ${borrowed_directory}/${name} SYMBOLIC)
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     src/core/*.cpp src/devices/*.cpp src/runtime/*.cpp src/array/cpu/*.cpp src/array/webgpu/*.cpp
     src/grid/*.cpp)
file(GLOB array_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/array/*.cpp)
list(APPEND sources ${array_sources} src/array/indexing/basic.cpp src/array/linalg/matmul.cpp
     src/array/linalg/operands.cpp)
list(FILTER sources EXCLUDE REGEX "/(cuda|native)/")
list(FILTER sources EXCLUDE REGEX
     "/(calibrate|directories|format|frames|libpng|matching|npy.*|png|render|spectral|testing)\\.cpp")
list(REMOVE_ITEM sources src/grid/files.cpp)

file(GLOB_RECURSE replacements CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/web web/src/*.cpp)
list(REMOVE_ITEM sources ${replacements})
list(TRANSFORM replacements PREPEND web/)

add_executable(core ${sources} ${replacements})
target_include_directories(core PRIVATE include src web/src ${generated_directory})
target_include_directories(core SYSTEM PRIVATE ${borrowed_directory})
# Clang 21 refuses the way in which fmt before 11.1 checks its formats.
target_compile_definitions(core PRIVATE XXH_INLINE_ALL FMT_CONSTEVAL=)
target_compile_options(core PRIVATE -Wall -Wextra -ffp-contract=off -msimd128 -fexceptions -Os)
precompile_headers(core)

set(kernels ${sources} ${replacements})
list(FILTER kernels INCLUDE REGEX "_kernels\\.cpp|/blas\\.cpp")
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "-O2;-Wno-pass-failed"
                            SKIP_PRECOMPILE_HEADERS ON)
# Eigen knows WebAssembly's vectors only as SSE, which Emscripten maps to them.
set_property(SOURCE web/src/array/cpu/blas.cpp APPEND PROPERTY COMPILE_OPTIONS -msse2)

# Asyncify lets the library wait for the GPU as it does anywhere else.
set(bridge ${PROJECT_SOURCE_DIR}/web/src/devices/webgpu/bridge.js)
target_link_options(core PRIVATE --js-library=${bridge} -O2 -msimd128 -fexceptions --no-entry
  -Wno-version-check -sASYNCIFY -sASYNCIFY_STACK_SIZE=262144 -sSTACK_SIZE=2MB -sALLOW_MEMORY_GROWTH
  -sEXPORT_ES6 -sENVIRONMENT=web,worker -sFILESYSTEM=0 -sDYNAMIC_EXECUTION=0
  -sEXPORTED_FUNCTIONS=_malloc,_free -sEXPORTED_RUNTIME_METHODS=ccall,HEAPU8,UTF8ToString)
set_target_properties(core PROPERTIES LINK_DEPENDS ${bridge}
                      RUNTIME_OUTPUT_DIRECTORY ${BREAKEVEN_SITE}/api)

file(GLOB scripts CONFIGURE_DEPENDS web/api/* web/page/*.ts)
add_custom_command(OUTPUT ${BREAKEVEN_SITE}/api/breakeven.js DEPENDS ${scripts} web/tsconfig.json
  COMMAND ${BREAKEVEN_WEB_TOOLS}/bin/node ${BREAKEVEN_WEB_TOOLS}/lib/node_modules/typescript/bin/tsc
          --project ${PROJECT_SOURCE_DIR}/web --outDir ${BREAKEVEN_SITE} VERBATIM)
add_custom_target(scripts ALL DEPENDS ${BREAKEVEN_SITE}/api/breakeven.js)
foreach(name index.html page/style.css)
  configure_file(web/${name} ${BREAKEVEN_SITE}/${name} COPYONLY)
endforeach()
