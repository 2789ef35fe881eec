# Each source file in Inputs/ is a host program, built into build/hosts, except the one that is preloaded into others.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/hosts)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/hosts)
foreach(name exits guest many_threads own_ze_init)
  add_executable(${name} Inputs/${name}.cpp)
  target_link_libraries(${name} PRIVATE krn::krn deps::ze_loader Threads::Threads)
endforeach()
add_library(faulty_disk MODULE Inputs/faulty_disk.cpp)
target_compile_options(faulty_disk PRIVATE -fno-sanitize=all) # it is preloaded into the shell's tools too
