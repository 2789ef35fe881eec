// Statements and blocks.
#include "frontend/syntax/parser.h"

#include <llvm/ADT/ScopeExit.h>

namespace krn::frontend {

using T = TokenKind;
using K = Keyword;

const Statement *Parser::compound() {
  SourceLocation location = tokens_.location();
  Scope scope(checker_);
  llvm::SmallVector<const Statement *> statements;
  blockItems(statements);
  return checker_.compound(statements, location);
}

// compound: '{' local-labels block-item* '}'
void Parser::blockItems(Statements &statements) {
  tokens_.expect(T::LeftBrace);
  localLabels();
  while (!tokens_.at(T::RightBrace) && !tokens_.at(T::End)) {
    TokenStream::Depth start = tokens_.depth();
    bool isFor = tokens_.at(K::For) || tokens_.at(T::Pragma);
    try {
      blockItem(statements);
    } catch (const SyntaxError &) {
      tokens_.recover(start, isFor ? TokenStream::Skipping::For : TokenStream::Skipping::Statement);
    }
  }
  tokens_.expect(T::RightBrace);
}

// block-item: (label | pragma | attributes)* (declaration | unlabelled)
void Parser::blockItem(Statements &statements) {
  Nested nested(*this);
  Attributes leading;
  SourceLocation start = tokens_.location();
  while (true) {
    if (tokens_.at(T::Pragma))
      leading.unrollHint = std::max(leading.unrollHint, pragma());
    else if (tokens_.at(K::Attribute))
      attributes(leading);
    else if (const Statement *mark = label())
      statements.push_back(mark);
    else
      break;
  }
  if (leading.unrollHint && !tokens_.at(K::For) && !tokens_.at(K::While) && !tokens_.at(K::Do))
    sourceMap_.warning(start, "an unroll hint must come before a loop");
  if (startsDeclaration())
    declaration(statements, leading);
  else if (!tokens_.at(T::RightBrace) || start == tokens_.location())
    statements.push_back(unlabelled(leading.unrollHint));
}

/// The body of an `if`, a loop or a `switch`.
const Statement *Parser::substatement() {
  SourceLocation location = tokens_.location();
  if (startsDeclaration() && !tokens_.at(K::Attribute))
    tokens_.fail(location, "a declaration must be inside braces here");
  Scope scope(checker_);
  llvm::SmallVector<const Statement *, 2> statements;
  // A body in braces counts as one level, not two.
  if (tokens_.at(T::LeftBrace))
    blockItems(statements);
  else
    blockItem(statements);
  return statements.size() == 1 ? statements.front() : checker_.compound(statements, location);
}

// label: ('case' conditional ('...' conditional)? | 'default' | name) ':'
const Statement *Parser::label() {
  if (tokens_.at(K::Case) || tokens_.at(K::Default)) {
    bool isCase = tokens_.at(K::Case);
    SourceLocation location = tokens_.take().location;
    const Expression *first = isCase ? conditional() : nullptr;
    const Statement *mark =
        checker_.caseLabel(first, first && tokens_.accept(T::Ellipsis) ? conditional() : first, location);
    tokens_.expect(T::Colon);
    return mark;
  }
  if (!tokens_.atName() || !tokens_.lookahead().is(T::Colon))
    return nullptr;
  Token name = tokens_.take();
  tokens_.take();
  return checker_.label(name.identifier, name.location);
}

// unlabelled: compound | if | loop | switch | jump | expression? ';'
const Statement *Parser::unlabelled(unsigned unrollHint) {
  switch (tokens_.keyword()) {
  case K::If: return ifLadder();
  case K::While:
  case K::Do:
  case K::For: return loop(unrollHint);
  case K::Switch: return switchStatement();
  case K::Goto:
  case K::Break:
  case K::Continue:
  case K::Return: return jump();
  case K::Asm: tokens_.fail(tokens_.location(), "inline assembly is not supported");
  case K::Else: tokens_.fail(tokens_.location(), "'else' has no 'if' before it");
  default: break;
  }
  if (tokens_.at(T::LeftBrace))
    return compound();
  const Statement *result =
      tokens_.at(T::Semicolon) ? checker_.compound({}, tokens_.location()) : checker_.evaluate(expression());
  tokens_.expectSemicolon();
  return result;
}

const Expression *Parser::parenthesisedCondition() {
  tokens_.expect(T::LeftParen);
  const Expression *condition = checker_.condition(expression());
  tokens_.expect(T::RightParen);
  return condition;
}

// if: 'if' '(' expression ')' statement ('else' statement)?
const Statement *Parser::ifLadder() {
  SourceLocation location = tokens_.location();
  llvm::SmallVector<If::Arm, 2> arms;
  do {
    const Expression *condition = tokens_.accept(K::If) ? parenthesisedCondition() : nullptr;
    arms.push_back({condition, substatement()});
  } while (arms.back().condition && tokens_.accept(K::Else));
  return checker_.ifLadder(arms, location);
}

// loop: 'while' '(' expression ')' statement | 'do' statement 'while' '(' expression ')' ';'
//     | 'for' '(' (declaration | expression? ';') expression? ';' expression? ')' statement
const Statement *Parser::loop(unsigned unrollHint) {
  Keyword word = tokens_.keyword();
  SourceLocation location = tokens_.take().location;
  if (word == K::Do) {
    Loop *result = loopBody(location, unrollHint);
    if (!tokens_.accept(K::While))
      tokens_.expected("'while'");
    result->condition = parenthesisedCondition();
    tokens_.expectSemicolon();
    return result;
  }

  Scope scope(checker_);
  llvm::SmallVector<const Statement *, 2> statements;
  const Expression *condition = nullptr, *step = nullptr;
  if (word == K::While) {
    condition = parenthesisedCondition();
  } else {
    tokens_.expect(T::LeftParen);
    if (startsDeclaration()) {
      declaration(statements);
    } else {
      if (!tokens_.at(T::Semicolon))
        statements.push_back(checker_.evaluate(expression()));
      tokens_.expect(T::Semicolon);
    }
    condition = tokens_.at(T::Semicolon) ? nullptr : checker_.condition(expression());
    tokens_.expect(T::Semicolon);
    step = tokens_.at(T::RightParen) ? nullptr : checker_.value(expression());
    tokens_.expect(T::RightParen);
  }
  Loop *result = loopBody(location, unrollHint);
  result->testsFirst = true;
  result->condition = condition;
  result->step = step;
  statements.push_back(result);
  return checker_.compound(statements, location);
}

Loop *Parser::loopBody(SourceLocation location, unsigned unrollHint) {
  Loop *result = checker_.beginLoop(location);
  auto end = llvm::make_scope_exit([&] { checker_.endLoopOrSwitch(); });
  result->unrollHint = unrollHint;
  result->body = substatement();
  return result;
}

// switch: 'switch' '(' expression ')' statement
const Statement *Parser::switchStatement() {
  SourceLocation location = tokens_.take().location;
  tokens_.expect(T::LeftParen);
  const Expression *value = expression();
  tokens_.expect(T::RightParen);
  Switch *result = checker_.beginSwitch(value, location);
  auto end = llvm::make_scope_exit([&] { checker_.endLoopOrSwitch(); });
  result->body = substatement();
  return result;
}

// jump: ('goto' name | 'break' | 'continue' | 'return' expression?) ';'
const Statement *Parser::jump() {
  Keyword word = tokens_.keyword();
  SourceLocation location = tokens_.take().location;
  const Statement *result = nullptr;
  if (word == K::Goto) {
    Token name = tokens_.expectName();
    result = checker_.gotoLabel(name.identifier, name.location);
  } else if (word == K::Return) {
    result = checker_.returnValue(tokens_.at(T::Semicolon) ? nullptr : expression(), location);
  } else {
    result = word == K::Break ? checker_.breakOut(location) : checker_.continueLoop(location);
  }
  tokens_.expectSemicolon();
  return result;
}

} // namespace krn::frontend
