# The wheel: the module, the program and every CPU library in breakeven/lib, and a native script.

set(library_destination breakeven/lib)

# A wheel holds no symbolic links, so each library is stored under the name that the loader asks for.
# A second argument names a folder below ours.
function(bundle_library path)
  file(REAL_PATH ${path} file)
  if(NOT file MATCHES "\\.(so|dylib)")
    return()  # A static library is already inside ours.
  endif()
  cmake_path(GET file FILENAME name)
  string(REGEX REPLACE "(\\.so\\.[0-9]+).*" "\\1" name ${name})
  string(REGEX REPLACE "(\\.[0-9]+)[.0-9]*\\.dylib" "\\1.dylib" name ${name})
  install(PROGRAMS ${file} DESTINATION ${library_destination}/${ARGN} RENAME ${name})
endfunction()

if(highway_library)
  bundle_library(${highway_library})
endif()
bundle_library(${SLEEF_LIBRARY})
bundle_library(${LIBDEFLATE_LIBRARY})
bundle_library(${ZLIB_LIBRARIES})
bundle_library(${GIF_LIBRARY})
# Outside the search path, so that it serves only where the system has none.
bundle_library(${PNG_LIBRARY} fallback)
# Compiled into every file from its headers, fmt would double the time of a build.
get_target_property(fmt_library fmt::fmt LOCATION)
bundle_library(${fmt_library})

find_python_package(openblas_folder scipy_openblas32)
file(GLOB openblas_libraries ${openblas_folder}/lib/*${CMAKE_SHARED_LIBRARY_SUFFIX}*)
install(PROGRAMS ${openblas_libraries} DESTINATION ${library_destination})
# The C++ tests run in the build folder, and look for OpenBLAS beside the library too.
file(CREATE_LINK ${openblas_folder}/lib/${BREAKEVEN_BLAS_LIBRARY}
     ${PROJECT_BINARY_DIR}/${BREAKEVEN_BLAS_LIBRARY} SYMBOLIC)

# The notices of what we bundle come from the very packages that it was taken from.
set(notice_destination ${SKBUILD_METADATA_DIR}/licenses)
file(GLOB openblas_notice ${openblas_folder}-*.dist-info/licenses/LICENSE.txt)
install(FILES ${openblas_notice} DESTINATION ${notice_destination} RENAME openblas.txt)
file(GLOB nanobind_notice ${nanobind_folder}-*.dist-info/licenses/LICENSE)
install(FILES ${nanobind_notice} DESTINATION ${notice_destination} RENAME nanobind.txt)
cmake_path(SET conda_records NORMALIZE ${SLEEF_INCLUDE_DIR}/../conda-meta)
if(EXISTS ${conda_records})
  # An environment has no notices, but records where each of its packages was unpacked.
  foreach(package libhwy sleef fmt cli11 xxhash nlohmann_json gemmi libdeflate giflib libpng zlib)
    file(GLOB record ${conda_records}/${package}-[0-9]*.json)
    set(folder "")
    if(record)
      file(READ ${record} record)
      string(JSON folder ERROR_VARIABLE ignored GET "${record}" extracted_package_dir)
    endif()
    if(EXISTS ${folder}/info/licenses)
      install(DIRECTORY ${folder}/info/licenses/ DESTINATION ${notice_destination}/${package})
    else()
      message(WARNING "The wheel will lack the licence of ${package}: conda's cache has none.")
    endif()
  endforeach()
else()
  foreach(package libhwy-dev libsleef-dev libfmt-dev libcli11-dev libxxhash-dev nlohmann-json3-dev
                  gemmi-dev libdeflate-dev libgif-dev libpng-dev zlib1g-dev)
    if(EXISTS /usr/share/doc/${package}/copyright)
      install(FILES /usr/share/doc/${package}/copyright
              DESTINATION ${notice_destination} RENAME ${package}.txt)
    endif()
  endforeach()
  install(FILES /usr/share/common-licenses/Apache-2.0 DESTINATION ${notice_destination} OPTIONAL)
endif()

# The installer decides where the package goes, so the script tries each usual place: that of
# `pip install --target`, then those of environments, users and systems, newer Pythons included.
set(program_file ${CMAKE_SHARED_MODULE_PREFIX}breakeven_program${CMAKE_SHARED_MODULE_SUFFIX})
set(program_places ${origin}/../${library_destination}/${program_file})
foreach(minor RANGE ${Python_VERSION_MINOR} 20)
  foreach(packages lib/python3.${minor}/site-packages lib64/python3.${minor}/site-packages
                   lib/python3.${minor}/dist-packages)
    list(APPEND program_places ${origin}/../${packages}/${library_destination}/${program_file})
  endforeach()
endforeach()
list(APPEND program_places ${program_file})
list(JOIN program_places "\",\"" program_places)
add_executable(breakeven_launcher src/cli/wheel/launcher.cpp)
target_compile_options(breakeven_launcher PRIVATE -Wall -Wextra -fno-exceptions)
target_compile_definitions(breakeven_launcher PRIVATE
  BREAKEVEN_PROGRAM_FILE="${program_file}" BREAKEVEN_PROGRAM_PLACES="${program_places}")
target_link_libraries(breakeven_launcher PRIVATE ${CMAKE_DL_LIBS})

set_target_properties(breakeven breakeven_program PROPERTIES INSTALL_RPATH ${origin})
set_target_properties(_core PROPERTIES INSTALL_RPATH ${origin}/lib)
set_target_properties(breakeven_launcher PROPERTIES
  OUTPUT_NAME breakeven INSTALL_RPATH ${origin}/../${library_destination})
if(NOT APPLE)
  target_link_options(breakeven_launcher PRIVATE LINKER:--as-needed)
  # As in an executable, its own symbols need no search.
  target_link_options(breakeven_program PRIVATE LINKER:-Bsymbolic)
  # Unlike a RUNPATH, an RPATH adds to the interpreter's own. Under conda the module so loads the
  # environment's libstdc++, and not an older one that would break whatever is imported next.
  target_link_options(_core PRIVATE LINKER:--disable-new-dtags)
endif()
install(TARGETS breakeven breakeven_program DESTINATION ${library_destination})
install(TARGETS _core DESTINATION breakeven)
install(TARGETS breakeven_launcher DESTINATION ${SKBUILD_SCRIPTS_DIR})

option(BREAKEVEN_MANYLINUX "Make a wheel that needs nothing of the compiler's environment" OFF)
if(BREAKEVEN_MANYLINUX)
  function(make_portable target destination)
    # Old systems lack a new compiler's libstdc++, so each binary takes a hidden copy.
    target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--exclude-libs,libstdc++.a)
    # Conda's compiler puts the environment first in every search path.
    get_target_property(search_path ${target} INSTALL_RPATH)
    list(JOIN search_path : search_path)
    install(CODE "
      cmake_path(APPEND CMAKE_INSTALL_PREFIX [[${destination}]] $<TARGET_FILE_NAME:${target}>
                 OUTPUT_VARIABLE binary)
      file(RPATH_SET FILE \"\${binary}\" NEW_RPATH [[${search_path}]])")
  endfunction()
  make_portable(breakeven ${library_destination})
  make_portable(_core breakeven)
  make_portable(breakeven_program ${library_destination})
  make_portable(breakeven_launcher ${SKBUILD_SCRIPTS_DIR})
endif()
