// Static objects that were built before the driver was loaded, and so outlive its own.
#include "static_user.h"

static StaticUser user("program");

int main() {
  user.open();
  openInLibrary();
}
