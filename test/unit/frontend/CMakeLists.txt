krn_unit_test(lex krn_frontend)
