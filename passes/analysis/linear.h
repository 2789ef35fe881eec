// An integer or an address as a sum: constant + factor * value + factor * value + ...
#pragma once

#include "ir/function.h"

namespace krn::passes {

/// The values are read as signed. Only a bounded part of an expression is taken apart, so building one is cheap.
class Linear {
public:
  enum class Mode : uint8_t {
    Exact,   ///< Equal as whole numbers: only operations with `noSignedWrap` are taken apart.
    Address, ///< Equal modulo 2^64.
    Typical, ///< For estimates only: supposes that nothing wraps, and that no clamp takes effect.
  };
  struct Term {
    ir::Value *value;
    int64_t factor;
    bool operator==(const Term &) const = default;
  };

  explicit Linear(Mode mode) : mode_(mode) {}

  void add(ir::Value *integer, int64_t factor = 1);
  /// Adds the bytes by which `pointer` is past the pointer that this returns.
  ir::Value *addOffsetOf(ir::Value *pointer);
  /// Removes the value's term, and returns its factor or 0.
  int64_t take(const ir::Value *value);

  llvm::SmallVector<Term, 4> terms; ///< By rising id of the value; no factor is 0.
  int64_t constant = 0;

private:
  bool addParts(ir::Instruction &instruction, int64_t factor);
  void addTerm(ir::Value *value, int64_t factor);

  Mode mode_;
  int budget_ = 64;
};

} // namespace krn::passes
