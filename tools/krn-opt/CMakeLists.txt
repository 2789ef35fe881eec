add_executable(krn-opt main.cpp)
target_link_libraries(krn-opt PRIVATE krn_passes deps::cli11)
