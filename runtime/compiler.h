// The compiler's stages put together, for the tools and the library.
#pragma once

#include "codegen/codegen.h"
#include "frontend/frontend.h"
#include "passes/pipeline.h"

namespace krn::runtime {

struct CompilerOptions {
  frontend::Options language;
  passes::PipelineOptions pipeline; ///< `language.optimise` and the variable KRN_VERIFY override their parts of this.
  codegen::Options target;
};

/// Compiles the sources, links them and optimises the result. Null after an error.
std::unique_ptr<ir::Module> compileToIr(llvm::ArrayRef<frontend::Source> sources, const CompilerOptions &options,
                                        Diagnostics &diagnostics,
                                        std::vector<frontend::Dependency> *dependencies = nullptr);

/// Finalises `module`, which changes it, and emits it.
std::optional<codegen::Words> compileToSpirv(ir::Module &module, const CompilerOptions &options,
                                             Diagnostics &diagnostics);

} // namespace krn::runtime
