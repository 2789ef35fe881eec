// What is known about a launch, and what specialising to it can report.
#pragma once

#include "passes/launch/grid/candidate.h"

namespace krn::passes {

struct ArgumentFacts {
  std::optional<uint64_t> value; ///< The bits of a scalar, zero-extended, or the bytes of a local array.
  unsigned align = 0;            ///< Of a pointer, in bytes; 0 when unknown. Nothing is gained above 16.
  /// Of a pointer: its memory overlaps no other argument's, or only where the kernel writes through neither.
  bool noAlias = false;
  /// Of a 32-bit integer whose value is left open: it is at most `LargestOffset`, so adding it to an index cannot wrap.
  bool isSmall = false;
  static constexpr uint64_t LargestOffset = (1 << 30) - 1;

  bool operator==(const ArgumentFacts &) const = default;
};

struct DeviceFacts {
  /// On `Other`, dimensions keep their places, and work-items are merged only as LaunchFacts::candidate asks.
  enum class Kind : uint8_t { Other, Cpu, Nvidia };
  Kind kind = Kind::Other;
  unsigned simdWidth = 1;         ///< In 32-bit lanes; the warp size on a GPU.
  unsigned computeUnits = 1;      ///< Threads of a CPU, multiprocessors of a GPU.
  uint64_t cacheBytes = 32 << 20; ///< Of a CPU's last level.

  /// Whether a CPU's vector of so many work-items has their own vectors whole, and not a register for each field.
  bool keepsRecords(unsigned width) const {
    return kind == Kind::Cpu && (width == 1 || (width > 1 && width < simdWidth));
  }

  bool operator==(const DeviceFacts &) const = default;
};

/// Any fact may be left out. Dimensions that a launch does not have are 1 in a size and 0 in an offset.
struct LaunchFacts {
  std::vector<ArgumentFacts> arguments; ///< By parameter; may be shorter than the kernel's list.
  unsigned dimensions = 0;              ///< What `work_dim` gives; 0 when unknown.
  std::optional<ir::Size3> globalSize;  ///< With no zero in it.
  ir::Size3 offset{};                   ///< A fact only together with `globalSize`.
  /// With `globalSize`, leaving this out means that any group size will do. Give it if the kernel observes its group.
  std::optional<ir::Size3> groupSize;
  DeviceFacts device;
  Candidate candidate; ///< In place of our own choice.

  bool operator==(const LaunchFacts &) const = default;
  /// One line of text that differs whenever the facts do, for hashing and for cache keys.
  std::string key() const;
};

/// What was done, or what prevented it, in plain words.
struct Remark {
  std::string file; ///< Empty when it is about no place in the source.
  unsigned line = 0;
  std::string text;
};

struct Grid {
  ir::Size3 globalSize{}, offset{};
  /// When set, the kernel requires it, and it divides `globalSize`. Otherwise any size that divides will do.
  std::optional<ir::Size3> groupSize;
};

} // namespace krn::passes
