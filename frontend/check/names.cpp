// Declaring names, looking them up, and explaining those that are unknown.
#include "frontend/check/checker.h"

namespace krn::frontend {
namespace {

using Kind = Symbol::Kind;

/// What a name belongs to, if it is of something that we know and do not have.
std::string_view unsupportedFeature(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> prefixes[] = {{"to_global", "the generic address space"},
                                                                        {"to_local", "the generic address space"},
                                                                        {"to_private", "the generic address space"},
                                                                        {"read_pipe", "pipes"},
                                                                        {"write_pipe", "pipes"},
                                                                        {"reserve_id_t", "pipes"},
                                                                        {"queue_t", "device-side enqueue"},
                                                                        {"ndrange_", "device-side enqueue"},
                                                                        {"clk_event_t", "device-side enqueue"},
                                                                        {"enqueue_kernel", "device-side enqueue"},
                                                                        {"get_default_queue", "device-side enqueue"},
                                                                        {"atomic_fetch_", "C11 atomics"},
                                                                        {"atomic_load", "C11 atomics"},
                                                                        {"atomic_store", "C11 atomics"},
                                                                        {"atomic_compare_exchange", "C11 atomics"},
                                                                        {"atomic_int", "C11 atomics"},
                                                                        {"atomic_uint", "C11 atomics"},
                                                                        {"atomic_flag", "C11 atomics"},
                                                                        {"memory_order", "C11 atomics"},
                                                                        {"work_group_", "work-group functions"},
                                                                        {"image2d_depth_t", "depth images"}};
  if (name == "generic")
    return "the generic address space";
  if (name == "pipe")
    return "pipes";
  for (auto [prefix, feature] : prefixes)
    if (name.starts_with(prefix))
      return feature;
  return {};
}

} // namespace

std::string suggestion(std::string_view name, ArrayRef<std::string_view> candidates) {
  constexpr size_t longestName = 100;
  if (name.size() < 3 || name.size() > longestName)
    return {};
  std::string_view best;
  unsigned bestDistance = (name.size() + 2) / 3 + 1;
  for (std::string_view candidate : candidates) {
    unsigned distance = llvm::StringRef(name).edit_distance(candidate, true, bestDistance);
    if (distance < bestDistance && candidate != name) {
      best = candidate;
      bestDistance = distance;
    }
  }
  return best.empty() ? "" : "; did you mean " + quote(best) + "?";
}

void Checker::declareBuiltinNames() {
  auto define = [&](std::string_view name, const Type *type) {
    names_.declare(sourceMap_.intern(name), {.kind = Kind::Typedef, .type = {type}});
  };
  for (unsigned index = 0; index < scalarCount; ++index) {
    define(types.get(Scalar(index))->name, types.get(Scalar(index)));
    for (unsigned lanes : vectorLengths)
      if (const Type *vector = types.get(Scalar(index), lanes))
        define(vector->name, vector);
  }
  for (unsigned shape = 0; shape <= unsigned(ir::ImageShape::Volume); ++shape) {
    const Type *image = types.image(ir::ImageShape(shape), ir::ImageAccess::Read);
    define(image->name, image);
  }
  define("sampler_t", types.sampler);
  define("event_t", types.event);
  define("size_t", types.sizeType);
  define("uintptr_t", types.sizeType);
  define("ptrdiff_t", types.get(Scalar::Long));
  define("intptr_t", types.get(Scalar::Long));
  define("cl_mem_fence_flags", types.get(Scalar::UInt));
  for (bool truth : {false, true})
    names_.declare(sourceMap_.intern(truth ? "true" : "false"),
                   {.kind = Kind::Enumerator, .value = constant(types.boolean, truth, {})});
}

void Checker::enterScope() {
  names_.enter();
  tags_.enter();
}

void Checker::leaveScope() {
  names_.leave();
  tags_.leave();
}

void Checker::declare(const Identifier *name, const Symbol &symbol) {
  Symbol previous = names_.find(name);
  if (names_.isInCurrentScope(previous) && previous.kind != Kind::Invalid)
    reportRedefinition(name, symbol.location, previous.location);
  names_.declare(name, symbol);
}

void Checker::reportRedefinition(const Identifier *name, SourceLocation location, SourceLocation previous) {
  error(location, "redefinition of " + quote(name));
  sourceMap_.note(previous, "the earlier one is here");
}

QualifiedType Checker::typeNamed(const Identifier *name, SourceLocation location) {
  Symbol symbol = names_.find(name);
  if (symbol.kind == Kind::Typedef)
    return {offered(symbol.type.type, location), symbol.type.qualifiers};
  reportUnknown(name, location, Wanted::Type);
  return {types.error};
}

const Expression *Checker::name(const Identifier *name, SourceLocation location) {
  Symbol symbol = names_.find(name);
  switch (symbol.kind) {
  case Kind::Variable: return use(symbol.variable, location);
  case Kind::Enumerator: return constant(symbol.value->type, symbol.value->as<Constant>().bits(), location);
  case Kind::Typedef: return error(location, "expected an expression, but " + quote(name) + " is a type");
  case Kind::Invalid: return &error_;
  default: break;
  }
  if (symbol.kind == Kind::Function || !builtins(name).empty()) {
    auto *function = node<FunctionName>(types.voidType, location);
    function->name = name;
    return function;
  }
  if (isInFunction() && (name->text == "__func__" || name->text == "__FUNCTION__"))
    return string(body_.function->name->text, location);
  reportUnknown(name, location, Wanted::Value);
  return &error_;
}

void Checker::reportUnknown(const Identifier *name, SourceLocation location, Wanted wanted) {
  bool wantsType = wanted == Wanted::Type;
  if (!body_.unknownNames.insert(name).second)
    return;
  if (std::string_view feature = unsupportedFeature(name->text); !feature.empty()) {
    error(location, quote(name) + " is not supported: it belongs to OpenCL C 2.0 (" + std::string(feature) + ")");
    return;
  }
  if (!wantsType && !builtinsNamed(name->text, types).empty())
    return void(require(extensionFor(name->text), quote(name), location));
  std::string message = (wantsType ? "unknown type name " : "undeclared identifier ") + quote(name);
  if (Kind tag = tags_.find(name).kind; tag != Kind::None) {
    const char *keyword = tag == Kind::Struct ? "struct " : tag == Kind::Union ? "union " : "enum ";
    error(location, message + "; did you mean " + quote(keyword + std::string(name->text)) + "?");
    return;
  }
  std::vector<std::string_view> candidates;
  for (const Identifier *known : llvm::reverse(names_.names()))
    if (isTypeName(known) == wantsType)
      candidates.push_back(known->text);
  if (wantsType)
    candidates.insert(candidates.end(),
                      {"void", "kernel", "global", "local", "constant", "const", "unsigned", "return"});
  else
    llvm::append_range(candidates, builtinNames());
  error(location, message + suggestion(name->text, candidates));
}

const std::vector<Builtin> &Checker::builtins(const Identifier *name) {
  auto [entry, isNew] = builtins_.try_emplace(name);
  if (std::string_view extension = extensionFor(name->text); isNew && (extension.empty() || options_.offers(extension)))
    entry->second = builtinsNamed(name->text, types);
  return entry->second;
}

} // namespace krn::frontend
