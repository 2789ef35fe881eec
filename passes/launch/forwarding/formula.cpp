// Takes formulas out of a trace, and turns them back into instructions.
#include "passes/launch/forwarding/formula.h"

#include "passes/utilities/edit.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

class Extractor {
public:
  Extractor(llvm::ArrayRef<Step> steps, Formula &formula) : steps_(steps), formula_(formula) {}

  void renumber(llvm::MutableArrayRef<Sum> sums) {
    for (Sum &sum : sums)
      for (Sum::Term &term : sum.terms)
        term.step = numberOf(term.step);
    for (Sum &sum : sums)
      formula_.constants.push_back(std::exchange(sum.constant, 0));
  }

private:
  size_t numberOf(size_t old) {
    if (const auto found = numbers_.find(old); found != numbers_.end())
      return found->second;
    Step step = steps_[old];
    renumber(step.operands);
    formula_.shape.steps.push_back(std::move(step));
    return numbers_[old] = formula_.shape.steps.size() - 1;
  }

  llvm::ArrayRef<Step> steps_;
  Formula &formula_;
  llvm::DenseMap<size_t, size_t> numbers_;
};

Value *loadIf(Value *condition, Value *pointer, const Step &step, Instruction &position) {
  const auto [then, otherwise] = branchBefore(&position, condition);
  Builder builder(&position);
  Instruction *phi = builder.phi(step.type);
  phi->addIncoming(otherwise->block(), builder.constant(step.type, 0));
  builder.moveBefore(then);
  phi->addIncoming(then->block(), builder.create(Op::Load, step.type, pointer, step.attributes));
  return phi;
}

} // namespace

void Sum::add(const Sum &other, uint64_t factor) {
  constant += other.constant * factor;
  for (const Term &term : other.terms) {
    Term *same = llvm::find_if(terms, [&](const Term &each) { return each.step == term.step; });
    if (same == terms.end())
      terms.push_back({term.step, term.factor * factor});
    else if (same->factor + term.factor * factor == 0)
      terms.erase(same);
    else
      same->factor += term.factor * factor;
  }
}

Formula::Formula(llvm::ArrayRef<Step> steps, const Sum &value) : shape{.result = value} {
  Extractor(steps, *this).renumber(shape.result);
}

Value *emit(const Formula::Shape &shape, Instruction &position, llvm::function_ref<Value *(Builder &, Type)> constant) {
  std::vector<Value *> values;
  auto valueOf = [&](const Sum &sum) {
    Builder builder(&position);
    Value *total = constant(builder, sum.type);
    if (!Sum::suits(sum.type))
      return values[sum.terms[0].step];
    for (const auto [step, factor] : sum.terms)
      total = builder.addMultiple(total, builder.resize(values[step], sum.type, Sign::Signed), factor);
    return total;
  };
  for (const Step &step : shape.steps) {
    const auto operands = llvm::to_vector(llvm::map_range(step.operands, valueOf));
    values.push_back(step.leaf             ? step.leaf
                     : step.op == Op::Load ? loadIf(operands[1], operands[0], step, position)
                                           : Builder(&position).create(step.op, step.type, operands, step.attributes));
  }
  return valueOf(shape.result);
}

} // namespace krn::passes
