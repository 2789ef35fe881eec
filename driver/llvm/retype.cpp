// LLVM cannot change the type of a function or a variable, so each one whose type changes is made anew.
#include "driver/llvm/retype.h"

#include "driver/llvm/versions.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace krn::driver {
namespace {

using namespace llvm;

class TypeMap final : public ValueMapTypeRemapper {
public:
  explicit TypeMap(LeafMap mapLeaf) : mapLeaf_(mapLeaf) {}

  Type *remapType(Type *type) override {
    if (Type *known = mapped_.lookup(type))
      return known;
    Type *result = rebuild(type);
    return mapped_[type] = result;
  }

private:
  Type *rebuild(Type *type) {
    if (!isa<ArrayType, VectorType, FunctionType, StructType>(type))
      return mapLeaf_(type);
    SmallVector<Type *> parts;
    for (Type *part : type->subtypes())
      parts.push_back(remapType(part));
    if (ArrayRef<Type *>(parts) == type->subtypes())
      return type;
    if (auto *array = dyn_cast<ArrayType>(type))
      return ArrayType::get(parts[0], array->getNumElements());
    if (auto *vector = dyn_cast<VectorType>(type))
      return VectorType::get(parts[0], vector->getElementCount());
    if (auto *function = dyn_cast<FunctionType>(type))
      return FunctionType::get(parts[0], ArrayRef<Type *>(parts).drop_front(), function->isVarArg());
    return StructType::get(type->getContext(), parts, cast<StructType>(type)->isPacked());
  }

  LeafMap mapLeaf_;
  DenseMap<Type *, Type *> mapped_;
};

class Mapper {
public:
  Mapper(Module &module, LeafMap mapLeaf) : module_(module), types_(mapLeaf) {}

  void run() {
    auto variables = to_vector(make_pointer_range(module_.globals()));
    for (GlobalVariable *variable : variables)
      replace(*variable);
    for (Function *function : to_vector(make_pointer_range(module_.functions())))
      replace(*function);
    for (GlobalVariable *variable : variables)
      if (variable->hasInitializer())
        cast<GlobalVariable>(map(variable))->setInitializer(map(variable->getInitializer()));
    for (Function &function : module_)
      mapBody(function);

    values_.clear();
    for (GlobalObject *old : replaced_) {
      old->replaceAllUsesWith(PoisonValue::get(old->getType())); // Only dead constants still use it.
      old->eraseFromParent();
    }
    for (Function &function : make_early_inc_range(module_))
      if (auto renamed = Intrinsic::remangleIntrinsicFunction(&function)) {
        function.replaceAllUsesWith(*renamed);
        function.eraseFromParent();
      }
  }

private:
  static constexpr auto Flags = RemapFlags(unsigned(RF_IgnoreMissingLocals) | unsigned(RF_ReuseAndMutateDistinctMDs));

  Constant *map(Constant *constant) { return MapValue(constant, values_, Flags, &types_); }

  void replace(GlobalVariable &old) {
    unsigned space = types_.remapType(old.getType())->getPointerAddressSpace();
    Type *type = types_.remapType(old.getValueType());
    if (type == old.getValueType() && space == old.getAddressSpace())
      return;
    auto *variable = new GlobalVariable(module_, type, old.isConstant(), old.getLinkage(), nullptr, "", &old,
                                        GlobalValue::NotThreadLocal, space);
    variable->setAlignment(old.getAlign());
    retire(old, *variable);
  }

  void replace(Function &old) {
    auto *type = cast<FunctionType>(types_.remapType(old.getFunctionType()));
    Function *function = &old;
    if (type != old.getFunctionType()) {
      function = Function::Create(type, old.getLinkage(), "", module_);
      function->copyAttributesFrom(&old);
      retire(old, *function);
      moveBody(old, *function);
      for (auto [from, to] : zip(old.args(), function->args()))
        values_[&from] = &to;
    }
    for (Argument &argument : function->args())
      for (Attribute::AttrKind kind : {Attribute::ByVal, Attribute::StructRet})
        if (argument.hasAttribute(kind)) {
          Type *pointee = types_.remapType(argument.getAttribute(kind).getValueAsType());
          argument.removeAttr(kind);
          argument.addAttr(Attribute::get(module_.getContext(), kind, pointee));
        }
  }

  void retire(GlobalObject &old, GlobalObject &replacement) {
    std::string name = old.getName().str();
    old.setName("");
    replacement.setName(name); // Unlike takeName, this makes an intrinsic of a function with an intrinsic's name.
    values_[&old] = &replacement;
    replaced_.push_back(&old);
  }

  void mapBody(Function &function) {
    for (Instruction &instruction : instructions(function))
      RemapInstruction(&instruction, values_, Flags, &types_);
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
      if (isa<AddrSpaceCastInst>(instruction) && instruction.getType() == instruction.getOperand(0)->getType()) {
        instruction.replaceAllUsesWith(instruction.getOperand(0));
        instruction.eraseFromParent();
      }
  }

  Module &module_;
  TypeMap types_;
  ValueToValueMapTy values_;
  SmallVector<GlobalObject *> replaced_;
};

} // namespace

void retype(Module &module, LeafMap mapLeaf) { Mapper(module, mapLeaf).run(); }

} // namespace krn::driver
