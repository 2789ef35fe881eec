krn_folder(support USES deps::llvm Threads::Threads)
krn_layer(support)
file(RELATIVE_PATH bin_to_lib /${CMAKE_INSTALL_BINDIR} /${CMAKE_INSTALL_LIBDIR})
set_source_files_properties(own_driver.cpp PROPERTIES COMPILE_DEFINITIONS KRN_BIN_TO_LIB="${bin_to_lib}")
# Caches and native binaries know a build by its id.
target_link_options(krn_support INTERFACE LINKER:--build-id=sha1)
target_link_libraries(krn_support PUBLIC ${CMAKE_DL_LIBS})
