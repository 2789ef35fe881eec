#include "ir/ops.h"

namespace krn::ir {
namespace {

constexpr OpInfo table[] = {
#define OP(id, name, domain, signature, traits) {Op::id, name, Domain::domain, signature, traits, {}},
#define BUILTIN(id, name, domain, signature, traits, source) {Op::id, name, Domain::domain, signature, traits, source},
#include "ir/ops.def"
};

} // namespace

const OpInfo &info(Op op) { return table[unsigned(op)]; }

std::span<const OpInfo> allOps() { return table; }

std::optional<Op> opNamed(std::string_view name) {
  for (const OpInfo &row : table)
    if (row.name == name)
      return row.op;
  return std::nullopt;
}

bool isInDomain(Type type, Domain domain) {
  switch (domain) {
  case Domain::Any: return !type.isVoid();
  case Domain::Number: return type.isNumber();
  case Domain::Integer:
  case Domain::Signed:
  case Domain::Unsigned: return type.isInt();
  case Domain::Bits: return type.isInt() || type.isBool();
  case Domain::Comparable: return type.isInt() || type.isBool() || type.isPointer();
  case Domain::Float: return type.isFloat();
  case Domain::Single: return type.scalar() == F32;
  }
  return false;
}

std::optional<Type> typeOfLetter(char letter, Type generic) {
  switch (letter) {
  case 'T':
  case 't':
  case 'u': return generic;
  case 'S': return generic.scalar();
  case 'B': return Bool.withLanes(generic.lanes());
  case 'N':
  case 'n': return I32.withLanes(generic.lanes());
  case 'U': return Type::integer(generic.bits()).withLanes(generic.lanes());
  case 'W': return Type::integer(2 * generic.bits()).withLanes(generic.lanes());
  case 'v': return Void;
  case 'b': return Bool;
  case 'i':
  case 'd': return I32;
  case 'l': return I64;
  case 'f': return F32;
  case 's': return Type::sampler();
  case 'e': return Type::event();
  default: return std::nullopt;
  }
}

} // namespace krn::ir
