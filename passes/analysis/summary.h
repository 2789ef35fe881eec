// What a kernel does with its parameters and its group.
#pragma once

#include "ir/module.h"

namespace krn::passes {

struct ParameterUsage {
  bool isWorthFixing = false;             ///< A scalar integer that feeds a bound, a stride or a divisor.
  bool isOffset = false;                  ///< A 32-bit integer that feeds an index.
  bool isRead = false, isWritten = false; ///< Of a pointer or an image: whether it may be.
};

/// What a kernel does, with all that it calls.
struct KernelSummary {
  std::vector<ParameterUsage> parameters;
  /// It has barriers, local memory, sub-group operations, a required group size, or asks about its group. Otherwise
  /// its work-items may be regrouped, merged and padded.
  bool observesGroup = false;
  bool synchronises = false; ///< It has barriers, fences, atomics or volatile accesses.
  /// It loads a global pointer or makes one from an integer, and so may reach a buffer other than by its parameter.
  bool hasStrayPointers = false;
  bool followsStoredPointers = false; ///< The same, for global or constant pointers.
  bool prints = false;
  bool usesDoubles = false;
  bool usesWorkDim = false;
  bool hasLoops = false;
  uint64_t instructions = 0;
};

KernelSummary summarise(const ir::Function &kernel);

} // namespace krn::passes
