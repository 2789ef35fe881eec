// Which accesses of a kernel a group could make together, through local memory.
//
// A *stream* is an access, or several to neighbouring elements, whose address any work-item can work out for any other
// and for any trip of the loop around it. Every work-item must make it on every trip, so that staging touches no memory
// that the kernel would not. A *phase* is a loop with its streams, or else the code outside all loops.
#pragma once

#include "passes/launch/grid/model.h"
#include "passes/launch/staging/buffers.h"

namespace krn::passes {

/// A stream's data has five axes: the launch's three dimensions, and these two.
inline constexpr unsigned Trips = 3, Members = 4;
using ByAxis = std::array<uint64_t, 5>;

struct Stream {
  struct Part {
    ir::Instruction *access;
    unsigned firstMember;
  };
  llvm::SmallVector<Part> parts; ///< By rising address.
  unsigned members = 0;          ///< The scalars that the parts cover, with no gaps.
  unsigned dimensions = 0;       ///< A bit for each on whose id the address depends.
  ByAxis strides{};              ///< In bytes. An estimate, and large where the steps are irregular.
  bool isAligned = false;        ///< To 16 bytes, apart from those strides. An estimate too.
  /// What each work-item would do to a lone load with values that all share, and need only be done once.
  llvm::SmallVector<ir::Instruction *> arithmetic;

  ir::Instruction &first() const { return *parts.front().access; }
  bool isStore() const { return first().is(ir::Op::Store); }
  bool dependsOn(unsigned dimension) const { return dimensions >> dimension & 1; }
  /// The type of a member in the buffer, and in local memory.
  ir::Type element() const { return accessedType(first()).scalar(); }
  ir::Type stagedElement() const { return arithmetic.empty() ? element() : arithmetic.back()->type(); }
};

struct Phase {
  /// A phi of the loop's header that moves by a constant: so many bytes, if it is a pointer.
  struct Counter {
    ir::Value *start;
    int64_t step;
    bool mayWrap;
  };
  const Loop *loop = nullptr;
  uint64_t trips = 1;
  llvm::DenseMap<const ir::Value *, Counter> counters;
  std::vector<Stream> streams;
};

class Streams {
public:
  explicit Streams(const KernelModel &model);

  size_t count() const;
  /// Whether a value that a stream's address needs is the same for all, and is known before the phase begins.
  bool isAtHand(const Phase &phase, const ir::Value *value) const;

  const KernelModel &model;
  std::vector<Phase> phases; ///< The one without a loop comes first, and the others in the order in which they run.
  /// Whether the kernel has an atomic, or may read what it writes. If not, it does no harm to run a work-item twice.
  bool readsBack = false;
  /// Whether a second run does no harm as long as its writes are skipped: nothing that it reads back steers it.
  bool canRunTwice = true;

private:
  void examineEffects(llvm::SmallVectorImpl<ir::Value *> &varying);
  void addPhase(const Loop *loop, llvm::ArrayRef<ir::Block *> blocks, const ir::Block *last);
  std::optional<unsigned> dimensionsOf(const Phase &phase, ir::Value *value, int &budget);
  bool canMove(const Phase &phase, const ir::Parameter *buffer, llvm::ArrayRef<ir::Block *> blocks);
  void describe(const Phase &phase, Stream &stream);

  Buffers buffers_;
  std::optional<Replication> varying_; // between any two work-items
};

} // namespace krn::passes
