// IR types as LLVM types, and as parts of mangled names.
#pragma once

#include "ir/value.h"

#include <llvm/IR/DerivedTypes.h>

namespace krn::codegen {

class Types {
public:
  explicit Types(llvm::LLVMContext &context) : context_(context) {}

  /// A pointer points to bytes, until a use casts it.
  llvm::Type *operator()(ir::Type type) const;
  llvm::Type *pointerTo(llvm::Type *pointee, ir::Space space) const {
    return llvm::PointerType::get(pointee, unsigned(space));
  }
  llvm::Type *sampledImage(ir::Type image) const;
  /// Memory of this size, as one element or an array of at least one.
  llvm::Type *storage(ir::Type element, uint64_t bytes) const;
  /// Memory of this size whose contents are unknown, as integers of the widest kind that `align` and the size allow.
  llvm::Type *blob(uint64_t bytes, unsigned align) const;
  /// What a kernel's pointer parameter points to, as its type name says.
  llvm::Type *pointee(const ir::Parameter &parameter) const;

private:
  llvm::LLVMContext &context_;
};

/// As in the Itanium ABI, but with no substitutions: `Dv4_f`.
std::string mangle(ir::Type type);
std::string manglePointer(ir::Type pointee, ir::Space space);
std::string mangleSampledImage(ir::Type image);

} // namespace krn::codegen
