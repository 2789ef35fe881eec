// A stream is worth a tile if several work-items of a group load the same data, or if the lanes' addresses are far
// apart while the group's data has long runs.
#include "passes/launch/staging/tiles.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <numeric>

namespace krn::passes {
using namespace ir;
namespace {

constexpr uint64_t WideBytes = 16, WordBytes = 4; ///< The most that a lane moves at once, and the width of a bank.
constexpr uint64_t SectorBytes = 32;              ///< Memory moves in these, so a shorter run wastes its bandwidth.
struct Limits {
  uint64_t localBytes, groupItems, groupDepth;
};
constexpr Limits CpuLimits{.localBytes = 256 << 10, .groupItems = 4096, .groupDepth = 4096},
    GpuLimits{.localBytes = 40 << 10, .groupItems = 1024, .groupDepth = 64};
constexpr uint64_t MaxMovedElements = 160; ///< By one work-item in a round. They wait in its registers.

/// The length of the vectors that all the parts are, or 1.
unsigned fieldsOf(const Stream &stream) {
  const Type type = accessedType(stream.first());
  const bool areAlike =
      llvm::all_of(stream.parts, [&](const Stream::Part &part) { return accessedType(*part.access) == type; });
  return areAlike && llvm::isPowerOf2_32(type.lanes()) ? type.lanes() : 1;
}

} // namespace

uint64_t Tile::elements() const { return std::reduce(extents.begin(), extents.end(), uint64_t(1), std::multiplies()); }

uint64_t Tile::contiguousBytes() const {
  uint64_t span = stream->element().size();
  for (unsigned axis : order)
    if (stream->strides[axis] <= span)
      span += stream->strides[axis] * (extents[axis] - 1);
  return span;
}

Tiling::Tiling(const Streams &streams, const Candidate &candidate)
    : streams(streams), ids(streams.model.ids.global),
      isForCpu(streams.model.launch.device.kind == DeviceFacts::Kind::Cpu),
      keepsRecords(streams.model.launch.device.keepsRecords(candidate.width)), lanes(*candidate.lanes),
      trips(*candidate.stagedTrips), factors(*candidate.coarsening), group(*candidate.group) {
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    block[dimension] = factors[dimension] * group[dimension];
    blocks[dimension] = llvm::divideCeil(size(dimension), block[dimension]);
  }
  for (const Phase &phase : streams.phases) {
    std::vector<Tile> &own = tiles.emplace_back();
    if ((trips > 1) == (phase.loop != nullptr) && trips <= phase.trips)
      for (const Stream &stream : phase.streams)
        if (std::optional<Tile> tile = tileFor(phase, stream))
          own.push_back(*tile);
  }
}

uint64_t Tiling::neighbours(unsigned dimension) const {
  return dimension == lanes ? std::gcd(factors[dimension], isForCpu ? 1 : WideBytes / WordBytes) : factors[dimension];
}

std::optional<Tile> Tiling::tileFor(const Phase &phase, const Stream &stream) const {
  Tile tile{.stream = &stream, .extents = {1, 1, 1, trips, stream.members}, .order = {0, 1, 2, Trips, Members}};
  bool isShared = false;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    if (stream.dependsOn(dimension))
      tile.extents[dimension] = block[dimension];
    else if (stream.isStore() && block[dimension] > 1)
      return std::nullopt;
    isShared |= !stream.dependsOn(dimension) && group[dimension] > 1;
  }
  auto rank = [&](unsigned axis) { return std::pair(tile.extents[axis] == 1, stream.strides[axis]); };
  llvm::stable_sort(tile.order, [&](unsigned a, unsigned b) { return rank(a) < rank(b); });
  const bool isScattered = stream.dependsOn(lanes) && stream.strides[lanes] > WideBytes &&
                           tile.contiguousBytes() >= SectorBytes && stream.strides[tile.order[0]] <= WideBytes;
  if (!isScattered && !(isShared && phase.loop))
    return std::nullopt;

  if (keepsRecords) {
    if (!isShared || double(stream.strides[Trips]) <= CacheLineBytes)
      return std::nullopt;
    tile.fields = tile.order[0] == Members ? fieldsOf(stream) : 1;
    tile.run = tile.fields > 1 ? stream.members : 1;
  }
  if (isForCpu) {
    placeInCache(tile);
    return tile;
  }

  // A run must be aligned wherever it starts, and there must be enough of them to go round.
  const unsigned along = tile.order[0];
  const uint64_t element = stream.element().size();
  uint64_t wide = stream.isAligned && stream.strides[along] == element ? WideBytes : element;
  for (unsigned axis = 0; axis < Members; ++axis)
    if (axis != along && (axis == Trips || stream.dependsOn(axis)))
      wide = std::gcd(wide, stream.strides[axis]);
  if (along < Trips)
    wide = std::gcd(wide, std::gcd(size(along), uint64_t(ids[along].low)) * element);
  tile.run = std::gcd(std::max<uint64_t>(wide / element, 1), tile.extents[along]);
  while (tile.run > 1 && tile.elements() / tile.run < volume(group))
    tile.run /= 2;
  placeInBanks(tile);
  return tile;
}

/// The innermost axis is the one along which a work-item reads the most at once. The lanes' comes next, with a pitch of
/// an odd number of such reads, so that they fall into different banks.
void Tiling::placeInBanks(Tile &tile) const {
  const uint64_t element = tile.stream->stagedElement().size();
  auto together = [&](unsigned axis) {
    return std::gcd(std::gcd(tile.extents[axis], axis < Trips ? neighbours(axis) : 0), WideBytes / element);
  };
  const auto [first, second, third] = lanesFirst(lanes);
  std::array<unsigned, 5> axes{first, second, third, Members, Trips};
  auto *inner = std::ranges::max_element(axes, {}, together);
  if (together(*inner) == 1)
    inner = llvm::find(axes, tile.order[0]);
  std::rotate(axes.begin(), inner, inner + 1);
  tile.readTogether = together(axes[0]);

  const uint64_t unit = std::max(tile.readTogether, WordBytes / element);
  uint64_t pitch = 1;
  for (unsigned axis : axes) {
    tile.pitches[axis] = pitch;
    pitch *= tile.extents[axis];
    const bool isPlainRow = tile.order[0] == axis && !tile.stream->dependsOn(lanes);
    if (axis == axes[0] && !isPlainRow && (axis != lanes || tile.order[0] != lanes))
      pitch = (llvm::divideCeil(pitch, unit) | 1) * unit;
  }
  tile.bytes = llvm::alignTo(pitch * element, WideBytes);
}

/// Neighbouring lanes get neighbouring elements, or records. A row is an odd number of lines long, to use all the
/// cache's sets.
void Tiling::placeInCache(Tile &tile) const {
  const uint64_t element = tile.stream->stagedElement().size(), line = uint64_t(CacheLineBytes) / element;
  std::array<unsigned, 5> axes = tile.order;
  if (auto *inner = llvm::find(axes, lanes); tile.stream->dependsOn(lanes))
    std::rotate(axes.begin(), inner, inner + 1);
  if (auto *inner = llvm::find(axes, Members); keepsRecords)
    std::rotate(axes.begin(), inner, inner + 1);
  uint64_t pitch = 1;
  for (unsigned axis : axes) {
    tile.pitches[axis] = pitch;
    pitch *= tile.extents[axis];
    if (axis == axes[keepsRecords ? 1 : 0] && pitch > line)
      pitch = (llvm::divideCeil(pitch, line) | 1) * line;
  }
  tile.bytes = llvm::alignTo(pitch * element, WideBytes);
}

llvm::ArrayRef<Tile> Tiling::tilesOf(const Loop *loop) const {
  const auto phase = std::ranges::find(streams.phases, loop, &Phase::loop);
  if (phase == streams.phases.end())
    return {};
  return tiles[phase - streams.phases.begin()];
}

/// The phases use the same arrays in turn.
uint64_t Tiling::localBytes() const {
  std::vector<uint64_t> arrays;
  for (const std::vector<Tile> &own : tiles) {
    arrays.resize(std::max(arrays.size(), own.size()));
    for (auto [bytes, tile] : llvm::zip(arrays, own))
      bytes = std::max(bytes, tile.bytes);
  }
  return std::reduce(arrays.begin(), arrays.end());
}

bool Tiling::isLegal() const {
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    if (block[dimension] > size(dimension) || (overlaps(dimension) && streams.readsBack && !streams.canRunTwice))
      return false;
  for (const std::vector<Tile> &own : tiles) {
    uint64_t moved = 0;
    for (const Tile &tile : own)
      moved += llvm::divideCeil(tile.elements() / tile.fields, volume(group));
    if (moved > MaxMovedElements)
      return false;
  }
  const Size3 &all = streams.model.sizes;
  const Limits &limits = isForCpu ? CpuLimits : GpuLimits;
  return volume(group) <= limits.groupItems && group[dimensionsBeside(lanes)[1]] <= limits.groupDepth &&
         localBytes() != 0 && localBytes() <= limits.localBytes &&
         double(all[0]) * double(all[1]) * double(all[2]) < INT32_MAX / 16;
}

} // namespace krn::passes
