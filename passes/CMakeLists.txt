krn_layer(passes FOLDERS analysis launch USES krn_ir)
