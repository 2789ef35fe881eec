krn_unit_test(codegen krn_codegen)
