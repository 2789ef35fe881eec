// Work on whole records. The *packed* form of a short vector has the lanes' records one after another, as memory has
// them, with a spare slot after each record of three fields. What does the same to every field needs no other form.
#pragma once

#include "driver/cpu/vectoriser/lanes.h"

namespace krn::driver::cpu {

inline unsigned slotsOf(unsigned fields) { return llvm::PowerOf2Ceil(fields); }

/// Whether a scalar instruction has a form for vectors of any length, in which each element depends on its like alone.
bool isFieldwise(const llvm::Instruction &instruction);
/// The operands of such an instruction, without the function that it may call.
llvm::User::op_range inputsOf(llvm::Instruction &instruction);
/// Whether that form also takes a scalar here.
bool mayStayScalar(const llvm::Use &operand);
/// Creates that form, for `count` elements.
llvm::Instruction *createFieldwise(llvm::IRBuilderBase &builder, const llvm::Instruction &model,
                                   llvm::ArrayRef<llvm::Value *> operands, unsigned count);

/// Asks for the packed form of a shuffle or a fieldwise operation, whose operands are uniform if they are scalars.
llvm::Instruction *markPacked(llvm::Instruction *operation);
/// Whether the widener makes the packed form of `value`, and of a load whether anything wants it.
bool isPacked(const llvm::Value *value);
/// Widens an operation for which that holds. Returns its wide form, or null if only such operations use it.
llvm::Value *widenPacked(Lanes &lanes, llvm::Instruction &operation);

} // namespace krn::driver::cpu
