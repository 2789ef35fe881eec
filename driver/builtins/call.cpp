// The means by which builtins are lowered: operands, lanes, loops, and calls of primitives and of the library.
#include "driver/builtins/call.h"

#include "driver/error.h"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace krn::driver::builtins {

using namespace llvm;

namespace {

std::string typeSuffix(Type *type) {
  std::string scalar = (type->isFPOrFPVectorTy() ? "f" : "i") + std::to_string(type->getScalarSizeInBits());
  return type->isVectorTy() ? "v" + std::to_string(laneCount(type)) + scalar : scalar;
}

} // namespace

unsigned laneCount(Type *type) { return type->isVectorTy() ? cast<FixedVectorType>(type)->getNumElements() : 1; }

Call::Call(Instruction &replaced, BuiltinName name, Target target)
    : IRBuilder(&replaced), BuiltinName(name), target(target), type(replaced.getType()) {
  auto *call = dyn_cast<CallInst>(&replaced);
  append_range(operands, call ? call->args() : replaced.operands());
}

Value *Call::operator[](size_t index) const {
  if (index >= operands.size())
    refuse("has too few operands");
  return operands[index];
}

uint64_t Call::literal(size_t index) const {
  auto *constant = dyn_cast<ConstantInt>((*this)[index]);
  if (!constant)
    refuse("needs a constant as operand " + Twine(index + 1));
  return constant->getZExtValue();
}

void Call::refuse(const Twine &reason) const {
  throw Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, ("the builtin '" + name + "' " + reason).str());
}

Value *Call::perLane(function_ref<Value *(Call &)> lower) {
  if (!type->isVectorTy())
    return lower(*this);
  auto vectors = operands;
  Value *result = PoisonValue::get(type);
  lanes = laneCount(type);
  type = type->getScalarType();
  for (lane = 0; lane < lanes; ++lane) {
    for (auto [scalar, vector] : zip(operands, vectors))
      scalar = vector->getType()->isVectorTy() ? CreateExtractElement(vector, lane) : vector;
    result = CreateInsertElement(result, lower(*this), lane);
  }
  operands = vectors;
  type = result->getType();
  return result;
}

Value *Call::lanewise(function_ref<Value *(Call &)> lower) {
  auto suits = [](const Type *each) { return each->isVectorTy() && !each->getScalarType()->isHalfTy(); };
  if (target != Target::Cpu || !suits(type) || !all_of(operands, [&](Value *each) { return suits(each->getType()); }))
    return perLane(lower);
  lanes = laneCount(type);
  return lower(*this);
}

Function *Call::declare(const Twine &symbol, Type *result, ArrayRef<Value *> arguments) {
  SmallVector<Type *> parameters;
  for (Value *argument : arguments)
    parameters.push_back(argument->getType());
  auto *signature = FunctionType::get(result, parameters, false);
  auto *function = dyn_cast<Function>(module().getOrInsertFunction(symbol.str(), signature).getCallee());
  if (!function || function->getFunctionType() != signature)
    refuse("does not take these types");
  function->setDoesNotThrow();
  return function;
}

Value *Call::query(std::string_view primitive, Type *result, ArrayRef<Value *> arguments) {
  Function *function = declare(StringRef(primitive), result, arguments);
  function->setDoesNotAccessMemory();
  function->setWillReturn();
  function->setSpeculatable();
  return CreateCall(function, arguments);
}

Value *Call::convergent(std::string_view primitive, Type *result, ArrayRef<Value *> arguments) {
  Function *function = declare(StringRef(primitive), result, arguments);
  function->setConvergent();
  return CreateCall(function, arguments);
}

Value *Call::library(const Twine &function, Type *result, ArrayRef<Value *> arguments) {
  return CreateCall(declare(StringRef(LibraryPrefix) + function, result, arguments), arguments);
}

Value *Call::overload(const Twine &function, Type *result, ArrayRef<Value *> arguments) {
  return library(function + "." + typeSuffix(arguments[0]->getType()), result, arguments);
}

void Call::loop(State &state, function_ref<Value *(const State &)> condition, function_ref<State(const State &)> step) {
  BasicBlock *before = GetInsertBlock(), *after = before->splitBasicBlock(GetInsertPoint());
  auto *header = BasicBlock::Create(Context, "", before->getParent(), after);
  auto *body = BasicBlock::Create(Context, "", before->getParent(), after);
  before->getTerminator()->setSuccessor(0, header);

  SetInsertPoint(header);
  for (Value *&value : state) {
    PHINode *phi = CreatePHI(value->getType(), 2);
    phi->addIncoming(value, before);
    value = phi;
  }
  CreateCondBr(condition(state), body, after);

  SetInsertPoint(body);
  State next = step(state);
  for (auto [phi, value] : zip(state, next))
    cast<PHINode>(phi)->addIncoming(value, GetInsertBlock());
  CreateBr(header);
  SetInsertPoint(&after->front());
}

void Call::storeIf(Value *condition, Value *value, Value *place) {
  Instruction *next = &*GetInsertPoint();
  SetInsertPoint(SplitBlockAndInsertIfThen(condition, next, false));
  CreateStore(value, place);
  SetInsertPoint(next);
}

Value *Call::bitsOf(Value *value) {
  return CreateBitCast(value, value->getType()->getWithNewType(getIntNTy(value->getType()->getScalarSizeInBits())));
}

} // namespace krn::driver::builtins
