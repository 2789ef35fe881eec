krn_import(mpfr HEADER mpfr.h LIBRARIES mpfr)
krn_unit_test(math krn::krn deps::mpfr)
