// A kernel's work, sorted so that an estimate can price it for any candidate without another look at the code.
#pragma once

#include "passes/launch/grid/model.h"

#include <map>

namespace krn::passes {

inline constexpr double FloatLatency = 4; ///< In cycles, on CPUs and GPUs alike.

/// A set of dimensions, a bit for each. The three bits above those stand for merging groups.
using Dimensions = unsigned;

/// Values that the candidates treat alike.
struct ValueKind {
  Dimensions varies = 0;      ///< Along which each work-item has its own.
  Dimensions isIrregular = 0; ///< Along which they have no stride, as an index has.
  unsigned elementBytes = 4, elements = 1;
  bool isFloat = false;
  auto operator<=>(const ValueKind &) const = default;
};
ValueKind kindOf(const KernelModel &model, ir::Instruction &instruction);

/// A loop without the loops in it, or the kernel without its loops.
struct Round {
  struct Access {
    size_t index;  ///< In the model's patterns.
    size_t family; ///< The same for accesses whose addresses differ only by a constant.
    bool isInLoop;
    double tripStride;
    Dimensions varies;
    double share; ///< Of the work-items, that come to it.
  };

  const Loop *loop = nullptr;
  double weight = 1, trips = 1; ///< How often it runs: in all, and each time that its loop is entered.
  Dimensions runsInTurn = 0;    ///< Along which the copies each run the loop by themselves.
  std::map<ValueKind, double> work, carried;
  std::map<const ir::Instruction *, ValueKind> conversions; ///< By the load whose copies they follow.
  std::vector<Access> accesses;
  double chain = 0; ///< The cycles from a value to that value's next.
  unsigned barriers = 0;
};

/// The kernel's own comes first. `shareOf` may say that only some of the work-items run a block.
std::vector<Round> roundsOf(const KernelModel &model, llvm::function_ref<double(const ir::Block &)> shareOf = nullptr);

} // namespace krn::passes
