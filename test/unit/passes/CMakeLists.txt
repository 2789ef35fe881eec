krn_unit_test(passes krn_runtime)
