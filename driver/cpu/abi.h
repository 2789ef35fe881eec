// What the host and a compiled kernel know of each other.
#pragma once

#include <cstddef>
#include <cstdint>

namespace krn::driver::cpu {

/// The most work-items that run in one vector.
inline constexpr unsigned MaxWidth = 64;
/// Local and private memory have this much slack at both ends, so that an access of consecutive lanes may touch the
/// places of the inactive ones as well.
inline constexpr uint64_t ScratchSlack = 4096;

/// One launch.
struct Frame {
  uint64_t groupSize[3], groupCount[3], globalOffset[3];
  const void *arguments;
  void *printfBuffer, *variables;
  uint64_t contextBytes; ///< Of all the vectors of a group.
  uint64_t streams;      ///< Whether to write the results past the caches.
};

/// How far a group has got. After a sweep over its vectors (barriers.cpp), that is the greatest that holds for any.
enum class GroupPhase : uint32_t { Ended, AtBarrier, Yielded, Start };

/// A rectangle of the grid, in groups, or in work-items if the kernel ignores its groups. Never empty.
struct Tile {
  uint64_t begin[2], end[2];
  uint64_t z;
  /// A kernel that yields is given one group at a time. It goes on from this phase, and leaves the next one here.
  GroupPhase phase = GroupPhase::Start;
};

/// Runs a tile. `local` is the group's local memory; `contexts` has room for EntryLayout::contextBytes for each vector.
using Entry = void (*)(const Frame *frame, Tile *tile, std::byte *local, std::byte *contexts);

/// How to launch a compiled kernel. Stored in its object file.
struct EntryLayout {
  uint64_t width = 1;
  uint64_t localBytes = 0;   ///< Of the kernel's variables. The arguments' local memory follows.
  uint64_t contextBytes = 0; ///< What a vector keeps off the stack: private arrays, and values that cross a barrier.
  uint64_t contextAlign = 64;
  uint64_t hasBarriers = 0; ///< Or yields. If not, one context serves all vectors in turn.
  uint64_t yields = 0;
  uint64_t ignoresGroups = 0;
  uint64_t tileWidth = 0;     ///< The width of tile that suits the caches, in work-items; 0 for whole rows.
  uint64_t trustsIdRange = 0; ///< Whether the code assumes that no vector's ids straddle a multiple of 2^31.
  uint64_t streamedBytes = 0; ///< What a work-item can write past the caches.
  uint64_t flushesDenormals = 0;
};

inline constexpr const char *EntrySymbol = "krn_entry", *LayoutSymbol = "krn_layout", *ReportSymbol = "krn_report";
/// A second object file, and its size, if the kernel has also been compiled with dimension 1 in the lanes.
inline constexpr const char *TurnedSymbol = "krn_turned", *TurnedBytesSymbol = "krn_turned_bytes";

} // namespace krn::driver::cpu
