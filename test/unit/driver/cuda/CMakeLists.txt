krn_unit_test(cuda krn_driver)
