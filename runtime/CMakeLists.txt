krn_layer(runtime FOLDERS aot USES krn_frontend krn_passes krn_codegen deps::ze_loader Threads::Threads)
