// Gives a grid back the dimensions that its kernel works out by division, so that their strides can be seen.
//
//     i = get_global_id(0);                    x = get_global_id(0), y = get_global_id(1);
//     x = i % 640, y = i / 640;        =>      i = y * 640 + x;
#include "ir/builder.h"
#include "passes/launch/grid/layout.h"
#include "passes/scalar/passes.h"

namespace krn::passes {
using namespace ir;
namespace {

/// Shorter rows would leave lanes idle, or be all border.
constexpr uint64_t MinRowLength = 32;

struct Division {
  Instruction *instruction;
  uint64_t divisor;
  bool isQuotient;
};

/// The divisions of an id by constants, in the forms that `narrow` and `simplify` leave.
std::vector<Division> divisionsOf(llvm::SmallVector<Value *> ids) {
  std::vector<Division> divisions;
  while (!ids.empty())
    for (auto [user, index] : ids.pop_back_val()->uses()) {
      auto bits = index == 0 && user->operands().size() == 2 ? constantBits(user->operand(1)) : std::nullopt;
      if (user->is(Op::Narrow) && user->type() == I32)
        ids.push_back(user);
      else if (bits && (user->is(Op::UDiv) || user->is(Op::URem)))
        divisions.push_back({user, *bits, user->is(Op::UDiv)});
      else if (bits && user->is(Op::LShr) && *bits < 31)
        divisions.push_back({user, uint64_t(1) << *bits, true});
      else if (bits && user->is(Op::And) && (*bits & (*bits + 1)) == 0)
        divisions.push_back({user, *bits + 1, false});
    }
  return divisions;
}

/// Splits `dimension` into itself and the next.
bool split(LaunchContext &launch, unsigned dimension) {
  Grid &grid = launch.grid;
  uint64_t size = grid.globalSize[dimension], length = size;
  if (grid.offset[dimension] != 0 || grid.offset[dimension + 1] != 0 || grid.globalSize[dimension + 1] != 1)
    return false;
  llvm::SmallVector<Value *> ids = queriesOf(launch.kernel, Op::GlobalId, dimension);
  std::vector<Division> divisions = divisionsOf(ids);
  for (const Division &division : divisions)
    if (division.divisor >= MinRowLength && size % division.divisor == 0)
      length = std::min(length, division.divisor);
  if (length == size || !queriesOf(launch.kernel, Op::GlobalId, dimension + 1).empty())
    return false;

  Builder builder(&*launch.kernel.entry()->begin());
  auto ask = [&](unsigned of) { return builder.resize(builder.query(Op::GlobalId, of), I32, Sign::Signed); };
  Value *x = ask(dimension), *y = ask(dimension + 1);
  Value *row = builder.apply(Op::Mul, {y, builder.constant(I32, length)}, {.noSignedWrap = true});
  Value *flat = builder.resize(builder.apply(Op::Add, {row, x}, {.noSignedWrap = true}), I64, Sign::Signed);
  for (auto [instruction, divisor, isQuotient] : divisions) {
    if (divisor == 0 || divisor % length != 0 || divisor > size || (!isQuotient && divisor != length))
      continue;
    Value *part = isQuotient ? builder.apply(Op::UDiv, {y, builder.constant(I32, divisor / length)}) : x;
    instruction->replaceAndErase(builder.resize(part, instruction->type(), Sign::Signed));
  }
  for (Value *id : ids)
    cast<Instruction>(id)->replaceAndErase(flat);

  grid.globalSize[dimension] = length;
  grid.globalSize[dimension + 1] = size / length;
  launch.remark("dimension " + std::to_string(dimension) + " becomes " + std::to_string(size / length) + " rows of " +
                std::to_string(length) + ", as the kernel divides its id by that");
  return true;
}

} // namespace

void unflattenGrid(LaunchContext &launch) {
  for (unsigned dimension = 0; dimension < 2 && !launch.grid.groupSize && split(launch, dimension); ++dimension) {
    simplify(launch.kernel);
    numberValues(launch.kernel);
    simplify(launch.kernel);
  }
}

} // namespace krn::passes
