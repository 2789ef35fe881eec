// How long a work-item takes on a CPU under each candidate.
#pragma once

#include "passes/launch/model.h"

#include <map>

namespace krn::passes {

class CpuEstimate {
public:
  explicit CpuEstimate(const KernelModel &model);

  /// For one of the caller's work-items, at the width that suits the candidate best. Only the width may be left open.
  double cycles(const Candidate &candidate);
  /// The size of the merged kernel.
  double instructions(const Candidate &candidate);

private:
  /// A set of dimensions, a bit for each.
  using Dimensions = unsigned;

  /// Instructions that the candidates treat alike.
  struct Arithmetic {
    Dimensions varies = 0;      ///< Along which each work-item has its own.
    Dimensions isIrregular = 0; ///< Along which the results have no stride, and so need vector registers.
    unsigned elementBytes = 4, elements = 1;
    auto operator<=>(const Arithmetic &) const = default;
  };
  struct Access {
    size_t index;  ///< In the model's patterns.
    size_t family; ///< The same for loads whose addresses differ only by a constant.
    bool isInLoop;
    double tripStride;
  };
  /// What remains of an access's copies once those of one address have become one, and the cache lines that they add.
  struct Copies {
    double accesses = 0, rows = 0;
  };
  /// A loop without the loops in it, or the kernel without its loops.
  struct Round {
    const Loop *loop = nullptr;
    double weight = 1, trips = 1; ///< How often it runs: in all, and each time that its loop is entered.
    Dimensions runsInTurn = 0;    ///< Along which the copies each run the loop by themselves.
    std::map<Arithmetic, double> work, carried;
    std::map<const ir::Instruction *, Arithmetic> conversions; ///< By the load whose copies they follow.
    std::vector<Access> accesses;
    double chain = 0; ///< The cycles from a value to that value's next.
    unsigned barriers = 0;
  };
  struct Layout {
    unsigned lanes, width, bandTrips;
    ir::Size3 factors;
    double copies(Dimensions dimensions) const;
  };

  Arithmetic kindOf(ir::Instruction &instruction) const;
  void addBlock(ir::Block &block, Round &round) const;
  const std::vector<Copies> &copiesLeft(const ir::Size3 &factors);
  double registers(const Arithmetic &kind, const Layout &layout) const;
  double ofAccess(const Access &access, const Layout &layout) const;
  double ofMisses(const Round &round, const Layout &layout);
  double ofRound(const Round &round, const Layout &layout);
  double ofStreams(const Layout &layout, double busy);
  double shareLeftByIdleItems(uint64_t factor);

  const KernelModel &model_;
  std::vector<Round> rounds_; ///< The kernel's own comes first.
  std::map<ir::Size3, std::vector<Copies>> copiesLeft_;
  std::optional<double> upperHalfShare_;
};

} // namespace krn::passes
