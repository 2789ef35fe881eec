# The tests build this program as a project of its own. Compiling it here too is what lets clang-tidy read it.
add_library(consumer_source OBJECT Inputs/main.cpp)
target_link_libraries(consumer_source PRIVATE krn::krn)
