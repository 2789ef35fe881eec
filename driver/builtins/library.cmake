# Compiles library/ to one bitcode module for each target, and embeds them in the driver.

find_program(KRN_CLANG clang PATHS ${KRN_LLVM_bindir} NO_DEFAULT_PATH REQUIRED)
find_file(KRN_LIBCLC nvptx64--.bc PATHS /usr ${KRN_LLVM_prefix} PATH_SUFFIXES lib/clc share/clc lib64/clc REQUIRED)

block()
  set(from ${CMAKE_CURRENT_LIST_DIR})
  set(to ${CMAKE_CURRENT_BINARY_DIR}/builtins)
  file(MAKE_DIRECTORY ${to})
  file(GLOB sources CONFIGURE_DEPENDS ${from}/library/*.clcpp)

  set(compile ${KRN_CLANG} ${from}/library/library.clcpp -emit-llvm -S -cl-std=clc++2021 -cl-no-stdinc -ffreestanding
      -O2 -ffp-contract=off -cl-fp32-correctly-rounded-divide-sqrt -fno-vectorize -fno-slp-vectorize
      -fno-strict-aliasing -Xclang -cl-ext=+all -Xclang -no-enable-noundef-analysis
      -Wall -Wextra $<$<BOOL:${KRN_WERROR}>:-Werror>)
  set(embed -Dassembler=${KRN_LLVM_bindir}/llvm-as -P ${from}/embed.cmake)
  set(settings DEPENDS ${sources} ${from}/image_descriptor.h ${from}/embed.cmake WORKING_DIRECTORY ${to}
      COMMAND_EXPAND_LISTS VERBATIM)

  add_custom_command(OUTPUT ${to}/Cpu.cpp ${settings}
    COMMAND ${compile} --target=spir64 -o Cpu.ll
    COMMAND ${CMAKE_COMMAND} -Dname=Cpu ${embed})
  add_custom_command(OUTPUT ${to}/Cuda.cpp ${settings}
    COMMAND ${compile} --target=nvptx64 -nogpulib -o own.ll
    COMMAND ${KRN_LLVM_bindir}/llvm-link own.ll ${KRN_LIBCLC} --only-needed --internalize --suppress-warnings -S -o Cuda.ll
    COMMAND ${CMAKE_COMMAND} -Dname=Cuda ${embed})
  target_sources(folder.driver.builtins PRIVATE ${to}/Cpu.cpp ${to}/Cuda.cpp)
endblock()
