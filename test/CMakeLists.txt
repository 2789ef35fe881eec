find_package(GTest REQUIRED)

# The unit tests share one precompiled header, and are not worth the time that optimising them takes.
add_compile_options(-O0)
add_executable(unit_headers ${PROJECT_BINARY_DIR}/nothing.cpp)
set_target_properties(unit_headers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(unit_headers PRIVATE GTest::gtest_main)
target_precompile_headers(unit_headers PRIVATE ${KRN_STANDARD_HEADERS} <random> <gtest/gtest.h>)

# krn_unit_test(NAME library...) builds the current folder into build/unit/NAME-test, which lit runs.
function(krn_unit_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}-test ${sources})
  target_link_libraries(${name}-test PRIVATE GTest::gtest_main ${ARGN})
  target_precompile_headers(${name}-test REUSE_FROM unit_headers)
  set_target_properties(${name}-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
endfunction()

file(GLOB programs CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt unit/*/*/CMakeLists.txt)
list(FILTER programs EXCLUDE REGEX /Inputs/)
foreach(program ${programs})
  cmake_path(GET program PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

# The tests find FileCheck, lit and the other LLVM tools through this link.
cmake_path(GET KRN_LLVM_bindir PARENT_PATH llvm_root)
file(CREATE_LINK ${llvm_root} ${PROJECT_BINARY_DIR}/llvm SYMBOLIC)
