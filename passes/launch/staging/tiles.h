// The shapes in which a candidate stages a kernel's streams. Both the estimate and the rewriting work from these.
#pragma once

#include "passes/launch/staging/streams.h"

namespace krn::passes {

/// The data of one stream, for one group and for the trips of one round.
struct Tile {
  const Stream *stream;
  ByAxis extents;
  ByAxis pitches;                ///< In local memory, in elements.
  std::array<unsigned, 5> order; ///< Of the axes, when neighbouring work-items move neighbouring parts of the buffer.
  uint64_t run = 1;              ///< The neighbouring elements that one work-item moves at once.
  unsigned fields = 1;           ///< Those of a run that it moves as one vector.
  uint64_t readTogether = 1;     ///< Those that it then uses from one wide access to local memory.
  uint64_t bytes = 0;

  uint64_t elements() const;
  /// Of the buffer, that lie together.
  uint64_t contiguousBytes() const;
};

/// Each group runs a *block* of the caller's work-items, and the blocks cover the model's ids. Where they do not divide
/// those, the last block moves back until it is whole, and some work-items run twice.
struct Tiling {
  Tiling(const Streams &streams, const Candidate &candidate);

  bool isLegal() const;
  uint64_t size(unsigned dimension) const { return ids[dimension].high - ids[dimension].low + 1; }
  bool overlaps(unsigned dimension) const { return size(dimension) % block[dimension] != 0; }
  /// How many of the work-items that are merged are neighbours. Along the lanes, the others lie a group's width apart.
  uint64_t neighbours(unsigned dimension) const;
  uint64_t localBytes() const;
  /// Of a loop, or with null of the code outside all loops.
  llvm::ArrayRef<Tile> tilesOf(const Loop *loop) const;

  const Streams &streams;
  const std::array<Range, 3> ids;
  const bool isForCpu; ///< There the tiles pack a large block for the caches, and the driver makes the accesses wide.
  const bool keepsRecords; ///< As in DeviceFacts. The tiles then do too.
  const unsigned lanes, trips;
  const ir::Size3 factors, group;
  ir::Size3 block, blocks;
  std::vector<std::vector<Tile>> tiles; ///< By phase. What gains nothing from staging has none.

private:
  std::optional<Tile> tileFor(const Phase &phase, const Stream &stream) const;
  void placeInBanks(Tile &tile) const;
  void placeInCache(Tile &tile) const;
};

/// Rewrites the model's function, and makes it the launch's kernel. Fails as `applyLayout` does.
[[nodiscard]] bool applyTiling(LaunchContext &launch, const Tiling &tiling);

} // namespace krn::passes
