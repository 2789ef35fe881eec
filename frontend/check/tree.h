// A checked program. Every expression has a type, every conversion and load is explicit, and whatever is constant has
// been folded. Nodes live in an arena and own nothing.
#pragma once

#include "frontend/check/types.h"
#include "ir/function.h"

#include <optional>

namespace krn::frontend {

using llvm::ArrayRef;

struct Builtin;
struct Function;
struct Statement;
struct Variable;

/// Gives a node's derived structs by their kinds.
template <class Base>
struct Node {
  template <class Derived>
  const Derived &as() const {
    return static_cast<const Derived &>(*this);
  }
  template <class Derived>
  const Derived *ifIs() const {
    return static_cast<const Base *>(this)->kind == Derived::ownKind ? &as<Derived>() : nullptr;
  }
};

struct Expression : Node<Expression> {
  // clang-format off
  enum class Kind : uint8_t {
    Error, FunctionName, // never in a program that is lowered
    Constant, VariableUse, CompoundLiteral, Member, Element, Swizzle, Lane,
    Dereference, AddressOf, Load, Convert, Negate, Not, // each is a Unary
    Binary, Logical, Conditional, Assign, Call, BuiltinCall, VectorLiteral, Sequence,
  };
  // clang-format on

  Kind kind = Kind::Error;
  bool isLvalue = false;
  uint16_t depth = 0; ///< How far a walk over it recurses.
  SourceLocation location{};
  const Type *type = nullptr;
  Qualifiers qualifiers; ///< Of an lvalue.

  bool is(Kind other) const { return kind == other; }
  QualifiedType qualifiedType() const { return {type, qualifiers}; }
};

template <Expression::Kind Own>
struct ExpressionOf : Expression {
  static constexpr Kind ownKind = Own;
};

struct FunctionName : ExpressionOf<Expression::Kind::FunctionName> {
  const Identifier *name;
};

/// A number, vector, pointer or sampler, as the zero-extended bits of each lane.
struct Constant : ExpressionOf<Expression::Kind::Constant> {
  const uint64_t *lanes;
  const __int128 *exact; ///< Null unless this comes from a decimal literal that no `long` can hold: see oversized.cpp.

  uint64_t bits() const { return lanes[0]; }
  /// Extended as its type asks.
  int64_t integer(unsigned lane = 0) const;
  __int128 exactValue() const { return exact ? *exact : type->isSigned() ? __int128(integer()) : __int128(bits()); }
};

struct VariableUse : ExpressionOf<Expression::Kind::VariableUse> {
  Variable *variable;
};

/// Initialises a nameless variable, and is that variable.
struct CompoundLiteral : ExpressionOf<Expression::Kind::CompoundLiteral> {
  Variable *variable;
};

struct Member : ExpressionOf<Expression::Kind::Member> {
  const Expression *record;
  uint64_t offset;
};

/// Of an array. A pointer's element is a Dereference.
struct Element : ExpressionOf<Expression::Kind::Element> {
  const Expression *array, *index;
};

/// `.hi` and `.odd` name a fourth lane of three. A lane that the vector lacks reads as zero and ignores writes.
struct Swizzle : ExpressionOf<Expression::Kind::Swizzle> {
  static constexpr uint8_t noLane = 16;
  const Expression *vector;
  std::array<uint8_t, 16> lanes;

  ArrayRef<uint8_t> named() const { return {lanes.data(), type->lanes}; }
};

/// `vector[index]`
struct Lane : ExpressionOf<Expression::Kind::Lane> {
  const Expression *vector, *index;
};

/// Convert changes the type of each lane, or makes a vector of its element, or casts a pointer, or discards a value.
/// Negate takes floats and Not a bool: the other prefix operators are written as Binary.
struct Unary : Expression {
  const Expression *operand;
};

// clang-format off
enum class Operator : uint8_t {
  Add, Subtract, Multiply, Divide, Remainder, ShiftLeft, ShiftRight, And, Or, Xor,
  Equal, NotEqual, Less, Greater, LessEqual, GreaterEqual, LogicalAnd, LogicalOr,
};
// clang-format on
inline bool isShift(Operator op) { return op == Operator::ShiftLeft || op == Operator::ShiftRight; }
inline bool isComparison(Operator op) { return op >= Operator::Equal && op <= Operator::GreaterEqual; }

/// What Binary and a compound Assign compute.
struct Arithmetic {
  Operator op = Operator::Add;
  bool mayContract = false; ///< Whether it may fuse with an operand that is a product.
  bool mayWrap = true;      ///< Whether integer overflow must wrap.
};

/// The operands have one type, or are a pointer and a long. Comparing scalars gives a bool.
struct Binary : ExpressionOf<Expression::Kind::Binary> {
  Arithmetic arithmetic;
  const Expression *left, *right;
};

/// `&&` or `||` of bools, with a short circuit.
struct Logical : ExpressionOf<Expression::Kind::Logical> {
  bool isAnd;
  const Expression *left, *right;
};

/// The condition is a bool, or a vector whose sign bits choose each lane.
struct Conditional : ExpressionOf<Expression::Kind::Conditional> {
  const Expression *condition, *then, *otherwise;
};

/// When it is compound, the target's value is converted to `working`, combined with `value` and converted back.
struct Assign : ExpressionOf<Expression::Kind::Assign> {
  enum Gives : uint8_t { NewValue, OldValue };
  Arithmetic arithmetic;
  Gives gives;
  const Type *working; ///< Null for `=`.
  const Expression *target, *value;
};

struct Call : ExpressionOf<Expression::Kind::Call> {
  const Function *callee;
  ArrayRef<const Expression *> arguments;
};

struct BuiltinCall : ExpressionOf<Expression::Kind::BuiltinCall> {
  const Builtin *builtin;
  ArrayRef<const Expression *> arguments;
};

/// Scalars and vectors, one after another.
struct VectorLiteral : ExpressionOf<Expression::Kind::VectorLiteral> {
  ArrayRef<const Expression *> parts;
};

/// The comma operator, and a statement expression.
struct Sequence : ExpressionOf<Expression::Kind::Sequence> {
  const Statement *effects;
  const Expression *result; ///< May be null.
};

/// Numbers a place that can be jumped to, within one function.
using LabelId = unsigned;

struct Statement : Node<Statement> {
  enum class Kind : uint8_t { Compound, Evaluate, Declare, If, Loop, Switch, Label, Goto, Return };
  Kind kind;
  SourceLocation location;
};

template <Statement::Kind Own>
struct StatementOf : Statement {
  static constexpr Kind ownKind = Own;
};

struct Compound : StatementOf<Statement::Kind::Compound> {
  ArrayRef<const Statement *> statements;
};

struct Evaluate : StatementOf<Statement::Kind::Evaluate> {
  const Expression *expression;
};

/// Runs the initialiser of a private variable.
struct Declare : StatementOf<Statement::Kind::Declare> {
  const Variable *variable;
};

/// A whole ladder of `else if`.
struct If : StatementOf<Statement::Kind::If> {
  struct Arm {
    const Expression *condition; ///< Null for the last `else`.
    const Statement *body;
  };
  ArrayRef<Arm> arms;
};

struct Loop : StatementOf<Statement::Kind::Loop> {
  const Expression *condition, *step; ///< Either may be null.
  const Statement *body;
  bool testsFirst;
  unsigned unrollHint; ///< As in ir::Block.
  LabelId breakLabel, continueLabel;
};

struct Switch : StatementOf<Statement::Kind::Switch> {
  struct Case {
    uint64_t first, last;
    LabelId label;
  };
  const Expression *value;
  const Statement *body;
  ArrayRef<Case> cases;
  LabelId defaultLabel, breakLabel;
};

/// Also `case` and `default`. It marks a place, and holds no statement.
struct Label : StatementOf<Statement::Kind::Label> {
  LabelId label;
};

/// Also `break` and `continue`.
struct Goto : StatementOf<Statement::Kind::Goto> {
  LabelId label;
};

struct Return : StatementOf<Statement::Kind::Return> {
  const Expression *value; ///< May be null.
};

/// One step of an initialiser. Later steps override earlier ones, and what none of them reaches is zero.
struct Initial {
  uint64_t offset;
  const Type *type;
  const Expression *value; ///< Null to zero again what earlier steps wrote.
  uint64_t repeats = 0;    ///< When not 0, `value` has been evaluated already, for the place so many bytes before.
};

/// How a declaration named its type, if that was by a typedef or a tag.
struct Spelling {
  std::string_view keyword, name; ///< The first is `struct`, `union`, `enum` or empty.
  unsigned stars = 0;
};

struct Variable {
  const Identifier *name = nullptr; ///< Null for a literal, and for a parameter that has none.
  SourceLocation location{};
  QualifiedType type;
  unsigned align = 1;
  const Spelling *spelling = nullptr; ///< Only of a parameter.
  ir::Linkage linkage = ir::Linkage::Internal;
  bool isParameter = false, hasProgramScope = false, isExtern = false;
  bool hasInitialiser = false, hasStaticInitialiser = false;
  unsigned index = 0;           ///< Numbers the private variables of one function.
  unsigned uses = 0, reads = 0; ///< Those uses that do nothing but read it, or a part of it, are also reads.
  ArrayRef<Initial> initialiser;
  std::optional<std::string_view> text;   ///< Of a string literal, in place of an initialiser.
  const Expression *knownValue = nullptr; ///< Stands for each load of a variable that cannot change.

  bool isPrivate() const { return type.qualifiers.space == ir::Space::Private; }
  bool isLocal() const { return type.qualifiers.space == ir::Space::Local; }
  bool isOnlyRead() const { return uses == reads; }
};

struct Function : ir::FunctionAttributes {
  struct Callee {
    const Function *function;
    SourceLocation location;
  };

  const Identifier *name = nullptr;
  SourceLocation declaredAt{};
  unsigned index = 0; ///< In Program::functions.
  bool isOverloadable = false;
  std::string_view hints;
  const Type *returnType = nullptr;
  ArrayRef<Variable *> parameters;
  const Statement *body = nullptr;
  unsigned variableCount = 0, labelCount = 0;
  ArrayRef<Callee> callees;
  Function *nextOverload = nullptr;
};

struct Program {
  std::vector<const Function *> functions;
  std::vector<const Variable *> globals; ///< Those of program scope.
};

} // namespace krn::frontend
