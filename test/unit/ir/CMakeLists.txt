krn_unit_test(ir krn_ir)
