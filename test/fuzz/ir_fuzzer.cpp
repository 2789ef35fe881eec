// Any bytes as IR text give an error message, or a module that survives printing and parsing again.
#include "ir/text.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  using namespace krn;
  Diagnostics diagnostics;
  std::unique_ptr<ir::Module> module = ir::parse({data, size}, "fuzz.kir", diagnostics);
  invariant(bool(module) != diagnostics.hasErrors(), "there is a result or an error");
  if (module) {
    std::string text = ir::print(*module, /*locations=*/true);
    std::unique_ptr<ir::Module> again = ir::parse(text, "again.kir", diagnostics);
    invariant(again && ir::print(*again, /*locations=*/true) == text, "printed text parses to the same module");
  }
  return 0;
}
