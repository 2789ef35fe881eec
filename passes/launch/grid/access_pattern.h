// How a kernel's work and its memory accesses change from one work-item to the next, along one dimension.
// All of it is an estimate, with each instruction weighted by the trip counts of the loops around it.
#pragma once

#include "passes/analysis/linear.h"
#include "passes/analysis/loops.h"
#include "passes/launch/grid/replication.h"

namespace krn::passes {

/// Whether work-items are merged anywhere in the grid, or only with others of their group.
enum class MergeScope : uint8_t { Grid, Group };

inline constexpr double CacheLineBytes = 64;

class AccessPattern {
public:
  struct WeightedAccess {
    const ir::Instruction *instruction;
    double weight;
    ir::Value *base;
    Linear offset;
    std::optional<int64_t> stride; ///< In bytes; nothing if it is irregular.
    double distance;               ///< The stride's size, or else the least step that the address is likely to take.
    bool isContiguous() const;
  };

  /// The function must suit Replication. Within a group, local ids change along with global ones.
  AccessPattern(const ir::Function &function, const Loops &loops, unsigned dimension, MergeScope scope);

  const Replication &replication() const { return replication_; }
  /// Those outside private memory, in the same order for every dimension.
  llvm::ArrayRef<WeightedAccess> accesses() const { return accesses_; }
  /// By how much an integer or an address grows from one work-item to the next; nothing if that is irregular.
  std::optional<int64_t> strideOf(ir::Value *value, unsigned depth = 0) const;

  /// The share of the loads that merging `factor` neighbours would save: all copies make them, or neighbours overlap.
  double loadsSaved(unsigned factor) const;
  /// The share of the work that the copies would have to do in turn.
  double workInRegions() const { return workInRegions_ / work_; }
  /// The smallest stride, if most accesses that change move by just one element or pixel; else 0.
  unsigned contiguousBytes() const;
  /// Whether `factor` neighbours could make those accesses as one aligned piece, as far as the strides show.
  bool staysAligned(unsigned factor) const;

private:
  std::optional<int64_t> strideOf(const Linear &sum, unsigned depth) const;
  double distanceOf(const Linear &sum, unsigned depth) const;

  const Loops &loops_;
  llvm::SmallVector<ir::Value *> ids_;
  Replication replication_;
  std::vector<WeightedAccess> accesses_;
  double work_ = 0, workInRegions_ = 0;
};

} // namespace krn::passes
