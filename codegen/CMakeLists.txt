krn_layer(codegen USES krn_ir deps::translator deps::spirv_tools)
