// Precedence climbing over 64-bit integers, signed or not.
#include "frontend/lex/condition.h"

#include "frontend/lex/encoding.h"
#include "frontend/lex/literals.h"

#include <algorithm>
#include <utility>

namespace krn::frontend {
namespace {

constexpr unsigned maxDepth = 512;

struct Value {
  uint64_t bits = 0;
  bool isUnsigned = false;
};

enum Precedence { None, Sequence, Choice, Or, And, BitOr, BitXor, BitAnd, Equality, Order, Shift, Sum, Product };

Precedence precedenceOf(TokenKind kind) {
  using enum TokenKind;
  // clang-format off
  switch (kind) {
  case Comma: return Sequence;
  case Question: return Choice;
  case PipePipe: return Or;
  case AmpAmp: return And;
  case Pipe: return BitOr;
  case Caret: return BitXor;
  case Amp: return BitAnd;
  case EqualEqual: case BangEqual: return Equality;
  case Less: case Greater: case LessEqual: case GreaterEqual: return Order;
  case LessLess: case GreaterGreater: return Shift;
  case Plus: case Minus: return Sum;
  case Star: case Slash: case Percent: return Product;
  default: return None;
  }
  // clang-format on
}

/// Arithmetic wraps, and a division by zero gives zero.
Value apply(TokenKind operation, Value left, Value right) {
  using enum TokenKind;
  using Wide = __int128;
  bool isShift = precedenceOf(operation) == Shift, isUnsigned = left.isUnsigned || (right.isUnsigned && !isShift);
  auto widen = [&](Value value) { return isUnsigned ? Wide(value.bits) : Wide(int64_t(value.bits)); };
  Wide a = widen(left), b = widen(right);
  unsigned count = std::min<uint64_t>(right.bits, 64);
  switch (operation) {
  case PipePipe: return {a || b};
  case AmpAmp: return {a && b};
  case Pipe: return {left.bits | right.bits, isUnsigned};
  case Caret: return {left.bits ^ right.bits, isUnsigned};
  case Amp: return {left.bits & right.bits, isUnsigned};
  case EqualEqual: return {a == b};
  case BangEqual: return {a != b};
  case Less: return {a < b};
  case Greater: return {a > b};
  case LessEqual: return {a <= b};
  case GreaterEqual: return {a >= b};
  case LessLess: return {uint64_t(a << count), isUnsigned};
  case GreaterGreater: return {uint64_t(a >> count), isUnsigned};
  case Plus: return {left.bits + right.bits, isUnsigned};
  case Minus: return {left.bits - right.bits, isUnsigned};
  case Star: return {left.bits * right.bits, isUnsigned};
  case Slash: return {uint64_t(b ? a / b : 0), isUnsigned};
  case Percent: return {uint64_t(b ? a % b : 0), isUnsigned};
  default: return right;
  }
}

/// `isLive` is false in an operand that short-circuiting leaves unevaluated.
class Evaluator {
public:
  Evaluator(Expander &expander, MacroTable &macros, SourceMap &sourceMap,
            llvm::function_ref<bool(std::string_view query)> answer)
      : expander_(expander), macros_(macros), sourceMap_(sourceMap), answer_(answer), token_(expander.next()) {}

  bool evaluate() {
    Value value = binary(Sequence, true);
    if (!token_.is(TokenKind::End))
      fail("expected an operator in the condition, not '" + std::string(token_.text) + "'");
    return value.bits && !hasFailed_;
  }

private:
  Token advance() { return std::exchange(token_, hasFailed_ ? Token{} : expander_.next()); }

  Value fail(std::string message) { return failAt(token_, std::move(message)); }
  Value failAt(const Token &token, std::string message) {
    if (!std::exchange(hasFailed_, true))
      sourceMap_.error(token.location, std::move(message));
    token_ = {};
    return {};
  }

  void expect(TokenKind kind) {
    if (!token_.is(kind))
      fail("expected '" + std::string(spelling(kind)) + "' in the condition");
    advance();
  }

  /// binary: unary (operator binary | '?' binary ':' binary)*
  Value binary(int lowest, bool isLive) {
    Value left = unary(isLive);
    ++depth_;
    while (precedenceOf(token_.kind) >= lowest) {
      Token operation = advance();
      if (operation.is(TokenKind::Question)) {
        Value chosen = binary(Sequence, isLive && left.bits);
        expect(TokenKind::Colon);
        Value otherwise = binary(Choice, isLive && !left.bits);
        left = {left.bits ? chosen.bits : otherwise.bits, chosen.isUnsigned || otherwise.isUnsigned};
        continue;
      }
      bool isDecided = operation.is(left.bits ? TokenKind::PipePipe : TokenKind::AmpAmp);
      Value right = binary(precedenceOf(operation.kind) + 1, isLive && !isDecided);
      if (isLive && !right.bits && (operation.is(TokenKind::Slash) || operation.is(TokenKind::Percent)))
        failAt(operation, "division by zero in the condition");
      left = apply(operation.kind, left, right);
    }
    --depth_;
    return left;
  }

  Value unary(bool isLive) {
    if (depth_ >= maxDepth)
      return fail("the condition is nested more than " + std::to_string(maxDepth) + " deep");
    ++depth_;
    Value value = operand(isLive);
    --depth_;
    return value;
  }

  /// operand: ('+' | '-' | '~' | '!') operand | '(' binary ')' | number | character | name
  Value operand(bool isLive) {
    using enum TokenKind;
    switch (token_.kind) {
    case Plus:
    case Minus: {
      TokenKind sign = advance().kind;
      return apply(sign, {}, unary(isLive));
    }
    case Tilde: advance(); return apply(Caret, {UINT64_MAX}, unary(isLive));
    case Bang: advance(); return {!unary(isLive).bits};
    case LeftParen: {
      advance();
      Value value = binary(Sequence, isLive);
      expect(RightParen);
      return value;
    }
    case Number: return number();
    case Character: return {uint64_t(decodeCharacter(advance(), sourceMap_).value_or(0))};
    case TokenKind::Identifier: return name();
    case End: return fail("expected a value in the condition");
    case Other: return fail(describeStray(token_.text));
    default: return fail("expected a value in the condition, not '" + std::string(token_.text) + "'");
    }
  }

  Value number() {
    if (isFloatLiteral(token_))
      return fail("a condition cannot use floating-point numbers");
    std::optional<IntegerLiteral> literal = decodeInteger(token_, sourceMap_);
    hasFailed_ |= !literal;
    advance();
    return literal ? Value{literal->value, literal->hasUnsignedSuffix || literal->value > INT64_MAX} : Value{};
  }

  /// name: 'defined' identifier | 'defined' '(' identifier ')' | query '(' token ')' | identifier
  Value name() {
    if (token_.text == "defined") {
      token_ = expander_.nextUnexpanded();
      bool hasParentheses = token_.is(TokenKind::LeftParen);
      if (hasParentheses)
        token_ = expander_.nextUnexpanded();
      if (!token_.identifier)
        return fail("expected the name of a macro after 'defined'");
      bool isDefined = macros_.find(advance().identifier) != nullptr;
      if (hasParentheses)
        expect(TokenKind::RightParen);
      return {isDefined};
    }
    if (const Macro *macro = macros_.find(token_.identifier); macro && macro->kind == Macro::Kind::Query)
      return query();
    Token word = advance();
    if (token_.is(TokenKind::LeftParen))
      return failAt(word, "'" + std::string(word.text) + "' is not a macro, so a condition cannot call it");
    return {word.text == "true"};
  }

  Value query() {
    Token word = advance();
    if (!token_.is(TokenKind::LeftParen))
      return fail("expected '(' after " + std::string(word.text));
    bool isFound = answer_(word.text);
    advance();
    expect(TokenKind::RightParen);
    return {isFound};
  }

  Expander &expander_;
  MacroTable &macros_;
  SourceMap &sourceMap_;
  llvm::function_ref<bool(std::string_view query)> answer_;
  Token token_;
  unsigned depth_ = 0;
  bool hasFailed_ = false;
};

} // namespace

bool evaluateCondition(Expander &expander, MacroTable &macros, SourceMap &sourceMap,
                       llvm::function_ref<bool(std::string_view query)> answer) {
  return Evaluator(expander, macros, sourceMap, answer).evaluate();
}

} // namespace krn::frontend
