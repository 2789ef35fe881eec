// Expressions. Chains of binary and postfix operators are read in loops, so only true nesting recurses.
#include "frontend/lex/literals.h"
#include "frontend/syntax/parser.h"

#include <llvm/ADT/ScopeExit.h>

namespace krn::frontend {
namespace {

using T = TokenKind;
using K = Keyword;

struct BinaryOperator {
  unsigned precedence = 0; ///< 0 when the token is no binary operator.
  Operator op{};
};

BinaryOperator binaryOperator(TokenKind kind) {
  switch (kind) {
  case T::Star: return {10, Operator::Multiply};
  case T::Slash: return {10, Operator::Divide};
  case T::Percent: return {10, Operator::Remainder};
  case T::Plus: return {9, Operator::Add};
  case T::Minus: return {9, Operator::Subtract};
  case T::LessLess: return {8, Operator::ShiftLeft};
  case T::GreaterGreater: return {8, Operator::ShiftRight};
  case T::Less: return {7, Operator::Less};
  case T::Greater: return {7, Operator::Greater};
  case T::LessEqual: return {7, Operator::LessEqual};
  case T::GreaterEqual: return {7, Operator::GreaterEqual};
  case T::EqualEqual: return {6, Operator::Equal};
  case T::BangEqual: return {6, Operator::NotEqual};
  case T::Amp: return {5, Operator::And};
  case T::Caret: return {4, Operator::Xor};
  case T::Pipe: return {3, Operator::Or};
  case T::AmpAmp: return {2, Operator::LogicalAnd};
  case T::PipePipe: return {1, Operator::LogicalOr};
  default: return {};
  }
}

std::optional<Operator> compoundOperator(TokenKind kind) {
  switch (kind) {
  case T::PlusEqual: return Operator::Add;
  case T::MinusEqual: return Operator::Subtract;
  case T::StarEqual: return Operator::Multiply;
  case T::SlashEqual: return Operator::Divide;
  case T::PercentEqual: return Operator::Remainder;
  case T::LessLessEqual: return Operator::ShiftLeft;
  case T::GreaterGreaterEqual: return Operator::ShiftRight;
  case T::AmpEqual: return Operator::And;
  case T::PipeEqual: return Operator::Or;
  case T::CaretEqual: return Operator::Xor;
  default: return std::nullopt;
  }
}

Operator stepOperator(TokenKind kind) { return kind == T::PlusPlus ? Operator::Add : Operator::Subtract; }

} // namespace

// expression: assignment,+
const Expression *Parser::expression() {
  const Expression *first = assignment();
  if (!tokens_.at(T::Comma))
    return first;
  llvm::SmallVector<const Expression *, 2> operands{first};
  while (tokens_.accept(T::Comma))
    operands.push_back(assignment());
  return checker_.comma(operands);
}

// assignment: conditional (('=' | '+=' | ...) assignment)?
const Expression *Parser::assignment() {
  const Expression *target = conditional();
  std::optional<Operator> op = compoundOperator(tokens_.current().kind);
  if (!op && !tokens_.at(T::Equal))
    return target;
  Nested nested(*this);
  SourceLocation location = tokens_.take().location;
  const Expression *source = assignment();
  return op ? checker_.compoundAssign(*op, target, source, location) : checker_.assign(target, source, location);
}

// conditional: binary ('?' expression? ':' conditional)?
const Expression *Parser::conditional() {
  const Expression *test = binary(unary(), 1);
  if (!tokens_.at(T::Question))
    return test;
  Nested nested(*this);
  SourceLocation location = tokens_.take().location;
  if (tokens_.accept(T::Colon))
    return checker_.shortConditional(test, conditional(), location);
  const Expression *then = expression();
  tokens_.expect(T::Colon);
  return checker_.conditional(test, then, conditional(), location);
}

// binary: unary (operator unary)*
const Expression *Parser::binary(const Expression *left, unsigned lowestPrecedence) {
  while (true) {
    BinaryOperator found = binaryOperator(tokens_.current().kind);
    if (found.precedence < lowestPrecedence)
      return left;
    SourceLocation location = tokens_.take().location;
    const Expression *right = unary();
    if (binaryOperator(tokens_.current().kind).precedence > found.precedence) {
      Nested nested(*this);
      right = binary(right, found.precedence + 1);
    }
    left = checker_.binary(found.op, left, right, location);
  }
}

// unary: ('+' | '-' | '~' | '!' | '*' | '&' | '++' | '--') unary | measure | cast-or-literal | primary postfix*
const Expression *Parser::unary() {
  Nested nested(*this);
  TokenKind kind = tokens_.current().kind;
  SourceLocation location = tokens_.location();
  auto operand = [&] { return tokens_.take(), unary(); };
  switch (kind) {
  case T::Plus:
  case T::Minus:
  case T::Tilde:
  case T::Bang: return checker_.unary(kind, operand(), location);
  case T::Star: return checker_.dereference(operand(), location);
  case T::Amp: return checker_.addressOf(operand(), location);
  case T::PlusPlus:
  case T::MinusMinus: return checker_.increment(stepOperator(kind), operand(), Assign::NewValue, location);
  case T::LeftParen: return startsType(tokens_.lookahead()) ? castOrLiteral() : postfix(parenthesised());
  default: break;
  }
  if (tokens_.at(K::Sizeof) || tokens_.at(K::Alignof) || tokens_.at(K::VecStep))
    return measure();
  return postfix(primary());
}

// cast-or-literal: '(' type-name ')' (unary | (initialiser | arguments) postfix*)
const Expression *Parser::castOrLiteral() {
  SourceLocation location = tokens_.take().location;
  QualifiedType type = typeName();
  tokens_.expect(T::RightParen);
  if (tokens_.at(T::LeftBrace))
    return postfix(checker_.compoundLiteral(type, initialiser()));
  bool hasParts = type->isVector() && tokens_.at(T::LeftParen) && !startsType(tokens_.lookahead()) &&
                  !tokens_.lookahead().is(T::LeftBrace);
  if (hasParts)
    return postfix(checker_.vectorLiteral(type.type, arguments(), location));
  return checker_.cast(type.type, unary(), location);
}

// measure: ('sizeof' | '_Alignof' | 'vec_step') ('(' type-name ')' | unary)
const Expression *Parser::measure() {
  using Measure = Checker::Measure;
  Measure what = tokens_.at(K::Sizeof) ? Measure::Size : tokens_.at(K::Alignof) ? Measure::Alignment : Measure::Lanes;
  SourceLocation location = tokens_.take().location;
  if (!tokens_.at(T::LeftParen) || !startsType(tokens_.lookahead()))
    return checker_.measure(what, checker_.typeOfUnevaluated([&] { return unary(); }), location);
  tokens_.take();
  QualifiedType type = typeName();
  tokens_.expect(T::RightParen);
  if (tokens_.at(T::LeftBrace))
    type = postfix(checker_.compoundLiteral(type, initialiser()))->qualifiedType();
  else if (type->isVector() && tokens_.at(T::LeftParen))
    type = postfix(checker_.vectorLiteral(type.type, arguments(), location))->qualifiedType();
  return checker_.measure(what, type, location);
}

// offset-of: '__builtin_offsetof' '(' type-name ',' name postfix* ')'
const Expression *Parser::offsetOf() {
  SourceLocation location = tokens_.take().location;
  tokens_.expect(T::LeftParen);
  const Type *pointer = checker_.types.pointer(typeName());
  tokens_.expect(T::Comma);
  Token name = tokens_.expectName();
  const Expression *object = checker_.dereference(checker_.constant(pointer, 0, location), location);
  const Expression *member = postfix(checker_.member(object, name.identifier, name.location));
  tokens_.expect(T::RightParen);
  return checker_.cast(checker_.types.sizeType, checker_.addressOf(member, location), location);
}

// postfix: '[' expression ']' | arguments | ('.' | '->') name | '++' | '--'
const Expression *Parser::postfix(const Expression *operand) {
  while (true) {
    TokenKind kind = tokens_.current().kind;
    SourceLocation location = tokens_.location();
    if (tokens_.accept(T::LeftBracket)) {
      operand = checker_.subscript(operand, expression(), location);
      tokens_.expect(T::RightBracket);
    } else if (kind == T::LeftParen) {
      operand = call(operand);
    } else if (tokens_.accept(T::Dot) || tokens_.accept(T::Arrow)) {
      Token name = tokens_.expectName();
      const Expression *base = kind == T::Arrow ? checker_.dereference(operand, location) : operand;
      operand = checker_.member(base, name.identifier, name.location);
    } else if (tokens_.accept(T::PlusPlus) || tokens_.accept(T::MinusMinus)) {
      operand = checker_.increment(stepOperator(kind), operand, Assign::OldValue, location);
    } else {
      return operand;
    }
  }
}

const Expression *Parser::call(const Expression *callee) {
  if (!checker_.isAssert(callee))
    return checker_.call(callee, arguments());
  std::string text;
  std::string *outer = std::exchange(tokens_.transcript, &text);
  auto restore = llvm::make_scope_exit([&] { tokens_.transcript = outer; });
  Expressions condition = arguments();
  return checker_.assertion(callee, condition, llvm::StringRef(text).drop_front().drop_back().trim(),
                            !preprocessor_.isDefined("NDEBUG"));
}

// arguments: '(' assignment,* ')'
Parser::Expressions Parser::arguments() {
  Expressions list;
  tokens_.expect(T::LeftParen);
  while (!tokens_.accept(T::RightParen)) {
    if (!list.empty() && !tokens_.accept(T::Comma))
      tokens_.expected("',' or ')'");
    list.push_back(assignment());
  }
  return list;
}

// primary: name | number | character | string+ | offset-of | dialect-primary
const Expression *Parser::primary() {
  SourceLocation location = tokens_.location();
  if (tokens_.atName())
    return checker_.name(tokens_.take().identifier, location);
  if (tokens_.at(K::Offsetof))
    return offsetOf();
  if (const Expression *result = dialectPrimary())
    return result;
  switch (tokens_.current().kind) {
  case T::Number: return checker_.number(tokens_.take());
  case T::Character: return checker_.character(tokens_.take());
  case T::String: return checker_.string(strings(), location);
  case T::Caret: tokens_.fail(location, "blocks are not supported");
  default: tokens_.expected("an expression");
  }
}

// parenthesised: '(' (expression | compound) ')'
const Expression *Parser::parenthesised() {
  SourceLocation location = tokens_.take().location;
  const Expression *inner = tokens_.at(T::LeftBrace) ? statementExpression(location) : expression();
  tokens_.expect(T::RightParen);
  // What looked like an undeclared name was a cast to a misspelt type.
  if (inner->type->isError() && (tokens_.atName() || tokens_.at(T::Number)) && !tokens_.current().startsLine)
    unary();
  return inner;
}

const Expression *Parser::statementExpression(SourceLocation location) {
  if (!checker_.isInFunction())
    tokens_.fail(location, "a statement expression must be inside a function");
  Scope scope(checker_);
  checker_.beginStatementExpression();
  auto end = llvm::make_scope_exit([&] { checker_.endStatementExpression(); });
  llvm::SmallVector<const Statement *> statements;
  blockItems(statements);
  return checker_.statementExpression(statements, location);
}

std::string Parser::strings() {
  if (!tokens_.at(T::String))
    tokens_.expected("a string");
  std::string text;
  while (tokens_.at(T::String))
    text += decodeString(tokens_.take(), sourceMap_).value_or("");
  return text;
}

} // namespace krn::frontend
