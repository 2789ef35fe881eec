// Statements, and the labels that `goto`, `switch`, `break` and `continue` jump to.
#include "frontend/check/checker.h"

namespace krn::frontend {

const Statement *Checker::compound(Statements statements, SourceLocation location) {
  auto *block = statement<Compound>(location);
  block->statements = keep(statements);
  return block;
}

const Statement *Checker::evaluate(const Expression *expression) {
  auto *result = statement<Evaluate>(expression->location);
  result->expression = value(expression);
  return result;
}

const Statement *Checker::ifLadder(ArrayRef<If::Arm> arms, SourceLocation location) {
  auto *ladder = statement<If>(location);
  ladder->arms = keep(arms);
  return ladder;
}

Loop *Checker::beginLoop(SourceLocation location) {
  auto *loop = statement<Loop>(location);
  loop->breakLabel = newLabel();
  loop->continueLabel = newLabel();
  body_.breakables.push_back({loop, nullptr, body_.region});
  return loop;
}

Switch *Checker::beginSwitch(const Expression *tested, SourceLocation location) {
  tested = value(tested);
  if (tested->type->isScalar() && tested->type->isInteger())
    tested = convert(tested, promoted(tested->type));
  else if (!tested->type->isError())
    tested = error(tested->location, "'switch' needs an integer, not " + quote(tested->type));
  auto *choice = statement<Switch>(location);
  choice->value = tested;
  choice->defaultLabel = choice->breakLabel = newLabel();
  body_.breakables.push_back({nullptr, choice, body_.region});
  return choice;
}

void Checker::endLoopOrSwitch() {
  if (Breakable &innermost = body_.breakables.back(); innermost.choice)
    innermost.choice->cases = keep<Switch::Case>(innermost.cases);
  body_.breakables.pop_back();
}

template <class T>
const Statement *Checker::labelStatement(LabelId label, SourceLocation location) {
  auto *result = statement<T>(location);
  result->label = label;
  return result;
}

const Statement *Checker::caseLabel(const Expression *first, const Expression *last, SourceLocation location) {
  LabelId label = newLabel();
  const Statement *result = labelStatement<Label>(label, location);
  auto owner = std::find_if(body_.breakables.rbegin(), body_.breakables.rend(),
                            [](const Breakable &breakable) { return breakable.choice; });
  if (owner == body_.breakables.rend()) {
    error(location, std::string(first ? "'case'" : "'default'") + " is not in a 'switch'");
    return result;
  }
  if (owner->region != body_.region)
    error(location, "a 'switch' cannot jump into a statement expression");
  if (first) {
    addCase(*owner, first, last, label, location);
  } else if (std::optional<SourceLocation> previous = std::exchange(owner->defaultAt, location)) {
    error(location, "duplicate 'default'");
    sourceMap_.note(*previous, "the earlier one is here");
  } else {
    owner->choice->defaultLabel = label;
  }
  return result;
}

void Checker::addCase(Breakable &owner, const Expression *first, const Expression *last, LabelId label,
                      SourceLocation location) {
  std::optional<int64_t> from = integerConstant(first, "a 'case' value");
  std::optional<int64_t> to = first == last ? from : integerConstant(last, "a 'case' value");
  const Type *type = owner.choice->value->type;
  if (!from || !to || type->isError())
    return;
  const auto &low = constant(type, *from, location)->as<Constant>(),
             &high = constant(type, *to, location)->as<Constant>();
  if (low.exactValue() > high.exactValue())
    return sourceMap_.warning(location, "this range is empty");
  auto above = owner.seen.upper_bound(high.exactValue());
  if (above != owner.seen.begin() && std::prev(above)->second.first >= low.exactValue()) {
    error(location, first == last ? "duplicate 'case' value " + std::to_string(*from) : "this range overlaps a 'case'");
    return sourceMap_.note(std::prev(above)->second.second, "the earlier one is here");
  }
  owner.seen[low.exactValue()] = {high.exactValue(), location};
  owner.cases.push_back({low.bits(), high.bits(), label});
}

void Checker::declareLocalLabel(const Identifier *name) {
  body_.localLabels.push_back({name, keep<Identifier>(*name).data(), names_.depth()});
}

Checker::NamedLabel &Checker::namedLabel(const Identifier *name) {
  for (const LocalLabel &local : llvm::reverse(body_.localLabels))
    if (local.name == name)
      name = local.unique;
  auto [entry, isNew] = body_.labels.insert({name, {}});
  if (isNew)
    entry->second.id = newLabel();
  return entry->second;
}

const Statement *Checker::label(const Identifier *name, SourceLocation location) {
  NamedLabel &label = namedLabel(name);
  if (label.definedAt)
    reportRedefinition(name, location, *label.definedAt);
  label.definedAt = location;
  label.region = body_.region;
  return labelStatement<Label>(label.id, location);
}

const Statement *Checker::gotoLabel(const Identifier *name, SourceLocation location) {
  NamedLabel &label = namedLabel(name);
  label.jumps.emplace_back(location, body_.region);
  return labelStatement<Goto>(label.id, location);
}

void Checker::checkLabels() {
  for (auto &[name, label] : body_.labels) {
    if (!label.definedAt) {
      std::vector<std::string_view> defined;
      for (auto &[otherName, other] : body_.labels)
        if (other.definedAt)
          defined.push_back(otherName->text);
      error(label.jumps.front().first, "undeclared label " + quote(name) + suggestion(name->text, defined));
    }
    if (sourceMap_.hasStopped())
      return;
    for (auto [location, region] : label.jumps) {
      while (region > label.region)
        region = body_.regions[region].parent;
      if (region != label.region)
        error(location, "'goto' cannot jump into a statement expression");
    }
  }
}

const Statement *Checker::breakOut(SourceLocation location) {
  if (body_.breakables.empty())
    return evaluate(error(location, "'break' is not in a loop or a 'switch'"));
  const Breakable &innermost = body_.breakables.back();
  return labelStatement<Goto>(innermost.loop ? innermost.loop->breakLabel : innermost.choice->breakLabel, location);
}

const Statement *Checker::continueLoop(SourceLocation location) {
  for (const Breakable &breakable : llvm::reverse(body_.breakables))
    if (breakable.loop)
      return labelStatement<Goto>(breakable.loop->continueLabel, location);
  return evaluate(error(location, "'continue' is not in a loop"));
}

const Statement *Checker::returnValue(const Expression *result, SourceLocation location) {
  const Function &function = *body_.function;
  body_.returns = true;
  if (result && function.returnType->isVoid()) {
    result = value(result);
    if (!result->type->isVoid() && !result->type->isError())
      error(location, quote(function.name) + " returns 'void', so it cannot return a value");
  } else if (result) {
    result = convertImplicitly(result, function.returnType, "to return it");
  } else if (!function.returnType->isVoid() && !function.returnType->isError()) {
    error(location, quote(function.name) + " must return a value of type " + quote(function.returnType));
  }
  auto *exit = statement<Return>(location);
  exit->value = result;
  return exit;
}

void Checker::beginStatementExpression() {
  body_.regions.push_back({.parent = body_.region});
  body_.region = body_.regions.size() - 1;
}

void Checker::endStatementExpression() {
  Region ended = body_.regions[body_.region];
  body_.region = ended.parent;
  body_.regions[ended.parent].deepest = std::max(body_.regions[ended.parent].deepest, ended.deepest);
}

const Expression *Checker::statementExpression(Statements statements, SourceLocation location) {
  const Expression *result = nullptr;
  if (!statements.empty() && statements.back()->ifIs<Evaluate>()) {
    result = statements.back()->as<Evaluate>().expression;
    statements = statements.drop_back();
    if (result->type->isError())
      return result;
  }
  auto *sequence = node<Sequence>(result ? result->type : types.voidType, location);
  sequence->effects = compound(statements, location);
  sequence->result = result;
  setDepth(*sequence, body_.regions[body_.region].deepest + 2);
  return sequence;
}

const Expression *Checker::comma(Expressions operands) {
  llvm::SmallVector<const Statement *> effects;
  llvm::SmallVector<const Expression *> values;
  for (const Expression *operand : operands) {
    effects.push_back(evaluate(operand));
    values.push_back(effects.back()->as<Evaluate>().expression);
  }
  if (values.back()->type->isError())
    return &error_;
  auto *sequence = node<Sequence>(values.back()->type, values.back()->location, values);
  sequence->effects = compound(Statements(effects).drop_back(), sequence->location);
  sequence->result = values.back();
  return sequence;
}

} // namespace krn::frontend
