// Structs, unions and enums: their tags, members and values.
#include "frontend/check/checker.h"
#include "frontend/check/limits.h"

namespace krn::frontend {
namespace {

void collectFieldNames(const Type *record, std::vector<std::string_view> &names) {
  for (const Field &field : record->fields)
    if (field.name)
      names.push_back(field.name->text);
    else
      collectFieldNames(field.type.type, names);
}

} // namespace

Type *Checker::recordNamed(Type::Kind kind, const Identifier *name, SourceLocation location, TagUse use) {
  if (!name)
    return types.record(kind, "");
  Symbol::Kind tag = kind == Type::Kind::Union ? Symbol::Kind::Union : Symbol::Kind::Struct;
  Symbol previous = tags_.find(name);
  if (use == TagUse::Declaration ? tags_.isInCurrentScope(previous) : previous.kind != Symbol::Kind::None) {
    if (previous.kind == tag)
      return previous.record;
    error(location, quote(name) + " is a tag of another kind");
    sourceMap_.note(previous.location, "it is declared here");
    return types.record(kind, name->text);
  }
  Type *record = types.record(kind, name->text);
  tags_.declare(name, {.kind = tag, .location = location, .record = record});
  return record;
}

Type *Checker::beginRecord(Type::Kind kind, const Identifier *name, SourceLocation location) {
  Type *record = recordNamed(kind, name, location, TagUse::Declaration);
  if (!record->isComplete)
    return record;
  reportRedefinition(name, location, tags_.find(name).location);
  return types.record(kind, name->text);
}

bool Checker::checkField(const FieldDeclaration &field) {
  const Type *leaf = field.type->withoutArrays();
  if (field.type->isArray() && !field.type->isComplete)
    error(field.location, "only a struct's last member can be an array with no length");
  else if (leaf->isHandle() || leaf->is(Type::Kind::Event))
    error(field.location, "a member cannot have the type " + quote(leaf->name));
  else if (field.type.qualifiers.space != ir::Space::Private)
    error(field.location, "a member cannot have an address space of its own");
  else if (field.type->depth >= maxNesting)
    tooDeep(field.location, "type");
  else
    return checkObjectType(field.type.type, field.location, "member");
  return false;
}

void Checker::indexField(const Type *record, const Identifier *name, const Type *type, unsigned index,
                         SourceLocation location) {
  if (!name)
    for (const Field &inner : type->fields)
      indexField(record, inner.name, inner.type.type, index, location);
  else if (!fieldIndices_.try_emplace({record, name}, index).second)
    error(location, "duplicate member " + quote(name));
}

void Checker::completeRecord(Type *record, ArrayRef<FieldDeclaration> fields, const Attributes &attributes,
                             SourceLocation location) {
  if (record->isComplete) {
    error(location, quote(record) + " is defined within itself");
    return;
  }
  for (const FieldDeclaration &written : fields) {
    FieldDeclaration field = written;
    if (&written == &fields.back() && field.type->isArray() && !field.type->isComplete)
      field.type.type = types.array(field.type->element, 0);
    QualifiedType type = checkField(field) ? field.type : QualifiedType{types.error};
    bool isPacked = attributes.isPacked || field.attributes.isPacked;
    unsigned align = std::max(isPacked ? 1 : type.align(), field.attributes.align);
    indexField(record, field.name, type.type, record->fields.size(), field.location);
    record->fields.push_back({field.name, type, 0, packing ? std::min(align, packing) : align});
  }
  Types::layOut(*record, attributes.align);
  if (record->size > maxTypeBytes) {
    error(location, quote(record) + " is too large; the limit is " + std::to_string(maxTypeBytes) + " bytes");
    record->size = record->align;
  }
}

const Field *Checker::findField(const Type *record, const Identifier *name, SourceLocation location) {
  if (auto found = fieldIndices_.find({record, name}); found != fieldIndices_.end())
    return &record->fields[found->second];
  std::vector<std::string_view> names;
  collectFieldNames(record, names);
  if (record->isComplete)
    error(location, quote(record) + " has no member " + quote(name) + suggestion(name->text, names));
  else
    error(location, "cannot use a member of the incomplete type " + quote(record));
  return nullptr;
}

const Type *Checker::enumNamed(const Identifier *name, SourceLocation location) {
  Symbol symbol = tags_.find(name);
  if (symbol.kind == Symbol::Kind::Enum)
    return symbol.type.type;
  return typeError(location, "'enum " + std::string(name->text) + "' is not defined");
}

const Constant *Checker::enumerator(const Identifier *name, SourceLocation location, const Expression *value,
                                    const Constant *previous) {
  int64_t number = previous ? int64_t(uint64_t(previous->integer()) + 1) : 0;
  if (value)
    number = integerConstant(value, "an enumerator's value").value_or(number);
  bool isBeyondLong = number < 0 && (value ? value->type->isInteger() && !value->type->isSigned()
                                           : previous->integer() >= 0 || !previous->type->isSigned());
  Scalar scalar = isBeyondLong               ? Scalar::ULong
                  : llvm::isInt<32>(number)  ? Scalar::Int
                  : llvm::isUInt<32>(number) ? Scalar::UInt
                                             : Scalar::Long;
  const Expression *result = constant(types.get(scalar), number, location);
  declare(name, {.kind = Symbol::Kind::Enumerator, .location = location, .value = result});
  return &result->as<Constant>();
}

const Type *Checker::completeEnum(const Identifier *name, SourceLocation location, ArrayRef<const Constant *> values,
                                  const Attributes &attributes) {
  bool isSigned =
      llvm::any_of(values, [](const Constant *value) { return value->type->isSigned() && value->integer() < 0; });
  unsigned bits = attributes.isPacked ? 8 : 32;
  for (const Constant *value : values)
    while (!(isSigned ? llvm::isIntN(bits, value->integer()) : llvm::isUIntN(bits, value->integer())))
      bits *= 2;
  const Type *type = types.integer(bits, Sign(isSigned));
  if (attributes.align && attributes.align != type->align)
    error(location, "an enum cannot be 'aligned'; put the attribute on a typedef or a variable");
  if (!name)
    return type;
  if (Symbol previous = tags_.find(name); tags_.isInCurrentScope(previous))
    reportRedefinition(name, location, previous.location);
  tags_.declare(name, {.kind = Symbol::Kind::Enum, .location = location, .type = {type}});
  return type;
}

} // namespace krn::frontend
