# Finds the outside libraries and gives each an imported target under `deps::`.

# The translator must match LLVM's major version, so take the first version that has both.
if(NOT KRN_LLVM_VERSION)
  foreach(version 15 19)
    find_library(translator_${version} NAMES libLLVMSPIRVLib.so.${version} libLLVMSPIRVLib.so.${version}.1)
    if(translator_${version} AND NOT KRN_LLVM_VERSION)
      set(KRN_LLVM_VERSION ${version} CACHE STRING "The major version of LLVM and of the SPIR-V translator")
    endif()
  endforeach()
endif()
if(NOT KRN_LLVM_VERSION)
  message(FATAL_ERROR "krn needs LLVM and the SPIRV-LLVM-Translator, version 15 or 19; `./dev setup` installs them")
endif()

find_program(KRN_LLVM_CONFIG llvm-config-${KRN_LLVM_VERSION} REQUIRED)
foreach(folder bindir includedir libdir)
  execute_process(COMMAND ${KRN_LLVM_CONFIG} --${folder} OUTPUT_VARIABLE KRN_LLVM_${folder}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()

# krn_import(NAME HEADER path LIBRARIES name...) defines deps::NAME.
function(krn_import name)
  cmake_parse_arguments(arg "" HEADER LIBRARIES ${ARGN})
  find_path(KRN_${name}_HEADERS ${arg_HEADER} HINTS ${KRN_LLVM_includedir} REQUIRED)
  add_library(deps::${name} INTERFACE IMPORTED)
  target_include_directories(deps::${name} INTERFACE ${KRN_${name}_HEADERS})
  foreach(library ${arg_LIBRARIES})
    find_library(KRN_${library}_LIBRARY ${library} REQUIRED)
    target_link_libraries(deps::${name} INTERFACE ${KRN_${library}_LIBRARY})
  endforeach()
endfunction()

krn_import(llvm HEADER llvm/IR/Module.h LIBRARIES LLVM-${KRN_LLVM_VERSION})
krn_import(translator HEADER LLVMSPIRVLib/LLVMSPIRVLib.h LIBRARIES LLVMSPIRVLib)
krn_import(spirv_tools HEADER spirv-tools/libspirv.hpp LIBRARIES SPIRV-Tools)
krn_import(ze_headers HEADER level_zero/ze_api.h)
krn_import(ze_loader HEADER level_zero/ze_api.h LIBRARIES ze_loader)
krn_import(opencl_headers HEADER CL/cl_icd.h)
target_compile_definitions(deps::opencl_headers INTERFACE CL_TARGET_OPENCL_VERSION=300)
krn_import(sleef HEADER sleef.h LIBRARIES sleef)
krn_import(cli11 HEADER CLI/CLI.hpp)
find_package(Threads REQUIRED)
