// Carries out a layout, a dimension at a time. The kernel becomes a choice between two inlined copies of itself, each
// given its logical id:
//
//     if (p < tiles)               coarsened(first + p * factor);
//     else if (p < tiles + edges)  original(the id of edge number p - tiles);
#include "passes/launch/grid/layout.h"

#include "passes/launch/grid/digits.h"
#include "passes/launch/grid/replication.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

Instruction *callWithOwnArguments(Builder &builder, Function &copy, llvm::ArrayRef<Value *> more) {
  llvm::SmallVector<Value *> arguments(builder.function().parameters().begin(), builder.function().parameters().end());
  llvm::append_range(arguments, more);
  return builder.call(&copy, arguments);
}

class AxisRewriter {
public:
  AxisRewriter(LaunchContext &launch, const GridLayout &layout, unsigned dimension)
      : launch_(launch), kernel_(launch.kernel), axis_(layout.axes[dimension]), dimension_(dimension),
        query_(layout.isWithinGroup ? Op::LocalId : Op::GlobalId),
        origin_(layout.isWithinGroup ? 0 : launch.grid.offset[dimension]),
        bandWidth_(layout.bandTrips != 0 && dimension == layout.laneDimension ? (*layout.groupSize)[dimension] : 0) {}

  bool run() {
    Function *tile = makeTile();
    if (!coarsen(*tile, tile->parameters().back(), axis_.factor, axis_.neighbours, axis_.tiles))
      return false;
    Function *edge = axis_.edges() != 0 ? &copyOf(kernel_) : nullptr;
    if (edge)
      takeIdAsParameter(*edge, query_, dimension_);
    Builder builder(emptyBodyOf(kernel_));
    builder.location = kernel_.location;
    for (Instruction *call : axis_.block != 0 ? callInBlocks(builder, *tile, edge) : callInTurn(builder, *tile, edge))
      inlineCall(*call);
    kernel_.module().eraseFunctions([&](const Function &function) { return &function == tile || &function == edge; });
    return true;
  }

private:
  using Calls = llvm::SmallVector<Instruction *, 2>;

  Calls callInTurn(Builder &builder, Function &tile, Function *edge) const {
    Value *position = shortId(builder, query_, dimension_);
    // Testing the group's number and not the id lets the driver see that all lanes take the same branch.
    bool isByGroup = bandWidth_ != 0 && axis_.tiles % bandWidth_ == 0;
    Value *group = isByGroup ? shortId(builder, Op::GroupId, dimension_) : nullptr;
    Block *rest = enterIfBelow(builder, isByGroup ? group : position, axis_.tiles / (isByGroup ? bandWidth_ : 1));
    Value *start = withNumber(builder, Op::Mul, position, axis_.neighbours);
    Calls calls{callAndReturn(builder, tile, withNumber(builder, Op::Add, start, origin_ + axis_.first))};
    if (edge) {
      builder.moveToEnd(rest);
      rest = enterIfBelow(builder, position, axis_.tiles + axis_.edges());
      calls.push_back(callAndReturn(builder, *edge, edgeId(builder, position)));
    }
    Builder(rest).ret();
    return calls;
  }

  /// An edge's id is the same in all lanes, so the driver makes scalar code for it.
  Calls callInBlocks(Builder &builder, Function &tile, Function *edge) const {
    Value *group = shortId(builder, Op::GroupId, dimension_), *place = shortId(builder, Op::LocalId, dimension_);
    Value *start = withNumber(builder, Op::SMax, withNumber(builder, Op::Mul, group, axis_.block), axis_.first);
    start = withNumber(builder, Op::SMin, start, axis_.first + axis_.tiles - axis_.block);
    Calls calls{
        callWithOwnArguments(builder, tile, sumOf(builder, place, withNumber(builder, Op::Add, start, origin_)))};
    if (edge) {
      Builder(enterIfBelow(builder, group, axis_.edges())).ret();
      Block *first = kernel_.addBlock(), *others = kernel_.addBlock();
      builder.branch(withNumber(builder, Op::Eq, place, 0), first, others);
      Builder(others).ret();
      builder.moveToEnd(first);
      calls.push_back(
          callWithOwnArguments(builder, *edge, edgeId(builder, withNumber(builder, Op::Add, group, axis_.tiles))));
    }
    builder.ret();
    return calls;
  }

  /// Tests for the border are removed first, because they differ between work-items and would prevent merging.
  Function *makeTile() const {
    Function *tile = &copyOf(kernel_);
    if (axis_.edges() != 0) {
      IdRanges ids = launch_.ids();
      auto first = int64_t(origin_ + axis_.first);
      ids.global[dimension_] = {first, first + int64_t(axis_.tiles * axis_.factor) - 1};
      narrow(*tile, ids);
    }
    takeIdAsParameter(*tile, query_, dimension_);
    cleanUp(*tile);
    return tile;
  }

  /// Continues where `position < limit`, and returns the block for the other case.
  Block *enterIfBelow(Builder &builder, Value *position, uint64_t limit) const {
    Block *below = kernel_.addBlock(), *rest = kernel_.addBlock();
    builder.branch(withNumber(builder, Op::SLt, position, limit), below, rest);
    builder.moveToEnd(below);
    return rest;
  }

  Value *edgeId(Builder &builder, Value *position) const {
    Value *early = withNumber(builder, Op::Add, position, origin_ - axis_.tiles);
    Value *late = withNumber(builder, Op::Add, early, axis_.tiles * axis_.factor);
    if (axis_.first == 0)
      return late;
    return builder.apply(Op::Select, {withNumber(builder, Op::SLt, position, axis_.tiles + axis_.first), early, late});
  }

  LaunchContext &launch_;
  Function &kernel_;
  const Axis &axis_;
  unsigned dimension_;
  Op query_;
  uint64_t origin_, bandWidth_;
};

void swapWithFirst(LaunchContext &launch, unsigned dimension) {
  for (Op query : {Op::GlobalId, Op::GroupId, Op::LocalId}) {
    auto first = queriesOf(launch.kernel, query, 0), other = queriesOf(launch.kernel, query, dimension);
    for (Value *id : first)
      cast<Instruction>(id)->setOperand(0, launch.kernel.module().constant(I32, dimension));
    for (Value *id : other)
      cast<Instruction>(id)->setOperand(0, launch.kernel.module().constant(I32, 0));
  }
  Grid &grid = launch.grid;
  std::swap(grid.globalSize[0], grid.globalSize[dimension]);
  std::swap(grid.offset[0], grid.offset[dimension]);
  if (grid.groupSize)
    std::swap((*grid.groupSize)[0], (*grid.groupSize)[dimension]);
}

} // namespace

void GridLayout::setGroupSize(Size3 size) {
  groupSize = size;
  for (auto [axis, group] : llvm::zip(axes, size)) {
    axis.padding = 0;
    axis.padding = (group - axis.physicalSize() % group) % group;
  }
}

IdRanges LaunchContext::ids() const {
  constexpr uint64_t Largest = INT64_MAX / 2;
  IdRanges ids;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    uint64_t size = grid.globalSize[dimension], offset = grid.offset[dimension];
    if (grid.groupSize)
      ids.local[dimension].high = int64_t((*grid.groupSize)[dimension] - 1);
    if (size == 0 || size > Largest || offset > Largest)
      continue;
    ids.global[dimension] = {int64_t(offset), int64_t(offset + size - 1)};
    ids.group[dimension].high = int64_t((size - 1) / (grid.groupSize ? (*grid.groupSize)[dimension] : 1));
  }
  return ids;
}

void LaunchContext::remark(std::string text, Location location) const {
  remarks.push_back({location ? kernel.module().files[location.file] : "", location.line, std::move(text)});
}

llvm::SmallVector<Value *> queriesOf(const Function &function, Op query, unsigned dimension) {
  llvm::SmallVector<Value *> queries;
  for (Block &block : function)
    for (Instruction &instruction : block)
      if (instruction.is(query) && constantBits(instruction.operand(0)) == dimension)
        queries.push_back(&instruction);
  return queries;
}

void replaceQueries(Function &function, Op query, unsigned dimension, llvm::function_ref<Value *(Builder &)> make) {
  for (Value *value : queriesOf(function, query, dimension)) {
    auto *old = cast<Instruction>(value);
    Builder builder(old);
    old->replaceAndErase(builder.resize(make(builder), I64, Sign::Signed));
  }
}

Function &copyOf(const Function &kernel) {
  Function &copy = *cloneFunction(kernel, kernel.module().uniqueName(kernel.name));
  copy.isKernel = false;
  return copy;
}

Block *emptyBodyOf(Function &kernel) {
  for (Block &block : llvm::make_early_inc_range(kernel))
    block.erase();
  return kernel.addBlock();
}

Instruction *callAndReturn(Builder &builder, Function &copy, llvm::ArrayRef<Value *> more) {
  Instruction *call = callWithOwnArguments(builder, copy, more);
  builder.ret();
  return call;
}

Parameter *takeIdAsParameter(Function &copy, Op query, unsigned dimension) {
  Parameter *id = copy.addParameter(I32);
  replaceQueries(copy, query, dimension, [&](Builder &) { return id; });
  return id;
}

void spellOutGlobalId(LaunchContext &launch, unsigned dimension) {
  replaceQueries(launch.kernel, Op::GlobalId, dimension, [&](Builder &builder) {
    Value *group = shortId(builder, Op::GroupId, dimension);
    Value *start = withNumber(builder, Op::Mul, group, (*launch.grid.groupSize)[dimension]);
    start = withNumber(builder, Op::Add, start, launch.grid.offset[dimension]);
    return sumOf(builder, start, shortId(builder, Op::LocalId, dimension));
  });
}

uint64_t privateBytesOf(const Function &kernel) {
  uint64_t bytes = 0;
  for (const Instruction &instruction : *kernel.entry())
    bytes += instruction.is(Op::Alloca) ? instruction.bytes : 0;
  return bytes;
}

bool applyLayout(LaunchContext &launch, const GridLayout &layout) {
  Grid &grid = launch.grid;
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    const Axis &axis = layout.axes[dimension];
    if (axis.isPlain())
      continue;
    if (layout.isWithinGroup)
      spellOutGlobalId(launch, dimension);
    if (!AxisRewriter(launch, layout, dimension).run())
      return false;
    grid.globalSize[dimension] = layout.isWithinGroup ? grid.globalSize[dimension] / axis.factor : axis.physicalSize();
    grid.offset[dimension] = 0;
    if (axis.block != 0) // The other dimensions' tiles are then simplified for the ids that it gives.
      grid.groupSize = layout.groupSize;
  }
  grid.groupSize = layout.groupSize;
  if (layout.laneDimension != 0)
    swapWithFirst(launch, layout.laneDimension);
  return true;
}

} // namespace krn::passes
