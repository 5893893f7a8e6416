cmake_minimum_required(VERSION 3.25)
project(segue VERSION 0.1.0 LANGUAGES C CXX)

option(SEGUE_TESTS "Build the tests and benchmarks" OFF)
option(SEGUE_WERROR "Treat warnings as errors" OFF)
set(SEGUE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let every checkout share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1 ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# GCC 12 reports false overlaps and uninitialised reads inside the standard library and Eigen.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare -fno-math-errno
                    -fno-semantic-interposition "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>"
                    $<$<BOOL:${SEGUE_WERROR}>:-Werror>)
if(SEGUE_SANITIZE)
  add_compile_options(-fsanitize=${SEGUE_SANITIZE} -fno-sanitize-recover=all -O0 -g1)
  add_link_options(-fsanitize=${SEGUE_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
include_directories(lib)

# segue_library(NAME DEPENDENCIES...) makes the target segue_NAME from the sources of the current folder.
function(segue_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc *.h)
  add_library(segue_${name} STATIC ${sources})
  set_target_properties(segue_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(segue_${name} PUBLIC ${ARGN})
endfunction()

# segue_plugin(NAME DEPENDENCIES...) compiles the current folder's sources into the binary itself, where the commands
# and scorer parts among them register themselves.
add_executable(segue)
function(segue_plugin name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc *.h)
  add_library(segue_${name} OBJECT ${sources})
  target_link_libraries(segue_${name} PUBLIC ${ARGN})
  target_link_libraries(segue PRIVATE segue_${name})
endfunction()

function(segue_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

add_subdirectory(proto)
segue_add_folders(${PROJECT_SOURCE_DIR}/lib)
if(SEGUE_SANITIZE)
  # Unoptimised code builds far sooner, and only the arithmetic is too slow without.
  foreach(name numeric learn deep explain train)
    target_compile_options(segue_${name} PRIVATE -O1)
  endforeach()
endif()
segue_add_folders(${PROJECT_SOURCE_DIR}/services)
add_subdirectory(deploy)
if(SEGUE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
