krn_folder(tools/common USES compiler)
krn_layer(tools compiler)

# Each other folder here is one program of the same name.
add_compile_definitions(KRN_VERSION="${PROJECT_VERSION}")
file(GLOB programs CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(program ${programs})
  cmake_path(GET program PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
