add_library(mock_gpu MODULE driver/mock_gpu.cpp)
target_link_libraries(mock_gpu PRIVATE deps::ze_headers ${CMAKE_DL_LIBS} -Wl,--no-as-needed ze_krn)
set_target_properties(mock_gpu PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/hosts)

krn_unit_test(mock-gpu krn::krn ${CMAKE_DL_LIBS})
add_dependencies(mock-gpu-test mock_gpu)
target_include_directories(mock-gpu-test PRIVATE ../library)
