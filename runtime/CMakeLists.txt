krn_layer(runtime FOLDERS aot cache launch
          USES krn_frontend krn_passes krn_codegen deps::ze_loader Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(krn_runtime PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
