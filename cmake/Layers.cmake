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

# Parsing these takes longer than compiling most of our files, so they are precompiled.
set(KRN_STANDARD_HEADERS <algorithm> <chrono> <deque> <functional> <map> <memory> <mutex> <optional> <span> <string>
                         <vector>)
set(KRN_SUPPORT_HEADERS ${KRN_STANDARD_HEADERS} <llvm/ADT/DenseSet.h> <llvm/ADT/STLExtras.h> <llvm/ADT/StringExtras.h>
                        <llvm/ADT/StringMap.h> <llvm/Support/raw_ostream.h>)
set(KRN_LLVM_IR_HEADERS <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h> <llvm/IR/PassManager.h>)
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>") # for ccache

# krn_layer(NAME [FOLDERS sub...] [USES target...]) builds the current folder, and the named folders below it, into the
# static library krn_NAME. Its headers are included as "NAME/header.h". The source root is on no include path: a
# target sees a layer's headers only by using that layer.
function(krn_layer name)
  cmake_parse_arguments(arg "" "" "FOLDERS;USES" ${ARGN})
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${arg_FOLDERS})
  set(window ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${window})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${window}/${name} SYMBOLIC)
  add_library(krn_${name} STATIC ${sources} CMakeLists.txt)
  set_target_properties(krn_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(krn_${name} PUBLIC $<BUILD_INTERFACE:${window}>)
  target_link_libraries(krn_${name} PUBLIC ${arg_USES})
  target_precompile_headers(krn_${name} PRIVATE ${KRN_SUPPORT_HEADERS})
endfunction()
