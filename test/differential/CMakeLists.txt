add_executable(krn-run-generated run_generated.cpp)
target_link_libraries(krn-run-generated PRIVATE krn_runtime)
add_dependencies(krn-run-generated ze_krn)
