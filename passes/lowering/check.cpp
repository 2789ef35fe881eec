// Run-time checks: every access to memory is tested against the bounds of its object, every integer division for a
// zero divisor, and every barrier for the whole group reaching it. A failed test ends the work-item through `fail`.
//
// Calls must be inlined and variables promoted first, so that a pointer can be traced to its object. Where it is
// chosen at run time, its bounds are chosen with it. A pointer that was loaded from memory is only tested for null.
#include "ir/builder.h"
#include "ir/fault.h"
#include "passes/analysis/aliases.h"
#include "passes/analysis/call_graph.h"
#include "passes/lowering/passes.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

namespace krn::passes {
using namespace ir;
namespace {

/// Where a pointer stands in its object, in bytes.
struct Bounds {
  Value *offset = nullptr, *size = nullptr;
};

/// The size of an object that could not be traced. Its pointers stand half-way, so that they can move either way.
constexpr uint64_t UnknownSize = ~uint64_t(0), UnknownOffset = UnknownSize / 2;

/// The bytes that the instruction touches through this operand, or 0.
uint64_t bytesTouched(const Instruction &instruction, unsigned operand) {
  if (!instruction.operand(operand)->type().isPointer())
    return 0;
  switch (instruction.op()) {
  case Op::Load:
  case Op::AtomicStore:
  case Op::Store: return operand == 0 ? accessedType(instruction).storeSize() : 0;
  case Op::Copy:
  case Op::Clear: return instruction.bytes;
  case Op::LoadHalf:
  case Op::StoreHalf: return 2;
  case Op::Frexp:
  case Op::LgammaR:
  case Op::Remquo: return I32.withLanes(instruction.type().lanes()).storeSize();
  default: return instruction.has(Atomic) || instruction.info().isBuiltin() ? instruction.type().storeSize() : 0;
  }
}

class Checker {
public:
  explicit Checker(Function &kernel) : kernel_(kernel), module_(kernel.module()), record_(faultParameter(kernel)) {}

  void run() {
    // Tests split blocks, and allocations must stay in the first.
    for (Instruction &allocation : llvm::make_early_inc_range(*kernel_.entry()))
      if (allocation.is(Op::Alloca))
        allocation.moveBefore(&*kernel_.entry()->begin());
    std::vector<Instruction *> instructions;
    for (Block *block : removeUnreachableBlocks(kernel_))
      for (Instruction &instruction : *block)
        instructions.push_back(&instruction);
    traceParameters();
    for (Instruction *instruction : instructions)
      if (instruction->type().isPointer())
        bounds_[instruction] = trace(*instruction);
    for (Instruction *instruction : instructions)
      if (instruction->is(Op::Phi) && instruction->type().isPointer())
        completePhi(*instruction);
    // Backwards, so that the part of a block that each test splits off is short.
    for (Instruction *instruction : llvm::reverse(instructions)) {
      if (instruction->has(Division))
        checkDivisor(*instruction);
      if (instruction->is(Op::Barrier))
        checkBarrier(*instruction);
      for (unsigned operand = 0; operand < instruction->operands().size(); ++operand)
        if (uint64_t bytes = bytesTouched(*instruction, operand))
          checkAccess(*instruction, operand, bytes);
    }
  }

private:
  Value *number(uint64_t value) const { return module_.constant(I64, value); }

  /// The host puts the size of each argument after the fault record.
  void traceParameters() {
    Builder builder(&*kernel_.entry()->begin());
    for (Parameter *parameter : kernel_.parameters().drop_back()) {
      if (parameter->structBytes != 0) {
        bounds_[parameter] = {number(0), number(parameter->structBytes)};
      } else if (parameter->type().isPointer()) {
        Value *size = builder.load(I64, builder.offset(record_, sizeof(FaultRecord) + 8 * parameter->index()), 8);
        Value *isUnknown = builder.apply(Op::Eq, {size, number(UnknownSize)});
        bounds_[parameter] = {builder.apply(Op::Select, {isUnknown, number(UnknownOffset), number(0)}), size};
      }
    }
  }

  Bounds boundsOf(Value *pointer) const {
    if (pointer->isLocal())
      return bounds_.lookup(pointer);
    auto *global = dyn_cast<Global>(pointer);
    return {number(0), number(global ? global->bytes : 0)};
  }

  Bounds trace(Instruction &pointer) {
    Builder builder(pointer.next());
    switch (pointer.op()) {
    case Op::Alloca: return {number(0), number(pointer.bytes)};
    case Op::SpaceCast: return boundsOf(pointer.operand(0));
    case Op::Phi: return {builder.phi(I64), builder.phi(I64)};
    case Op::PtrAdd: {
      Bounds base = boundsOf(pointer.operand(0));
      Value *distance = builder.apply(Op::Mul, {pointer.operand(1), number(pointer.bytes)});
      return {builder.apply(Op::Add, {base.offset, distance}), base.size};
    }
    case Op::Select: {
      Bounds then = boundsOf(pointer.operand(1)), otherwise = boundsOf(pointer.operand(2));
      return {builder.apply(Op::Select, {pointer.operand(0), then.offset, otherwise.offset}),
              builder.apply(Op::Select, {pointer.operand(0), then.size, otherwise.size})};
    }
    default: {
      // Private and local memory may well start at address 0.
      if (pointer.type().space() == Space::Private || pointer.type().space() == Space::Local)
        return {number(UnknownOffset), number(UnknownSize)};
      Value *isNull = builder.apply(Op::Eq, {&pointer, module_.constant(pointer.type(), 0)});
      return {builder.apply(Op::Select, {isNull, number(0), number(UnknownOffset)}),
              builder.apply(Op::Select, {isNull, number(0), number(UnknownSize)})};
    }
    }
  }

  void completePhi(Instruction &phi) {
    Bounds merged = boundsOf(&phi);
    for (auto [from, pointer] : llvm::zip(phi.incomingBlocks(), phi.operands())) {
      cast<Instruction>(merged.offset)->addIncoming(from, boundsOf(pointer).offset);
      cast<Instruction>(merged.size)->addIncoming(from, boundsOf(pointer).size);
    }
  }

  std::string describeObject(Value *pointer) {
    Value *object = aliases_.objectOf(pointer);
    if (auto *parameter = dyn_cast_or_null<Parameter>(object))
      return "'" + parameter->name + "'";
    if (auto *global = dyn_cast_or_null<Global>(object))
      return "'" + global->name.substr(0, global->name.find('.', 1)) + "'"; // without what makes it unique
    return std::string("a ") + spaceName(pointer->type().space()) + " array";
  }

  Value *message(Location location, const std::string &problem) {
    std::string text = problem;
    if (location)
      text = module_.files[location.file] + ":" + std::to_string(location.line) + ":" +
             std::to_string(location.column) + ": " + problem;
    Global *&string = messages_[text];
    if (!string)
      string = module_.addString(text);
    return string;
  }

  /// Lets the instruction run only if `isFine`. Returns a builder for what happens otherwise.
  Builder guard(Instruction &instruction, Value *isFine) {
    Block *before = instruction.block(), *after = before->splitBefore(&instruction), *failure = kernel_.addBlock();
    Builder builder(before);
    builder.location = instruction.location;
    builder.branch(isFine, after, failure);
    builder.moveToEnd(failure);
    return builder;
  }

  void checkDivisor(Instruction &division) {
    Builder builder(&division);
    Value *divisor = division.operand(1), *isFine = builder.constant(Bool, 1);
    for (unsigned lane = 0; lane < divisor->type().lanes(); ++lane) {
      Value *part = divisor->type().isVector() ? builder.extract(divisor, lane) : divisor;
      isFine = builder.apply(Op::And, {isFine, builder.apply(Op::Ne, {part, builder.constant(part->type(), 0)})});
    }
    guard(division, isFine)
        .create(Op::Fail, Void, {message(division.location, "integer division by zero"), number(0), number(0)});
  }

  /// A word of local memory that is zero when the kernel starts.
  Global *addCounter() {
    Global *counter = module_.addGlobal(module_.uniqueName("arrivals"), Space::Local);
    counter->element = I32;
    counter->bytes = counter->align = I32.size();
    if (!start_) {
      auto afterAllocations = llvm::find_if(*kernel_.entry(), [](Instruction &first) { return !first.is(Op::Alloca); });
      start_ = Builder(&*afterAllocations).create(Op::Barrier, Void, {module_.constant(I32, 1)});
    }
    Builder(start_).store(counter, module_.constant(I32, 0), counter->align);
    return counter;
  }

  /// Counts arrivals. This reports only on a device that lets the waiting go on once no more can come, as our CPU does.
  void checkBarrier(Instruction &barrier) {
    Global *counter = addCounter();
    Builder builder(&barrier);
    builder.create(Op::AtomicAdd, I32, {counter, builder.constant(I32, 1)});
    builder.create(Op::Barrier, Void, {builder.constant(I32, 1)});
    Value *size = builder.query(Op::LocalSize, 0);
    for (unsigned dimension : {1, 2})
      size = builder.apply(Op::Mul, {size, builder.query(Op::LocalSize, dimension)});
    Value *arrived = builder.apply(
        Op::URem, {builder.resize(builder.load(I32, counter, counter->align), I64, Sign::Unsigned), size});
    Value *text = message(barrier.location, "only {0} of the group's {1} work-items reach this barrier");
    guard(barrier, builder.apply(Op::Eq, {arrived, number(0)})).create(Op::Fail, Void, {text, arrived, size});
  }

  void checkAccess(Instruction &access, unsigned operand, uint64_t bytes) {
    Value *pointer = access.operand(operand);
    Bounds bounds = boundsOf(pointer);
    Builder builder(&access);
    Value *startsInside = builder.apply(Op::ULt, {bounds.offset, bounds.size});
    Value *fits = builder.apply(Op::ULe, {number(bytes), builder.apply(Op::Sub, {bounds.size, bounds.offset})});
    builder = guard(access, builder.apply(Op::And, {startsInside, fits}));

    bool isRead = !access.has(Writes) || access.is(Op::AtomicLoad) || (access.is(Op::Copy) && operand == 1);
    std::string what = std::string(isRead ? "read" : "write") + " of element {0} of " + describeObject(pointer);
    Value *isNull = builder.apply(Op::Eq, {bounds.size, number(0)});
    Value *text = builder.apply(Op::Select, {isNull, message(access.location, what + ", which is null or empty"),
                                             message(access.location, "out-of-bounds " + what + ", which has {1}")});
    Value *element = number(isPlainAccess(access) ? accessedType(access).size() : bytes);
    Value *index = builder.apply(Op::SDiv, {bounds.offset, element});
    builder.create(Op::Fail, Void, {text, index, builder.apply(Op::UDiv, {bounds.size, element})});
  }

  Function &kernel_;
  Module &module_;
  Parameter *record_;
  Instruction *start_ = nullptr; // a barrier that follows the zeroing of the counters
  Aliases aliases_;
  llvm::DenseMap<Value *, Bounds> bounds_;
  llvm::StringMap<Global *> messages_;
};

} // namespace

void addChecks(Module &module, Diagnostics &diagnostics) {
  inlineCalls(module, InlinePolicy::Everything);
  for (Function *kernel : kernelsOf(module)) {
    if (std::vector<Instruction *> calls = callsIn(*kernel); !calls.empty()) {
      diagnostics.report(module.diagnostic(calls.front()->location, "cannot check '" + calls.front()->callee->name +
                                                                        "': it is undefined, recursive or too large"));
      continue;
    }
    promote(*kernel);
    Checker(*kernel).run();
    cleanUp(*kernel);
  }
}

} // namespace krn::passes
