// Specialisation of a kernel to one launch: a pure function of the IR and of what is known about the launch.
// The runtime decides which facts to offer, and when; everything here is safe to call from several threads.
#pragma once

#include "passes/analysis/summary.h"
#include "passes/launch/grid/facts.h"
#include "passes/pipeline.h"

namespace krn::passes {

struct Specialisation {
  /// The kernel, under its own name and with its own parameters, and what it calls. Not yet finalised.
  std::unique_ptr<ir::Module> module;
  /// Launch with this in place of the caller's grid. Set exactly when LaunchFacts::globalSize is.
  std::optional<Grid> grid;
  Candidate candidate; ///< As applied; empty if the kernel has kept its layout.
  /// What is worth timing against it, the most promising first: other layouts, and then widths for any layout.
  std::vector<Candidate> runnersUp;
  std::vector<Remark> remarks;
  std::string driverHints; ///< Build flags from support/driver_hints.h.
};

/// `kernel` belongs to a module that has been through `optimise` with the same options, and is left unchanged.
/// Without `options.optimise`, queries of the grid are answered and nothing else is done.
Specialisation specialise(const ir::Function &kernel, const LaunchFacts &facts, const PipelineOptions &options);

} // namespace krn::passes
