krn_layer(driver FOLDERS spirv builtins cpu cpu/vectoriser cuda
          USES deps::llvm deps::translator deps::spirv_tools deps::ze_headers deps::sleef Threads::Threads ${CMAKE_DL_LIBS})
target_precompile_headers(krn_driver PRIVATE ${KRN_LLVM_IR_HEADERS})
include(builtins/library.cmake)

# The library that the loader opens. It is never unloaded, because its threads may outlive the loader's interest in it.
file(GLOB api CONFIGURE_DEPENDS api/*.cpp)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
math(EXPR version "${PROJECT_VERSION_MAJOR} << 24 | ${PROJECT_VERSION_MINOR} << 16 | ${PROJECT_VERSION_PATCH}")
add_library(ze_krn SHARED ${api})
target_link_libraries(ze_krn PRIVATE krn_driver)
target_precompile_headers(ze_krn PRIVATE ${KRN_STANDARD_HEADERS} <level_zero/ze_ddi.h>)
target_compile_definitions(ze_krn PRIVATE KRN_DRIVER_VERSION=${version})
target_link_options(ze_krn PRIVATE LINKER:--version-script=${exports},--build-id=sha1,--gc-sections,-z,nodelete)
if(NOT KRN_SANITIZE) # whose runtime is the program's to provide
  target_link_options(ze_krn PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(ze_krn PROPERTIES LINK_DEPENDS ${exports})
