// Runs each work-item of a group up to the first barrier, on formulas in place of numbers. Its local ids are numbers,
// so most branches go one way. Where one could go either, both paths are followed, and selects join them again.
#include "passes/launch/forwarding/fill.h"

#include "passes/analysis/aliases.h"
#include "passes/analysis/fold.h"
#include "passes/analysis/summary.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

/// The instructions that a whole group may run, and that one work-item may. They bound the time, and a formula's depth.
constexpr size_t MostInGroup = 100'000, MostInItem = 2000;

class Tracer {
public:
  explicit Tracer(const LaunchContext &launch)
      : launch_(launch), module_(launch.kernel.module()), usage_(summarise(launch.kernel).parameters),
        order_(reversePostOrder(launch.kernel)), values_(launch.kernel.valueCount() + 3) {
    for (Block *block : order_)
      places_.insert({block, places_.size()});
    Builder builder(&*launch.kernel.entry()->begin());
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      groupIds_[dimension] = builder.query(Op::GroupId, dimension);
  }

  std::optional<Fill> run() {
    const Size3 &size = *launch_.grid.groupSize;
    for (id_[2] = 0; id_[2] < size[2]; ++id_[2])
      for (id_[1] = 0; id_[1] < size[1]; ++id_[1])
        for (id_[0] = 0; id_[0] < size[0]; ++id_[0])
          if (!runItem())
            return std::nullopt;
    return fill_.barrier ? std::optional(std::move(fill_)) : std::nullopt;
  }

private:
  using Place = std::pair<const Value *, int64_t>; ///< An array, and an offset in it.
  struct Path {
    Block *from;
    Sum condition;
    llvm::MapVector<Place, Sum> stored;
  };

  Sum step(Step made) {
    steps_.push_back(std::move(made));
    return {steps_.back().type, {{steps_.size() - 1, 1}}};
  }
  Sum step(Op op, Type type, llvm::SmallVector<Sum, 2> operands) {
    return step({.op = op, .type = type, .operands = std::move(operands)});
  }
  Sum leaf(Value *value) {
    if (auto *number = dyn_cast<Constant>(value); number && Sum::suits(value->type()))
      return {.type = value->type(), .constant = uint64_t(number->signedValue())};
    const auto [found, isNew] = leaves_.try_emplace(value);
    return isNew ? found->second = step({.leaf = value, .type = value->type()}) : found->second;
  }
  Sum sumOf(Value *value) { return isa<Instruction>(value) ? values_[value->id()] : leaf(value); }
  Sum always() { return leaf(module_.constant(Bool, 1)); }

  Constant *constantOf(const Sum &sum) const {
    if (Sum::suits(sum.type))
      return sum.terms.empty() ? module_.constant(sum.type, sum.constant) : nullptr;
    return dyn_cast_or_null<Constant>(steps_[sum.terms[0].step].leaf);
  }

  Sum select(const Sum &condition, const Sum &whenTrue, const Sum &whenFalse) {
    if (const Constant *known = constantOf(condition); known && !known->type().isVector())
      return known->isZero() ? whenFalse : whenTrue;
    return whenTrue == whenFalse ? whenTrue : step(Op::Select, whenTrue.type, {condition, whenTrue, whenFalse});
  }
  /// && or ||.
  Sum logic(Op op, const Sum &left, const Sum &right) {
    for (const auto &[one, other] : {std::tie(left, right), std::tie(right, left)})
      if (const Constant *known = constantOf(one))
        return known->isZero() == (op == Op::And) ? one : other;
    return step(op, Bool, {left, right});
  }

  std::optional<Sum> answer(const Instruction &query) {
    if (!query.is(Op::LocalId) && !query.is(Op::GroupId) && !query.is(Op::GlobalId))
      return std::nullopt;
    const uint64_t dimension = *constantBits(query.operand(0));
    if (query.is(Op::GroupId))
      return leaf(groupIds_[dimension]);
    Sum id{.type = I64, .constant = id_[dimension]};
    if (query.is(Op::GlobalId)) {
      id.constant += launch_.grid.offset[dimension];
      id.add(leaf(groupIds_[dimension]), (*launch_.grid.groupSize)[dimension]);
    }
    return id;
  }

  static std::optional<Sum> asSum(const Instruction &instruction, llvm::ArrayRef<Sum> operands) {
    const std::optional<uint64_t> number = constantBits(instruction.operands().back());
    Sum sum{.type = instruction.type()};
    if (instruction.is(Op::Add) || instruction.is(Op::Sub)) {
      sum.add(operands[0], 1);
      sum.add(operands[1], instruction.is(Op::Add) ? 1 : -1);
    } else if (instruction.is(Op::Narrow)) {
      sum.add(operands[0], 1);
    } else if (number && (instruction.is(Op::Mul) || (instruction.is(Op::Shl) && *number < sum.type.bits()))) {
      sum.add(operands[0], instruction.is(Op::Mul) ? *number : uint64_t{1} << *number);
    } else {
      return std::nullopt;
    }
    sum.constant = llvm::SignExtend64(sum.constant, sum.type.bits());
    return sum;
  }

  bool isNeverWritten(Value *pointer) {
    const auto *buffer = dyn_cast_or_null<Parameter>(aliases_.objectOf(pointer));
    return pointer->type().space() == Space::Constant || (pointer->type().space() == Space::Global && buffer &&
                                                          buffer->noAlias && !usage_[buffer->index()].isWritten);
  }

  std::optional<Sum> evaluate(const Instruction &instruction, const Path &path) {
    if (instruction.has(WorkItem))
      return answer(instruction);
    llvm::SmallVector<Sum, 2> operands;
    llvm::SmallVector<Constant *, 3> constants;
    for (Value *operand : instruction.operands())
      constants.push_back(constantOf(operands.emplace_back(sumOf(operand))));
    if (instruction.is(Op::Load) && !instruction.isVolatile && isNeverWritten(instruction.operand(0)))
      operands.push_back(path.condition);
    else if (!instruction.info().isPure())
      return std::nullopt;
    else if (Constant *result = llvm::is_contained(constants, nullptr) ? nullptr : fold(instruction, constants))
      return leaf(result);
    else if (instruction.is(Op::Select))
      return select(operands[0], operands[1], operands[2]);
    else if (instruction.isGuard())
      return logic(instruction.op(), operands[0], operands[1]);
    else if (std::optional<Sum> sum = Sum::suits(instruction.type()) ? asSum(instruction, operands) : std::nullopt)
      return sum;
    return step({nullptr, instruction.op(), instruction.type(), instruction.attributes(), std::move(operands)});
  }

  bool store(Instruction &store, Path &path) {
    const Step *pointer = &steps_[sumOf(store.operand(0)).terms[0].step];
    uint64_t offset = 0;
    for (; !pointer->leaf && pointer->op == Op::PtrAdd && pointer->operands[1].terms.empty();
         pointer = &steps_[pointer->operands[0].terms[0].step])
      offset += pointer->operands[1].constant * pointer->attributes.bytes;
    const Value *array = pointer->leaf;
    const Type type = accessedType(store);
    if (!array || array->type().space() != Space::Local || store.isVolatile || !type.isNumber() ||
        types_.try_emplace(array, type).first->second != type || offset % type.size() != 0)
      return false;
    path.stored[{array, offset}] = sumOf(store.operand(1));
    fill_.stores.insert(&store);
    return true;
  }

  /// Of paths that exclude each other. Gives the phis their values.
  Path join(llvm::MutableArrayRef<Path> paths, llvm::ArrayRef<Instruction *> phis) {
    llvm::SmallVector<Sum> incoming;
    for (const Instruction *phi : phis) {
      Sum &value = incoming.emplace_back(sumOf(phi->incomingFor(paths[0].from)));
      for (const Path &path : paths.drop_front())
        value = select(path.condition, sumOf(phi->incomingFor(path.from)), value);
    }
    for (auto [phi, value] : llvm::zip(phis, incoming))
      values_[phi->id()] = value;

    Path all = std::move(paths[0]);
    for (Path &path : paths.drop_front()) {
      for (const auto &[place, value] : path.stored) // What was never stored may be anything.
        all.stored.insert({place, leaf(module_.constant(value.type, 0))});
      for (auto &[place, value] : all.stored) {
        const Sum other = path.stored.insert({place, leaf(module_.constant(value.type, 0))}).first->second;
        value = select(path.condition, other, value);
      }
      all.condition = waiting_.empty() ? always() : logic(Op::Or, all.condition, path.condition);
    }
    return all;
  }

  void goTo(const Block *block, Path path) {
    waiting_[block ? places_.lookup(block) : order_.size()].push_back(std::move(path));
  }

  bool leave(const Instruction &end, Path path) {
    path.from = end.block();
    llvm::ArrayRef<Block *> targets = end.targets();
    if (const Constant *known = end.is(Op::Branch) ? constantOf(sumOf(end.operand(0))) : nullptr)
      targets = targets.slice(known->isZero(), 1);
    // A loop may only go round if no other path waits, with values of its last trip.
    auto goesBack = [&](const Block *to) { return places_.lookup(to) <= places_.lookup(path.from); };
    const bool othersWait = targets.size() > 1 || (!waiting_.empty() && waiting_.begin()->first != order_.size());
    if (end.is(Op::Switch) || (othersWait && llvm::any_of(targets, goesBack)))
      return false;
    if (targets.size() == 2) {
      const Sum condition = sumOf(end.operand(0));
      goTo(targets[1],
           {path.from, logic(Op::And, path.condition, step(Op::Xor, Bool, {condition, always()})), path.stored});
      path.condition = logic(Op::And, path.condition, condition);
    }
    goTo(targets.empty() ? nullptr : targets[0], std::move(path));
    return true;
  }

  bool runBlock(const Block &block, Path path) {
    for (Instruction *at = block.firstNonPhi(); ++inItem_ <= MostInItem && ++inGroup_ <= MostInGroup; at = at->next()) {
      if (at->is(Op::Barrier)) {
        goTo(nullptr, std::move(path));
        const Instruction *const ofOtherPaths = std::exchange(fill_.barrier, at);
        return !ofOtherPaths || ofOtherPaths == at;
      }
      if (at->isTerminator())
        return !at->has(Writes) && leave(*at, std::move(path));
      if (at->is(Op::Alloca))
        values_[at->id()] = leaf(at);
      else if (std::optional<Sum> value = evaluate(*at, path))
        values_[at->id()] = std::move(*value);
      else if (!at->is(Op::Store) || !store(*at, path))
        return false;
    }
    return false;
  }

  bool runItem() {
    steps_.clear(), leaves_.clear(), inItem_ = 0;
    for (goTo(order_[0], {nullptr, always()}); waiting_.begin()->first != order_.size();) {
      auto next = waiting_.extract(waiting_.begin());
      const Block &block = *order_[next.key()];
      if (!runBlock(block, join(next.mapped(), block.phis())))
        return false;
    }
    const Path last = join(waiting_.extract(waiting_.begin()).mapped(), {});
    // Two work-items that store to one place must agree.
    return llvm::all_of(last.stored, [&](const std::pair<Place, Sum> &each) {
      const Formula formula(steps_, each.second);
      return fill_.arrays[each.first.first].try_emplace(each.first.second, formula).first->second == formula;
    });
  }

  const LaunchContext &launch_;
  Module &module_;
  const std::vector<ParameterUsage> usage_;
  const std::vector<Block *> order_;
  llvm::DenseMap<const Block *, size_t> places_; ///< In that order.
  std::array<Value *, 3> groupIds_{};
  Aliases aliases_;
  llvm::DenseMap<const Value *, Type> types_; ///< Of each array's elements.
  Fill fill_;
  size_t inGroup_ = 0;

  // Of the work-item at hand.
  Size3 id_{};
  size_t inItem_ = 0;
  std::vector<Step> steps_;
  std::vector<Sum> values_;
  llvm::DenseMap<const Value *, Sum> leaves_;
  std::map<size_t, std::vector<Path>> waiting_; ///< By the place of their next block. The barrier comes after all.
};

} // namespace

std::optional<Fill> traceFill(const LaunchContext &launch) { return Tracer(launch).run(); }

} // namespace krn::passes
