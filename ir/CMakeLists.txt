krn_layer(ir USES deps::llvm)
