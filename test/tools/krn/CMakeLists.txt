set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/hosts)
add_executable(wants_gpu Inputs/wants_gpu.cpp)
target_link_libraries(wants_gpu PRIVATE deps::ze_loader)
