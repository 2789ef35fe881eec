// The grammar that C11, GNU C and clang add.
#include "frontend/syntax/parser.h"

namespace krn::frontend {

using T = TokenKind;
using K = Keyword;

const Expression *Parser::unevaluated() {
  const Expression *result = nullptr;
  checker_.typeOfUnevaluated([&] { return result = assignment(); });
  return result;
}

// dialect-primary: '_Generic' '(' selection ')' | '__builtin_choose_expr' '(' choose ')'
//                | '__builtin_types_compatible_p' '(' type-name ',' type-name ')'
//                | ('__builtin_constant_p' | '__builtin_assume') '(' assignment ')'
//                | ('__builtin_astype' | '__builtin_convertvector') '(' assignment ',' type-name ')'
//                | '__builtin_shufflevector' arguments
const Expression *Parser::dialectPrimary() {
  Keyword word = tokens_.keyword();
  if (word < K::Selection)
    return nullptr;
  SourceLocation location = tokens_.take().location;
  if (word == K::ShuffleVector)
    return checker_.shuffleVector(arguments(), location);
  tokens_.expect(T::LeftParen);
  auto truth = [&](bool holds) { return checker_.constant(checker_.types.intType, holds, location); };
  auto nextType = [&] { return tokens_.expect(T::Comma), typeName().type; };
  const Expression *result = nullptr;
  switch (word) {
  case K::Selection: result = selection(location); break;
  case K::ChooseExpr: result = chooseExpression(); break;
  case K::ConstantP: result = truth(checker_.value(unevaluated())->ifIs<Constant>() != nullptr); break;
  case K::Assume: result = (unevaluated(), checker_.cast(checker_.types.voidType, truth(true), location)); break;
  case K::TypesCompatible: {
    const Type *first = typeName().type;
    result = truth(areCompatible(first, nextType()));
    break;
  }
  default: {
    const Expression *operand = assignment();
    result = checker_.callConversion(word == K::AsType ? "as_" : "convert_", nextType(), operand, location);
  }
  }
  tokens_.expect(T::RightParen);
  return result;
}

// selection: assignment (',' (type-name | 'default') ':' assignment)+
const Expression *Parser::selection(SourceLocation location) {
  const Expression *control = checker_.value(unevaluated()), *chosen = nullptr, *otherwise = nullptr;
  while (tokens_.accept(T::Comma)) {
    bool isDefault = tokens_.accept(K::Default);
    QualifiedType type = isDefault ? QualifiedType{} : typeName();
    tokens_.expect(T::Colon);
    // A value has no qualifiers, so a type with some never matches.
    bool matches = isDefault ||
                   (areCompatible(type.type, control->type) && !type.qualifiers.isConst && !type.qualifiers.isVolatile);
    if (matches && !chosen)
      (isDefault ? otherwise : chosen) = assignment();
    else
      unevaluated();
  }
  if (!chosen && !otherwise)
    tokens_.fail(location, "'_Generic' has no association for " + quote(control->type));
  return chosen ? chosen : otherwise;
}

// choose: assignment ',' assignment ',' assignment
const Expression *Parser::chooseExpression() {
  bool takesFirst = checker_.integerConstant(assignment(), "the condition of '__builtin_choose_expr'") != 0;
  tokens_.expect(T::Comma);
  const Expression *first = takesFirst ? assignment() : unevaluated();
  tokens_.expect(T::Comma);
  const Expression *second = takesFirst ? unevaluated() : assignment();
  return takesFirst ? first : second;
}

// alignment-specifier: '_Alignas' '(' (type-name | conditional) ')'
void Parser::alignmentSpecifier(Attributes &attributes) {
  Nested nested(*this);
  SourceLocation location = tokens_.take().location;
  tokens_.expect(T::LeftParen);
  const Expression *align = startsType(tokens_.current())
                                ? checker_.measure(Checker::Measure::Alignment, typeName(), location)
                                : checker_.value(conditional());
  tokens_.expect(T::RightParen);
  if (checker_.integerConstant(align, "an alignment").value_or(0) != 0)
    checker_.attribute("aligned", align, location, attributes);
}

// local-labels: ('__label__' name,+ ';')*
void Parser::localLabels() {
  while (tokens_.accept(K::LocalLabel)) {
    do
      checker_.declareLocalLabel(tokens_.expectName().identifier);
    while (tokens_.accept(T::Comma));
    tokens_.expectSemicolon();
  }
}

} // namespace krn::frontend
