// The range of each integer, from the bounds of the launch, loop counters and the branches that lead to a block.
//
// `noSignedWrap` is trusted on loop counters only: a hash that overflows an `int` must not change with the launch.
#pragma once

#include "passes/analysis/loops.h"

#include <llvm/ADT/DenseMap.h>

namespace krn::passes {

/// Signed, with both ends included. A bool is 0 or 1.
struct Range {
  int64_t low = INT64_MIN, high = INT64_MAX;

  static Range of(ir::Type type);
  bool isWithin(Range other) const { return other.low <= low && high <= other.high; }
  bool isNatural() const { return low >= 0; }
  bool isSingle() const { return low == high; }
  bool operator==(const Range &) const = default;
};

/// What the work-item queries can give, by dimension.
struct IdRanges {
  static constexpr Range Any{0, INT64_MAX};
  std::array<Range, 3> global{Any, Any, Any}, local{Any, Any, Any}, group{Any, Any, Any};
};

/// The constant, below 2^31, by which a remainder or a mask of low bits divides.
std::optional<int64_t> modulusOf(const ir::Instruction &instruction);

/// Whether a mul24 or a mad24 of such factors is ordinary arithmetic.
bool isFullProduct(const ir::Instruction &product, Range left, Range right);

class Ranges {
public:
  Ranges(const ir::Function &function, const Loops &loops, const IdRanges &ids);

  /// For a scalar integer or bool, wherever it is available.
  Range of(const ir::Value *value) const;
  /// The same in one block, which may be narrower.
  Range at(const ir::Value *value, const ir::Block *block) const;
  /// The range of an add, sub, mul or shl if it cannot overflow.
  std::optional<Range> withoutWrap(const ir::Instruction &instruction) const;

private:
  struct Fact {
    const ir::Block *block; ///< It holds wherever this dominates.
    Range range;
  };

  void learn(ir::Value *condition, bool holds, const ir::Block *block, unsigned depth = 0);
  void confine(const ir::Value *value, Range range, const ir::Block *block);
  std::optional<Range> compute(const ir::Instruction &instruction) const;
  std::optional<Range> ofPhi(const ir::Instruction &phi) const;
  std::optional<Range> ofCounter(const Loop &loop, const ir::Instruction &phi) const;

  const Loops &loops_;
  IdRanges ids_;
  std::vector<std::optional<Range>> ranges_;
  llvm::DenseMap<const ir::Value *, llvm::SmallVector<Fact, 2>> facts_;
  llvm::DenseMap<const Loop *, std::optional<uint64_t>> trips_;
};

} // namespace krn::passes
