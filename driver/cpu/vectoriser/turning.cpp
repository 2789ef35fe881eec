// Estimates the kernel turned, and turns it back.
#include "driver/cpu/vectoriser/turning.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/estimate.h"

using namespace llvm;

namespace krn::driver::cpu {
namespace {

constexpr double ClearWin = 2; ///< A smaller gain does not repay compiling twice.

bool usesId(Function &kernel, unsigned dimension) {
  return any_of(instructions(kernel), [&](const Instruction &query) {
    return primitiveOf(&query) == primitive::GlobalId && dimensionOf(&query) == dimension;
  });
}

} // namespace

void turn(Function &kernel) {
  using namespace primitive;
  constexpr std::array Queries{GlobalId, LocalSize, NumGroups, GlobalOffset};
  for (CallInst *query : collect<CallInst>(kernel))
    if (is_contained(Queries, primitiveOf(query)) && dimensionOf(query) < 2)
      query->setArgOperand(0, ConstantInt::get(query->getArgOperand(0)->getType(), 1 - dimensionOf(query)));
}

bool isWorthTurning(Function &kernel, double cycles, const Machine &machine) {
  if (!usesId(kernel, 1))
    return false;
  if (!usesId(kernel, 0)) // Its grid will be one work-item wide.
    return true;
  turn(kernel);
  const double turned = Estimator(&kernel, machine).at(machine.lanes).cycles;
  turn(kernel);
  return ClearWin * turned < cycles;
}

} // namespace krn::driver::cpu
