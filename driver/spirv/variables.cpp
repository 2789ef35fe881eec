// Lays out a program's variables, and works out the bytes that they start with.
#include "driver/spirv/variables.h"

#include "driver/spirv/binary.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

namespace krn::driver::spirv {
namespace {

using namespace llvm;

/// Adds the variables that `value` points to, and returns whether there are any.
bool addTargets(const Constant *value, SmallPtrSetImpl<const Constant *> &targets) {
  if (isa<GlobalVariable>(value)) {
    targets.insert(value);
    return true;
  }
  return count_if(value->operand_values(),
                  [&](const Value *part) { return addTargets(cast<Constant>(part), targets); }) != 0;
}

struct Writer {
  const DataLayout &layout;
  const MapVector<GlobalVariable *, uint64_t> &offsets;
  VariableBlock &block;

  void write(Constant *value, uint64_t at) {
    Type *type = value->getType();
    if (value->isNullValue() || isa<UndefValue>(value))
      return;
    if (const auto *number = dyn_cast<ConstantInt>(value))
      return writeBits(number->getZExtValue(), layout.getTypeStoreSize(type), at);
    if (const auto *number = dyn_cast<ConstantFP>(value))
      return writeBits(number->getValueAPF().bitcastToAPInt().getZExtValue(), layout.getTypeStoreSize(type), at);
    if (isa<ConstantExpr, GlobalVariable>(value))
      return writeAddress(value, at);
    auto *record = dyn_cast<StructType>(type);
    for (unsigned index = 0; Constant *part = value->getAggregateElement(index); ++index)
      write(part, at + (record ? layout.getStructLayout(record)->getElementOffset(index)
                               : uint64_t{index} * layout.getTypeAllocSize(part->getType())));
  }

  void writeBits(uint64_t bits, uint64_t bytes, uint64_t at) {
    block.initial.resize(std::max<uint64_t>(block.initial.size(), at + bytes));
    std::memcpy(&block.initial[at], &bits, bytes);
  }

  void writeAddress(Value *address, uint64_t at) {
    APInt offset(64, 0);
    while (isa<ConstantExpr>(address) && layout.getTypeSizeInBits(address->getType()) == 64) {
      auto *step = cast<ConstantExpr>(address);
      const auto *amount =
          step->getOpcode() == llvm::Instruction::Add ? dyn_cast<ConstantInt>(step->getOperand(1)) : nullptr;
      if (amount)
        offset += amount->getValue();
      else if (!step->isCast() &&
               !(isa<GEPOperator>(step) && cast<GEPOperator>(step)->accumulateConstantOffset(layout, offset)))
        break;
      address = step->getOperand(0);
    }
    if (auto *variable = dyn_cast<GlobalVariable>(address); variable && offsets.count(variable)) {
      block.pointers.push_back(at);
      offset += offsets.lookup(variable);
    } else if (const auto *number = dyn_cast<ConstantInt>(address)) {
      offset += number->getZExtValue();
    } else if (!isa<ConstantPointerNull>(address)) {
      refuse("the initial value of a global variable is neither a number nor the address of a variable");
    }
    writeBits(offset.getZExtValue(), sizeof(uint64_t), at);
  }
};

} // namespace

VariableBlock gatherVariables(Module &module) {
  VariableBlock block;
  auto isGlobal = [](const GlobalVariable &variable) {
    return variable.getAddressSpace() == GlobalSpace && variable.hasInitializer();
  };
  if (none_of(module.globals(), isGlobal))
    return block;
  SmallPtrSet<const Constant *, 8> members;
  for (const GlobalVariable &variable : module.globals())
    if (variable.hasInitializer() && (addTargets(variable.getInitializer(), members) || isGlobal(variable)))
      members.insert(&variable);

  const DataLayout &layout = module.getDataLayout();
  MapVector<GlobalVariable *, uint64_t> offsets;
  for (GlobalVariable &variable : module.globals()) {
    if (!members.contains(&variable) || variable.getAddressSpace() == LocalSpace)
      continue;
    const Align align = layout.getPreferredAlign(&variable);
    block.align = std::max(block.align, align.value());
    offsets[&variable] = alignTo(block.bytes, align);
    block.bytes = offsets[&variable] + std::max<uint64_t>(layout.getTypeAllocSize(variable.getValueType()), 1);
  }
  for (const auto &[variable, offset] : offsets) {
    Writer{layout, offsets, block}.write(variable->getInitializer(), offset);
    if (StringRef name = variable->getName(); name.consume_front(ExportPrefix))
      block.exports[name.str()] = {offset, layout.getTypeAllocSize(variable->getValueType())};
    variable->setInitializer(nullptr);
    variable->setLinkage(GlobalValue::ExternalLinkage);
    Constant *number = ConstantInt::get(Type::getInt64Ty(module.getContext()), offset);
    variable->setMetadata(OffsetMetadata, MDNode::get(module.getContext(), ConstantAsMetadata::get(number)));
  }
  return block;
}

} // namespace krn::driver::spirv
