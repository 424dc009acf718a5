# Finds every library, and names all the missing system packages in one message.

set(missing_packages "")

macro(require_package name apt_package)
  find_package(${name} ${ARGN} CONFIG QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing_packages ${apt_package})
  endif()
endmacro()

find_package(Threads REQUIRED)
require_package(hwy libhwy-dev)
require_package(fmt libfmt-dev 9)
require_package(nlohmann_json nlohmann-json3-dev 3.11)
require_package(CLI11 libcli11-dev 2.1)
if(BREAKEVEN_TESTS)
  require_package(GTest libgtest-dev)
  if(NOT TARGET GTest::gmock)
    list(APPEND missing_packages libgmock-dev)
  endif()
endif()

find_path(SLEEF_INCLUDE_DIR sleef.h)
find_library(SLEEF_LIBRARY sleef)
if(NOT SLEEF_INCLUDE_DIR OR NOT SLEEF_LIBRARY)
  list(APPEND missing_packages libsleef-dev)
endif()

find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(NOT XXHASH_INCLUDE_DIR)
  list(APPEND missing_packages libxxhash-dev)
endif()

find_path(POCKETFFT_INCLUDE_DIR pocketfft_hdronly.h PATH_SUFFIXES gemmi/third_party)
if(NOT POCKETFFT_INCLUDE_DIR)
  list(APPEND missing_packages gemmi-dev)
endif()

# A wheel links these two statically: its copies must not stand in for the system's, which other
# modules in the process ask for by the same names.
if(SKBUILD)
  set(static_libdeflate libdeflate.a)
  set(ZLIB_USE_STATIC_LIBS ON)
endif()

# Debian 12's libdeflate has no CMake package.
find_path(LIBDEFLATE_INCLUDE_DIR libdeflate.h)
find_library(LIBDEFLATE_LIBRARY NAMES ${static_libdeflate} deflate)
if(NOT LIBDEFLATE_INCLUDE_DIR OR NOT LIBDEFLATE_LIBRARY)
  list(APPEND missing_packages libdeflate-dev)
endif()

# Only the program writes GIF files, and one more shared library would slow its start.
find_path(GIF_INCLUDE_DIR gif_lib.h)
find_library(GIF_LIBRARY NAMES libgif.a gif)
if(NOT GIF_INCLUDE_DIR OR NOT GIF_LIBRARY)
  list(APPEND missing_packages libgif-dev)
endif()

find_package(ZLIB QUIET)
if(NOT ZLIB_FOUND)
  list(APPEND missing_packages zlib1g-dev)
endif()

# libpng is opened on first use. The library needs its header, and a wheel carries a copy.
find_path(PNG_INCLUDE_DIR png.h)
find_library(PNG_LIBRARY png16)
if(NOT PNG_INCLUDE_DIR OR NOT PNG_LIBRARY)
  list(APPEND missing_packages libpng-dev)
endif()

# libarchive is opened on first use, so only its headers are needed here.
find_path(LIBARCHIVE_INCLUDE_DIR archive_entry.h)
if(NOT LIBARCHIVE_INCLUDE_DIR)
  list(APPEND missing_packages libarchive-dev)
endif()

if(BREAKEVEN_PYTHON)
  set(python_components Development.Module)
  if(SKBUILD OR CMAKE_VERSION VERSION_GREATER_EQUAL 3.26)
    list(APPEND python_components Development.SABIModule)
  endif()
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter OPTIONAL_COMPONENTS ${python_components})
  if(NOT Python_Development.Module_FOUND)
    list(APPEND missing_packages python3-dev)
  endif()
endif()

# OpenBLAS is opened on first use, so the library only has to know its name. A user may give both
# variables for another build of it.
if(SKBUILD)
  set(BREAKEVEN_BLAS_LIBRARY libscipy_openblas${CMAKE_SHARED_LIBRARY_SUFFIX})
  set(BREAKEVEN_BLAS_PREFIX scipy_)
elseif(NOT BREAKEVEN_BLAS_LIBRARY)
  find_library(OPENBLAS_LIBRARY openblas)
  if(NOT OPENBLAS_LIBRARY)
    list(APPEND missing_packages libopenblas-dev)
  endif()
  if(APPLE)
    set(BREAKEVEN_BLAS_LIBRARY libopenblas.0.dylib)
  else()
    set(BREAKEVEN_BLAS_LIBRARY libopenblas.so.0)
  endif()
  set(BREAKEVEN_BLAS_PREFIX "")
endif()

if(missing_packages)
  list(JOIN missing_packages " " names)
  message(FATAL_ERROR "breakeven needs system packages that are missing or too old. "
                      "On Debian or Ubuntu, run:\n  sudo apt-get install ${names}\n")
endif()

# Older versions of Highway need their library, if only to report a failed assertion.
add_library(highway::highway INTERFACE IMPORTED)
if(hwy_VERSION VERSION_GREATER_EQUAL 1.4)
  target_include_directories(highway::highway INTERFACE
    $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(highway::highway INTERFACE HWY_HEADER_ONLY)
else()
  target_link_libraries(highway::highway INTERFACE hwy::hwy)
  get_target_property(highway_library hwy::hwy LOCATION)
endif()
add_library(sleef::sleef UNKNOWN IMPORTED)
set_target_properties(sleef::sleef PROPERTIES
  IMPORTED_LOCATION ${SLEEF_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${SLEEF_INCLUDE_DIR})
add_library(deflate::deflate UNKNOWN IMPORTED)
set_target_properties(deflate::deflate PROPERTIES
  IMPORTED_LOCATION ${LIBDEFLATE_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${LIBDEFLATE_INCLUDE_DIR})
add_library(png::headers INTERFACE IMPORTED)
target_include_directories(png::headers INTERFACE ${PNG_INCLUDE_DIR})
add_library(archive::headers INTERFACE IMPORTED)
target_include_directories(archive::headers INTERFACE ${LIBARCHIVE_INCLUDE_DIR})
add_library(gif::gif UNKNOWN IMPORTED)
set_target_properties(gif::gif PROPERTIES
  IMPORTED_LOCATION ${GIF_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${GIF_INCLUDE_DIR})
add_library(xxhash::headers INTERFACE IMPORTED)
target_include_directories(xxhash::headers INTERFACE ${XXHASH_INCLUDE_DIR})

set(BREAKEVEN_WITH_CUDA OFF)
if(BREAKEVEN_CUDA)
  find_package(CUDAToolkit 12.8 QUIET)
  if(CUDAToolkit_FOUND AND TARGET CUDA::cudart_static)
    set(BREAKEVEN_WITH_CUDA ON)
    message(STATUS "breakeven: building for the CPU and CUDA ${CUDAToolkit_VERSION}")
  else()
    message(STATUS "breakeven: building for the CPU only; found no CUDA toolkit 12.8 or later")
  endif()
endif()

# wgpu-native is opened on first use, so only its headers are needed. The Python package has them.
set(BREAKEVEN_WITH_WEBGPU OFF)
if(BREAKEVEN_WEBGPU)
  if(Python_EXECUTABLE)
    execute_process(
      COMMAND ${Python_EXECUTABLE} -c
              "import importlib.util as u; print(u.find_spec('wgpu').submodule_search_locations[0])"
      OUTPUT_VARIABLE wgpu_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  find_path(WGPU_INCLUDE_DIR wgpu.h HINTS ${wgpu_folder}/resources PATH_SUFFIXES webgpu NO_CACHE)
  if(WGPU_INCLUDE_DIR)
    file(STRINGS ${WGPU_INCLUDE_DIR}/wgpu.h wgpu_is_recent REGEX wgpuDeviceCreateShaderModuleTrusted)
  endif()
  if(wgpu_is_recent)
    set(BREAKEVEN_WITH_WEBGPU ON)
  else()
    message(STATUS "breakeven: building without WebGPU; found no wgpu.h of wgpu-native 29.0.1")
  endif()
endif()
