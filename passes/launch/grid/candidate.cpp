// The words for a candidate, which reports and cache keys share.
#include "passes/launch/grid/candidate.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace krn::passes {

std::string textOf(const ir::Size3 &size) { return llvm::formatv("{0}x{1}x{2}", size[0], size[1], size[2]); }

std::string Candidate::describe() const {
  std::vector<std::string> parts;
  auto addSize = [&](const char *words, const std::optional<ir::Size3> &size) {
    if (size)
      parts.push_back(words + textOf(*size));
  };
  auto addCount = [&](const std::string &things, std::optional<unsigned> count) {
    if (count)
      parts.push_back(*count != 0 ? things + " of " + std::to_string(*count) : "no " + things);
  };
  if (forwards.has_value())
    parts.emplace_back(*forwards ? "local memory bypassed" : "local memory kept");
  if (lanes)
    parts.push_back(llvm::formatv("lanes along dimension {0}", *lanes));
  addSize("merged ", coarsening);
  addSize("in groups of ", group);
  addSize("groups merged ", mergedGroups);
  addCount("bands", bandTrips);
  addCount("blocks", block);
  addCount("stages", stagedTrips);
  addCount("batches", batchTrips);
  addCount("local sums", summedWords);
  if (registers)
    parts.push_back(*registers != 0 ? std::to_string(*registers) + " registers" : "any registers");
  if (width != 0)
    parts.push_back(llvm::formatv("width {0}", width));
  return parts.empty() ? "as estimated" : llvm::join(parts, ", ");
}

std::string Candidate::summarise() const {
  Candidate shorter = *this;
  for (auto number : {&Candidate::block, &Candidate::stagedTrips, &Candidate::batchTrips, &Candidate::summedWords,
                      &Candidate::registers})
    if (shorter.*number == 0U)
      (shorter.*number).reset();
  if (mergedGroups == ir::Size3{1, 1, 1})
    shorter.mergedGroups.reset();
  return shorter.describe();
}

} // namespace krn::passes
