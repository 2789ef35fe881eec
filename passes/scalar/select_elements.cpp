// Lets a small private array move to registers although some of its indices vary. Such an access becomes one to each
// element that it may reach, and a choice among them. That pays on a GPU, whose private memory is slow.
//
//     t[i] = x;      =>      t[0] = i == 0 ? x : t[0];  t[1] = i == 1 ? x : t[1];
#include "ir/builder.h"
#include "passes/analysis/aliases.h"
#include "passes/analysis/linear.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace krn::passes {
using namespace ir;
namespace {

constexpr double SelectsPerAccess = 6; ///< An access to private memory takes about as long as these.
constexpr double TripsPerLoop = 8;

struct VaryingAccess {
  Instruction *access;
  Value *index;
  int64_t offset; ///< In bytes, at index 0.
  int64_t stride;
  Range indices;
};

class ArrayExaminer {
public:
  ArrayExaminer(Instruction &array, const Loops &loops, const Ranges &ranges)
      : array_(array), loops_(loops), ranges_(ranges) {}

  /// Empty if the array had better stay in memory.
  std::vector<VaryingAccess> run() { return visit(&array_) && gain_ > 0 ? found_ : std::vector<VaryingAccess>(); }

private:
  bool visit(Value *pointer) {
    return llvm::all_of(pointer->uses(), [&](const Use &use) {
      if (use.user->is(Op::PtrAdd))
        return visit(use.user);
      Linear offset(Linear::Mode::Address);
      if (offset.addOffsetOf(pointer) != &array_ || use.user->isVolatile)
        return false;
      if (use.user->is(Op::Clear) || use.user->is(Op::Copy))
        return offset.terms.empty();
      return isPlainAccess(*use.user) && use.index == 0 && add(*use.user, offset);
    });
  }

  bool add(Instruction &access, const Linear &offset) {
    const Type type = accessedType(access);
    const double weight = std::pow(TripsPerLoop, loops_.depth(access.block()));
    gain_ += weight * SelectsPerAccess;
    if (type != array_.element || offset.terms.size() > 1 || offset.constant % type.size() != 0)
      return false;
    if (offset.terms.empty())
      return true;
    const auto [index, stride] = offset.terms.front();
    if (stride < 0 || stride % type.size() != 0)
      return false;
    Range indices = ranges_.at(index, access.block());
    // Those that would leave the array cannot happen.
    auto roundedDown = [step = stride](int64_t bytes) { return bytes / step - (bytes % step < 0); };
    indices = {std::max(indices.low, -roundedDown(offset.constant)),
               std::min(indices.high, roundedDown(int64_t(array_.bytes - type.size()) - offset.constant))};
    gain_ -= weight * double(indices.high - indices.low + 1) * type.lanes();
    found_.push_back({&access, index, offset.constant, stride, indices});
    return indices.low <= indices.high;
  }

  Instruction &array_;
  const Loops &loops_;
  const Ranges &ranges_;
  std::vector<VaryingAccess> found_;
  double gain_ = 0;
};

/// Returns what takes the place of a load.
Value *spreadOut(Instruction &array, const VaryingAccess &varying) {
  Builder builder(varying.access);
  const Type type = array.element;
  Value *result = nullptr;
  for (int64_t index = varying.indices.low; index <= varying.indices.high; ++index) {
    Value *pointer = builder.offset(&array, varying.offset + index * varying.stride);
    Value *element = builder.load(type, pointer, varying.access->align);
    Value *isIt = builder.apply(Op::Eq, {varying.index, builder.constant(varying.index->type(), index)});
    if (varying.access->is(Op::Store))
      builder.store(pointer, builder.apply(Op::Select, {isIt, varying.access->operand(1), element}),
                    varying.access->align);
    else
      result = result ? builder.apply(Op::Select, {isIt, element, result}) : element;
  }
  return result;
}

} // namespace

bool isSmallArray(const Instruction &allocation) {
  constexpr uint64_t MostElements = 16, MostBytes = 128;
  return allocation.is(Op::Alloca) && allocation.element.isNumber() &&
         allocation.bytes <= std::min(MostBytes, MostElements * allocation.element.size());
}

void selectElements(Function &function, const IdRanges &ids) {
  if (llvm::none_of(*function.entry(), isSmallArray))
    return;
  const Loops loops = canonicalLoops(function);
  const Ranges ranges(function, loops, ids);
  std::vector<std::pair<Instruction *, VaryingAccess>> chosen;
  for (Instruction &array : llvm::make_filter_range(*function.entry(), isSmallArray))
    for (const VaryingAccess &varying : ArrayExaminer(array, loops, ranges).run())
      chosen.emplace_back(&array, varying);
  // One of these loads may be the index of another access, so none goes before all have been spread out.
  std::vector<Value *> results;
  results.reserve(chosen.size());
  for (const auto &[array, varying] : chosen)
    results.push_back(spreadOut(*array, varying));
  for (auto [each, result] : llvm::zip(chosen, results))
    result ? each.second.access->replaceAndErase(result) : each.second.access->erase();
  removeDeadCode(function);
}

} // namespace krn::passes
