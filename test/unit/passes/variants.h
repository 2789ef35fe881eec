// Runs one kernel unoptimised, and then in other forms, and compares every bit that they leave in memory.
#pragma once

#include "passes/launch/specialise.h"

#include <krn/queue.h>

namespace krn::test {

/// What every kernel here starts with. It has the parameters
///     global uint *out, global uint *twin, global const uint *in, int width, int height, int count
/// and owns the four elements of `out` and `twin` from `SLOT`. `in` has InputCount elements.
extern const char *const Prelude;
inline constexpr size_t InputCount = 1 << 17;

struct Shape {
  ir::Size3 global, offset{};
  std::optional<ir::Size3> group;
  int width = 0, height = 0, count = 0;
  bool isOverlapping = false; ///< `twin` is `out`.
  bool isMisaligned = false;
};

/// Devices so small that even a test's grid fills them.
inline constexpr passes::DeviceFacts Cpu{passes::DeviceFacts::Kind::Cpu, 8, 0},
    Nvidia{passes::DeviceFacts::Kind::Nvidia, 4, 0}, Other;

class Variants {
public:
  Variants(const std::string &source, const Shape &shape);

  void expectOptimisedAgrees();
  /// Returns the factors by which work-items were merged.
  ir::Size3 expectSpecialisedAgrees(passes::DeviceFacts device, std::optional<ir::Size3> coarsening = {});
  ir::Size3 expectCandidateAgrees(passes::DeviceFacts device, const passes::Candidate &candidate);

  passes::Candidate applied; ///< In the last of these.

private:
  std::vector<uint32_t> run(ir::Module &module, const passes::Grid &grid);
  void expectAgrees(ir::Module &module, const passes::Grid &grid, const std::string &what);

  Shape shape_;
  Queue queue_;
  std::unique_ptr<ir::Module> optimised_;
  std::vector<uint32_t> expected_;
};

} // namespace krn::test
