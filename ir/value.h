// The things that an instruction can use: constants, globals, parameters and other instructions.
#pragma once

#include "ir/type.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/Casting.h>

#include <optional>
#include <string>
#include <vector>

namespace krn::ir {

using llvm::cast;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;
using llvm::isa;

class Function;
class Instruction;

/// A place in the source. `file` indexes Module::files; line 0 means unknown.
struct Location {
  uint32_t file = 0, line = 0, column = 0;
  explicit operator bool() const { return line != 0; }
  bool operator==(const Location &) const = default;
};

/// Whether other files can refer to a function or global. Inline may be defined in many files, and dropped if unused.
enum class Linkage : uint8_t { External, Internal, Inline };

struct Use {
  Instruction *user;
  unsigned index; ///< Which of the user's operands.
};

class Value {
public:
  enum class Kind : uint8_t { Constant, Global, Parameter, Instruction };

  Value(const Value &) = delete;
  Value &operator=(const Value &) = delete;

  Kind kind() const { return kind_; }
  Type type() const { return type_; }

  /// Parameters and instructions belong to one function. Only they have ids and keep their uses.
  bool isLocal() const { return kind_ >= Kind::Parameter; }
  /// Below Function::valueCount(), for indexing side arrays.
  unsigned id() const { return id_; }
  /// In no particular order, but the same on every run. Changing an operand invalidates the list.
  llvm::ArrayRef<Use> uses() const { return uses_; }
  void replaceUsesWith(Value *replacement);

protected:
  Value(Kind kind, Type type, unsigned id = 0) : kind_(kind), type_(type), id_(id) {}
  ~Value() = default;

private:
  friend class Instruction;
  Kind kind_;
  Type type_;
  unsigned id_;
  llvm::SmallVector<Use, 1> uses_;
};

/// A bit pattern for each lane, made by Module::constant. Equal constants are the same object. A pointer constant is
/// null, and a sampler constant holds its CLK_ flags. There is no undefined value: what was never set is zero.
class Constant : public Value {
public:
  Constant(Type type, llvm::ArrayRef<uint64_t> lanes)
      : Value(Kind::Constant, type), lanes_(lanes.begin(), lanes.end()) {}
  static bool classof(const Value *value) { return value->kind() == Kind::Constant; }

  llvm::ArrayRef<uint64_t> lanes() const { return lanes_; }
  uint64_t bits(unsigned lane = 0) const { return lanes_[lane]; } ///< Zero-extended.
  int64_t signedValue(unsigned lane = 0) const;
  double floatValue(unsigned lane = 0) const;
  bool isSplat() const;
  bool isZero() const { return isSplat() && bits() == 0; }

private:
  llvm::SmallVector<uint64_t, 1> lanes_;
};

/// The address of a constant table, of a kernel's local variable, or of a variable in global memory that keeps its
/// value from one launch to the next.
class Global : public Value {
public:
  /// The eight bytes at `offset` hold the address of `target` plus `addend`.
  struct Relocation {
    uint64_t offset;
    Global *target;
    int64_t addend;
  };

  Global(std::string name, Space space) : Value(Kind::Global, Type::pointer(space)), name(std::move(name)) {}
  static bool classof(const Value *value) { return value->kind() == Kind::Global; }

  std::string name;
  Linkage linkage = Linkage::Internal;
  bool isDeclaration = false;
  Type element = I8; ///< Consumers see an array of these; `bytes` is a multiple of its size.
  uint64_t bytes = 0;
  unsigned align = 1;
  std::vector<uint8_t> contents;       ///< Little-endian, `bytes` long. Empty for local memory and declarations.
  std::vector<Relocation> relocations; ///< By rising offset.
  Location location;
};

/// What a parameter says beyond its type.
struct ParameterAttributes {
  std::string name;
  /// Kernels only: as OpenCL C spells it with typedefs resolved and no qualifiers, such as `uint`, `float4*` or
  /// `image2d_t`. A struct or union goes by the name of its entry in Module::records.
  std::string typeName;
  std::string declaredTypeName; ///< As the source has it, with its typedef or its `struct`. Empty if that is the same.
  bool isConst = false, isRestrict = false, isVolatile = false; ///< As declared; of the pointee, except `restrict`.
  /// Proved or promised: memory reached through this pointer is written through no other during the launch.
  bool noAlias = false;
  unsigned align = 0; ///< Of the pointee, when known.
  /// Kernels only: when not 0, the host passes a struct of this size, and the value is a private pointer to it, which
  /// must only be read. Other functions take and return structs through ordinary private pointers.
  uint64_t structBytes = 0;
};

class Parameter : public Value, public ParameterAttributes {
public:
  Parameter(Type type, unsigned id, unsigned index) : Value(Kind::Parameter, type, id), index_(index) {}
  static bool classof(const Value *value) { return value->kind() == Kind::Parameter; }
  unsigned index() const { return index_; }

private:
  unsigned index_;
};

/// The bits of a constant whose lanes are all the same.
std::optional<uint64_t> constantBits(const Value *value);

} // namespace krn::ir
