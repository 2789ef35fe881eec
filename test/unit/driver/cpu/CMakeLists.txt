krn_unit_test(cpu krn_driver krn::krn)
