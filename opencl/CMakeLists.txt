# The layer sees libkrn's public headers alone. It has its own copy of the library's code, so that it exports nothing but
# the loader's entry points, and it is never unloaded, because its threads may outlive the loader's interest in it.
krn_folder(opencl USES deps::opencl_headers deps::ze_headers deps::llvm)
target_include_directories(folder.opencl PRIVATE ${PROJECT_SOURCE_DIR}/runtime/include)
set_source_files_properties(platform.cpp PROPERTIES COMPILE_DEFINITIONS KRN_VERSION="${PROJECT_VERSION}")

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(krn_opencl SHARED)
add_dependencies(krn_opencl ze_krn)
target_link_libraries(krn_opencl PRIVATE folder.opencl krn_runtime)
target_link_options(krn_opencl PRIVATE LINKER:--version-script=${exports},--gc-sections,-Bsymbolic,-z,nodelete)
if(NOT KRN_SANITIZE) # whose runtime is the program's to provide
  target_link_options(krn_opencl PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(krn_opencl PROPERTIES LINK_DEPENDS ${exports})

file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/etc/OpenCL/vendors/krn.icd CONTENT "$<TARGET_FILE:krn_opencl>\n")
