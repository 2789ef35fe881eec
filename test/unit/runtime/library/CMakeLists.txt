krn_unit_test(library krn::krn deps::ze_loader)
