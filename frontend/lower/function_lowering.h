// Lowers one function's body. Private variables become allocas, which the passes promote.
//
// The value of a struct is the address of memory that holds it, which must only be read. A caller passes a private
// copy of each struct argument, after a pointer to room for a struct result.
#pragma once

#include "frontend/lower/module_lowering.h"
#include "ir/builder.h"

namespace krn::frontend {

class FunctionLowering {
public:
  FunctionLowering(ModuleLowering &module, const Function &source, ir::Function &function)
      : module_(module), source_(source), function_(function), builder_(function.addBlock()),
        variables_(source.variableCount), labels_(source.labelCount) {}

  void run();

private:
  /// An object in memory.
  struct Address {
    ir::Value *pointer;
    unsigned align;
    bool isVolatile = false;
  };
  /// What an lvalue names: an object, or some lanes of a vector object.
  struct Place {
    Address address;
    const Type *type; ///< Of the whole object.
    ArrayRef<uint8_t> lanes{};
    ir::Value *lane = nullptr;
  };

  // lower_statements.cpp
  void bindParameters();
  void statement(const Statement &statement);
  void ifLadder(const If &ladder);
  void loop(const Loop &loop);
  void switchStatement(const Switch &choice);
  void returnStatement(const Return &exit);
  ir::Block *labelBlock(LabelId label);
  /// Falls through into `block`, and goes on there.
  void enter(ir::Block *block);
  void jumpIfOpen(ir::Block *target);
  /// After a jump, starts a block that nothing leads to.
  void reopen();
  void locate(SourceLocation location) { builder_.location = module_.location(location); }

  // lower_places.cpp
  Address temporary(const Type *type, unsigned align);
  Address variableAddress(const Variable &variable);
  void initialise(const Variable &variable);
  /// Of an lvalue, or of an expression whose value is a struct.
  Address address(const Expression &expression);
  /// The same, but in private memory that nothing else will change.
  Address privateCopy(const Expression &record);
  Place place(const Expression &lvalue);
  ir::Value *load(const Expression &lvalue);
  ir::Value *read(const Place &place);
  void write(const Place &place, ir::Value *value);
  void writeLanes(const Place &place, ir::Value *value);
  void copy(Address to, Address from, const Type *type);
  void store(Address to, const Expression &value);
  ir::Value *swizzle(ir::Value *vector, ArrayRef<uint8_t> lanes);

  // lower_expressions.cpp
  /// Null when its type is void.
  ir::Value *value(const Expression &expression);
  ir::Value *constant(const Constant &constant);
  ir::Value *unary(const Unary &unary);
  ir::Value *binaryChain(const Binary &last);
  ir::Value *logicalValue(const Logical &logical);
  void branchOn(const Expression &condition, ir::Block *then, ir::Block *otherwise);
  ir::Value *conditional(const Conditional &conditional);
  ir::Value *assign(const Assign &assign);
  ir::Value *call(const Call &call);
  ir::Value *builtinCall(const BuiltinCall &call);
  ir::Value *vectorLiteral(const VectorLiteral &literal);
  ir::Value *sequence(const Sequence &sequence);

  ModuleLowering &module_;
  const Function &source_;
  ir::Function &function_;
  ir::Builder builder_;
  std::vector<ir::Value *> variables_; ///< Each one's address; but the value of a parameter that `staysValue`.
  std::vector<ir::Block *> labels_;
};

/// A parameter that is only read needs no memory.
inline bool staysValue(const Variable &variable) {
  const Type *type = variable.type.type;
  return variable.isParameter && !type->isRecord() && (variable.isOnlyRead() || type->isHandle());
}

} // namespace krn::frontend
