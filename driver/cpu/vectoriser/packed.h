// Work on whole records. The *packed* form of a short vector has the lanes' records joined (records.h), but
// with a spare slot after each record of three fields. What does the same to every field needs no other form.
#pragma once

#include "driver/cpu/vectoriser/lanes.h"

namespace krn::driver::cpu {

inline unsigned slotsOf(unsigned fields) { return llvm::PowerOf2Ceil(fields); }
inline bool hasPackedForm(unsigned fields) { return fields == 3 || slotsOf(fields) == fields; }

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
/// Whether that was asked for. Phis and selects need no mark, since the lineariser makes them anew.
bool isPacked(const llvm::Value *operation);
/// Whether it is a load of which some user wants the packed form.
bool loadsPacked(const llvm::Value *value);

llvm::Value *packedFormOf(Lanes &lanes, llvm::Value *record);
/// Notes the packed form of an operation. Returns its wide form, or null if only packed operations use it.
llvm::Value *setPacked(Lanes &lanes, llvm::Instruction &operation, llvm::Value *packed);
/// Makes that form, of anything but a phi, and does the same.
llvm::Value *widenPacked(Lanes &lanes, llvm::Instruction &operation);

} // namespace krn::driver::cpu
