// Lays a launch out in blocks, one for each group of a single row of groups. The work-items outside the model's ids,
// where the kernel's tests go the other way, run the kernel as it was. Their groups come first, since they are slow.
//
//     if (group >= borderGroups)  staged(the block of that number, my positions in it);
//     else                        original(the ids of border item number `group * size + me`);
#include "passes/launch/staging/stage.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

/// The group keeps its shape, with the lanes' dimension first.
std::vector<Digits::Digit> localIds(Builder &builder, const Tiling &tiling) {
  std::vector<Digits::Digit> ids;
  for (unsigned dimension : lanesFirst(tiling.lanes))
    ids.push_back({shortId(builder, Op::LocalId, ids.size()), tiling.group[dimension]});
  return ids;
}

Frame addFrame(const Tiling &tiling, uint64_t firstGroup) {
  Function &function = tiling.streams.model.function;
  Frame frame{.begin = &*function.entry()->begin()};
  Builder builder(frame.begin);
  frame.me = localIds(builder, tiling);
  Value *number = withNumber(builder, Op::Sub, shortId(builder, Op::GroupId, 0), firstGroup);
  Digits digits(builder, {{number, volume(tiling.blocks)}});
  for (unsigned dimension : lanesFirst(tiling.lanes)) {
    Value *own = withNumber(builder, Op::Mul, digits.take(tiling.blocks[dimension]), tiling.block[dimension]);
    Value *start = withNumber(builder, Op::SMin, own, tiling.size(dimension) - tiling.block[dimension]);
    frame.firstOwn[dimension] = builder.apply(Op::Sub, {own, start}, {.noSignedWrap = true});
    frame.start[dimension] = withNumber(builder, Op::Add, start, tiling.ids[dimension].low);
  }
  for (Value *&position : frame.position)
    position = function.addParameter(I32);
  return frame;
}

void skipSecondRuns(const Tiling &tiling, const Frame &frame, PlacedWrites writes) {
  Function &function = tiling.streams.model.function;
  const llvm::DenseMap<Instruction *, Triple> placed(writes.begin(), writes.end());
  for (Block &block : function)
    for (Instruction &write : block)
      if (write.has(Writes) && !placed.count(&write) && !staysInGroup(write))
        writes.emplace_back(&write, frame.position);
  for (auto [write, position] : writes) {
    Builder builder(write);
    Value *isOwn = builder.constant(Bool, 1);
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      if (tiling.overlaps(dimension))
        isOwn =
            builder.apply(Op::And, {isOwn, builder.apply(Op::SLe, {frame.firstOwn[dimension], position[dimension]})});
    write->moveBefore(branchBefore(write, isOwn).first);
  }
}

/// The border is three slabs. Each lies outside the tiling's ids in one dimension, and inside them in the later ones.
Triple borderIds(Builder &builder, const LaunchContext &launch, const Tiling &tiling, Value *item) {
  const std::array<unsigned, 3> order = lanesFirst(tiling.lanes);
  Triple ids{item, item, item};
  uint64_t first = 0;
  for (unsigned slab = 0; slab < 3; ++slab) {
    Size3 sizes = launch.grid.globalSize;
    sizes[order[slab]] -= tiling.size(order[slab]);
    for (unsigned dimension : llvm::drop_begin(order, slab + 1))
      sizes[dimension] = tiling.size(dimension);
    if (volume(sizes) == 0)
      continue;
    Value *isEarlier = withNumber(builder, Op::SLt, item, first);
    Digits digits(builder, {{withNumber(builder, Op::SMax, withNumber(builder, Op::Sub, item, first), 0), INT32_MAX}});
    for (unsigned place = 0; place < 3; ++place) {
      const unsigned dimension = order[place];
      const uint64_t low = tiling.ids[dimension].low;
      Value *id = withNumber(builder, Op::Add, digits.take(sizes[dimension]),
                             place > slab ? low : launch.grid.offset[dimension]);
      if (place == slab)
        id = builder.apply(Op::Select, {withNumber(builder, Op::SLt, id, low), id,
                                        withNumber(builder, Op::Add, id, tiling.size(dimension))});
      ids[dimension] = first == 0 ? id : builder.apply(Op::Select, {isEarlier, ids[dimension], id});
    }
    first += volume(sizes);
  }
  return ids;
}

bool makeStaged(const Tiling &tiling, uint64_t firstGroup) {
  Function &function = tiling.streams.model.function;
  const Frame frame = addFrame(tiling, firstGroup);
  PlacedWrites writes = stageStreams(tiling, frame);
  if (tiling.streams.readsBack)
    skipSecondRuns(tiling, frame, std::move(writes));
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    replaceQueries(function, Op::GlobalId, dimension,
                   [&](Builder &builder) { return sumOf(builder, frame.start[dimension], frame.position[dimension]); });
  cleanUp(function);
  removeDeadCode(function);
  numberValues(function);
  return llvm::all_of(lanesFirst(tiling.lanes), [&](unsigned dimension) {
    return coarsen(function, cast<Parameter>(frame.position[dimension]), tiling.factors[dimension],
                   tiling.neighbours(dimension), tiling.group[dimension]);
  });
}

} // namespace

bool applyTiling(LaunchContext &launch, const Tiling &tiling) {
  const uint64_t items = volume(tiling.group);
  const uint64_t border = volume(launch.grid.globalSize) - tiling.size(0) * tiling.size(1) * tiling.size(2);
  const uint64_t borderGroups = llvm::divideCeil(border, items);
  if (!makeStaged(tiling, borderGroups))
    return false;
  Function &kernel = launch.kernel, &original = copyOf(kernel);
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    takeIdAsParameter(original, Op::GlobalId, dimension);

  Builder builder(emptyBodyOf(kernel));
  builder.location = kernel.location;
  const std::vector<Digits::Digit> me = localIds(builder, tiling);
  Value *group = shortId(builder, Op::GroupId, 0);
  llvm::SmallVector<Instruction *, 2> calls;
  if (border != 0) {
    Block *outside = kernel.addBlock(), *busy = kernel.addBlock(), *idle = kernel.addBlock(),
          *inside = kernel.addBlock();
    builder.branch(withNumber(builder, Op::SLt, group, borderGroups), outside, inside);
    builder.moveToEnd(outside);
    Value *item = sumOf(builder, withNumber(builder, Op::Mul, group, items), Digits(builder, me).joined().value);
    builder.branch(withNumber(builder, Op::SLt, item, border), busy, idle);
    Builder(idle).ret();
    builder.moveToEnd(busy);
    calls.push_back(callAndReturn(builder, original, borderIds(builder, launch, tiling, item)));
    builder.moveToEnd(inside);
  }
  Triple position;
  for (auto [dimension, id] : llvm::zip(lanesFirst(tiling.lanes), me))
    position[dimension] = withNumber(builder, Op::Mul, id.value, tiling.neighbours(dimension));
  calls.push_back(callAndReturn(builder, tiling.streams.model.function, position));
  for (Instruction *call : calls)
    inlineCall(*call);
  launch.grid = {.globalSize = {(borderGroups + volume(tiling.blocks)) * me[0].base, me[1].base, me[2].base},
                 .groupSize = Size3{me[0].base, me[1].base, me[2].base}};
  return true;
}

} // namespace krn::passes
