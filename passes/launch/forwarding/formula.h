// Values as formulas over what a whole group shares: its id, the kernel's arguments and memory that nobody writes.
// Integers are kept as sums, so two work-items that run the same code get formulas that differ only in their constants.
#pragma once

#include "ir/builder.h"

namespace krn::passes {

/// `constant + factor * step + ...`, wrapping as the type does. What is no scalar integer is one step, taken once.
struct Sum {
  struct Term {
    size_t step;
    uint64_t factor;
    bool operator==(const Term &) const = default;
  };

  ir::Type type;
  llvm::SmallVector<Term, 2> terms;
  uint64_t constant = 0;

  static bool suits(ir::Type type) { return type.isInt() && !type.isVector(); }
  void add(const Sum &other, uint64_t factor);
  bool operator==(const Sum &) const = default;
};

/// A value that is available everywhere, or else an operation. A load has a second operand, without which it gives 0.
struct Step {
  ir::Value *leaf = nullptr;
  ir::Op op{};
  ir::Type type;
  ir::Attributes attributes;
  llvm::SmallVector<Sum, 2> operands;

  bool operator==(const Step &) const = default;
};

/// One value, with its constants apart from the rest.
struct Formula {
  struct Shape {
    std::vector<Step> steps; ///< Each after those that it uses. Their sums have no constants.
    Sum result;
    bool operator==(const Shape &) const = default;
  };

  /// Takes what `value` needs out of a list of steps.
  Formula(llvm::ArrayRef<Step> steps, const Sum &value);
  bool operator==(const Formula &) const = default;

  Shape shape;
  std::vector<uint64_t> constants; ///< One for each operand of each step, and one for the result.
};

/// Computes a shape before `position`. `constant` is asked for each of its constants in turn, if that is an integer.
ir::Value *emit(const Formula::Shape &shape, ir::Instruction &position,
                llvm::function_ref<ir::Value *(ir::Builder &, ir::Type)> constant);

} // namespace krn::passes
