krn_layer(driver FOLDERS spirv builtins cpu cuda
          USES deps::llvm deps::translator deps::spirv_tools deps::ze_headers deps::sleef Threads::Threads ${CMAKE_DL_LIBS})
include(builtins/library.cmake)
