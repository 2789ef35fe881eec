// Chooses among overloads as C++ does: the best is no worse than any other in every argument, and better in one.
#include "frontend/check/checker.h"

namespace krn::frontend {
namespace {

enum class Rank : uint8_t { Exact, Qualification, Promotion, Conversion, Splat, Doubtful, WrongPointee, Impossible };

Rank pointerRank(QualifiedType from, QualifiedType to) {
  if (!encloses(to.qualifiers.space, from.qualifiers.space))
    return Rank::Impossible;
  if (!areCompatible(from.type, to.type))
    return from->isVoid() || to->isVoid() ? Rank::Conversion : Rank::WrongPointee;
  if (from.qualifiers.isConst > to.qualifiers.isConst || from.qualifiers.isVolatile > to.qualifiers.isVolatile)
    return Rank::Doubtful;
  if (from.qualifiers.space != to.qualifiers.space)
    return Rank::Conversion;
  bool addsQualifier = to.qualifiers.isConst > from.qualifiers.isConst;
  return addsQualifier || to.qualifiers.isVolatile > from.qualifiers.isVolatile ? Rank::Qualification : Rank::Exact;
}

Rank rank(const Expression *argument, const Type *to, bool isNull) {
  const Type *from = argument->type;
  if (from == to || to->isError())
    return Rank::Exact;
  if (from->isScalar() && to->isScalar()) {
    bool widensFloat = from->isFloat() && to->scalar > from->scalar;
    return widensFloat || (from->scalar < Scalar::Int && to->scalar == Scalar::Int) ? Rank::Promotion
                                                                                    : Rank::Conversion;
  }
  if (from->isScalar() && to->isVector())
    return from == to->element ? Rank::Splat : Rank::Doubtful;
  if (isNull && (to->isPointer() || to->is(Type::Kind::Event)))
    return Rank::Conversion;
  if (from->isPointer() && to->isPointer())
    return pointerRank(from->pointee(), to->pointee());
  bool isSamplerValue = to->is(Type::Kind::Sampler) && from->isScalar() && from->isInteger();
  return isSamplerValue || (from->isPointer() && to->isBool()) ? Rank::Conversion : Rank::Impossible;
}

struct Candidate {
  const Overload *overload;
  llvm::SmallVector<Rank, 8> ranks;

  bool beats(const Candidate &other) const {
    if (ranks == other.ranks) // a program may define what is also built in
      return overload->function && !other.overload->function && overload->parameters == other.overload->parameters;
    return std::equal(ranks.begin(), ranks.end(), other.ranks.begin(), std::less_equal<>());
  }
};

const Candidate *unbeaten(ArrayRef<Candidate> candidates) {
  const Candidate *best = candidates.begin();
  for (const Candidate &candidate : candidates)
    if (candidate.beats(*best))
      best = &candidate;
  bool beatsAll =
      llvm::all_of(candidates, [&](const Candidate &other) { return &other == best || best->beats(other); });
  return beatsAll && !candidates.empty() ? best : nullptr;
}

/// `sqrt(2)` and `clamp(x, 0, 1)` are ambiguous only because doubles and integer overloads exist. Such a call of a
/// builtin is done in the widest floating type among its arguments, or in float if it has no integer form.
const Candidate *floatingChoice(ArrayRef<Candidate> candidates, ArrayRef<const Expression *> arguments) {
  Scalar widest = Scalar::Bool;
  for (const Expression *argument : arguments)
    if (argument->type->isFloat())
      widest = std::max(widest, argument->type->scalar);
  const Candidate *choice = nullptr;
  for (const Candidate &candidate : candidates) {
    const Type *generic = candidate.overload->generic;
    if (!generic || (widest == Scalar::Bool && generic->isInteger()))
      return nullptr;
    if (generic->scalar == (widest == Scalar::Bool ? Scalar::Float : widest) && (!choice || candidate.beats(*choice)))
      choice = &candidate;
  }
  return choice;
}

std::string signature(std::string_view name, ArrayRef<const Type *> types) {
  std::string text = std::string(name) + "(";
  for (const Type *const &type : types)
    text.append(&type == types.begin() ? "" : ", ").append(type->str());
  return text + ")";
}

} // namespace

const Overload *Checker::choose(ArrayRef<Overload> overloads, Expressions arguments, const FunctionName &callee) {
  llvm::SmallVector<Candidate, 24> viable;
  for (const Overload &overload : overloads) {
    if (overload.parameters.size() != arguments.size())
      continue;
    Candidate candidate{&overload, {}};
    for (auto [argument, parameter] : llvm::zip(arguments, overload.parameters))
      candidate.ranks.push_back(rank(argument, parameter, isNull(argument)));
    if (!llvm::is_contained(candidate.ranks, Rank::Impossible))
      viable.push_back(std::move(candidate));
  }
  // As in any call, a pointer to the wrong type is only a warning; but it is the last resort.
  auto mixesPointers = [](const Candidate &one) { return llvm::is_contained(one.ranks, Rank::WrongPointee); };
  if (!llvm::all_of(viable, mixesPointers))
    llvm::erase_if(viable, mixesPointers);
  const Candidate *best = unbeaten(viable);
  if (!best)
    best = floatingChoice(viable, arguments);
  // The bits of `as_` must be those of the argument itself.
  bool reinterprets = best && best->overload->builtin && best->overload->builtin->form == Builtin::Form::Reinterpret;
  if (best && (!reinterprets || best->ranks.front() == Rank::Exact))
    return best->overload;

  llvm::SmallVector<const Overload *> tied;
  for (const Candidate &candidate : viable)
    if (llvm::none_of(viable, [&](const Candidate &other) { return other.beats(candidate); }))
      tied.push_back(candidate.overload);
  reportOverloads(overloads, tied, arguments, callee);
  return nullptr;
}

void Checker::reportOverloads(ArrayRef<Overload> overloads, ArrayRef<const Overload *> tied, Expressions arguments,
                              const FunctionName &callee) {
  llvm::SmallVector<const Type *> given;
  for (const Expression *argument : arguments)
    given.push_back(argument->type);
  std::string call = quote(signature(callee.name->text, given));
  if (!overloads.empty() && overloads.back().builtin && overloads.back().builtin->form == Builtin::Form::Reinterpret) {
    error(callee.location, "cannot call " + call + ": it needs one scalar or vector of " +
                               std::to_string(overloads.back().result->size) + " bytes");
    return;
  }
  error(callee.location, tied.empty() ? "no overload matches the call " + call : "the call " + call + " is ambiguous");
  std::string builtinCandidates;
  for (const Overload &overload : overloads) {
    if (!tied.empty() && !llvm::is_contained(tied, &overload))
      continue;
    std::string text = overload.result->str() + " " + signature(callee.name->text, overload.parameters);
    if (overload.function)
      sourceMap_.note(overload.function->declaredAt, "candidate: " + text);
    else
      builtinCandidates.append("\n    ").append(text);
  }
  if (!builtinCandidates.empty())
    sourceMap_.note({}, "built-in candidates:" + builtinCandidates);
}

} // namespace krn::frontend
