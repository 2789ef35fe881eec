find_library(KRN_OPENCL_LOADER libOpenCL.so.1 REQUIRED)
krn_unit_test(opencl deps::opencl_headers ${KRN_OPENCL_LOADER})
add_dependencies(opencl-test krn_opencl)
set_source_files_properties(fixture.cpp PROPERTIES COMPILE_DEFINITIONS KRN_VENDORS="${PROJECT_BINARY_DIR}/etc/OpenCL/vendors")
