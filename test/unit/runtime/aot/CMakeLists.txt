krn_unit_test(aot krn::krn)
krn_add_kernels(aot-test NAME typed FILES typed.krn NATIVE cpu ptx)
krn_add_kernels(aot-test NAME unlinked FILES unlinked.krn OPTIONS -c)
