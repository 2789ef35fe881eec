// Puts the work on a record's fields together again, where each field has the same done to it on its way from loads to
// stores, through loops too. Such records need not be transposed (packed.h).
//
//   r.x = a.y * k; r.y = a.x * k; store r      ->      store a.yx * (k, k)
#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/callees.h"
#include "driver/cpu/vectoriser/normalise.h"
#include "driver/cpu/vectoriser/packed.h"
#include "driver/cpu/vectoriser/records.h"
#include "driver/llvm/branches.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/VectorUtils.h>

#include <map>
#include <set>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

using Fields = SmallVector<Value *, 4>;

/// For one store. Beside more work than this, transposing costs little.
constexpr size_t MostOperations = 256;

/// One operand of each field, where the first has `operand`.
Fields columnOf(const Fields &fields, const Use &operand) {
  Fields column;
  for (Value *field : fields) {
    const auto *phi = dyn_cast<PHINode>(field);
    column.push_back(phi ? phi->getIncomingValueForBlock(cast<PHINode>(fields[0])->getIncomingBlock(operand))
                         : cast<User>(field)->getOperand(operand.getOperandNo()));
  }
  return column;
}

bool areAlike(const Fields &fields) {
  auto *first = dyn_cast<Instruction>(fields[0]);
  return first && (isa<PHINode>(first) || isFieldwise(*first)) && all_of(fields, [&](const Value *field) {
           const auto *other = dyn_cast<Instruction>(field);
           return other && count(fields, field) == 1 && other->getParent() == first->getParent() &&
                  other->isSameOperationAs(first) &&
                  (!isa<CallInst>(other) ||
                   cast<CallInst>(other)->getCalledOperand() == cast<CallInst>(first)->getCalledOperand());
         });
}

/// Like fields in the order in which they are computed.
Fields inOrder(Fields fields) {
  sort(fields, [](Value *a, Value *b) { return cast<Instruction>(a)->comesBefore(cast<Instruction>(b)); });
  return fields;
}

class Repacker {
public:
  explicit Repacker(Function &function) : shapes_(function, Shapes::Across::Lanes) {}

  /// Leaves dead code. Returns whether there is any.
  bool run(ArrayRef<StoreInst *> stores) {
    std::vector<Plan> plans;
    for (StoreInst *store : stores)
      if (std::optional<Plan> plan = planFor(*store))
        plans.push_back(std::move(*plan));
    // No field may be wanted by itself, or the work would be done twice.
    for (size_t count = 0; std::exchange(count, plans.size()) != plans.size();) {
      DenseSet<const Value *> replaced;
      for (const Plan &plan : plans)
        replaced.insert(plan.replaced.begin(), plan.replaced.end());
      auto isWanted = [&](const Value *field) {
        return any_of(field->users(),
                      [&](const User *user) { return !replaced.contains(user) && !isa<InsertElementInst>(user); });
      };
      erase_if(plans, [&](const Plan &plan) { return any_of(plan.replaced, isWanted); });
    }
    for (const Plan &plan : plans)
      plan.store->setOperand(0, together(plan.fields, *plan.store));
    return !plans.empty();
  }

private:
  struct Plan {
    StoreInst *store;
    Fields fields;
    SetVector<const Value *> replaced;
  };

  bool isUniform(const Value *value) const { return shapes_.isUniform(value); }
  bool areUniform(const Fields &fields) const {
    return all_of(fields, [&](const Value *field) { return isUniform(field); });
  }
  bool staysScalar(const Use &operand, const Fields &column) const {
    return mayStayScalar(operand) && count(column, operand.get()) == std::ssize(column) && isUniform(operand);
  }

  /// The one loaded record from which all fields come, in any order, unless they are uniform.
  LoadInst *recordOf(const Fields &fields) const {
    LoadInst *record = nullptr;
    for (Value *field : make_filter_range(fields, [&](const Value *each) { return !isUniform(each); })) {
      auto *extract = dyn_cast<ExtractElementInst>(field);
      auto *load = extract ? dyn_cast<LoadInst>(extract->getVectorOperand()) : nullptr;
      if (!load || (record && record != load) || !isa<ConstantInt>(extract->getIndexOperand()) ||
          isInOwnVariable(load->getPointerOperand()))
        return nullptr;
      record = load;
    }
    // One of another size would cross the lanes, and cost what transposing does.
    const unsigned count = fieldsOf(record->getType());
    return hasPackedForm(count) && slotsOf(count) == slotsOf(fields.size()) ? record : nullptr;
  }

  std::optional<Plan> planFor(StoreInst &store) const {
    Plan plan{&store};
    for (unsigned index = 0; index < fieldsOf(store.getValueOperand()->getType()); ++index)
      plan.fields.push_back(findScalarElement(store.getValueOperand(), index));
    std::set<Fields> seen;
    for (std::vector<Fields> pending{plan.fields}; !pending.empty();) {
      Fields fields = std::move(pending.back());
      pending.pop_back();
      if (seen.size() > MostOperations || is_contained(fields, nullptr) || fields[0]->getType()->isPointerTy() ||
          !FixedVectorType::isValidElementType(fields[0]->getType()))
        return std::nullopt;
      if (areUniform(fields) || recordOf(fields))
        continue;
      if (!areAlike(fields))
        return std::nullopt;
      fields = inOrder(fields);
      if (!seen.insert(fields).second)
        continue;
      if (!all_of(fields, [&](const Value *field) { return plan.replaced.insert(field) || isUniform(field); }))
        return std::nullopt; // It would be computed in two vectors.
      for (const Use &operand : inputsOf(*cast<Instruction>(fields[0])))
        if (Fields column = columnOf(fields, operand); !staysScalar(operand, column))
          pending.push_back(std::move(column));
    }
    return plan;
  }

  /// A short vector of these values, for use by `user`.
  Value *together(const Fields &fields, Instruction &user) {
    if (Value *known = made_[fields])
      return known;
    IRBuilder<> builder(&user);
    if (areUniform(fields))
      return uniformsOf(fields, fields.size(), builder);
    if (LoadInst *record = recordOf(fields))
      return fromRecord(*record, fields, builder);
    // Each swizzle is a shuffle of one vector. The order of phis means nothing, so theirs is that of the first use.
    Fields ordered = inOrder(fields);
    if (isa<PHINode>(fields[0]))
      ordered = phiOrders_.try_emplace(ordered, fields).first->second;
    if (ordered == fields)
      return isa<PHINode>(fields[0]) ? fromPhis(fields) : fromOperations(fields);
    SmallVector<int> picks;
    for (Value *field : fields)
      picks.push_back(find(ordered, field) - ordered.begin());
    Value *whole = together(ordered, user);
    return markPacked(builder.Insert(new ShuffleVectorInst(whole, whole, picks)));
  }

  static Value *uniformsOf(const Fields &fields, unsigned count, IRBuilder<> &builder) {
    Value *vector = Constant::getNullValue(FixedVectorType::get(fields[0]->getType(), count));
    for (unsigned index = 0; index < fields.size(); ++index)
      vector = builder.CreateInsertElement(vector, fields[index], index);
    return vector;
  }

  Value *fromRecord(LoadInst &record, const Fields &fields, IRBuilder<> &builder) const {
    const unsigned count = fieldsOf(record.getType());
    Fields uniforms;
    SmallVector<int> picks;
    for (Value *field : fields) {
      if (isUniform(field))
        uniforms.push_back(field);
      picks.push_back(isUniform(field)
                          ? count + uniforms.size() - 1
                          : cast<ConstantInt>(cast<User>(field)->getOperand(1))->getLimitedValue(count - 1));
    }
    if (picks == createSequentialMask(0, count, 0))
      return &record;
    Value *others = uniforms.empty() ? &record : uniformsOf(uniforms, count, builder);
    return markPacked(builder.Insert(new ShuffleVectorInst(&record, others, picks)));
  }

  Value *fromPhis(const Fields &fields) {
    auto *first = cast<PHINode>(fields[0]);
    PHINode *whole = IRBuilder<>(first).CreatePHI(FixedVectorType::get(first->getType(), fields.size()), 2);
    made_[fields] = whole;
    addIncomings(*whole, *first, [&](const Use &operand, BasicBlock &from) {
      return together(columnOf(fields, operand), *from.getTerminator());
    });
    return whole;
  }

  Value *fromOperations(const Fields &fields) {
    auto *first = cast<Instruction>(fields.front()), *last = cast<Instruction>(fields.back());
    SmallVector<Value *> operands;
    for (const Use &operand : inputsOf(*first)) {
      const Fields column = columnOf(fields, operand);
      operands.push_back(staysScalar(operand, column) ? operand.get() : together(column, *last));
    }
    if (Value *known = made_[fields]) // By way of a phi.
      return known;
    IRBuilder<> builder(last);
    Instruction *whole = createFieldwise(builder, *first, operands, fields.size());
    for (Value *field : fields)
      whole->andIRFlags(field);
    return made_[fields] = markPacked(whole);
  }

  const Shapes shapes_;
  std::map<Fields, Value *> made_;
  std::map<Fields, Fields> phiOrders_;
};

} // namespace

bool repackRecords(Function &function) {
  std::vector<StoreInst *> stores = collect<StoreInst>(function);
  erase_if(stores, [](const StoreInst *store) {
    return !isa<InsertElementInst>(store->getValueOperand()) || isInOwnVariable(store->getPointerOperand()) ||
           !hasPackedForm(fieldsOf(store->getValueOperand()->getType()));
  });
  return !stores.empty() && Repacker(function).run(stores);
}

} // namespace krn::driver::cpu
