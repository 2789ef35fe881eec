// One call of a builtin, and what the code that replaces it is built with.
#pragma once

#include "driver/builtins/builtins.h"

#include <llvm/IR/IRBuilder.h>

#include <span>
#include <string_view>

namespace krn::driver::builtins {

using llvm::Type;
using llvm::Value;

/// The library's functions are named with this, then as OpenCL.std names them, then by type: `krn.library.exp.f32`.
inline constexpr std::string_view LibraryPrefix = "krn.library.";

/// The parts of a name such as `_Z32__spirv_ConvertFToS_Rint_sat_rtef`.
struct BuiltinName {
  llvm::StringRef name;       ///< `ConvertFToS`. OpenCL.std's functions lose their `ocl_`.
  llvm::StringRef suffix;     ///< `int_sat_rte`
  llvm::StringRef parameters; ///< `f`
};

/// Builds in front of the instruction that it replaces.
class Call : public llvm::IRBuilder<>, public BuiltinName {
public:
  Call(llvm::Instruction &replaced, BuiltinName name, Target target);

  Target target;
  Type *type; ///< Of the result.
  llvm::SmallVector<Value *, 6> operands;

  Value *operator[](size_t index) const;
  /// An operand that SPIR-V requires to be a constant.
  uint64_t literal(size_t index) const;
  [[noreturn]] void refuse(const llvm::Twine &reason) const;

  /// Calls `lower` for each lane of a vector result, with `type` and the vector operands narrowed to that lane.
  Value *perLane(llvm::function_ref<Value *(Call &)> lower);
  /// Calls `lower` once for all lanes where that gives better code, and otherwise as `perLane` does.
  Value *lanewise(llvm::function_ref<Value *(Call &)> lower);
  /// The lane of the innermost `perLane`, and how many there are.
  unsigned lane = 0, lanes = 1;

  /// Calls a primitive that only answers a question about the work-item or the launch.
  Value *query(std::string_view primitive, Type *result, llvm::ArrayRef<Value *> arguments = {});
  Value *convergent(std::string_view primitive, Type *result, llvm::ArrayRef<Value *> arguments = {});
  Value *library(const llvm::Twine &function, Type *result, llvm::ArrayRef<Value *> arguments);
  /// Calls the library's version of `function` for the first argument's type.
  Value *overload(const llvm::Twine &function, Type *result, llvm::ArrayRef<Value *> arguments);

  /// Emits `while (condition(state)) state = step(state)`, and leaves the last values in `state`.
  using State = llvm::SmallVector<Value *, 3>;
  void loop(State &state, llvm::function_ref<Value *(const State &)> condition,
            llvm::function_ref<State(const State &)> step);

  void storeIf(Value *condition, Value *value, Value *place);

  Value *bitsOf(Value *value);
  Value *magnitude(Value *value) { return CreateUnaryIntrinsic(llvm::Intrinsic::fabs, value); }
  Value *fma(Value *a, Value *b, Value *c) { return CreateIntrinsic(llvm::Intrinsic::fma, {a->getType()}, {a, b, c}); }
  llvm::Module &module() const { return *GetInsertBlock()->getModule(); }

private:
  llvm::Function *declare(const llvm::Twine &symbol, Type *result, llvm::ArrayRef<Value *> arguments);
};

/// 1 for a scalar.
unsigned laneCount(Type *type);

struct Builtin {
  enum Shape : uint8_t {
    Whole,    ///< `lower` takes the operands as they are.
    PerLane,  ///< It takes one lane of them at a time.
    Lanewise, ///< It treats each lane alike, and takes one or all. A CPU keeps the vectors whole, for its registers.
  };
  std::string_view name;
  Shape shape;
  /// Gives the result, or anything for a builtin that has none.
  Value *(*lower)(Call &);
};

// One table for each file.
std::span<const Builtin> workItemBuiltins(), synchronisationBuiltins(), groupBuiltins(), subGroupBuiltins(),
    ballotBuiltins(), pointerBuiltins(), dotProductBuiltins(), integerBuiltins(), floatBuiltins(), conversionBuiltins(),
    vectorBuiltins(), imageBuiltins(), printfBuiltins();

/// SPIR-V's FP Rounding Mode.
enum class Rounding : uint8_t { NearestEven, TowardZero, Up, Down };

/// Converts a scalar to another floating-point type.
Value *convertFloat(Call &call, Value *value, Type *to, Rounding rounding = Rounding::NearestEven);

/// The work-item's index within its group, and the group's size, over all dimensions.
Value *localLinearId(Call &call);
Value *groupItems(Call &call);

} // namespace krn::driver::builtins
