// Every value passes through `check` before the IR sees it, so a misuse is reported by the call that commits it.
#include "runtime/builder/state.h"

#include "runtime/program/signature.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace krn::runtime {
namespace {

constexpr const char *scalarNames[] = {"untyped", "struct", "char",  "uchar", "short", "ushort", "int",
                                       "uint",    "long",   "ulong", "half",  "float", "double"};
constexpr size_t maxNesting = 256;

template <typename T>
long double read(const void *bytes) {
  T number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

} // namespace

bool isFloat(ElementType type) { return type.scalar >= Scalar::Half; }
bool isSigned(ElementType type) { return runtime::isSigned(type.scalar); }

std::string nameOf(ElementType type) {
  std::string scalar = size_t(type.scalar) < std::size(scalarNames) ? scalarNames[size_t(type.scalar)] : "unknown";
  return type.lanes == 1 ? scalar : scalar + std::to_string(type.lanes);
}

ir::Type irTypeOf(ElementType type) {
  ir::Type scalar;
  if (type.scalar >= Scalar::Char && type.scalar <= Scalar::Double)
    scalar = isFloat(type) ? ir::Type::floating(16 << (int(type.scalar) - int(Scalar::Half)))
                           : ir::Type::integer(8 << (int(type.scalar) - int(Scalar::Char)) / 2);
  if (scalar.isVoid() || !scalar.withLanes(type.lanes).isValid())
    misuse("the type '" + nameOf(type) + "' is not a scalar or a vector");
  return scalar.withLanes(type.lanes);
}

ElementType elementType(ir::Type type, ir::Sign sign) {
  if (!type.isNumber())
    return {Scalar::Untyped, uint8_t(type.lanes())};
  int width = std::countr_zero(type.bits() / 8);
  Scalar scalar = Scalar(type.isFloat() ? int(Scalar::Half) + width - 1
                                        : int(Scalar::Char) + 2 * width + (sign == ir::Sign::Unsigned));
  return {scalar, uint8_t(type.lanes()), type.size()};
}

std::string BuiltValue::typeName() const {
  return isCondition() ? "a condition" : "'" + nameOf(type) + (isPointer() ? "*'" : "'");
}

void misuse(const std::string &message) { throw Error("kernel builder: " + message); }

BuilderState::BuilderState(const std::string &name)
    : kernel(module->addFunction(name, ir::Void)), builder(kernel->addBlock()) {
  kernel->isKernel = true;
}

BuilderState &BuilderState::usable(const std::shared_ptr<BuilderState> &state) {
  if (!state || !state->module)
    misuse(state ? "the kernel is already finished" : "this builder has been moved from");
  if (state->isSpoilt_)
    misuse("an exception left a branch or a loop half built");
  return *state;
}

BuilderState &BuilderState::ownerOf(llvm::ArrayRef<Value> values) {
  for (const Value &value : values)
    if (value.built_ && value.built_->owner)
      return usable(value.built_->owner);
  misuse("an operator needs one operand that a builder made; `convert` makes one of a literal");
}

Value BuilderState::wrap(ir::Value *value, ElementType type, Lifetime lifetime) {
  Value wrapped;
  unsigned scope = lifetime == Lifetime::WholeKernel ? 0 : scopes_.back();
  wrapped.built_ = std::make_shared<BuiltValue>(BuiltValue{shared_from_this(), value, type, scope});
  return wrapped;
}

const BuiltValue &BuilderState::check(const Value &value) const {
  if (!value.built_)
    misuse("a Value is used before anything is assigned to it");
  const BuiltValue &built = *value.built_;
  if (built.owner && built.owner.get() != this)
    misuse("a value from another builder is used in '" + kernel->name + "'");
  if (!std::ranges::binary_search(scopes_, built.scope))
    misuse("a value is used outside the branch or loop that made it; store it in a variable");
  return built;
}

ir::Value *BuilderState::as(const Value &value, ElementType type, const std::string &role) {
  const BuiltValue &built = check(value);
  ir::Type wanted = irTypeOf(type);
  if (!built.owner && isFloat(type))
    return module->floatConstant(wanted, double(built.literal));
  if (!built.owner && !isFloat(built.type)) {
    long double limit = std::ldexp(1.0L, int(wanted.bits()) - isSigned(type));
    if (built.literal >= limit || built.literal < (isSigned(type) ? -limit : 0))
      misuse(role + " is a literal that does not fit in '" + nameOf(type) + "'");
    return module->constant(wanted, built.literal < 0 ? uint64_t(int64_t(built.literal)) : uint64_t(built.literal));
  }
  if (built.isPointer() || built.type.scalar != type.scalar ||
      (built.type.lanes != type.lanes && built.type.lanes != 1))
    misuse(role + " is " + built.typeName() + ", not '" + nameOf(type) + "'");
  return built.type.lanes == type.lanes ? built.value : builder.splat(built.value, type.lanes);
}

ir::Value *BuilderState::condition(const Value &value, unsigned lanes) const {
  const BuiltValue &built = check(value);
  if (!built.isCondition())
    misuse("expected a condition, such as `x != 0`, not " + built.typeName());
  if (built.type.lanes != 1 && built.type.lanes != lanes)
    misuse("the condition has " + std::to_string(built.type.lanes) + " lanes, not " + std::to_string(lanes));
  return built.value;
}

const BuiltValue &BuilderState::pointer(const Value &value) const {
  const BuiltValue &built = check(value);
  if (!built.isPointer())
    misuse("expected a pointer, not " + built.typeName());
  return built;
}

ElementType BuilderState::commonType(llvm::ArrayRef<Value> values) const {
  auto weight = [](const BuiltValue &built) { return built.owner ? 2 + built.type.lanes : int(isFloat(built.type)); };
  const BuiltValue *chosen = nullptr;
  for (const Value &value : values) {
    const BuiltValue &built = check(value);
    if (built.isPointer() || built.isCondition())
      misuse("expected a number or a vector, not " + built.typeName());
    if (!chosen || weight(built) > weight(*chosen))
      chosen = &built;
  }
  if (!chosen)
    misuse("expected at least one value");
  return chosen->type;
}

void BuilderState::inScope(llvm::function_ref<void()> build) {
  try {
    if (scopes_.size() > maxNesting)
      misuse("branches and loops are nested more than " + std::to_string(maxNesting) + " deep");
    scopes_.push_back(scopeCount_++);
    build();
    scopes_.pop_back();
  } catch (...) {
    isSpoilt_ = true;
    throw;
  }
  usable(shared_from_this());
}

} // namespace krn::runtime

krn::Value::Value(const void *number, ElementType type) {
  using runtime::read;
  constexpr long double (*readers[])(const void *) = {read<int8_t>,  read<uint8_t>,  read<int16_t>, read<uint16_t>,
                                                      read<int32_t>, read<uint32_t>, read<int64_t>, read<uint64_t>,
                                                      nullptr,       read<float>,    read<double>};
  long double literal = readers[int(type.scalar) - int(Scalar::Char)](number);
  built_ = std::make_shared<runtime::BuiltValue>(runtime::BuiltValue{.type = type, .literal = literal});
}
