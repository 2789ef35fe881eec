// Declaring names, looking them up, and explaining those that are unknown.
#include "frontend/check/checker.h"

namespace krn::frontend {
namespace {

using Kind = Symbol::Kind;

/// What a name belongs to, if it is of something that we know and do not have.
std::string_view unsupportedFeature(std::string_view name) {
  constexpr std::string_view pipes = "pipes", enqueue = "device-side enqueue";
  constexpr std::pair<std::string_view, std::string_view> prefixes[] = {{"read_pipe", pipes},
                                                                        {"write_pipe", pipes},
                                                                        {"reserve_", pipes},
                                                                        {"get_pipe_", pipes},
                                                                        {"queue_t", enqueue},
                                                                        {"ndrange_", enqueue},
                                                                        {"clk_event_t", enqueue},
                                                                        {"enqueue_", enqueue},
                                                                        {"get_default_queue", enqueue},
                                                                        {"get_kernel_", enqueue},
                                                                        {"image2d_depth_t", "depth images"},
                                                                        {"image2d_array_depth_t", "depth images"}};
  for (auto [prefix, feature] : prefixes)
    if (name.starts_with(prefix))
      return feature;
  return name == "pipe" ? pipes : "";
}

// clang-format off
/// They are the plain types: only the atomic functions may touch such an object, so no valid program can tell.
constexpr std::pair<std::string_view, Scalar> atomicTypes[] = {
    {"atomic_int", Scalar::Int}, {"atomic_uint", Scalar::UInt}, {"atomic_long", Scalar::Long},
    {"atomic_ulong", Scalar::ULong}, {"atomic_float", Scalar::Float}, {"atomic_double", Scalar::Double},
    {"atomic_intptr_t", Scalar::Long}, {"atomic_uintptr_t", Scalar::ULong}, {"atomic_size_t", Scalar::ULong},
    {"atomic_ptrdiff_t", Scalar::Long}, {"atomic_flag", Scalar::Int}};

/// With clang's values.
constexpr std::pair<std::string_view, unsigned> memoryModelConstants[] = {
    {"memory_order_relaxed", 0}, {"memory_order_acquire", 2}, {"memory_order_release", 3}, {"memory_order_acq_rel", 4},
    {"memory_order_seq_cst", 5}, {"memory_scope_work_item", 0}, {"memory_scope_work_group", 1},
    {"memory_scope_device", 2}, {"memory_scope_all_svm_devices", 3}, {"memory_scope_all_devices", 3},
    {"memory_scope_sub_group", 4}};
// clang-format on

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
  define("memory_order", types.get(Scalar::UInt));
  define("memory_scope", types.get(Scalar::UInt));
  for (auto [name, scalar] : atomicTypes)
    if (options_.languageVersion >= 200)
      define(name, types.get(scalar));
  for (auto [name, number] : memoryModelConstants)
    names_.declare(sourceMap_.intern(name), {.kind = Kind::Enumerator, .value = constant(types.intType, number, {})});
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
  while (!body_.localLabels.empty() && body_.localLabels.back().depth > names_.depth())
    body_.localLabels.pop_back();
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
  if (isInFunction() &&
      (name->text == "__func__" || name->text == "__FUNCTION__" || name->text == "__PRETTY_FUNCTION__"))
    return string(body_.function->name->text, location);
  reportUnknown(name, location, Wanted::Value);
  return &error_;
}

void Checker::reportUnknown(const Identifier *name, SourceLocation location, Wanted wanted) {
  bool wantsType = wanted == Wanted::Type;
  if (!body_.unknownNames.insert(name).second)
    return;
  if (std::string_view feature = unsupportedFeature(name->text); !feature.empty()) {
    error(location, quote(name) + " belongs to " + std::string(feature) + ", which krn does not support");
    return;
  }
  if (std::vector<Builtin> rows = builtinsNamed(name->text, types); !wantsType && !rows.empty())
    return void(requireVersion2(rows.front().extension, quote(name), location));
  if (name->text == "generic" || llvm::any_of(atomicTypes, [&](const auto &type) { return type.first == name->text; }))
    if (!requireVersion2({}, quote(name), location))
      return;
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
  if (isNew)
    for (const Builtin &row : builtinsNamed(name->text, types))
      if (options_.languageVersion >= row.since && (row.extension.empty() || options_.device.has(row.extension)))
        entry->second.push_back(row);
  return entry->second;
}

} // namespace krn::frontend
