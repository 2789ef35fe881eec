set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)

add_executable(compile_latency compile_latency.cpp)
target_link_libraries(compile_latency PRIVATE krn::krn)

add_executable(launch_latency launch_latency.cpp)
target_link_libraries(launch_latency PRIVATE krn::krn ${CMAKE_DL_LIBS})

add_executable(steady_memory steady_memory.cpp)
target_link_libraries(steady_memory PRIVATE krn::krn)
