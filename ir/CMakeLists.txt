krn_folder(ir USES support)
krn_layer(ir support)
