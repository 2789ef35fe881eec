# Usage: cmake -Dname=Cpu|Cuda -Dassembler=llvm-as -P embed.cmake
# Turns NAME.ll into NAME.cpp, which holds its bitcode, less what would tie it to the target that it was compiled for or
# keep it from being inlined.

file(READ ${name}.ll text)
if(name STREQUAL Cuda)
  string(REPLACE "addrspace(4)" "addrspace(2)" text "${text}") # constant memory, as the translator numbers it
endif()
string(REGEX REPLACE "\n!(llvm|opencl|nvvm)\\.[^\n]*" "" text "${text}")
string(REGEX REPLACE "(\nattributes #[0-9]+ = {[^\"\n]*)\"[^\n]*" "\\1nounwind }" text "${text}")
string(REPLACE " convergent " " nounwind " text "${text}")
file(WRITE ${name}.ll "${text}")
execute_process(COMMAND ${assembler} ${name}.ll COMMAND_ERROR_IS_FATAL ANY)

file(READ ${name}.bc bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
file(WRITE ${name}.cpp "#include \"driver/builtins/library.h\"
alignas(8) static constexpr char Bytes[] = \"${bytes}\";
constinit const std::string_view krn::driver::builtins::${name}Bitcode(Bytes, sizeof Bytes - 1);
")
