// Gives meaning to what the parser recognises: resolves names, checks types, folds constants and builds the tree.
//
// The parser calls it bottom-up, once for each construct, so it never walks a tree and hardly recurses. After a
// mistake it gives an expression or a type of kind Error, about which nothing more is said.
#pragma once

#include "frontend/check/builtins.h"
#include "frontend/check/declarator.h"
#include "frontend/check/scopes.h"
#include "frontend/lex/source_map.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>

#include <map>
#include <unordered_map>

namespace krn::frontend {

class Checker {
public:
  using Expressions = ArrayRef<const Expression *>;
  using Statements = ArrayRef<const Statement *>;
  /// A declaration hides a tag of an outer scope, and a mention refers to it.
  enum class TagUse : uint8_t { Mention, Declaration };
  enum class Wanted : uint8_t { Value, Type };

  Checker(SourceMap &sourceMap, const Options &options);

  /// Checks what needs the whole program.
  const Program &finish();
  /// Reports that `what` is past the limit on nesting, which ends the compilation.
  void tooDeep(SourceLocation location, std::string_view what);
  /// Reports it unless the language is 2.0 or later, and the device has the feature, if any, that `what` needs.
  bool requireVersion2(std::string_view feature, const std::string &what, SourceLocation location);
  const Options &options() const { return options_; }
  /// A copy that lives as long as the tree.
  template <class T>
  ArrayRef<T> keep(ArrayRef<T> items) {
    return items.copy(arena_);
  }

  Types types;
  // What the pragmas say here.
  bool enablesHalf = false, allowsContraction = true;
  unsigned packing = 0;

  // names.cpp

  void enterScope();
  void leaveScope();
  bool isTypeName(const Identifier *name) const { return names_.find(name).kind == Symbol::Kind::Typedef; }
  bool isDeclared(const Identifier *name) const { return names_.find(name).kind != Symbol::Kind::None; }
  QualifiedType typeNamed(const Identifier *name, SourceLocation location);
  const Expression *name(const Identifier *name, SourceLocation location);

  // declared_types.cpp

  void addQualifiers(QualifiedType &type, Qualifiers added, SourceLocation location);
  /// The type itself, or Error after reporting that the device lacks it.
  const Type *offered(const Type *type, SourceLocation location);
  const Type *withAccess(const Type *type, ir::ImageAccess access, SourceLocation location);
  /// For a function, the type that it returns.
  QualifiedType declaredType(const Specifiers &specifiers, const Declarator &declarator);
  QualifiedType typeName(const Specifiers &specifiers, const Declarator &declarator);
  static bool knowsAttribute(std::string_view attribute);
  static bool takesNumbers(std::string_view attribute);
  /// Applies one attribute. `arguments` are empty for those that take no numbers.
  void attribute(std::string_view name, Expressions arguments, SourceLocation location, Attributes &attributes);
  unsigned unrollFactor(const Expression *factor);

  // records.cpp

  /// Finds or declares a struct or union. `name` may be null for one that is being defined.
  Type *recordNamed(Type::Kind kind, const Identifier *name, SourceLocation location, TagUse use);
  Type *beginRecord(Type::Kind kind, const Identifier *name, SourceLocation location);
  void completeRecord(Type *record, ArrayRef<FieldDeclaration> fields, const Attributes &attributes,
                      SourceLocation location);
  const Type *enumNamed(const Identifier *name, SourceLocation location);
  /// `value` and `previous` may be null.
  const Constant *enumerator(const Identifier *name, SourceLocation location, const Expression *value,
                             const Constant *previous);
  const Type *completeEnum(const Identifier *name, SourceLocation location, ArrayRef<const Constant *> values,
                           const Attributes &attributes);

  // declarations.cpp

  void declareTypedef(const Specifiers &specifiers, const Declarator &declarator);
  Variable *declareParameter(const Specifiers &specifiers, const Declarator &declarator);
  Variable *declareVariable(const Specifiers &specifiers, const Declarator &declarator);
  /// `initialiser` may be null, and so is the result when there is nothing to run.
  const Statement *completeVariable(Variable *variable, const InitialiserSyntax *initialiser);
  const Expression *compoundLiteral(QualifiedType type, const InitialiserSyntax &initialiser);
  void staticAssert(const Expression *condition, std::string_view message);

  // functions.cpp

  Function *declareFunction(const Specifiers &specifiers, const Declarator &declarator);
  /// Declares the parameters in the current scope.
  void beginFunction(Function *function, const Declarator &declarator);
  void endFunction(const Statement *body);
  bool isInFunction() const { return body_.function != nullptr; }

  // written_builtins.cpp

  /// Once the program has been read, gives in turn each builtin whose body is still to be parsed.
  std::optional<Overload> nextUndefinedBuiltin();
  /// As beginFunction.
  void beginBuiltin(const Overload &overload);

  // statements.cpp

  const Statement *compound(Statements statements, SourceLocation location);
  const Statement *evaluate(const Expression *expression);
  const Statement *ifLadder(ArrayRef<If::Arm> arms, SourceLocation location);
  /// The caller fills in the loop, with `break` and `continue` bound to it between these two calls.
  Loop *beginLoop(SourceLocation location);
  Switch *beginSwitch(const Expression *value, SourceLocation location);
  void endLoopOrSwitch();
  /// Both are null for `default`, and the same unless this is a range.
  const Statement *caseLabel(const Expression *first, const Expression *last, SourceLocation location);
  /// Until the current scope ends, `name` is a label of its own.
  void declareLocalLabel(const Identifier *name);
  const Statement *label(const Identifier *name, SourceLocation location);
  const Statement *gotoLabel(const Identifier *name, SourceLocation location);
  const Statement *breakOut(SourceLocation location);
  const Statement *continueLoop(SourceLocation location);
  const Statement *returnValue(const Expression *value, SourceLocation location);
  void beginStatementExpression();
  const Expression *statementExpression(Statements statements, SourceLocation location);
  void endStatementExpression();
  const Expression *comma(Expressions operands);

  // literals.cpp

  const Expression *number(const Token &token);
  const Expression *character(const Token &token);
  const Expression *string(std::string_view text, SourceLocation location);
  const Expression *vectorLiteral(const Type *type, Expressions parts, SourceLocation location);
  enum class Measure : uint8_t { Size, Alignment, Lanes };
  const Expression *measure(Measure what, QualifiedType type, SourceLocation location);
  /// The type of an operand that never runs, and so calls nothing.
  QualifiedType typeOfUnevaluated(llvm::function_ref<const Expression *()> parse);
  /// Reports it unless it is one. `what` names it.
  std::optional<int64_t> integerConstant(const Expression *expression, std::string_view what);
  const Expression *constant(const Type *type, uint64_t bits, SourceLocation location);

  // conversions.cpp

  /// Loads an lvalue, and turns an array into a pointer.
  const Expression *value(const Expression *expression);
  /// As a bool.
  const Expression *condition(const Expression *expression);
  const Expression *cast(const Type *type, const Expression *operand, SourceLocation location);

  // lvalues.cpp

  const Expression *dereference(const Expression *pointer, SourceLocation location);
  const Expression *addressOf(const Expression *operand, SourceLocation location);
  const Expression *subscript(const Expression *base, const Expression *index, SourceLocation location);
  const Expression *member(const Expression *base, const Identifier *name, SourceLocation location);

  // operators.cpp

  /// `+`, `-`, `~` or `!`.
  const Expression *unary(TokenKind op, const Expression *operand, SourceLocation location);
  const Expression *binary(Operator op, const Expression *left, const Expression *right, SourceLocation location);
  const Expression *conditional(const Expression *test, const Expression *then, const Expression *otherwise,
                                SourceLocation location);
  const Expression *assign(const Expression *target, const Expression *source, SourceLocation location);
  const Expression *compoundAssign(Operator op, const Expression *target, const Expression *source,
                                   SourceLocation location, Assign::Gives gives = Assign::NewValue);
  const Expression *increment(Operator op, const Expression *target, Assign::Gives gives, SourceLocation location);

  // calls.cpp

  const Expression *call(const Expression *callee, Expressions arguments);
  /// Whether this names the built-in `assert`, which needs its argument's text.
  bool isAssert(const Expression *callee) const;
  const Expression *assertion(const Expression *callee, Expressions arguments, std::string_view text, bool isEnabled);

  // dialect.cpp

  /// `test ?: otherwise`
  const Expression *shortConditional(const Expression *test, const Expression *otherwise, SourceLocation location);
  const Expression *shuffleVector(Expressions arguments, SourceLocation location);
  /// Calls the builtin whose name is `prefix` and then that of the type, such as `as_float4`.
  const Expression *callConversion(std::string_view prefix, const Type *type, const Expression *operand,
                                   SourceLocation location);

private:
  friend class InitialiserBuilder;

  /// An enclosing loop or switch.
  struct Breakable {
    Loop *loop;
    Switch *choice;
    unsigned region;
    std::vector<Switch::Case> cases{};
    /// By the first value of each case: its last value, and where it stands.
    std::map<__int128, std::pair<__int128, SourceLocation>> seen{};
    std::optional<SourceLocation> defaultAt{};
  };
  struct LocalLabel {
    const Identifier *name, *unique;
    unsigned depth;
  };
  struct NamedLabel {
    LabelId id = 0;
    std::optional<SourceLocation> definedAt;
    unsigned region = 0;
    llvm::SmallVector<std::pair<SourceLocation, unsigned>, 1> jumps; ///< With their regions.
  };
  /// A function's body, which is region 0, or a statement expression.
  struct Region {
    unsigned parent = 0;
    unsigned deepest = 0; ///< The greatest depth of an expression in it.
  };
  /// What is known within one function.
  struct Body {
    Function *function = nullptr;
    std::vector<Function::Callee> callees;
    std::vector<Breakable> breakables;
    llvm::MapVector<const Identifier *, NamedLabel> labels;
    std::vector<LocalLabel> localLabels;
    llvm::DenseSet<const Identifier *> unknownNames;
    std::vector<Region> regions = std::vector<Region>(1);
    unsigned region = 0;
    bool returns = false;
  };
  /// The types that an operator converts its operands to, and gives. All are null after an error.
  struct Operands {
    const Type *left = nullptr, *right = nullptr, *result = nullptr;
  };

  // checker.cpp

  template <class T>
  T *make() {
    return new (arena_.Allocate<T>()) T();
  }
  template <class T>
  T *statement(SourceLocation location) {
    T *node = make<T>();
    node->kind = T::ownKind;
    node->location = location;
    return node;
  }
  template <class T>
  T *node(const Type *type, SourceLocation location, Expressions operands = {}) {
    T *node = make<T>();
    describe(*node, T::ownKind, type, location, operands);
    return node;
  }
  Unary *unaryNode(Expression::Kind kind, const Type *type, const Expression *operand, SourceLocation location);
  void describe(Expression &node, Expression::Kind kind, const Type *type, SourceLocation location,
                Expressions operands);
  void setDepth(Expression &node, unsigned depth);
  /// Reports it, and gives an Error expression.
  const Expression *error(SourceLocation location, std::string message);
  const Type *typeError(SourceLocation location, std::string message);
  /// Reports it unless the device has the extension that `what` needs.
  bool require(std::string_view extension, const std::string &what, SourceLocation location);

  // names.cpp

  void declareBuiltinNames();
  /// Reports a clash in the current scope.
  void declare(const Identifier *name, const Symbol &symbol);
  void reportRedefinition(const Identifier *name, SourceLocation location, SourceLocation previous);
  void reportUnknown(const Identifier *name, SourceLocation location, Wanted wanted);
  const std::vector<Builtin> &builtins(const Identifier *name);

  // declared_types.cpp

  const Type *arrayOf(QualifiedType element, const Declarator::Step &step);
  /// Whether an object may have this type. `what` names the object.
  bool checkObjectType(const Type *type, SourceLocation location, std::string_view what);
  /// The size, or 0 after reporting that the device cannot give it.
  unsigned subGroupSize(int64_t size, SourceLocation location);
  bool allowsHalf() const { return enablesHalf && options_.device.has("cl_khr_fp16"); }
  bool checkHalf(const Type *type, SourceLocation location);

  // records.cpp

  bool checkField(const FieldDeclaration &field);
  void indexField(const Type *record, const Identifier *name, const Type *type, unsigned index,
                  SourceLocation location);
  /// The field that has this name, or the anonymous one that holds it; null after reporting that there is none.
  const Field *findField(const Type *record, const Identifier *name, SourceLocation location);

  // declarations.cpp

  /// Puts a variable that outlives a launch, and names no space, in global memory where the language has that.
  void placeStatic(Variable &variable) const;
  bool checkPlacement(const Variable &variable, Storage storage);
  Variable *mergeGlobal(Variable *variable);
  void initialise(Variable *variable, const InitialiserSyntax &initialiser);
  void initialiseSampler(Variable *variable, const InitialiserSyntax &initialiser);
  void checkSize(const Variable &variable);
  const Expression *use(Variable *variable, SourceLocation location);

  // initialisers.cpp

  /// Gives an unsized array its length.
  ArrayRef<Initial> flatten(const Type *&type, const InitialiserSyntax &initialiser);

  // functions.cpp

  void checkKernel(const Function &function, const Specifiers &specifiers);
  Function *findRedeclared(Function &function);
  void beginBody(Function *function);
  void checkRecursion();

  // written_builtins.cpp

  const Function &writtenBuiltin(const Overload &overload, SourceLocation location);

  // statements.cpp

  LabelId newLabel() { return body_.function->labelCount++; }
  NamedLabel &namedLabel(const Identifier *name);
  template <class T>
  const Statement *labelStatement(LabelId label, SourceLocation location);
  void addCase(Breakable &owner, const Expression *first, const Expression *last, LabelId label,
               SourceLocation location);
  void checkLabels();

  // literals.cpp

  const Expression *constant(const Type *type, ArrayRef<uint64_t> lanes, SourceLocation location);

  // conversions.cpp

  const Expression *load(const Expression *lvalue);
  /// Makes a conversion that is known to be allowed.
  const Expression *convert(const Expression *operand, const Type *type);
  /// A scalar to any arithmetic type, in a cast or an assignment.
  const Expression *convertScalar(const Expression *operand, const Type *type);
  /// As in an assignment. `action` completes "cannot convert 'a' to 'b' ...".
  const Expression *convertImplicitly(const Expression *operand, const Type *type, std::string_view action);
  const Expression *convertPointer(const Expression *operand, const Type *type, std::string_view action);
  const Type *promoted(const Type *type) const;
  /// The usual arithmetic conversions; null after reporting that the operands have no common type.
  const Type *commonType(const Expression *left, const Expression *right, SourceLocation location);
  const Type *commonPointer(const Expression *left, const Expression *right, SourceLocation location);
  static bool isNull(const Expression *expression);

  // oversized.cpp

  static bool isOversized(const Expression *expression);
  const Expression *oversized(__int128 exact, SourceLocation location);
  const Expression *convertOversized(const Constant &number, const Type *type);
  /// Null if the operation is an ordinary one, on the low 64 bits.
  const Expression *oversizedBinary(Operator op, const Expression *left, const Expression *right);

  // lvalues.cpp

  const Expression *address(const Expression *lvalue, QualifiedType pointee, SourceLocation location);
  const Expression *swizzle(const Expression *vector, std::string_view name, SourceLocation location);
  const Expression *foldSwizzle(const Constant &vector, const Swizzle &swizzle);
  bool checkAssignable(const Expression *target);

  // operators.cpp

  Operands operandTypes(Operator op, const Expression *left, const Expression *right, SourceLocation location);
  Operands pointerOperandTypes(Operator op, const Expression *left, const Expression *right, SourceLocation location);
  Operands invalidOperands(Operator op, const Expression *left, const Expression *right, SourceLocation location);
  const Expression *convertOperand(const Expression *operand, const Type *type);
  const Expression *logical(Operator op, const Expression *left, const Expression *right, SourceLocation location);
  const Expression *foldBinary(Operator op, const Constant &left, const Constant &right, const Type *result);
  const Type *laneChoiceType(const Expression *test, const Expression *then, const Expression *otherwise,
                             SourceLocation location);

  // calls.cpp

  /// `first` is the program's first function of that name, or null. The arguments are values.
  const Expression *resolve(const FunctionName &callee, const Function *first, Expressions arguments);
  const Expression *callNode(const Function &function, const Type *type, Expressions arguments,
                             SourceLocation location);
  /// Ends the work-item with a report, unless a condition holds.
  const Expression *failure(const Builtin &builtin, const Expression *unless, const std::string &problem,
                            SourceLocation location);
  const Expression *callFunction(const Function &function, Expressions arguments, SourceLocation location);
  const Expression *callBuiltin(const Overload &overload, Expressions arguments, SourceLocation location);
  const Expression *builtinNode(const Builtin &builtin, const Type *type, Expressions arguments,
                                SourceLocation location);

  // dialect.cpp

  /// Gives an expression that may be evaluated often, and adds to `effects` what must run once before that.
  const Expression *evaluateOnce(const Expression *operand, llvm::SmallVectorImpl<const Statement *> &effects);
  const Expression *after(Statements effects, const Expression *result);
  const Expression *castToUnion(const Type *type, const Expression *operand, SourceLocation location);

  // overloads.cpp

  /// Null after reporting that none is best.
  const Overload *choose(ArrayRef<Overload> overloads, Expressions arguments, const FunctionName &callee);
  /// `tied` are the best candidates of an ambiguous call.
  void reportOverloads(ArrayRef<Overload> overloads, ArrayRef<const Overload *> tied, Expressions arguments,
                       const FunctionName &callee);

  // printf.cpp

  const Expression *callPrintf(const Builtin &builtin, Expressions arguments, SourceLocation location);
  const Expression *printfArgument(const Expression *argument, const Type *wanted, std::string_view specifier);

  SourceMap &sourceMap_;
  const Options &options_;
  const Type *widestFloat_; ///< `double`, or `float` on a device that lacks it.
  llvm::BumpPtrAllocator arena_;
  Expression error_;
  Program program_;
  Scopes names_, tags_;
  Body body_;
  llvm::DenseMap<const Identifier *, Function *> functions_; ///< The first overload of each name.
  llvm::DenseMap<const Identifier *, Variable *> globals_;
  llvm::DenseMap<std::pair<const Type *, const Identifier *>, unsigned> fieldIndices_;
  std::unordered_map<const Identifier *, std::vector<Builtin>> builtins_;
  std::vector<Overload> writtenBuiltins_; ///< Those that are called, each with its function.
  size_t definedBuiltins_ = 0;
  bool isInStaticInitialiser_ = false;
};

// Messages quote names and types.
inline std::string quote(std::string_view text) { return "'" + std::string(text) + "'"; }
inline std::string quote(const Identifier *name) { return quote(name->text); }
inline std::string quote(const Type *type) { return quote(std::string_view(type->str())); }

/// "; did you mean 'x'?" for the candidate that is nearest to `name`, if any is near.
std::string suggestion(std::string_view name, ArrayRef<std::string_view> candidates);

} // namespace krn::frontend
