// A library that keeps OpenCL's objects in a static cache, as BLAS and FFT libraries do.
#include "static_user.h"

static StaticUser user("library");

void openInLibrary() { user.open(); }
