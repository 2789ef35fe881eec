// Specifiers, declarators, structs, enums and attributes.
#include "frontend/syntax/parser.h"

#include <llvm/ADT/StringExtras.h>

namespace krn::frontend {

using T = TokenKind;
using K = Keyword;

/// The words that make up a type, which may come in any order.
struct Parser::TypeWords {
  unsigned shorts = 0, longs = 0, signs = 0, bases = 0;
  Sign sign = Sign::Signed;
  Keyword base = K::None;
  std::optional<QualifiedType> named;

  bool isEmpty() const { return shorts + longs + signs + bases == 0; }
  void add(QualifiedType type) {
    ++bases;
    named = type;
  }
};

bool Parser::startsType(const Token &token) const {
  if (Keyword word = tokens_.keyword(token); word != K::None)
    return word <= K::Attribute;
  return token.is(T::Identifier) && checker_.isTypeName(token.identifier);
}

/// Whether a struct's body is followed, on a new line, by what can only start another declaration.
bool Parser::lacksSemicolon(const Specifiers &specifiers) const {
  Keyword word = tokens_.keyword();
  bool isQualifier = word >= K::Const && word <= K::Attribute;
  return specifiers.definedRecord && tokens_.current().startsLine && word != K::None && !isQualifier;
}

// specifiers: (storage | 'inline' | 'kernel' | type-specifier | qualifier | access | attributes | alignment)+
Specifiers Parser::specifiers(const Attributes &leading) {
  Specifiers result{.location = tokens_.location(), .attributes = leading};
  TypeWords words;
  QualifiedType written;
  std::optional<Token> access;
  while (!lacksSemicolon(result)) {
    if (tokens_.at(K::Attribute))
      attributes(result.attributes);
    else if (tokens_.at(K::Alignas))
      alignmentSpecifier(result.attributes);
    else if (tokens_.at(K::ReadOnly) || tokens_.at(K::WriteOnly) || tokens_.at(K::ReadWrite))
      access = tokens_.take();
    else if (!typeSpecifier(result, words) && !qualifier(written) && !storageOrFunctionSpecifier(result))
      break;
  }
  if (words.isEmpty())
    tokens_.expected("a type");
  result.type = words.named.value_or(QualifiedType{});
  result.type.type = basicType(words, result.location);
  checker_.addQualifiers(result.type, written.qualifiers, result.location);
  if (access) {
    auto mode = ir::ImageAccess(unsigned(tokens_.keyword(*access)) - unsigned(K::ReadOnly));
    bool isOffered = mode != ir::ImageAccess::ReadWrite ||
                     checker_.requireVersion2("__opencl_c_read_write_images", "'read_write'", access->location);
    result.type.type = isOffered ? checker_.withAccess(result.type.type, mode, access->location) : checker_.types.error;
  }
  return result;
}

bool Parser::storageOrFunctionSpecifier(Specifiers &specifiers) {
  auto store = [&](Storage storage) {
    if (specifiers.storage == Storage::None)
      specifiers.storage = storage;
    else
      sourceMap_.error(tokens_.location(), "a declaration can have only one of 'typedef', 'extern' and 'static'");
  };
  switch (tokens_.keyword()) {
  case K::Typedef: store(Storage::Typedef); break;
  case K::Extern: store(Storage::Extern); break;
  case K::Static: store(Storage::Static); break;
  case K::Inline: specifiers.isInline = true; break;
  case K::Kernel: specifiers.isKernel = true; break;
  case K::Auto:
  case K::Unsupported:
    sourceMap_.error(tokens_.location(), quote(tokens_.current().text) + " is not allowed in OpenCL C");
    break;
  default: return false;
  }
  tokens_.take();
  return true;
}

// type-specifier: 'void' | 'int' | 'unsigned' | ... | record | enumeration | 'typeof' '(' ... ')' | typedef-name
bool Parser::typeSpecifier(Specifiers &specifiers, TypeWords &words) {
  if ((tokens_.at(K::Struct) || tokens_.at(K::Union) || tokens_.at(K::Enum)) && tokens_.isName(tokens_.lookahead()))
    specifiers.spelling = {tokens_.current().text, tokens_.lookahead().text};
  switch (Keyword word = tokens_.keyword()) {
  case K::Short: ++words.shorts; break;
  case K::Long: ++words.longs; break;
  case K::Signed:
  case K::Unsigned: ++words.signs, words.sign = Sign(word == K::Signed); break;
  case K::Void:
  case K::Bool:
  case K::Char:
  case K::Int:
  case K::Float:
  case K::Double: ++words.bases, words.base = word; break;
  case K::Struct:
  case K::Union: words.add({record(specifiers)}); return true;
  case K::Enum: words.add({enumeration()}); return true;
  case K::AutoType: specifiers.isAuto = true, words.add({checker_.types.voidType}); break;
  case K::Typeof: words.add(typeOf()); return true;
  default:
    if (!tokens_.atName() || !words.isEmpty())
      return false;
    const Token name = tokens_.current();
    // An unknown name is a misspelt type only if a declarator can follow it.
    const Token &next = tokens_.lookahead();
    if (!checker_.isTypeName(name.identifier) && !next.is(T::Identifier) && !next.is(T::Star))
      return false;
    words.named = checker_.typeNamed(name.identifier, name.location);
    specifiers.spelling = {{}, name.text};
    // It may as well be a misspelt qualifier, with the real type to come.
    words.bases += !(*words.named)->isError() || !startsType(next);
  }
  tokens_.take();
  return true;
}

const Type *Parser::basicType(const TypeWords &words, SourceLocation location) {
  const Types &types = checker_.types;
  unsigned sizes = words.shorts + words.longs;
  if (words.named && (*words.named)->isError())
    return types.error;
  if (words.bases <= 1 && words.signs <= 1 && !words.named) {
    if (words.base == K::Char && sizes == 0)
      return types.integer(8, words.sign);
    if ((words.base == K::Int || words.base == K::None) && (sizes <= 1 || (words.longs == 2 && sizes == 2)))
      return types.integer(words.longs ? 64 : words.shorts ? 16 : 32, words.sign);
  }
  if (words.bases == 1 && words.signs + sizes == 0) {
    switch (words.base) {
    case K::Void: return types.voidType;
    case K::Bool: return types.boolean;
    case K::Float: return types.get(Scalar::Float);
    case K::Double: return checker_.offered(types.get(Scalar::Double), location);
    default: return words.named->type;
    }
  }
  bool isLongDouble = words.base == K::Double && words.longs == 1;
  sourceMap_.error(location,
                   isLongDouble ? "'long double' is not allowed in OpenCL C" : "these words do not make one type");
  return types.error;
}

// qualifier: 'const' | 'volatile' | 'restrict' | 'private' | 'global' | 'constant' | 'local' | 'generic'
bool Parser::qualifier(QualifiedType &type) {
  Qualifiers added;
  switch (Keyword word = tokens_.keyword()) {
  case K::Const: added.isConst = true; break;
  case K::Volatile: added.isVolatile = true; break;
  case K::Restrict: added.isRestrict = true; break;
  case K::Private:
  case K::Global:
  case K::Constant:
  case K::Local: added = {.hasSpace = true, .space = ir::Space(unsigned(word) - unsigned(K::Private))}; break;
  case K::Generic:
    if (checker_.requireVersion2("__opencl_c_generic_address_space", quote(tokens_.current().text), tokens_.location()))
      added = {.hasSpace = true, .space = ir::Space::Generic};
    break;
  default: return false;
  }
  checker_.addQualifiers(type, added, tokens_.take().location);
  return true;
}

Qualifiers Parser::pointerQualifiers(Attributes &declared) {
  QualifiedType type;
  do
    attributes(declared);
  while (qualifier(type));
  return type.qualifiers;
}

// 'typeof' '(' (type-name | expression) ')'
QualifiedType Parser::typeOf() {
  Nested nested(*this);
  tokens_.take();
  tokens_.expect(T::LeftParen);
  QualifiedType type =
      startsType(tokens_.current()) ? typeName() : checker_.typeOfUnevaluated([&] { return expression(); });
  tokens_.expect(T::RightParen);
  // A copy of `*pointer` is a private variable.
  type.qualifiers = {.isConst = type.qualifiers.isConst, .isVolatile = type.qualifiers.isVolatile};
  return type;
}

/// Takes `struct`, `union` or `enum` and the attributes after it, and gives the name, which a body may go without.
std::pair<const Identifier *, SourceLocation> Parser::tag(Attributes &own) {
  tokens_.take();
  attributes(own);
  SourceLocation location = tokens_.location();
  return {tokens_.at(T::LeftBrace) ? nullptr : tokens_.expectName().identifier, location};
}

// record: ('struct' | 'union') attributes (name | name? '{' member-declaration* '}' attributes)
const Type *Parser::record(Specifiers &specifiers) {
  Nested nested(*this);
  Type::Kind kind = tokens_.at(K::Union) ? Type::Kind::Union : Type::Kind::Struct;
  Attributes own;
  auto [name, location] = tag(own);
  if (!tokens_.accept(T::LeftBrace))
    return checker_.recordNamed(kind, name, location,
                                tokens_.at(T::Semicolon) ? Checker::TagUse::Declaration : Checker::TagUse::Mention);

  Type *type = checker_.beginRecord(kind, name, location);
  std::vector<FieldDeclaration> fields;
  while (!tokens_.at(T::RightBrace) && !tokens_.at(T::End)) {
    TokenStream::Depth start = tokens_.depth();
    try {
      memberDeclaration(fields);
    } catch (const SyntaxError &) {
      tokens_.recover(start);
    }
  }
  tokens_.expect(T::RightBrace);
  attributes(own);
  checker_.completeRecord(type, fields, own, location);
  return specifiers.definedRecord = type;
}

// member-declaration: specifiers declarator,* ';'
void Parser::memberDeclaration(std::vector<FieldDeclaration> &fields) {
  if (tokens_.accept(T::Semicolon))
    return;
  if (tokens_.at(T::Pragma))
    return void(pragma());
  if (tokens_.at(K::StaticAssert))
    return staticAssertion();
  Specifiers common = specifiers();
  if (common.storage != Storage::None || common.isKernel || common.isInline)
    sourceMap_.error(common.location, "a member cannot have a storage class, or be 'kernel' or 'inline'");
  if (tokens_.accept(T::Semicolon)) {
    if (common.definedRecord == common.type.type && common.definedRecord->name.empty())
      fields.push_back({nullptr, common.location, common.type, common.attributes});
    return;
  }
  do {
    if (!tokens_.at(T::Colon)) {
      Declarator member = declarator(common, Naming::Required);
      fields.push_back({member.name, member.location, checker_.typeName(common, member), member.attributes});
    }
    if (tokens_.at(T::Colon))
      tokens_.fail(tokens_.location(), "bit-fields are not allowed in OpenCL C");
  } while (tokens_.accept(T::Comma));
  tokens_.expectSemicolon();
}

// enumeration: 'enum' attributes (name | name? '{' (name attributes ('=' conditional)?),+ ','? '}' attributes)
const Type *Parser::enumeration() {
  Nested nested(*this);
  Attributes own;
  auto [name, location] = tag(own);
  if (!tokens_.accept(T::LeftBrace))
    return checker_.enumNamed(name, location);
  std::vector<const Constant *> values;
  do {
    Token enumerator = tokens_.expectName();
    Attributes ignored;
    attributes(ignored);
    const Expression *value = tokens_.accept(T::Equal) ? conditional() : nullptr;
    values.push_back(checker_.enumerator(enumerator.identifier, enumerator.location, value,
                                         values.empty() ? nullptr : values.back()));
  } while (tokens_.accept(T::Comma) && !tokens_.at(T::RightBrace));
  tokens_.expect(T::RightBrace);
  attributes(own);
  return checker_.completeEnum(name, location, values, own);
}

Declarator Parser::declarator(const Specifiers &specifiers, Naming naming) {
  Declarator result{.location = specifiers.location, .attributes = specifiers.attributes};
  declaratorSteps(result, naming);
  return result;
}

// declarator: ('*' qualifier*)* (name | '(' declarator ')')? ('[' qualifier* assignment? ']' | parameters)* attributes
void Parser::declaratorSteps(Declarator &declarator, Naming naming) {
  using Step = Declarator::Step;
  Nested nested(*this);
  attributes(declarator.attributes);
  llvm::SmallVector<Step, 2> pointers;
  while (tokens_.at(T::Star))
    pointers.push_back({Step::Kind::Pointer, tokens_.take().location, pointerQualifiers(declarator.attributes)});

  if (tokens_.at(T::Caret))
    tokens_.fail(tokens_.location(), "blocks are not supported");
  if (tokens_.at(T::LeftParen) &&
      (naming == Naming::Required || (!startsType(tokens_.lookahead()) && !tokens_.lookahead().is(T::RightParen)))) {
    tokens_.take();
    declaratorSteps(declarator, naming);
    tokens_.expect(T::RightParen);
  } else if (naming == Naming::Required || (naming == Naming::Optional && tokens_.atName())) {
    Token name = tokens_.expectName();
    declarator.name = name.identifier;
    declarator.location = name.location;
  }

  while (tokens_.at(T::LeftParen) || tokens_.at(T::LeftBracket)) {
    if (tokens_.at(T::LeftParen)) {
      declarator.steps.push_back(parameters());
      continue;
    }
    Step array{Step::Kind::Array, tokens_.take().location};
    tokens_.accept(K::Static);
    array.qualifiers = pointerQualifiers(declarator.attributes);
    tokens_.accept(K::Static);
    array.length = tokens_.at(T::RightBracket) ? nullptr : assignment();
    tokens_.expect(T::RightBracket);
    declarator.steps.push_back(array);
  }
  declarator.steps.append(pointers.rbegin(), pointers.rend());
  attributes(declarator.attributes);
}

// parameters: '(' ('void' | (specifiers declarator),* (',' '...')?) ')'
Declarator::Step Parser::parameters() {
  Declarator::Step step{Declarator::Step::Kind::Function, tokens_.take().location};
  llvm::SmallVector<Variable *> list;
  while (!tokens_.at(T::RightParen)) {
    if (!list.empty() && !tokens_.accept(T::Comma))
      tokens_.expected("',' or ')'");
    step.isVariadic = tokens_.accept(T::Ellipsis);
    if (step.isVariadic)
      break;
    Specifiers own = specifiers();
    if (list.empty() && own.type->isVoid() && tokens_.at(T::RightParen))
      break;
    list.push_back(checker_.declareParameter(own, declarator(own, Naming::Optional)));
  }
  tokens_.expect(T::RightParen);
  step.parameters = checker_.keep<Variable *>(list);
  return step;
}

// type-name: specifiers declarator
QualifiedType Parser::typeName() {
  Specifiers own = specifiers();
  if (own.storage != Storage::None || own.isKernel || own.isInline)
    sourceMap_.error(own.location, "a type's name cannot have a storage class, or be 'kernel' or 'inline'");
  return checker_.typeName(own, declarator(own, Naming::Forbidden));
}

// hint: '(' ... ')'
void Parser::hint(std::string_view name, Attributes &attributes) {
  std::string text = std::string(attributes.hints) + (attributes.hints.empty() ? "" : " ") + std::string(name);
  unsigned outside = tokens_.depth().parentheses;
  do {
    if (tokens_.at(T::End) || tokens_.at(T::Semicolon))
      tokens_.expected("')'");
    bool joinsWords = tokens_.at(T::Identifier) && llvm::isAlnum(text.back());
    text.append(joinsWords, ' ').append(tokens_.take().text);
  } while (tokens_.depth().parentheses > outside);
  attributes.hints = {checker_.keep<char>({text.data(), text.size()}).data(), text.size()};
}

// attributes: ('__attribute__' '(' '(' (word ('(' ... ')')?),* ')' ')')*
void Parser::attributes(Attributes &attributes) {
  while (tokens_.accept(K::Attribute)) {
    Nested nested(*this);
    tokens_.expect(T::LeftParen);
    tokens_.expect(T::LeftParen);
    do {
      if (!tokens_.at(T::Identifier))
        continue;
      Token word = tokens_.take();
      std::string_view name = withoutUnderscores(word.text);
      Expressions numbers;
      if (tokens_.at(T::LeftParen) && Checker::takesNumbers(name))
        numbers = arguments();
      else if (tokens_.at(T::LeftParen) && (name == "vec_type_hint" || name == "work_group_size_hint"))
        hint(name, attributes);
      else if (tokens_.accept(T::LeftParen))
        tokens_.skipParenthesised();
      checker_.attribute(name, numbers, word.location, attributes);
    } while (tokens_.accept(T::Comma));
    tokens_.expect(T::RightParen);
    tokens_.expect(T::RightParen);
  }
}

} // namespace krn::frontend
