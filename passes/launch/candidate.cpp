// The words for a candidate, which reports and cache keys share.
#include "passes/launch/candidate.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace krn::passes {

std::string Candidate::describe() const {
  std::vector<std::string> parts;
  if (lanes)
    parts.push_back(llvm::formatv("lanes along dimension {0}", *lanes));
  if (const auto &factors = coarsening)
    parts.push_back(llvm::formatv("merged {0}x{1}x{2}", (*factors)[0], (*factors)[1], (*factors)[2]));
  if (bandTrips)
    parts.push_back(*bandTrips != 0 ? "bands of " + std::to_string(*bandTrips) : "no bands");
  if (width != 0)
    parts.push_back(llvm::formatv("width {0}", width));
  return parts.empty() ? "as estimated" : llvm::join(parts, ", ");
}

} // namespace krn::passes
