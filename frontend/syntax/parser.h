// A recursive-descent parser for OpenCL C. It knows the grammar alone, and hands each construct to the checker.
#pragma once

#include "frontend/check/checker.h"
#include "frontend/syntax/token_stream.h"

namespace krn::frontend {

class Parser {
public:
  Parser(Preprocessor &preprocessor, SourceMap &sourceMap, Checker &checker)
      : tokens_(preprocessor, sourceMap, checker.options(), checker.enablesHalf), preprocessor_(preprocessor),
        sourceMap_(sourceMap), checker_(checker) {}

  void program();
  /// Reads the body of a builtin that is written in OpenCL C.
  void builtinDefinition(const Overload &builtin);

private:
  using Statements = llvm::SmallVectorImpl<const Statement *>;
  using Expressions = llvm::SmallVector<const Expression *, 8>;
  enum class Naming : uint8_t { Required, Optional, Forbidden };

  /// Held by each rule that can contain itself, to bound the recursion.
  class Nested {
  public:
    explicit Nested(Parser &parser);
    Nested(const Nested &) = delete;
    ~Nested() { --parser_.nesting_; }

  private:
    Parser &parser_;
  };

  /// A block's names and FP_CONTRACT end with it.
  class Scope {
  public:
    explicit Scope(Checker &checker) : checker_(checker), allowedContraction_(checker.allowsContraction) {
      checker.enterScope();
    }
    Scope(const Scope &) = delete;
    ~Scope() {
      checker_.leaveScope();
      checker_.allowsContraction = allowedContraction_;
    }

  private:
    Checker &checker_;
    bool allowedContraction_;
  };

  // parse_declarations.cpp
  bool startsDeclaration();
  void declaration(Statements &statements, const Attributes &leading = {});
  void functionDefinition(const Specifiers &specifiers, const Declarator &declarator);
  void functionBody();
  void variable(const Specifiers &specifiers, const Declarator &declarator, Statements &statements);
  void staticAssertion();
  InitialiserSyntax initialiser();
  std::vector<InitialiserSyntax::Designator> designators();
  /// Gives the unroll hint, if that is what it was.
  unsigned pragma();
  void packPragma();

  // parse_types.cpp
  struct TypeWords;
  bool startsType(const Token &token) const;
  bool lacksSemicolon(const Specifiers &specifiers) const;
  Specifiers specifiers(const Attributes &leading = {});
  bool storageOrFunctionSpecifier(Specifiers &specifiers);
  bool typeSpecifier(Specifiers &specifiers, TypeWords &words);
  const Type *basicType(const TypeWords &words, SourceLocation location);
  bool qualifier(QualifiedType &type);
  Qualifiers pointerQualifiers(Attributes &attributes);
  void hint(std::string_view name, Attributes &attributes);
  QualifiedType typeOf();
  std::pair<const Identifier *, SourceLocation> tag(Attributes &own);
  const Type *record(Specifiers &specifiers);
  void memberDeclaration(std::vector<FieldDeclaration> &fields);
  const Type *enumeration();
  Declarator declarator(const Specifiers &specifiers, Naming naming);
  void declaratorSteps(Declarator &declarator, Naming naming);
  Declarator::Step parameters();
  QualifiedType typeName();
  void attributes(Attributes &attributes);

  // parse_statements.cpp
  const Statement *compound();
  void blockItems(Statements &statements);
  void blockItem(Statements &statements);
  const Statement *substatement();
  const Statement *label();
  const Statement *unlabelled(unsigned unrollHint);
  const Statement *ifLadder();
  const Statement *loop(unsigned unrollHint);
  Loop *loopBody(SourceLocation location, unsigned unrollHint);
  const Statement *switchStatement();
  const Statement *jump();
  const Expression *parenthesisedCondition();

  // parse_expressions.cpp
  const Expression *expression();
  const Expression *assignment();
  const Expression *conditional();
  const Expression *binary(const Expression *left, unsigned lowestPrecedence);
  const Expression *unary();
  const Expression *castOrLiteral();
  const Expression *measure();
  const Expression *offsetOf();
  const Expression *postfix(const Expression *operand);
  const Expression *call(const Expression *callee);
  Expressions arguments();
  const Expression *primary();
  const Expression *parenthesised();
  const Expression *statementExpression(SourceLocation location);
  std::string strings();

  // parse_dialect.cpp
  /// Null unless a keyword here starts one.
  const Expression *dialectPrimary();
  const Expression *selection(SourceLocation location);
  const Expression *chooseExpression();
  /// Parses an assignment-expression that is checked, but never runs.
  const Expression *unevaluated();
  void alignmentSpecifier(Attributes &attributes);
  void localLabels();

  TokenStream tokens_;
  Preprocessor &preprocessor_;
  SourceMap &sourceMap_;
  Checker &checker_;
  unsigned nesting_ = 0;
  std::vector<unsigned> packings_; ///< Pushed by `#pragma pack`.
};

} // namespace krn::frontend
