krn_unit_test(runtime krn_runtime)
add_dependencies(runtime-test ze_krn)
