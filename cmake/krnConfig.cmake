# What find_package(krn) gives: the library krn::krn, the compiler krn::krnc, and krn_add_kernels.
include(${CMAKE_CURRENT_LIST_DIR}/krnTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/AddKernels.cmake)
