// The program, its declarations, initialisers and pragmas.
#include "frontend/check/limits.h"
#include "frontend/syntax/parser.h"

#include <llvm/ADT/ScopeExit.h>

#include <bit>

namespace krn::frontend {

using T = TokenKind;

Parser::Nested::Nested(Parser &parser) : parser_(parser) {
  if (parser.nesting_ == maxNesting) {
    parser.checker_.tooDeep(parser.tokens_.location(), "code");
    throw SyntaxError();
  }
  ++parser.nesting_;
}

// program: (declaration | pragma | ';')*
void Parser::program() {
  llvm::SmallVector<const Statement *> none;
  while (!tokens_.at(T::End)) {
    try {
      SourceLocation location = tokens_.location();
      if (tokens_.at(Keyword::Asm))
        tokens_.fail(location, "inline assembly is not supported");
      if (tokens_.at(T::Pragma)) {
        if (pragma())
          sourceMap_.warning(location, "an unroll hint must come before a loop");
      } else if (!tokens_.accept(T::Semicolon)) {
        declaration(none);
      }
    } catch (const SyntaxError &) {
      tokens_.recover({});
    }
  }
}

bool Parser::startsDeclaration() {
  if (Keyword word = tokens_.keyword(); word != Keyword::None)
    return word <= Keyword::Unsupported;
  if (!tokens_.atName())
    return false;
  const Identifier *name = tokens_.current().identifier;
  if (checker_.isDeclared(name))
    return checker_.isTypeName(name);
  // A misspelt type.
  return (tokens_.lookahead().is(T::Identifier) && !tokens_.lookahead().startsLine) || tokens_.lookahead().is(T::Star);
}

// declaration: specifiers (declarator ('=' initialiser)?),* ';' | specifiers declarator compound | static-assertion
void Parser::declaration(Statements &statements, const Attributes &leading) {
  if (tokens_.at(Keyword::StaticAssert))
    return staticAssertion();
  Specifiers common = specifiers(leading);
  if (tokens_.accept(T::Semicolon))
    return;
  if (lacksSemicolon(common))
    return tokens_.expectSemicolon();
  do {
    Declarator declared = declarator(common, Naming::Required);
    if (tokens_.at(Keyword::Asm))
      tokens_.fail(tokens_.location(), "inline assembly is not supported");
    if (common.storage == Storage::Typedef)
      checker_.declareTypedef(common, declared);
    else if (!declared.isFunction())
      variable(common, declared, statements);
    else if (tokens_.at(T::LeftBrace))
      return functionDefinition(common, declared);
    else
      checker_.declareFunction(common, declared);
  } while (tokens_.accept(T::Comma));
  tokens_.expectSemicolon();
}

void Parser::variable(const Specifiers &specifiers, const Declarator &declarator, Statements &statements) {
  Specifiers own = specifiers;
  std::optional<InitialiserSyntax> initial;
  if (own.isAuto) {
    tokens_.expect(T::Equal);
    initial = {.location = tokens_.location(), .value = checker_.value(assignment())};
    own.type.type = initial->value->type;
    if (!declarator.steps.empty())
      tokens_.fail(declarator.location, "'__auto_type' needs a plain name");
  }
  Variable *declared = checker_.declareVariable(own, declarator);
  if (!initial && tokens_.accept(T::Equal))
    initial = initialiser();
  if (const Statement *statement = checker_.completeVariable(declared, initial ? &*initial : nullptr))
    statements.push_back(statement);
}

void Parser::functionDefinition(const Specifiers &specifiers, const Declarator &declarator) {
  if (checker_.isInFunction())
    tokens_.fail(declarator.location, "a function cannot be defined inside another; is a '}' missing?");
  Function *function = checker_.declareFunction(specifiers, declarator);
  Scope scope(checker_);
  checker_.beginFunction(function, declarator);
  functionBody();
}

void Parser::builtinDefinition(const Overload &builtin) {
  Scope scope(checker_);
  checker_.beginBuiltin(builtin);
  functionBody();
}

void Parser::functionBody() {
  SourceLocation location = tokens_.location();
  llvm::SmallVector<const Statement *> statements;
  auto end = llvm::make_scope_exit([&] { checker_.endFunction(checker_.compound(statements, location)); });
  blockItems(statements);
}

// static-assertion: '_Static_assert' '(' conditional (',' string)? ')' ';'
void Parser::staticAssertion() {
  tokens_.take();
  tokens_.expect(T::LeftParen);
  const Expression *condition = conditional();
  checker_.staticAssert(condition, tokens_.accept(T::Comma) ? strings() : "");
  tokens_.expect(T::RightParen);
  tokens_.expectSemicolon();
}

// designators: (('.' name | '[' conditional ('...' conditional)? ']')+ '=' | name ':')?
std::vector<InitialiserSyntax::Designator> Parser::designators() {
  std::vector<InitialiserSyntax::Designator> list;
  if (tokens_.atName() && tokens_.lookahead().is(T::Colon)) {
    list.push_back({tokens_.location(), tokens_.take().identifier, nullptr});
    tokens_.take();
    return list;
  }
  while (tokens_.at(T::Dot) || tokens_.at(T::LeftBracket)) {
    if (Token opening = tokens_.take(); opening.is(T::Dot)) {
      list.push_back({opening.location, tokens_.expectName().identifier, nullptr});
    } else {
      list.push_back({opening.location, nullptr, conditional(), tokens_.accept(T::Ellipsis) ? conditional() : nullptr});
      tokens_.expect(T::RightBracket);
    }
  }
  if (list.size() == 1 && list.front().index) // GNU C may leave the `=` out here.
    tokens_.accept(T::Equal);
  else if (!list.empty())
    tokens_.expect(T::Equal);
  return list;
}

// initialiser: assignment | '{' (designators initialiser),* ','? '}'
InitialiserSyntax Parser::initialiser() {
  InitialiserSyntax result{.location = tokens_.location()};
  if (!tokens_.accept(T::LeftBrace)) {
    result.value = assignment();
    return result;
  }
  Nested nested(*this);
  while (!tokens_.at(T::RightBrace)) {
    std::vector<InitialiserSyntax::Designator> path = designators();
    result.items.emplace_back(initialiser()).designators = std::move(path);
    if (!tokens_.accept(T::Comma))
      break;
  }
  tokens_.expect(T::RightBrace);
  return result;
}

// pragma: 'unroll' conditional? | 'nounroll' | 'contract-on' | 'contract-off' | pack
unsigned Parser::pragma() {
  std::string_view name = tokens_.take().text;
  if (name.starts_with("contract-")) {
    checker_.allowsContraction = name == "contract-on";
    return 0;
  }
  unsigned unrollHint = 0;
  try {
    if (name == "unroll") {
      unrollHint = tokens_.at(T::PragmaEnd) ? ir::Block::UnrollFully : checker_.unrollFactor(conditional());
    } else if (name == "nounroll") {
      unrollHint = 1;
    } else {
      packPragma();
    }
    if (!tokens_.at(T::PragmaEnd))
      tokens_.expected("the end of the pragma");
  } catch (const SyntaxError &) {
    // What follows the pragma is sound.
  }
  tokens_.skipPragma();
  return unrollHint;
}

// pack: 'pack' '(' ('pop' | 'push' (',' number)? | number)? ')'
void Parser::packPragma() {
  tokens_.expect(T::LeftParen);
  std::string_view action = tokens_.atName() ? tokens_.current().text : "";
  if (action == "push") {
    tokens_.take();
    packings_.push_back(checker_.packing);
  } else if (action == "pop" && !packings_.empty()) {
    tokens_.take();
    checker_.packing = packings_.back();
    packings_.pop_back();
  } else if (action.empty()) {
    checker_.packing = 0;
  }
  if (action.empty() ? tokens_.at(T::Number) : tokens_.accept(T::Comma)) {
    SourceLocation location = tokens_.location();
    uint64_t bytes = checker_.integerConstant(primary(), "a packing").value_or(1);
    if (!std::has_single_bit(bytes) || bytes > 16)
      tokens_.fail(location, "a packing must be 1, 2, 4, 8 or 16");
    checker_.packing = bytes;
  }
  tokens_.expect(T::RightParen);
}

} // namespace krn::frontend
