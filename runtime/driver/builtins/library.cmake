# Compiles library/ to one bitcode module for each target, which library.cpp embeds.

find_program(KRN_CLANG clang PATHS ${KRN_LLVM_bindir} NO_DEFAULT_PATH REQUIRED)
find_file(KRN_LIBCLC nvptx64--.bc PATHS /usr/lib/clc /usr/share/clc /usr/lib64/clc REQUIRED)

block()
  set(from ${CMAKE_CURRENT_LIST_DIR})
  set(to ${CMAKE_CURRENT_BINARY_DIR}/builtins)
  file(MAKE_DIRECTORY ${to})
  file(GLOB sources CONFIGURE_DEPENDS ${from}/library/*.clcpp)

  set(compile ${KRN_CLANG} -cl-std=clc++2021 -cl-no-stdinc -ffreestanding -O2 -ffp-contract=off -fno-vectorize
      -fno-slp-vectorize -fno-strict-aliasing -cl-fp32-correctly-rounded-divide-sqrt
      -Wall -Wextra $<$<BOOL:${KRN_WERROR}>:-Werror> -Xclang -cl-ext=+all
      -Xclang -no-enable-noundef-analysis -emit-llvm -S ${from}/library/library.clcpp)
  set(neutralise ${CMAKE_COMMAND} -P ${from}/neutralise.cmake)
  set(inputs ${sources} ${from}/image_descriptor.h ${from}/neutralise.cmake)

  add_custom_command(OUTPUT ${to}/cpu.bc DEPENDS ${inputs} WORKING_DIRECTORY ${to} COMMAND_EXPAND_LISTS VERBATIM
    COMMAND ${compile} --target=spir64 -o cpu.ll
    COMMAND ${neutralise} cpu.ll
    COMMAND ${KRN_LLVM_bindir}/llvm-as cpu.ll)
  add_custom_command(OUTPUT ${to}/cuda.bc DEPENDS ${inputs} WORKING_DIRECTORY ${to} COMMAND_EXPAND_LISTS VERBATIM
    COMMAND ${compile} --target=nvptx64 -nogpulib -o ours.ll
    COMMAND ${KRN_LLVM_bindir}/llvm-link -S --only-needed --internalize --suppress-warnings ours.ll ${KRN_LIBCLC} -o cuda.ll
    COMMAND ${neutralise} cuda.ll
    COMMAND ${KRN_LLVM_bindir}/llvm-as cuda.ll)

  target_sources(krn_driver PRIVATE ${to}/cpu.bc ${to}/cuda.bc)
  set_source_files_properties(${from}/library.cpp PROPERTIES OBJECT_DEPENDS "${to}/cpu.bc;${to}/cuda.bc"
                              COMPILE_DEFINITIONS KRN_LIBRARY_FOLDER="${to}")
endblock()
