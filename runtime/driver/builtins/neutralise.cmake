# Usage: cmake -P neutralise.cmake FILE.ll
# Removes from the library what would tie it to the target that it was compiled for, or keep it from being inlined.

set(file ${CMAKE_ARGV3})
file(READ ${file} text)

if(text MATCHES "target triple = \"nvptx")
  string(REPLACE "addrspace(4)" "addrspace(2)" text "${text}") # constant memory, as the translator numbers it
endif()
string(REGEX REPLACE "\n!(llvm|opencl|nvvm)\\.[^\n]*" "" text "${text}")
string(REGEX REPLACE "(\nattributes #[0-9]+ = {[^\"\n]*)\"[^\n]*" "\\1nounwind }" text "${text}")
string(REGEX REPLACE " convergent " " nounwind " text "${text}")

file(WRITE ${file} "${text}")
