// The insides of the public builder: the function being built, and what the IR's types do not say about a value.
#pragma once

#include "ir/builder.h"

#include <krn/builder.h>

namespace krn::runtime {

struct BuiltValue {
  std::shared_ptr<BuilderState> owner; ///< Null for a literal.
  ir::Value *value = nullptr;
  ElementType type; ///< Of the pointee for a pointer, and Untyped for a condition.
  unsigned scope = 0;
  long double literal = 0; ///< Wide enough for every 64-bit integer on the processors that we run on.

  bool isPointer() const { return value && value->type().isPointer(); }
  bool isCondition() const { return value && value->type().isBool(); }
  /// As in OpenCL C, for messages.
  std::string typeName() const;
};

bool isFloat(ElementType type);
bool isSigned(ElementType type);
inline ir::Sign signOf(ElementType type) { return isSigned(type) ? ir::Sign::Signed : ir::Sign::Unsigned; }
std::string nameOf(ElementType type);
/// An Error unless it is a scalar or a vector.
ir::Type irTypeOf(ElementType type);
ElementType elementType(ir::Type type, ir::Sign sign);

/// Where a value may be used.
enum class Lifetime : uint8_t { CurrentBody, WholeKernel };

[[noreturn]] void misuse(const std::string &message);

class BuilderState : public std::enable_shared_from_this<BuilderState> {
public:
  explicit BuilderState(const std::string &name);

  /// An Error if the state is gone, finished or spoilt.
  static BuilderState &usable(const std::shared_ptr<BuilderState> &state);
  /// The builder of the first of these that is not a literal.
  static BuilderState &ownerOf(llvm::ArrayRef<Value> values);

  Value wrap(ir::Value *value, ElementType type, Lifetime lifetime = Lifetime::CurrentBody);
  /// A value that may be used here and now. A literal stays one.
  const BuiltValue &check(const Value &value) const;
  /// The value as exactly `type`: a literal adapts, and a scalar is repeated. `role` names it in the Error otherwise.
  ir::Value *as(const Value &value, ElementType type, const std::string &role);
  ir::Value *condition(const Value &value, unsigned lanes = 1) const;
  const BuiltValue &pointer(const Value &value) const;
  /// The type that these numbers should share.
  ElementType commonType(llvm::ArrayRef<Value> values) const;

  /// Builds part of the kernel, whose values end with it.
  void inScope(llvm::function_ref<void()> build);
  bool isOutermost() const { return scopes_.size() == 1; }

  std::unique_ptr<ir::Module> module = std::make_unique<ir::Module>(); ///< Null once finished.
  ir::Function *kernel;
  ir::Builder builder;
  std::vector<ir::Block *> loopExits;

private:
  std::vector<unsigned> scopes_{0}; ///< Those that are open, in rising order.
  unsigned scopeCount_ = 1;
  bool isSpoilt_ = false;
};

} // namespace krn::runtime
