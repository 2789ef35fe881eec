krn_unit_test(images krn::krn)
