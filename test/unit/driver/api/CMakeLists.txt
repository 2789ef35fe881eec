krn_unit_test(driver krn_runtime)
add_dependencies(driver-test ze_krn)
