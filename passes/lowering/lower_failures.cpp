// Replaces each `fail` with code that fills in the fault record and returns, as ir/fault.h describes. Functions that
// can fail must already be inlined into their kernels, since only there does returning end the work-item.
#include "ir/builder.h"
#include "ir/fault.h"
#include "passes/lowering/passes.h"
#include "passes/scalar/passes.h"

#include <cstddef>

namespace krn::passes {
using namespace ir;
namespace {

/// Copies the message a byte at a time, short of the record's last byte, which stays zero.
void copyMessage(Builder &builder, Value *message, Value *record, Block *done) {
  Block *from = builder.block(), *loop = builder.function().addBlock();
  loop->unrollHint = 1;
  Value *text = builder.offset(record, offsetof(FaultRecord, message));
  builder.jump(loop);
  builder.moveToEnd(loop);
  Instruction *at = builder.phi(I64);
  Value *character = builder.load(I8, builder.ptrAdd(message, at, 1), 1);
  builder.store(builder.ptrAdd(text, at, 1), character, 1);
  Value *next = builder.apply(Op::Add, {at, builder.constant(I64, 1)});
  at->addIncoming(from, builder.constant(I64, 0));
  at->addIncoming(loop, next);
  Value *hasRoom = builder.apply(Op::ULt, {next, builder.constant(I64, sizeof(FaultRecord::message) - 1)});
  Value *hasMore = builder.apply(Op::Ne, {character, builder.constant(I8, 0)});
  builder.branch(builder.apply(Op::And, {hasRoom, hasMore}), loop, done);
}

void lower(Function &kernel, llvm::ArrayRef<Instruction *> failures) {
  Value *record = faultParameter(kernel);
  Block *claim = kernel.addBlock(), *report = kernel.addBlock(), *done = kernel.addBlock();
  Builder builder(claim);
  std::array<Instruction *, 3> operands{};
  for (unsigned index = 0; index < operands.size(); ++index) {
    operands[index] = builder.phi(failures.front()->operand(index)->type());
    for (Instruction *failure : failures)
      operands[index]->addIncoming(failure->block(), failure->operand(index));
  }
  for (Instruction *failure : failures) {
    Builder(failure).jump(claim);
    failure->erase();
  }

  Value *zero = builder.constant(I32, 0);
  Value *old = builder.create(Op::AtomicCompareExchange, I32, {record, zero, builder.constant(I32, 1)});
  builder.branch(builder.apply(Op::Eq, {old, zero}), report, done);
  builder.moveToEnd(report);
  auto write = [&](size_t field, unsigned index, Value *value) {
    builder.store(builder.offset(record, int64_t(field + 8 * index)), value, 8);
  };
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    write(offsetof(FaultRecord, workItem), dimension, builder.query(Op::GlobalId, dimension));
  for (unsigned detail = 0; detail < 2; ++detail)
    write(offsetof(FaultRecord, details), detail, operands[1 + detail]);
  copyMessage(builder, operands[0], record, done);
  Builder(done).ret();
}

} // namespace

Parameter *faultParameter(Function &kernel) {
  if (!kernel.parameters().empty() && kernel.parameters().back()->name == FaultParameterName)
    return kernel.parameters().back();
  return kernel.addParameter(Type::pointer(Space::Global), {.name = FaultParameterName, .typeName = "ulong*"});
}

void lowerFailures(Module &module, Diagnostics &diagnostics) {
  for (const auto &function : module.functions()) {
    std::vector<Instruction *> failures;
    for (Block &block : *function)
      if (Instruction *failure = match(block.terminator(), Op::Fail))
        failures.push_back(failure);
    if (failures.empty())
      continue;
    if (function->isKernel)
      lower(*function, failures);
    else
      diagnostics.report(module.diagnostic(
          failures.front()->location, "'" + function->name + "' can fail, but is recursive or too large to inline"));
  }
}

} // namespace krn::passes
