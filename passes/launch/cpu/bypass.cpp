// Estimates the best layout of each of the two kernels.
#include "passes/launch/cpu/bypass.h"

#include "passes/launch/cpu/choice.h"
#include "passes/launch/cpu/estimate.h"

#include <llvm/Support/FormatVariadic.h>

namespace krn::passes {
namespace {

constexpr double Doubt = 1.1; ///< The estimate is rough, so bypassing local memory must gain this much.

double cyclesOf(const ir::Function &kernel, const LaunchContext &original) {
  std::vector<Remark> unsaid;
  LaunchContext launch{copyOf(kernel), original.arguments, original.device, original.grid, unsaid};
  const MergeScope scope = recoverGlobalIds(launch) ? MergeScope::Grid : MergeScope::Group;
  const KernelModel model(launch, scope == MergeScope::Grid ? interiorOf(launch) : launch.ids(), scope);
  return CpuEstimate(model).cycles(rankForCpu(model, nullptr, {.lanes = 0, .block = 0}).front());
}

} // namespace

bool gainsFromBypass(const LaunchContext &launch, const ir::Function &forwarded) {
  const double kept = cyclesOf(launch.kernel, launch), bypassed = cyclesOf(forwarded, launch);
  launch.remark(llvm::formatv(
      "estimated cycles for a work-item: {0:F1} with local memory kept, {1:F1} with it bypassed", kept, bypassed));
  return kept > Doubt * bypassed;
}

} // namespace krn::passes
