// Any bytes as source give valid SPIR-V or an error message. An InternalError is not caught, and so is a finding.
#include "compiler/compiler.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  using namespace krn;
  compiler::Options options;
  options.pipeline.verifyEach = true;
  Diagnostics diagnostics;
  std::unique_ptr<ir::Module> module = compiler::compileToIr({{"fuzz.krn", {data, size}}}, options, diagnostics);
  bool isCompiled = module && compiler::compileToSpirv(*module, options, diagnostics);
  invariant(isCompiled != diagnostics.hasErrors(), "there is a result or an error");
  invariant(diagnostics.render().empty() == diagnostics.all().empty(), "every message can be shown");
  return 0;
}
