# The extension module breakeven._core.

# Sets `result` to the folder of an installed Python package, without importing it.
function(find_python_package result name)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import importlib.util as u; print(u.find_spec('${name}').submodule_search_locations[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT folder)
    message(FATAL_ERROR "breakeven needs the Python package ${name}. Run:\n"
                        "  ${Python_EXECUTABLE} -m pip install ${name}\n")
  endif()
  set(${result} ${folder} PARENT_SCOPE)
endfunction()

find_python_package(nanobind_folder nanobind)
find_package(nanobind CONFIG REQUIRED PATHS ${nanobind_folder}/cmake NO_DEFAULT_PATH)

file(GLOB module_sources CONFIGURE_DEPENDS python/src/*.cpp)
nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${module_sources})
precompile_headers(_core <nanobind/nanobind.h>)
target_link_libraries(_core PRIVATE breakeven breakeven_internals)

if(NOT SKBUILD)
  # With PYTHONPATH=<build>/python the package imports straight from the checkout.
  set(package_directory ${PROJECT_BINARY_DIR}/python/breakeven)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package_directory})
  file(MAKE_DIRECTORY ${package_directory})
  file(GLOB package_entries CONFIGURE_DEPENDS python/breakeven/*)
  list(FILTER package_entries EXCLUDE REGEX "/__pycache__$")
  foreach(entry IN LISTS package_entries)
    cmake_path(GET entry FILENAME name)
    file(CREATE_LINK ${entry} ${package_directory}/${name} SYMBOLIC)
  endforeach()
endif()
