// The compiler's stages put together, for the tools and the library.
#pragma once

#include "codegen/codegen.h"
#include "frontend/frontend.h"
#include "passes/pipeline.h"

namespace krn::compiler {

struct Options {
  frontend::Options language;
  passes::PipelineOptions pipeline; ///< `language.optimise` and the variable KRN_VERIFY override their parts of this.
  codegen::Options target;
};

/// `options.pipeline` with its overrides applied.
passes::PipelineOptions pipelineOptions(const Options &options);

/// Compiles the sources and joins them into one unoptimised module, in which symbols may still be undefined. A source
/// may also be IR text, a container, or an object file or library that holds containers. Null after an error.
std::unique_ptr<ir::Module> compileToUnit(llvm::ArrayRef<frontend::Source> sources, const Options &options,
                                          Diagnostics &diagnostics,
                                          std::vector<frontend::Dependency> *dependencies = nullptr);

/// Checks that a unit is a whole program, and optimises it. False after an error.
bool finishProgram(ir::Module &unit, const Options &options, Diagnostics &diagnostics);

/// Both of the above. Null after an error.
std::unique_ptr<ir::Module> compileToIr(llvm::ArrayRef<frontend::Source> sources, const Options &options,
                                        Diagnostics &diagnostics,
                                        std::vector<frontend::Dependency> *dependencies = nullptr);

/// Finalises `module`, which changes it, and emits it.
std::optional<Words> compileToSpirv(ir::Module &module, const Options &options, Diagnostics &diagnostics);

/// Likewise, as far as the LLVM IR.
std::optional<std::string> compileToLlvm(ir::Module &module, const Options &options, Diagnostics &diagnostics);

} // namespace krn::compiler
