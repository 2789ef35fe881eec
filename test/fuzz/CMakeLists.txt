# libFuzzer targets. They need clang and a build of their own, which `./dev fuzz` makes.
option(KRN_FUZZ "Build the fuzzers" OFF)

# Without the option they are only compiled, so that they keep up with the code that they test.
add_custom_target(fuzzers)
foreach(name source ir npy container binary cache)
  if(KRN_FUZZ)
    add_executable(${name}-fuzzer ${name}_fuzzer.cpp)
    target_link_options(${name}-fuzzer PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name}-fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
  else()
    add_library(${name}-fuzzer OBJECT ${name}_fuzzer.cpp)
  endif()
  target_link_libraries(${name}-fuzzer PRIVATE krn_runtime)
  add_dependencies(fuzzers ${name}-fuzzer)
endforeach()

set(tool ${PROJECT_SOURCE_DIR}/tools/krn)
target_include_directories(npy-fuzzer PRIVATE ${tool})
if(KRN_FUZZ)
  target_sources(npy-fuzzer PRIVATE ${tool}/npy.cpp ${tool}/array.cpp ${tool}/fields.cpp ${tool}/format.cpp)
endif()
