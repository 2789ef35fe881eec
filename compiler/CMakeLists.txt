krn_folder(compiler USES frontend passes codegen)
krn_layer(compiler frontend passes codegen)
