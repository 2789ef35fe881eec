krn_layer(frontend FOLDERS lex syntax check lower USES krn_ir)
