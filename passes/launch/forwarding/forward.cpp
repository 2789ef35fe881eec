// A kernel that is written for a GPU copies a tile to local memory, waits, and then reads the copy. A CPU's caches do
// that for free, and the copying often takes longer than the rest. So each load computes what was stored instead:
//
//     tile[i / 18][i % 18] = in[(top + i / 18) * w + left + i % 18];
//     barrier(CLK_LOCAL_MEM_FENCE);
//     sum += tile[y + 1][x + 2];                    =>          sum += in[(top + y + 1) * w + left + x + 2];
//
// Nothing is solved for. A trace gives the formula of every element, and a load is replaced if all the elements that it
// may read have formulas of one shape, whose constants are linear in its indices.
#include "passes/launch/forwarding/forward.h"

#include "passes/analysis/aliases.h"
#include "passes/analysis/call_graph.h"
#include "passes/analysis/linear.h"
#include "passes/launch/forwarding/fill.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace krn::passes {
using namespace ir;
namespace {

// Bounds on the compile time.
constexpr size_t MostInstructions = 4000;
constexpr uint64_t MostCombinations = 1 << 20; ///< Of the values of a load's indices, over all loads.

bool isLocal(const Value *value) { return value->type() == Type::pointer(Space::Local); }

/// The formula of a load, whose constants grow by `slopes` with each index.
class Fit {
public:
  Fit(Instruction &load, const Fill::Elements &elements, const Linear &address, const Ranges &ranges)
      : load_(load), elements_(elements), origin_(address.constant) {
    for (const auto [value, bytes] : address.terms) {
      const Range range = ranges.at(value, load.block());
      indices_.push_back({value, uint64_t(bytes), range});
      origin_ += uint64_t(bytes) * range.low;
    }
  }

  double combinations() const {
    double count = 1;
    for (const Index &index : indices_)
      count *= double(index.range.high) - double(index.range.low) + 1;
    return count;
  }

  bool find() {
    first_ = elementAt(origin_);
    if (!first_ || first_->shape.result.type != load_.type())
      return false;
    for (Index &index : indices_) {
      const Formula *next = index.range.isSingle() ? first_ : elementAt(origin_ + index.bytes);
      if (!next || next->shape != first_->shape)
        return false;
      for (const auto [from, to] : llvm::zip(first_->constants, next->constants))
        index.slopes.push_back(to - from);
    }
    return holds(indices_, origin_, first_->constants);
  }

  void apply() const {
    size_t next = 0;
    load_.replaceAndErase(emit(first_->shape, load_, [&](Builder &builder, Type type) -> Value * {
      const size_t at = next++;
      return Sum::suits(type) ? constantAt(at, builder, type) : nullptr;
    }));
  }

private:
  struct Index {
    Value *value;
    uint64_t bytes;
    Range range;
    std::vector<uint64_t> slopes;
  };

  const Formula *elementAt(uint64_t offset) const {
    const auto found = elements_.find(int64_t(offset));
    return found != elements_.end() ? &found->second : nullptr;
  }

  bool holds(llvm::ArrayRef<Index> indices, uint64_t offset, std::vector<uint64_t> constants) {
    if (indices.empty()) {
      const Formula *element = elementAt(offset);
      return element && element->constants == constants &&
             (!alike_.insert(element).second || element->shape == first_->shape);
    }
    const Index &index = indices.front();
    for (uint64_t left = index.range.high - index.range.low + 1; left != 0; --left, offset += index.bytes) {
      if (!holds(indices.drop_front(), offset, constants))
        return false;
      for (auto [constant, slope] : llvm::zip(constants, index.slopes))
        constant += slope;
    }
    return true;
  }

  Value *constantAt(size_t at, Builder &builder, Type type) const {
    uint64_t start = first_->constants[at];
    for (const Index &index : indices_)
      start -= index.slopes[at] * index.range.low;
    Value *total = builder.constant(type, start);
    for (const Index &index : indices_)
      if (index.slopes[at] != 0)
        total = builder.addMultiple(total, builder.resize(index.value, type, Sign::Signed), index.slopes[at]);
    return total;
  }

  Instruction &load_;
  const Fill::Elements &elements_;
  uint64_t origin_; ///< The offset at which every index is at its lowest.
  llvm::SmallVector<Index, 4> indices_;
  const Formula *first_ = nullptr; ///< The element there.
  llvm::SmallPtrSet<const Formula *, 16> alike_;
};

llvm::SetVector<Block *> blocksAfter(const Block &block) {
  llvm::SetVector<Block *> later(block.successors().begin(), block.successors().end());
  for (size_t at = 0; at < later.size(); ++at)
    later.insert(later[at]->successors().begin(), later[at]->successors().end());
  return later;
}

/// Of loops that are known to end: one that does nothing needs only one trip, which is then cleaned away.
void dropIdleLoops(Function &kernel, const llvm::SetVector<Block *> &untraced) {
  const Loops loops = canonicalLoops(kernel);
  for (const Loop &loop : loops.all()) {
    auto isIdle = [&](const Instruction &each) {
      return !each.has(Writes) &&
             llvm::all_of(each.uses(), [&](const Use &use) { return loops.contains(loop, use.user->block()); });
    };
    const Instruction *test = match(loop.latch->terminator(), Op::Branch);
    if (test && !untraced.contains(loop.header) &&
        loops.exitingBlocks(loop) == llvm::SmallVector<Block *>{loop.latch} &&
        llvm::all_of(loop.blocks, [&](const Block *block) { return llvm::all_of(*block, isIdle); }))
      jumpInstead(loop.latch, test->target(test->target(0) == loop.header));
  }
}

bool forwardAcrossFirstBarrier(const LaunchContext &launch) {
  Function &kernel = launch.kernel;
  // What is known of the grid would simplify one store's code and not another's, and so make their shapes differ.
  for (int round = 0; round < 2; ++round) { // The first makes sums of mad24, and the second proves them exact.
    narrow(kernel, {.local = launch.ids().local});
    cleanUp(kernel);
  }
  const std::optional<Fill> fill = traceFill(launch);
  if (!fill)
    return false;
  Block *before = fill->barrier->block();
  Block *after = before->splitBefore(fill->barrier);
  Builder(before).jump(after);

  const Loops loops = canonicalLoops(kernel);
  const Ranges ranges(kernel, loops, launch.ids());
  const llvm::SetVector<Block *> later = blocksAfter(*before);
  std::vector<Fit> fits;
  double combinations = 0;
  for (Block *block : later)
    for (Instruction &access : *block) {
      if (!isPlainAccess(access) || !isLocal(access.operand(0)))
        continue;
      Linear address(Linear::Mode::Address);
      Value *array = address.addOffsetOf(access.operand(0));
      if (isa<Instruction>(array))
        return false;
      const auto elements = fill->arrays.find(array);
      if (elements == fill->arrays.end())
        continue;
      Fit &fit = fits.emplace_back(access, elements->second, address, ranges);
      combinations += fit.combinations();
      if (access.is(Op::Store) || combinations > MostCombinations || !fit.find())
        return false;
    }
  for (const Fit &fit : llvm::reverse(fits)) // An index may be an earlier load.
    fit.apply();
  for (Instruction *store : fill->stores)
    store->erase();
  fill->barrier->erase();
  removeDeadCode(kernel);
  dropIdleLoops(kernel, blocksAfter(*before));
  cleanUp(kernel);
  return true;
}

bool isBarrier(const Instruction &instruction) { return instruction.is(Op::Barrier); }

/// Whether each barrier is passed once at most, and local memory is only loaded and stored.
bool isPlain(const Function &kernel) {
  const Loops loops(kernel);
  return !findInstruction(kernel, [&](const Instruction &each) {
    const bool isAccounted = each.is(Op::PtrAdd) || (isPlainAccess(each) && !accessedType(each).isPointer());
    return isBarrier(each) ? loops.of(each.block()) != nullptr
                           : each.is(Op::Call) || (llvm::any_of(each.operands(), isLocal) && !isAccounted);
  });
}

} // namespace

Function *copyWithoutBarriers(const LaunchContext &launch) {
  auto isSmall = [](const Function &kernel) { return instructionCount(kernel) <= MostInstructions; };
  if (!launch.grid.groupSize || !findInstruction(launch.kernel, isBarrier) || !isSmall(launch.kernel) ||
      !isPlain(launch.kernel))
    return nullptr;
  Function &copy = copyOf(launch.kernel);
  while (isSmall(copy) &&
         forwardAcrossFirstBarrier({copy, launch.arguments, launch.device, launch.grid, launch.remarks}))
    if (!findInstruction(copy, isBarrier) && isSmall(copy))
      return &copy;
  prune(copy.module());
  return nullptr;
}

} // namespace krn::passes
