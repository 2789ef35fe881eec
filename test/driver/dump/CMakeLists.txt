add_executable(krn-driver-dump main.cpp)
target_link_libraries(krn-driver-dump PRIVATE krn_driver)
