krn_folder(codegen USES ir deps::translator deps::spirv_tools LLVM_IR)
krn_layer(codegen ir)
