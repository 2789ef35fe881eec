// Makes a kernel with no source text.
//
//   krn::KernelBuilder k("scale");
//   krn::Value data = k.pointer<float>("data"), factor = k.parameter<float>("factor"), i = k.globalId(0);
//   k.store(data + i, k.load(data + i) * factor);
//   krn::Kernel scale = k.finish().kernel("scale");
//
// Every misuse throws Error. A builder and its values are for one thread at a time.
#pragma once

#include <krn/error.h>
#include <krn/program.h>
#include <krn/types.h>

#include <functional>
#include <memory>

namespace krn::runtime {
class BuilderState;
struct BuiltValue;
} // namespace krn::runtime

namespace krn {

/// A number, a vector, a condition or a pointer, which never changes. It can be used in the branch or loop body that
/// made it, and in those inside that.
///
/// Nothing is converted unasked, except that a scalar is repeated to suit a vector. Integer arithmetic wraps, a shift
/// count is taken modulo the width, and each floating-point operation rounds by itself. Comparisons give conditions,
/// which `&`, `|`, `^` and `~` combine. A pointer plus an integer is a pointer.
class KRN_API Value {
public:
  // clang-format off
  enum class Operator {
    Add, Subtract, Multiply, Divide, Remainder, And, Or, Xor, ShiftLeft, ShiftRight,
    Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
  };
  // clang-format on

  Value() = default; ///< No value, until one is assigned.
  /// A literal. It takes the type of the values that it is used with, if it fits that, and else is an Error.
  template <typename T>
    requires std::is_arithmetic_v<T> && (sizeof(T) <= 8)
  Value(T number) : Value(&number, elementTypeOf<T>) {}

  Value apply(Operator operation, const Value &right) const;
  Value operator-() const;
  Value operator~() const;
  /// One lane of a vector.
  Value lane(unsigned index) const;

  friend Value operator+(const Value &a, const Value &b) { return a.apply(Operator::Add, b); }
  friend Value operator-(const Value &a, const Value &b) { return a.apply(Operator::Subtract, b); }
  friend Value operator*(const Value &a, const Value &b) { return a.apply(Operator::Multiply, b); }
  friend Value operator/(const Value &a, const Value &b) { return a.apply(Operator::Divide, b); }
  friend Value operator%(const Value &a, const Value &b) { return a.apply(Operator::Remainder, b); }
  friend Value operator&(const Value &a, const Value &b) { return a.apply(Operator::And, b); }
  friend Value operator|(const Value &a, const Value &b) { return a.apply(Operator::Or, b); }
  friend Value operator^(const Value &a, const Value &b) { return a.apply(Operator::Xor, b); }
  friend Value operator<<(const Value &a, const Value &b) { return a.apply(Operator::ShiftLeft, b); }
  friend Value operator>>(const Value &a, const Value &b) { return a.apply(Operator::ShiftRight, b); }
  friend Value operator==(const Value &a, const Value &b) { return a.apply(Operator::Equal, b); }
  friend Value operator!=(const Value &a, const Value &b) { return a.apply(Operator::NotEqual, b); }
  friend Value operator<(const Value &a, const Value &b) { return a.apply(Operator::Less, b); }
  friend Value operator<=(const Value &a, const Value &b) { return a.apply(Operator::LessEqual, b); }
  friend Value operator>(const Value &a, const Value &b) { return a.apply(Operator::Greater, b); }
  friend Value operator>=(const Value &a, const Value &b) { return a.apply(Operator::GreaterEqual, b); }

private:
  friend runtime::BuilderState;
  Value(const void *number, ElementType type);
  std::shared_ptr<const runtime::BuiltValue> built_;
};

enum class AddressSpace { Private, Global, Constant, Local };

/// Each call appends to the kernel. A type is a scalar or a vector, such as `elementTypeOf<Vector<float, 4>>`.
class KRN_API KernelBuilder {
public:
  using Body = std::function<void()>;

  explicit KernelBuilder(const std::string &name);

  // The kernel's parameters are in the order of these calls.
  Value parameter(const std::string &name, ElementType type);
  Value pointer(const std::string &name, ElementType type, AddressSpace space = AddressSpace::Global);
  template <typename T>
  Value parameter(const std::string &name) {
    return parameter(name, elementTypeOf<T>);
  }
  template <typename T>
  Value pointer(const std::string &name, AddressSpace space = AddressSpace::Global) {
    return pointer(name, elementTypeOf<T>, space);
  }

  // Each is a 64-bit unsigned integer. `axis` is 0, 1 or 2.
  Value globalId(unsigned axis);
  Value localId(unsigned axis);
  Value groupId(unsigned axis);
  Value globalSize(unsigned axis);
  Value localSize(unsigned axis);

  /// As a cast does in C; a condition becomes 0 or 1. This is also how a literal gets a type of its own.
  Value convert(const Value &value, ElementType type);
  template <typename T>
  Value convert(const Value &value) {
    return convert(value, elementTypeOf<T>);
  }
  Value vector(const std::vector<Value> &lanes);
  Value select(const Value &condition, const Value &then, const Value &otherwise);
  /// A math, common, integer or atomic function of OpenCL C, such as `sqrt`, `clamp` or `atomic_add`.
  Value call(std::string_view builtin, const std::vector<Value> &arguments);

  /// A pointer to a private variable that starts with this value.
  Value variable(const Value &initial);
  /// A pointer to private or local memory, which starts with unspecified values.
  Value array(ElementType type, size_t count, AddressSpace space = AddressSpace::Private);
  Value load(const Value &pointer);
  void store(const Value &pointer, const Value &value);
  /// For the whole work-group; orders both local and global memory.
  void barrier();

  // These call each function once, to build its part. If one throws, the builder is of no further use.
  void ifThen(const Value &condition, const Body &then, const Body &otherwise = {});
  void whileLoop(const std::function<Value()> &condition, const Body &body);
  /// For each integer from `first` up to, but not including, `end`.
  void forLoop(const Value &first, const Value &end, const std::function<void(Value)> &body);
  void breakLoop();
  void returnEarly();

  /// Verifies and optimises the kernel. The builder is then of no further use.
  Program finish(const CompileOptions &options = {});

private:
  std::shared_ptr<runtime::BuilderState> state_;
};

} // namespace krn
