// Copies the functions that a kernel calls, and carries shapes from each call to its function.
#include "driver/cpu/vectoriser/callees.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/prepare/inlining.h"
#include "driver/cpu/prepare/prepare.h"
#include "driver/cpu/vectoriser/private_variables.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

constexpr const char *CopyMark = "krn.copy";

void write(CallInst &call, const Parameter &parameter) {
  const std::array<int64_t, 4> fields{parameter.index, parameter.shape.kind, parameter.shape.stride,
                                      parameter.isPrivate};
  for (Use &operand : call.args())
    operand.set(ConstantInt::getSigned(Type::getInt64Ty(call.getContext()), fields[operand.getOperandNo()]));
}

void standInForParameters(Function &copy) {
  IRBuilder<> builder(&copy.front().front());
  const SmallVector<Value *> zeros(4, builder.getInt64(0));
  auto create = [&](unsigned index, Type *type) {
    // One for each, since their types differ. LLVM numbers the names.
    auto *signature = FunctionType::get(type, SmallVector<Type *>(zeros.size(), builder.getInt64Ty()), false);
    CallInst *call = builder.CreateCall(
        Function::Create(signature, GlobalValue::ExternalLinkage, primitive::Parameter, copy.getParent()), zeros);
    write(*call, {.index = index, .shape = {Shape::Varying}});
    return call;
  };
  for (Argument &parameter : copy.args())
    parameter.replaceAllUsesWith(create(parameter.getArgNo(), parameter.getType()));
  create(copy.arg_size(), builder.getInt1Ty());
}

class Copier {
public:
  Copier(ShortVectors vectors, Toolchain &toolchain) : vectors_(vectors), toolchain_(toolchain) {}

  void redirectCalls(Function &caller) {
    for (CallInst *call : collect<CallInst>(caller)) {
      Function *callee = call->getCalledFunction();
      if (!callee || callee->isDeclaration() || isRarePath(*callee))
        continue;
      if (!copies_.count(callee)) {
        Function *copy = copyOf(*callee);
        copies_[callee] = copy;
      }
      if (Function *copy = copies_[callee]) {
        call->setCalledFunction(copy);
        call->setAttributes({});
      }
    }
    calleesFirst.push_back(&caller);
  }

  std::vector<Function *> calleesFirst;

private:
  /// Null if the function has to be called lane by lane.
  Function *copyOf(Function &original) {
    ValueToValueMapTy map;
    Function *copy = CloneFunction(&original, map);
    for (Argument &parameter : copy->args())
      if (parameter.hasByValAttr())
        copyStruct(parameter);
    toolchain_.run(*copy, "sroa");
    copy->setLinkage(GlobalValue::InternalLinkage);
    copy->setAttributes({});
    copy->setMetadata(CopyMark, MDNode::get(copy->getContext(), {}));
    standInForParameters(*copy);
    if (!normalise(*copy, vectors_, toolchain_))
      return nullptr;
    forgetAliasing(*copy);
    redirectCalls(*copy);
    return copy;
  }

  ShortVectors vectors_;
  Toolchain &toolchain_;
  DenseMap<Function *, Function *> copies_;
};

void passShapesFrom(Function &caller, const LaneDistances &distances) {
  const Shapes shapes(caller, Shapes::Across::Lanes);
  auto pass = [&](const Value *argument, CallInst &target) {
    Parameter parameter = *Parameter::of(&target);
    const auto variable = distances.find(shapes.withoutUniformSteps(argument));
    const Shape shape = variable == distances.end() ? shapes.of(argument) : Shape{Shape::Strided, variable->second};
    parameter.shape = common(parameter.shape, shape.kind == Shape::Strided ? shape : Shape{Shape::Varying});
    parameter.isPrivate &= argument->getType()->isPointerTy() && isInOwnVariable(argument);
    write(target, parameter);
  };
  for (BasicBlock &block : caller) {
    const Value *mask = ConstantInt::getTrue(caller.getContext());
    for (Instruction &instruction : block) {
      if (primitiveOf(&instruction) == primitive::Mask)
        mask = instruction.getOperand(0);
      if (Function *callee = calledCopy(&instruction)) {
        const SmallVector<CallInst *> parameters = parametersOf(*callee);
        for (const Use &argument : cast<CallInst>(instruction).args())
          pass(argument, *parameters[argument.getOperandNo()]);
        pass(mask, *parameters.back());
      }
    }
  }
}

} // namespace

std::optional<Parameter> Parameter::of(const Value *value) {
  if (!isParameter(value))
    return std::nullopt;
  auto field = [&](unsigned index) { return cast<ConstantInt>(cast<User>(value)->getOperand(index))->getSExtValue(); };
  return Parameter{static_cast<unsigned>(field(0)), {static_cast<Shape::Kind>(field(1)), field(2)}, field(3) != 0};
}

SmallVector<CallInst *> parametersOf(Function &copy) {
  SmallVector<CallInst *> parameters;
  for (auto at = copy.front().begin(); parameters.size() <= copy.arg_size(); ++at)
    if (isParameter(&*at))
      parameters.push_back(cast<CallInst>(at));
  return parameters;
}

Function *calledCopy(const Value *value) {
  const auto *call = dyn_cast<CallInst>(value);
  auto *callee = call ? dyn_cast<Function>(call->getCalledOperand()) : nullptr;
  return callee && callee->hasMetadata(CopyMark) ? callee : nullptr;
}

bool isInOwnVariable(const Value *pointer) {
  const Value *root = getUnderlyingObject(pointer);
  const std::optional<Parameter> parameter = Parameter::of(root);
  return parameter ? parameter->isPrivate : isa<AllocaInst>(root) || primitiveOf(root) == primitive::Context;
}

std::vector<Function *> copyCallees(Function &kernel, ShortVectors vectors, Toolchain &toolchain) {
  Copier copier(vectors, toolchain);
  copier.redirectCalls(kernel);
  return {copier.calleesFirst.rbegin(), copier.calleesFirst.rend()};
}

void passShapes(ArrayRef<Function *> functions, function_ref<void(Function &)> finish) {
  for (Function *copy : functions.drop_front())
    for (CallInst *parameter : parametersOf(*copy))
      write(*parameter, {.index = Parameter::of(parameter)->index});
  const LaneDistances distances = functions.size() > 1 ? laneDistances(functions) : LaneDistances();
  for (Function *function : functions) {
    finish(*function);
    if (any_of(instructions(*function), [](const Instruction &each) { return calledCopy(&each); }))
      passShapesFrom(*function, distances);
  }
}

} // namespace krn::driver::cpu
