// Replaces each instruction that is not uniform by code for all lanes. Uniform instructions stay as they are.
//
// Inactive lanes compute along, on whatever they hold. Wide instructions therefore have no flags that make poison, and
// only those that touch memory or can trap look at the mask.
#include "driver/cpu/vectoriser/lanes.h"

#include "driver/builtins/math_library.h"
#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/callees.h"
#include "driver/cpu/vectoriser/packed.h"
#include "driver/cpu/vectoriser/records.h"
#include "driver/llvm/versions.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

bool isScalar(const Type *type) { return !type->isVectorTy() && !type->isAggregateType(); }

class Widener {
public:
  Widener(Function &kernel, const Machine &machine, unsigned width, ScalarEdges *edges)
      : shapes_(kernel, Shapes::Across::Lanes), lanes_(kernel, shapes_, machine, width) {
    lanes_.edges = edges;
  }

  void run() {
    std::vector<Instruction *> order;
    for (const Schedule::Step &step : shapes_.schedule().steps())
      for (Instruction &instruction : *step.block)
        order.push_back(&instruction);
    for (Instruction *instruction : order) {
      lanes_.SetInsertPoint(instruction);
      visit(*instruction);
    }
    for (PHINode *phi : phis_)
      completePhi(*phi);
    for (Instruction *instruction : replaced_)
      instruction->dropAllReferences();
    for (Instruction *instruction : replaced_)
      instruction->eraseFromParent();
  }

private:
  void retire(Instruction &instruction) { replaced_.push_back(&instruction); }

  void visit(Instruction &instruction) {
    const Shape shape = shapes_.of(&instruction);
    const std::string_view name = primitiveOf(&instruction);
    if (isa<ReturnInst>(instruction) && instruction.getNumOperands() != 0)
      instruction.setOperand(0, lanes_.wide(instruction.getOperand(0)));
    if (const std::optional<Parameter> parameter = Parameter::of(&instruction))
      return receive(instruction, *parameter);
    if (instruction.isTerminator() || isQuery(&instruction))
      return;
    if (name == primitive::Mask)
      mask_ = shapes_.isUniform(instruction.getOperand(0)) ? nullptr : instruction.getOperand(0);
    if (name == primitive::Mask || name == primitive::SubGroupBarrier) // Lanes are always in step.
      return retire(instruction);
    if (shape.isUniform())
      return visitUniform(instruction, name);

    retire(instruction);
    if (auto *phi = dyn_cast<PHINode>(&instruction))
      return createPhis(*phi, shape);
    if (shape.hasStride())
      lanes_.setLine(&instruction, emitLine(lanes_, instruction));
    if (shape.kind != Shape::Strided) {
      lanes_.mask = mask_ ? lanes_.wide(mask_) : nullptr;
      lanes_.isRagged = mask_ && shapes_.dependsOnData(mask_);
      lanes_.setWide(&instruction, wideForm(instruction));
    }
  }

  void receive(Instruction &standIn, const Parameter &parameter) {
    Argument *argument = lanes_.kernel.getArg(parameter.index);
    if (parameter.shape.isUniform())
      standIn.replaceAllUsesWith(argument);
    else if (parameter.shape.hasStride())
      lanes_.setLine(&standIn, {argument, lanes_.getTrue()});
    else
      lanes_.setWide(&standIn, argument);
    retire(standIn);
  }

  /// A few instructions make a uniform value out of others.
  void visitUniform(Instruction &instruction, std::string_view name) {
    Value *result = nullptr;
    if (name == primitive::Any) {
      result = instruction.getOperand(0);
      if (!shapes_.isUniform(result))
        result = lanes_.any(lanes_.wide(result));
    } else if (name == primitive::SubGroupBallot) {
      Value *votes = lanes_.wide(instruction.getOperand(0));
      votes = mask_ ? lanes_.CreateLogicalAnd(lanes_.wide(mask_), votes) : votes;
      result = lanes_.CreateZExt(lanes_.bits(votes), instruction.getType());
    } else if (name == primitive::SubGroupShuffle) {
      result = lanes_.CreateExtractElement(lanes_.wide(instruction.getOperand(0)),
                                           lanes_.CreateAnd(instruction.getOperand(1), lanes_.width - 1));
    } else if (any_of(instruction.operand_values(), [&](const Value *value) { return !shapes_.isUniform(value); })) {
      result = emitLine(lanes_, instruction).first;
    }
    if (result) {
      instruction.replaceAllUsesWith(result);
      retire(instruction);
    }
  }

  void createPhis(PHINode &phi, Shape shape) {
    auto create = [&](Type *type) { return lanes_.CreatePHI(type, phi.getNumIncomingValues()); };
    if (shape.kind == Shape::Strided)
      lanes_.setLine(&phi, {create(phi.getType()), lanes_.getTrue()});
    else if (shape.kind == Shape::Likely)
      lanes_.setLine(&phi, {create(phi.getType()), create(lanes_.getInt1Ty())});
    if (isPacked(&phi)) {
      PHINode *packed =
          create(FixedVectorType::get(phi.getType()->getScalarType(), slotsOf(fieldsOf(phi.getType())) * lanes_.width));
      lanes_.SetInsertPoint(&*phi.getParent()->getFirstInsertionPt());
      lanes_.setWide(&phi, setPacked(lanes_, phi, packed));
    } else if (shape.kind != Shape::Strided) {
      lanes_.setWide(&phi, create(lanes_.wideType(phi.getType())));
    }
    phis_.push_back(&phi);
  }

  void completePhi(PHINode &phi) {
    const Shape shape = shapes_.of(&phi);
    for (const Use &incoming : phi.incoming_values()) {
      BasicBlock *from = phi.getIncomingBlock(incoming);
      lanes_.SetInsertPoint(from->getTerminator());
      if (shape.hasStride())
        cast<PHINode>(lanes_.line(&phi).first)->addIncoming(lanes_.line(incoming).first, from);
      if (shape.kind == Shape::Likely)
        cast<PHINode>(lanes_.line(&phi).holds)->addIncoming(lanes_.line(incoming).holds, from);
      if (isPacked(&phi))
        cast<PHINode>(lanes_.packed.lookup(&phi))->addIncoming(packedFormOf(lanes_, incoming), from);
      else if (shape.kind != Shape::Strided)
        cast<PHINode>(lanes_.wide(&phi))->addIncoming(lanes_.wide(incoming), from);
    }
  }

  Value *wideForm(Instruction &instruction) {
    auto operand = [&](unsigned index) { return lanes_.wide(instruction.getOperand(index)); };
    auto fieldIndex = [&](unsigned index) -> std::optional<unsigned> {
      const auto *constant = dyn_cast<ConstantInt>(instruction.getOperand(index));
      const unsigned count = cast<FixedVectorType>(instruction.getOperand(0)->getType())->getNumElements();
      return constant && constant->getValue().ult(count) ? std::optional<unsigned>(constant->getZExtValue())
                                                         : std::nullopt;
    };
    if (isPacked(&instruction))
      return widenPacked(lanes_, instruction);
    switch (instruction.getOpcode()) {
    case Instruction::Load: return widenLoad(lanes_, cast<LoadInst>(instruction));
    case Instruction::Store: return widenStore(lanes_, cast<StoreInst>(instruction));
    case Instruction::AtomicRMW: return widenAtomic(lanes_, cast<AtomicRMWInst>(instruction));
    case Instruction::Call: return widenCall(cast<CallInst>(instruction));
    case Instruction::Select: return widenSelect(cast<SelectInst>(instruction));
    case Instruction::Freeze: return lanes_.CreateFreeze(operand(0));
    case Instruction::ExtractValue:
      return lanes_.CreateExtractValue(operand(0), cast<ExtractValueInst>(instruction).getIndices());
    case Instruction::InsertValue: {
      Value *aggregate = operand(0);
      return lanes_.CreateInsertValue(aggregate, operand(1), cast<InsertValueInst>(instruction).getIndices());
    }
    case Instruction::ExtractElement:
      if (const auto index = fieldIndex(1))
        return lanes_.CreateExtractValue(operand(0), *index);
      break;
    case Instruction::InsertElement:
      if (const auto index = fieldIndex(2)) {
        Value *aggregate = operand(0);
        return lanes_.CreateInsertValue(aggregate, operand(1), *index);
      }
      break;
    case Instruction::BitCast:
      if (isScalar(instruction.getType()) != isScalar(instruction.getOperand(0)->getType()))
        return regroupBits(operand(0), instruction.getOperand(0)->getType(), instruction.getType());
      break;
    default: break;
    }
    if (!isScalar(instruction.getType()) || !isScalar(instruction.getOperand(0)->getType()))
      return replicate(lanes_, instruction);
    return instruction.isIntDivRem() ? widenDivision(cast<BinaryOperator>(instruction)) : widenArithmetic(instruction);
  }

  Value *widenArithmetic(Instruction &instruction) {
    if (auto *address = dyn_cast<GetElementPtrInst>(&instruction)) {
      SmallVector<Value *> operands;
      for (Value *operand : address->operand_values())
        operands.push_back(shapes_.isUniform(operand) ? operand : lanes_.wide(operand));
      return lanes_.CreateGEP(address->getSourceElementType(), operands[0], ArrayRef<Value *>(operands).drop_front());
    }
    if (!isa<UnaryOperator, BinaryOperator, CmpInst, CastInst>(instruction))
      return replicate(lanes_, instruction);
    return widenFieldwise(instruction);
  }

  /// Null if an operand that has to be a scalar is not uniform.
  Value *widenFieldwise(Instruction &instruction) {
    SmallVector<Value *> operands;
    for (const Use &operand : inputsOf(instruction)) {
      if (mayStayScalar(operand) && !shapes_.isUniform(operand))
        return nullptr;
      operands.push_back(mayStayScalar(operand) ? operand.get() : lanes_.wide(operand));
    }
    return createFieldwise(lanes_, instruction, operands, lanes_.width);
  }

  Value *widenSelect(SelectInst &select) {
    if (select.getCondition()->getType()->isVectorTy())
      return replicate(lanes_, select);
    Value *condition =
        shapes_.isUniform(select.getCondition()) ? select.getCondition() : lanes_.wide(select.getCondition());
    const std::array sides{lanes_.wide(select.getTrueValue()), lanes_.wide(select.getFalseValue())};
    return lanes_.mapFields(sides[0]->getType(), sides, [&](ArrayRef<Value *> fields) {
      return lanes_.CreateSelect(condition, fields[0], fields[1]);
    });
  }

  /// A bit cast between a scalar and a short vector.
  Value *regroupBits(Value *value, Type *from, Type *to) {
    auto *vector = cast<FixedVectorType>(from->isVectorTy() ? from : to);
    const unsigned bits = vector->getScalarSizeInBits(), count = vector->getNumElements();
    Type *part = lanes_.wideType(lanes_.getIntNTy(bits)), *whole = lanes_.wideType(lanes_.getIntNTy(bits * count));
    Value *result = from->isVectorTy() ? Constant::getNullValue(whole) : UndefValue::get(lanes_.wideType(to));
    for (unsigned index = 0; index < count; ++index) {
      if (from->isVectorTy()) {
        Value *field = lanes_.CreateZExt(lanes_.CreateBitCast(lanes_.CreateExtractValue(value, index), part), whole);
        result = lanes_.CreateOr(lanes_.CreateShl(field, index * bits), result);
      } else {
        Value *field = lanes_.CreateTrunc(lanes_.CreateLShr(lanes_.CreateBitCast(value, whole), index * bits), part);
        result = lanes_.CreateInsertValue(
            result, lanes_.CreateBitCast(field, lanes_.wideType(vector->getElementType())), index);
      }
    }
    return lanes_.CreateBitCast(result, lanes_.wideType(to));
  }

  Value *widenDivision(BinaryOperator &division) {
    if (isa<ConstantInt>(division.getOperand(1)))
      return widenArithmetic(division);
    Value *left = lanes_.wide(division.getOperand(0)), *right = lanes_.wide(division.getOperand(1));
    if (division.getType()->getIntegerBitWidth() <= 32)
      return divideAsReals(division.getOpcode(), left, right);
    // Most long integers, such as ids and sizes, are small.
    Type *type = left->getType(), *words = lanes_.wideType(lanes_.getInt32Ty());
    auto small = [&] {
      const bool isQuotient = division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::UDiv;
      return lanes_.CreateZExt(divideAsReals(isQuotient ? Instruction::SDiv : Instruction::SRem,
                                             lanes_.CreateTrunc(left, words), lanes_.CreateTrunc(right, words)),
                               type);
    };
    auto large = [&] {
      return lanes_.CreateBinOp(division.getOpcode(), left,
                                lanes_.mask ? lanes_.CreateSelect(lanes_.mask, right, ConstantInt::get(type, 1))
                                            : right);
    };
    Value *areLarge = lanes_.CreateIsNotNull(lanes_.CreateLShr(lanes_.CreateFreeze(lanes_.CreateOr(left, right)), 31));
    return lanes_.choose(lanes_.CreateNot(lanes_.any(lanes_.mask ? lanes_.CreateAnd(areLarge, lanes_.mask) : areLarge)),
                         small, large, false);
  }

  /// No vector unit divides integers, but the quotient of two small enough ones is exact in floating point.
  Value *divideAsReals(Instruction::BinaryOps opcode, Value *left, Value *right) {
    Type *type = left->getType();
    const unsigned bits = type->getScalarSizeInBits();
    const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
    Type *real = lanes_.wideType(bits <= 16 ? lanes_.getFloatTy() : lanes_.getDoubleTy());
    auto toReal = [&](Value *value) {
      return lanes_.CreateCast(isSigned ? Instruction::SIToFP : Instruction::UIToFP, value, real);
    };
    Value *dividend = toReal(left);
    Value *quotient = lanes_.CreateFreeze(lanes_.CreateCast(isSigned ? Instruction::FPToSI : Instruction::FPToUI,
                                                            lanes_.CreateFDiv(dividend, toReal(right)), type));
    return opcode == Instruction::SDiv || opcode == Instruction::UDiv
               ? quotient
               : lanes_.CreateSub(left, lanes_.CreateMul(quotient, right));
  }

  Value *widenCall(CallInst &call) {
    Value *result = nullptr;
    if (Function *callee = calledCopy(&call))
      result = callTogether(call, *callee);
    else if (primitiveOf(&call) == primitive::SubGroupShuffle)
      result = widenShuffle(call);
    else if (primitiveOf(&call).starts_with(primitive::DotPrefix))
      result = createPrimitive(lanes_, std::string(primitiveOf(&call)) + std::to_string(lanes_.width),
                               lanes_.wideType(call.getType()),
                               {lanes_.wide(call.getArgOperand(0)), lanes_.wide(call.getArgOperand(1))});
    else if (isMath(&call))
      result = widenMath(call);
    else if (isTriviallyVectorizable(call.getIntrinsicID()) && isScalar(call.getType()))
      result = widenFieldwise(call);
    return result ? result : replicate(lanes_, call);
  }

  Value *callTogether(CallInst &call, Function &callee) {
    SmallVector<Value *> arguments(call.args());
    arguments.push_back(mask_ ? mask_ : lanes_.getTrue());
    for (auto [argument, parameter] : zip(arguments, callee.args()))
      argument = parameter.getType() == argument->getType() ? lanes_.line(argument).first : lanes_.wide(argument);
    arguments.push_back(createPrimitive(lanes_, primitive::Context, lanes_.getPtrTy()));
    return lanes_.CreateCall(&callee, arguments);
  }

  Value *widenShuffle(CallInst &call) {
    Value *values = lanes_.wide(call.getArgOperand(0));
    Value *sources = lanes_.CreateAnd(lanes_.CreateFreeze(lanes_.wide(call.getArgOperand(1))), lanes_.width - 1);
    Value *result = UndefValue::get(values->getType());
    for (unsigned lane = 0; lane < lanes_.width; ++lane)
      result = lanes_.CreateInsertElement(
          result, lanes_.CreateExtractElement(values, lanes_.CreateExtractElement(sources, lane)), lane);
    return result;
  }

  /// Calls the library for a register's worth of lanes at a time.
  Value *widenMath(CallInst &call) {
    const unsigned count = std::min(lanes_.width, lanes_.machine.lanes * 32 / call.getType()->getScalarSizeInBits());
    const std::optional<std::string> symbol = count > 1 ? mathSymbol(primitiveOf(&call), count) : std::nullopt;
    if (!symbol)
      return nullptr;
    SmallVector<Value *> results;
    for (unsigned begin = 0; begin < lanes_.width; begin += count) {
      SmallVector<Value *> arguments;
      for (Value *argument : call.args()) {
        Value *values = lanes_.wide(argument);
        if (lanes_.mask) // Rubbish might send the library down a slow path.
          values = lanes_.CreateSelect(lanes_.mask, values, Constant::getNullValue(values->getType()));
        arguments.push_back(lanes_.slice(values, begin, count));
      }
      CallInst *part = createPrimitive(lanes_, *symbol, FixedVectorType::get(call.getType(), count), arguments);
      part->setDoesNotAccessMemory();
      part->setDoesNotThrow();
      results.push_back(part);
    }
    return lanes_.concatenate(results);
  }

  Shapes shapes_;
  Lanes lanes_;
  Value *mask_ = nullptr; ///< In the scalar code.
  std::vector<PHINode *> phis_;
  std::vector<Instruction *> replaced_;
};

/// Moves a copy's body into a function that takes a strided parameter as its first lane and any other in its wide form,
/// then the mask, and then the context. Its callers do not match it until they too are widened.
Function *widenSignature(Function &copy, unsigned width) {
  SmallVector<Type *> types;
  for (const CallInst *parameter : parametersOf(copy))
    types.push_back(Parameter::of(parameter)->shape.hasStride() ? parameter->getType()
                                                                : wideType(parameter->getType(), width));
  types.push_back(PointerType::get(copy.getContext(), PrivateSpace));
  Type *result = copy.getReturnType()->isVoidTy() ? copy.getReturnType() : wideType(copy.getReturnType(), width);
  Function *wide = Function::Create(FunctionType::get(result, types, false), copy.getLinkage(), "", copy.getParent());
  wide->copyMetadata(&copy, 0);
  suitToVectors(*wide);
  moveBody(copy, *wide);
  copy.replaceAllUsesWith(wide);
  copy.eraseFromParent();
  return wide;
}

void answerQueries(Function &callee) {
  for (CallInst *call : collect<CallInst>(callee))
    if (primitiveOf(call) == primitive::Context)
      replace(call, callee.getArg(callee.arg_size() - 1));
    else if (primitiveOf(call) == primitive::SubGroupLocalId)
      replace(call, ConstantInt::get(call->getType(), 0));
}

} // namespace

void widen(MutableArrayRef<Function *> functions, const Machine &machine, unsigned width, ScalarEdges *edges) {
  for (Function *&callee : functions.drop_front())
    callee = widenSignature(*callee, width);
  for (Function *function : functions)
    Widener(*function, machine, width, edges).run();
  for (Function *callee : functions.drop_front())
    answerQueries(*callee);
}

} // namespace krn::driver::cpu
