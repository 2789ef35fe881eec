// A function's parameters and its control flow.
#include "frontend/lower/function_lowering.h"

namespace krn::frontend {

void FunctionLowering::run() {
  locate(source_.declaredAt);
  bindParameters();
  statement(*source_.body);
  if (!builder_.block()->terminator())
    builder_.ret(function_.result.isVoid() ? nullptr : builder_.constant(function_.result, 0));
}

void FunctionLowering::bindParameters() {
  auto incoming = function_.parameters().take_back(source_.parameters.size());
  for (auto [parameter, given] : llvm::zip(source_.parameters, incoming)) {
    const Type *type = parameter->type.type;
    bool isUsableInPlace =
        type->isRecord() && parameter->align <= type->align && (parameter->isOnlyRead() || !function_.isKernel);
    if (staysValue(*parameter) || isUsableInPlace)
      variables_[parameter->index] = given;
    else if (type->isRecord())
      copy(variableAddress(*parameter), {given, type->align}, type);
    else
      write({variableAddress(*parameter), type}, given);
  }
}

ir::Block *FunctionLowering::labelBlock(LabelId label) {
  if (!labels_[label])
    labels_[label] = function_.addBlock();
  return labels_[label];
}

void FunctionLowering::jumpIfOpen(ir::Block *target) {
  if (!builder_.block()->terminator())
    builder_.jump(target);
}

void FunctionLowering::enter(ir::Block *block) {
  jumpIfOpen(block);
  builder_.moveToEnd(block);
}

void FunctionLowering::reopen() {
  if (builder_.block()->terminator())
    builder_.moveToEnd(function_.addBlock());
}

void FunctionLowering::statement(const Statement &statement) {
  using Kind = Statement::Kind;
  if (statement.kind != Kind::Compound && statement.kind != Kind::Label) {
    reopen();
    locate(statement.location);
  }
  switch (statement.kind) {
  case Kind::Compound:
    for (const Statement *inner : statement.as<Compound>().statements)
      this->statement(*inner);
    break;
  case Kind::Evaluate: value(*statement.as<Evaluate>().expression); break;
  case Kind::Declare: initialise(*statement.as<Declare>().variable); break;
  case Kind::If: ifLadder(statement.as<If>()); break;
  case Kind::Loop: loop(statement.as<Loop>()); break;
  case Kind::Switch: switchStatement(statement.as<Switch>()); break;
  case Kind::Label: enter(labelBlock(statement.as<Label>().label)); break;
  case Kind::Goto: builder_.jump(labelBlock(statement.as<Goto>().label)); break;
  case Kind::Return: returnStatement(statement.as<Return>()); break;
  }
}

void FunctionLowering::ifLadder(const If &ladder) {
  ir::Block *end = function_.addBlock();
  for (const If::Arm &arm : ladder.arms) {
    ir::Block *next = &arm == &ladder.arms.back() ? end : function_.addBlock();
    if (arm.condition) {
      ir::Block *body = function_.addBlock(builder_.block());
      branchOn(*arm.condition, body, next);
      builder_.moveToEnd(body);
    }
    statement(*arm.body);
    jumpIfOpen(end);
    builder_.moveToEnd(next);
  }
}

void FunctionLowering::loop(const Loop &loop) {
  ir::Block *header = function_.addBlock(), *end = labelBlock(loop.breakLabel);
  header->unrollHint = loop.unrollHint;
  enter(header);
  if (loop.testsFirst && loop.condition) {
    ir::Block *body = function_.addBlock(header);
    branchOn(*loop.condition, body, end);
    builder_.moveToEnd(body);
  }
  statement(*loop.body);
  if (ir::Block *continued = labels_[loop.continueLabel])
    enter(continued);
  reopen();
  if (loop.step)
    value(*loop.step);
  locate(loop.location);
  if (loop.testsFirst)
    builder_.jump(header);
  else
    branchOn(*loop.condition, header, end);
  builder_.moveToEnd(end);
}

void FunctionLowering::switchStatement(const Switch &choice) {
  ir::Value *tested = value(*choice.value);
  for (auto [first, last, label] : choice.cases) {
    if (first == last)
      continue;
    ir::Value *distance = builder_.apply(ir::Op::Sub, {tested, builder_.constant(tested->type(), first)});
    ir::Block *outside = function_.addBlock(builder_.block());
    builder_.branch(builder_.apply(ir::Op::ULe, {distance, builder_.constant(tested->type(), last - first)}),
                    labelBlock(label), outside);
    builder_.moveToEnd(outside);
  }
  ir::Instruction *dispatch = builder_.create(ir::Op::Switch, ir::Void, tested);
  dispatch->addTarget(labelBlock(choice.defaultLabel));
  for (auto [first, last, label] : choice.cases)
    if (first == last) {
      dispatch->addOperand(builder_.constant(tested->type(), first));
      dispatch->addTarget(labelBlock(label));
    }
  statement(*choice.body);
  enter(labelBlock(choice.breakLabel));
}

void FunctionLowering::returnStatement(const Return &exit) {
  ir::Value *result = nullptr;
  if (source_.returnType->isRecord())
    store({function_.parameters().front(), source_.returnType->align}, *exit.value);
  else if (exit.value)
    result = value(*exit.value);
  builder_.ret(result);
}

} // namespace krn::frontend
