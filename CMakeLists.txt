cmake_minimum_required(VERSION 3.25)
project(krn VERSION 0.2.0 DESCRIPTION "A JIT compiler for compute kernels" LANGUAGES C CXX)

option(KRN_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(KRN_WERROR "Treat compiler warnings as errors" OFF)
set(KRN_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "" FORCE)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O2 -DNDEBUG) # a host project that chose no build type should still get a quick compiler
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)
include(cmake/AddKernels.cmake)

foreach(folder support ir frontend passes codegen compiler driver runtime opencl tools)
  add_subdirectory(${folder})
endforeach()

if(KRN_BUILD_TESTS)
  foreach(folder examples bench test)
    add_subdirectory(${folder})
  endforeach()
endif()

include(cmake/Packaging.cmake)
