// How each value differs from one work-item to the next.
#pragma once

#include "driver/cpu/vectoriser/schedule.h"

#include <cstdint>

namespace llvm {
class Instruction;
class Value;
} // namespace llvm

namespace krn::driver::cpu {

struct Shape {
  enum Kind : uint8_t {
    Unknown, ///< Only while the analysis runs.
    Strided, ///< Each active lane holds first + lane * stride, modulo the type's range. In bytes for a pointer.
    Likely,  ///< Strided in most vectors, as a clamped index is. A test at run time tells.
    Varying,
  };
  Kind kind = Unknown;
  int64_t stride = 0;

  bool isUniform() const { return kind == Strided && stride == 0; }
  bool hasStride() const { return kind == Strided || kind == Likely; }
  bool operator==(const Shape &) const = default;
};

/// What is true of a value that has either shape.
Shape common(Shape left, Shape right);

class Shapes {
public:
  enum class Across : uint8_t {
    Lanes,   ///< The lanes of a vector, in code for one work-item.
    Vectors, ///< The vectors of a group, in code for one vector. Every shape is uniform or varying.
  };

  /// For a function that a Schedule can be made of.
  Shapes(llvm::Function &function, Across across);

  /// A value that is newer than the analysis counts as uniform.
  Shape of(const llvm::Value *value) const;
  bool isUniform(const llvm::Value *value) const { return of(value).isUniform(); }
  /// Whether lanes disagree about a condition because of their data. One that only compares ids holds nearly
  /// everywhere.
  bool dependsOnData(const llvm::Value *condition, unsigned depth = 0) const;
  /// The pointer from which `pointer` is the same distance in all lanes.
  const llvm::Value *withoutUniformSteps(const llvm::Value *pointer) const;
  const Schedule &schedule() const { return schedule_; }

  /// How far extensions are followed into their operands.
  static constexpr unsigned ExtensionDepth = 8;
  /// Whether extending the strided `value` is the same as doing its operation on extended operands.
  static bool distributes(const llvm::Value *value, bool isSigned);
  /// Whether `value` is an id, which does not wrap around from one lane to the next, active or not.
  static bool isId(const llvm::Value *value);

private:
  Shape compute(const llvm::Instruction &instruction) const;
  Shape ofCall(const llvm::Instruction &call) const;
  Shape ofInteger(const llvm::Instruction &instruction) const;
  Shape ofSelect(const llvm::Instruction &select) const;
  bool extendsExactly(const llvm::Value *value, bool isSigned, unsigned depth) const;

  Across across_;
  Schedule schedule_;
  llvm::DenseMap<const llvm::Value *, Shape> shapes_;
};

/// The bytes that the one index of a normalised `getelementptr` counts in.
int64_t scaleOf(const llvm::Instruction &address);

} // namespace krn::driver::cpu
