// Any bytes as a .npy file give an Error, or an array that survives saving and reading again.
#include "npy.h"
#include "support/diagnostics.h"

#include <krn/error.h>

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  using namespace krn;
  tool::Array array;
  try {
    array = tool::decodeNpy({data, size});
  } catch (const Error &) {
    return 0;
  }
  tool::Array again = tool::decodeNpy(tool::encodeNpy(array));
  invariant(again.type == array.type && again.bytes == array.bytes, "a saved array reads back the same");
  return 0;
}
