# The program links a mock that has the name of NVIDIA's library, so that the driver's dlopen finds that.
add_library(mock_cuda SHARED library/cuda.cpp)
target_include_directories(mock_cuda PRIVATE ${PROJECT_SOURCE_DIR})
set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET default
                                           LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_sources(mock_cuda PRIVATE library/defaults.cpp)
krn_unit_test(mock-cuda mock_cuda krn_runtime)
target_sources(mock-cuda-test PRIVATE ../api/fixture.cpp)
add_dependencies(mock-cuda-test ze_krn)
target_link_options(mock-cuda-test PRIVATE LINKER:--disable-new-dtags) # or LD_LIBRARY_PATH could name the real one
