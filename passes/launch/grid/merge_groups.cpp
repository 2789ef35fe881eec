// Each work-item stands for those with its local id in all the groups that are merged, so these share their barriers.
// A local array is repeated only if what is written to it depends on the group. In a product that is tiled by hand,
// the groups of a row thus load their common tile once:
//
//     a[y][x] = A[row][k + x];                 a[y][x] = A[row][k + x];
//     b[y][x] = B[k + y][column];       =>     b0[y][x] = B[k + y][column];  b1[y][x] = B[k + y][column + 16];
#include "passes/launch/grid/merge_groups.h"

#include "passes/analysis/aliases.h"
#include "passes/launch/grid/digits.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Support/MathExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr unsigned ArgumentAlign = 128; ///< That of the widest vector.

uint64_t roundedBytes(const Global &array) { return llvm::alignTo(array.bytes, std::max(array.align, 16U)); }

/// Each local variable and argument that the function mentions, with the instructions that do.
llvm::MapVector<Value *, llvm::SmallVector<Instruction *>> localArraysOf(const Function &function) {
  llvm::MapVector<Value *, llvm::SmallVector<Instruction *>> arrays;
  for (Block &block : function)
    for (Instruction &user : block)
      for (Value *operand : user.operands())
        if (operand->type() == Type::pointer(Space::Local) && (isa<Global>(operand) || isa<Parameter>(operand)))
          arrays[operand].push_back(&user);
  return arrays;
}

/// The launch still reserves the memory of each argument.
void replaceLocalArguments(const LaunchContext &launch) {
  Module &module = launch.kernel.module();
  for (auto [parameter, facts] : llvm::zip(launch.kernel.parameters(), launch.arguments))
    if (parameter->type() == Type::pointer(Space::Local) && !parameter->uses().empty()) {
      Global *array = module.addGlobal(module.uniqueName("argument"), Space::Local);
      array->align = ArgumentAlign;
      array->bytes = llvm::alignTo(*facts.value, ArgumentAlign);
      parameter->replaceUsesWith(array);
    }
}

} // namespace

GroupReplication::GroupReplication(const Function &function, unsigned dimension) {
  llvm::SmallVector<Value *> own = queriesOf(function, Op::GroupId, dimension);
  llvm::append_range(own, queriesOf(function, Op::GlobalId, dimension));
  const auto all = localArraysOf(function);
  Aliases aliases;
  for (bool grew = true; std::exchange(grew, false) && !values.emplace(function, own).obstacle();) {
    llvm::SetVector<Value *> written; // Null stands for any.
    for (Block &block : function)
      for (Instruction &write : block)
        for (Value *pointer : write.operands())
          if (write.has(Writes) && values->isPerCopy(&write) &&
              (pointer->type() == Type::pointer(Space::Local) || pointer->type() == Type::pointer(Space::Generic)))
            written.insert(aliases.objectOf(pointer));
    for (const auto &[array, users] : all)
      if ((written.contains(array) || written.contains(nullptr)) && !llvm::is_contained(arrays, array)) {
        arrays.push_back(array);
        llvm::append_range(own, users);
        grew = true;
      }
  }
}

std::optional<uint64_t> mergedLocalBytes(const LaunchContext &launch, const Function &function,
                                         llvm::ArrayRef<GroupReplication> byDimension, const Size3 &factors) {
  uint64_t total = 0;
  llvm::DenseMap<Value *, uint64_t> argumentBytes;
  for (Parameter *parameter : function.parameters())
    if (parameter->type() == Type::pointer(Space::Local)) {
      if (parameter->index() >= launch.arguments.size() || !launch.arguments[parameter->index()].value)
        return std::nullopt;
      total += argumentBytes[parameter] = llvm::alignTo(*launch.arguments[parameter->index()].value, ArgumentAlign);
    }
  for (const auto &[array, users] : localArraysOf(function)) {
    uint64_t bytes = isa<Global>(array) ? roundedBytes(*cast<Global>(array)) : argumentBytes[array];
    for (auto [replication, factor] : llvm::zip(byDimension, factors))
      bytes *= llvm::is_contained(replication.arrays, array) ? factor : 1;
    total += bytes;
  }
  return total;
}

bool mergeGroups(LaunchContext &launch, unsigned dimension, uint64_t factor) {
  replaceLocalArguments(launch);
  spellOutGlobalId(launch, dimension);
  Function &body = copyOf(launch.kernel);
  Parameter *copy = body.addParameter(I32);
  removeUnreachableBlocks(body);
  unifyExits(body);
  const GroupReplication replication(body, dimension);
  if (replication.values->obstacle())
    return false;

  for (const auto &[value, users] : localArraysOf(body))
    if (auto *array = cast<Global>(value); llvm::is_contained(replication.arrays, array)) {
      Builder builder(&*body.entry()->begin());
      Instruction *own = builder.ptrAdd(array, builder.resize(copy, I64, Sign::Signed), roundedBytes(*array));
      array->bytes = roundedBytes(*array) * factor;
      for (Instruction *user : users)
        user->setOperand(llvm::find(user->operands(), array) - user->operands().begin(), own);
    }
  replaceQueries(body, Op::GroupId, dimension, [&](Builder &builder) {
    return sumOf(builder, withNumber(builder, Op::Mul, shortId(builder, Op::GroupId, dimension), factor), copy);
  });
  if (!coarsen(body, copy, factor, factor))
    return false;
  Builder builder(emptyBodyOf(launch.kernel));
  builder.location = launch.kernel.location;
  inlineCall(*callAndReturn(builder, body, builder.constant(I32, 0)));
  launch.grid.globalSize[dimension] /= factor;
  launch.grid.offset[dimension] = 0;
  return true;
}

} // namespace krn::passes
