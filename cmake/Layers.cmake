# Settings shared by every target, and the layering of the source tree.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${KRN_WERROR}>:-Werror>)
if(KRN_SANITIZE)
  # LLVM's classes have no type information for the vptr check to read.
  add_compile_options(-fsanitize=${KRN_SANITIZE} -fno-sanitize=vptr -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${KRN_SANITIZE})
endif()

add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>") # for ccache

# Parsing these headers takes longer than compiling most of our files, so each of the two sets is precompiled once.
set(KRN_STANDARD_HEADERS <algorithm> <chrono> <deque> <functional> <map> <memory> <mutex> <optional> <span> <string>
                         <vector>)
set(support_headers ${KRN_STANDARD_HEADERS} <llvm/ADT/DenseSet.h> <llvm/ADT/STLExtras.h> <llvm/ADT/StringExtras.h>
                    <llvm/ADT/StringMap.h> <llvm/Support/raw_ostream.h>)
set(llvm_ir_headers ${support_headers} <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h>
                    <llvm/IR/PassManager.h>)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/nothing.cpp CONTENT "")
foreach(set support_headers llvm_ir_headers)
  add_library(krn_${set} OBJECT ${PROJECT_BINARY_DIR}/nothing.cpp)
  target_link_libraries(krn_${set} PRIVATE deps::llvm)
  target_precompile_headers(krn_${set} PRIVATE ${${set}})
endforeach()

# krn_folder(PATH [USES use...] [LLVM_IR]) compiles the files of one folder, without the folders inside it. PATH is from
# the source root, and each use is the PATH of an earlier folder or an imported target. LLVM_IR precompiles LLVM's IR
# headers for it.
#
# The source root is on no include path. Each folder has a window of links to its own headers, and sees only the windows
# of what it uses, directly or not. So an include against the layers does not compile.
function(krn_folder path)
  cmake_parse_arguments(arg LLVM_IR "" USES ${ARGN})
  string(REPLACE / . target folder.${path})
  set(window ${PROJECT_BINARY_DIR}/windows/${target})
  set(folder ${PROJECT_SOURCE_DIR}/${path})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.h ${folder}/*.def)
  file(REMOVE_RECURSE ${window})
  file(MAKE_DIRECTORY ${window}/${path})
  foreach(header ${headers})
    file(CREATE_LINK ${folder}/${header} ${window}/${path}/${header} SYMBOLIC)
  endforeach()

  add_library(${target} OBJECT ${sources} ${PROJECT_BINARY_DIR}/nothing.cpp)
  list(TRANSFORM arg_USES PREPEND folder. REGEX "^[^:]*$")
  list(TRANSFORM arg_USES REPLACE / .)
  target_link_libraries(${target} PUBLIC ${arg_USES})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${window}>)
  if(arg_LLVM_IR)
    target_precompile_headers(${target} REUSE_FROM krn_llvm_ir_headers)
  else()
    target_precompile_headers(${target} REUSE_FROM krn_support_headers)
  endif()
  set_property(DIRECTORY APPEND PROPERTY KRN_FOLDERS ${target})
endfunction()

# krn_layer(NAME layer...) gathers the folders declared so far in this file into the static library krn_NAME, which
# needs the code of the other layers named.
function(krn_layer name)
  get_property(folders DIRECTORY PROPERTY KRN_FOLDERS)
  list(TRANSFORM ARGN PREPEND krn_)
  add_library(krn_${name} STATIC)
  target_link_libraries(krn_${name} PUBLIC ${folders} ${ARGN})
endfunction()
