krn_layer(codegen USES krn_ir deps::translator deps::spirv_tools)
target_precompile_headers(krn_codegen PRIVATE ${KRN_LLVM_IR_HEADERS})
