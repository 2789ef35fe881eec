krn_layer(runtime FOLDERS aot cache launch queue
          USES krn_frontend krn_passes krn_codegen deps::ze_loader Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(krn_runtime PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
file(RELATIVE_PATH bin_to_lib /${CMAKE_INSTALL_BINDIR} /${CMAKE_INSTALL_LIBDIR})
set_source_files_properties(drivers.cpp PROPERTIES COMPILE_DEFINITIONS KRN_BIN_TO_LIB="${bin_to_lib}")
# The cache knows a build of the compiler by its id.
target_link_options(krn_runtime INTERFACE LINKER:--build-id)

add_library(krn_library SHARED exports.map)
add_library(krn::krn ALIAS krn_library)
add_dependencies(krn_library ze_krn)
target_link_libraries(krn_library PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,krn_runtime>)
target_link_options(krn_library PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_features(krn_library PUBLIC cxx_std_20)
target_include_directories(krn_library PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(krn_library PROPERTIES OUTPUT_NAME krn EXPORT_NAME krn SOVERSION ${PROJECT_VERSION_MAJOR}
                      LINKER_LANGUAGE CXX LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
