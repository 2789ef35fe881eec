// Instructions, the blocks that order them, and the function that owns both.
//
// A function frees nothing until it dies. An erased instruction or block is only unlinked, so a pointer to it stays
// safe to test with `isErased`, and ids are never reused.
#pragma once

#include "ir/ops.h"
#include "ir/value.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/simple_ilist.h>
#include <llvm/Support/Allocator.h>

#include <array>
#include <bitset>
#include <deque>

namespace krn::ir {

class Block;
class Module;

enum class Rounding : uint8_t { Default, NearestEven, TowardZero, Up, Down };
/// By default an atomic is relaxed, and a fence both acquires and releases.
enum class MemoryOrder : uint8_t { Default, Acquire, Release, AcquireRelease, Sequential };
/// By default, a barrier's scope is those that wait at it. Otherwise it is all that can reach the memory on this
/// device.
enum class MemoryScope : uint8_t { Default, WorkItem, SubGroup, WorkGroup, Device, AllDevices };

/// The parts of an instruction that are not values. ops.def says which operation reads which.
struct Attributes {
  uint64_t bytes = 0;
  Function *callee = nullptr;
  unsigned align = 0;
  Type element;
  Rounding rounding = Rounding::Default;
  MemoryOrder order = MemoryOrder::Default;
  MemoryScope scope = MemoryScope::Default;
  bool noSignedWrap = false; ///< On add, sub, mul and shl: signed overflow does not happen where the result matters.
  bool isVolatile = false;
  bool saturate = false;

  bool operator==(const Attributes &) const = default;
};

class Instruction : public Value, public Attributes, public llvm::ilist_node<Instruction> {
public:
  Instruction(Op op, Type type, unsigned id) : Value(Kind::Instruction, type, id), op_(op) {}
  static bool classof(const Value *value) { return value->kind() == Kind::Instruction; }

  Op op() const { return op_; }
  bool is(Op op) const { return op_ == op; }
  const OpInfo &info() const { return ir::info(op_); }
  bool has(uint32_t anyTrait) const { return info().has(anyTrait); }
  Attributes &attributes() { return *this; }
  const Attributes &attributes() const { return *this; }
  bool isTerminator() const { return has(Terminator); }
  /// Whether this is && or ||, whose first operand shields the result from the second.
  bool isGuard() const { return type() == Bool && (is(Op::And) || is(Op::Or)); }
  /// Whether it must stay even when its result is unused.
  bool hasSideEffects() const { return has(Writes | Terminator) || isVolatile; }

  llvm::ArrayRef<Value *> operands() const { return operands_; }
  Value *operand(unsigned index) const { return operands_[index]; }
  void setOperand(unsigned index, Value *value);
  void addOperand(Value *value);
  /// Moves the last operand into the gap.
  void removeOperand(unsigned index);

  /// A terminator's successors. Changing one keeps predecessor lists right, but not phis.
  llvm::ArrayRef<Block *> targets() const { return blocks_; }
  Block *target(unsigned index) const { return blocks_[index]; }
  void setTarget(unsigned index, Block *block);
  void addTarget(Block *block);

  /// A phi's predecessors, parallel to its operands.
  llvm::ArrayRef<Block *> incomingBlocks() const { return blocks_; }
  Value *incomingFor(const Block *block) const; ///< Null when there is none.
  void addIncoming(Block *block, Value *value);
  void removeIncoming(const Block *block);

  Block *block() const { return block_; }
  bool isErased() const { return block_ == nullptr; }
  Instruction *next() const; ///< Null at the end of the block.
  Instruction *previous() const;
  /// Places or moves it.
  void moveBefore(Instruction *position);
  void moveToEnd(Block *block);
  /// Unlinks it from its block, operands and targets. Whatever still uses it must be erased or changed too.
  void erase();
  void replaceAndErase(Value *replacement);

  Location location;

private:
  friend class Block;
  void link(unsigned index);
  void unlink(unsigned index);

  Op op_;
  Block *block_ = nullptr;
  llvm::SmallVector<Value *, 2> operands_;
  llvm::SmallVector<unsigned, 2> useSlots_; // where each operand's use list mentions us
  llvm::SmallVector<Block *, 2> blocks_;
};

/// The instruction, if `value` is one with this operation.
inline Instruction *match(Value *value, Op op) {
  auto *instruction = dyn_cast<Instruction>(value);
  return instruction && instruction->is(op) ? instruction : nullptr;
}

/// Phis, then other instructions, then one terminator. To erase while iterating, use llvm::make_early_inc_range.
class Block : public llvm::ilist_node<Block> {
public:
  using Instructions = llvm::simple_ilist<Instruction>;
  static constexpr unsigned UnrollFully = ~0U;

  Block(Function &function, unsigned id) : function_(&function), id_(id) {}

  Function &function() const { return *function_; }
  unsigned id() const { return id_; } ///< Below Function::blockCount().
  bool isErased() const { return isErased_; }

  Instructions::iterator begin() const { return instructions_.begin(); }
  Instructions::iterator end() const { return instructions_.end(); }
  bool empty() const { return instructions_.empty(); }
  Instruction *terminator() const;  ///< Null while the block is unfinished.
  Instruction *firstNonPhi() const; ///< Null when there is none.
  llvm::SmallVector<Instruction *> phis() const;

  /// One entry for each edge, so a block may be repeated.
  llvm::ArrayRef<Block *> successors() const;
  /// The terminators that lead here, once for each edge.
  llvm::ArrayRef<Instruction *> edges() const { return edges_; }
  /// Each block once.
  llvm::SmallVector<Block *, 4> predecessors() const;
  Block *singlePredecessor() const;

  /// Makes the phis here name `to` where they named `from`.
  void renameIncoming(const Block *from, Block *to);
  /// Moves `first` and all that follows into a new block, and mends the successors' phis. This block is left with no
  /// terminator.
  Block *splitBefore(Instruction *first);
  /// Erases its instructions, its entries in its successors' phis, and itself.
  void erase();

  /// On a loop's header, from `#pragma unroll`: 0 for no wish, 1 for never, a factor, or UnrollFully.
  unsigned unrollHint = 0;

private:
  friend class Instruction;
  Function *function_;
  unsigned id_;
  bool isErased_ = false;
  mutable Instructions instructions_;
  llvm::SmallVector<Instruction *, 2> edges_;
};

enum class Inlining : uint8_t { Default, Always, Never };
using Size3 = std::array<uint64_t, 3>;

struct FunctionAttributes {
  bool isKernel = false;
  Linkage linkage = Linkage::External;
  Inlining inlining = Inlining::Default;
  bool fastMath = false; ///< Compiled with -cl-fast-relaxed-math.
  std::optional<Size3> requiredGroupSize;
  unsigned requiredSubGroupSize = 0;   ///< 0 leaves it to the device.
  bool allowsNonUniformGroups = false; ///< Its group size need not divide the global size.
  Location location;
};

/// A declaration until it has a block. The first block is the entry, and has no predecessors; the order of the others
/// means nothing.
class Function : public FunctionAttributes {
public:
  using Blocks = llvm::simple_ilist<Block>;

  Function(Module &module, std::string name, Type result) : name(std::move(name)), result(result), module_(&module) {}
  Function(const Function &) = delete;

  Module &module() const { return *module_; }
  bool isDeclaration() const { return blocks_.empty(); }

  Parameter *addParameter(Type type, ParameterAttributes attributes = {});
  llvm::ArrayRef<Parameter *> parameters() const { return parameters_; }

  /// Adds an empty block, after `after` or else last.
  Block *addBlock(Block *after = nullptr);
  Block *entry() const { return &blocks_.front(); }
  Blocks::iterator begin() const { return blocks_.begin(); }
  Blocks::iterator end() const { return blocks_.end(); }

  /// A new instruction that is in no block yet. Builder is the usual way.
  Instruction *create(Op op, Type type, llvm::ArrayRef<Value *> operands = {});
  /// False when no such instruction was ever created here, which spares a search.
  bool mayHave(Op op) const { return createdOps_[size_t(op)]; }

  unsigned valueCount() const { return valueCount_; }
  unsigned blockCount() const { return blockStorage_.size(); }

  std::string name;
  Type result;
  std::string hints; ///< Of a kernel, for hosts to read back: its `vec_type_hint(…)` and `work_group_size_hint(…)`.

private:
  friend class Block;
  Module *module_;
  unsigned valueCount_ = 0;
  std::bitset<OpCount> createdOps_;
  std::vector<Parameter *> parameters_;
  mutable Blocks blocks_;
  std::deque<Parameter> parameterStorage_;
  std::deque<Block> blockStorage_;
  llvm::SpecificBumpPtrAllocator<Instruction> instructionStorage_; // close together, so that walks are prefetched
};

/// The blocks reachable from the entry, each before all that it dominates. `onEdge` sees every edge that the
/// depth-first search meets, so the first edge to a block is the one by which the search enters it.
std::vector<Block *> reversePostOrder(const Function &function,
                                      llvm::function_ref<void(Block *from, Block *to)> onEdge = nullptr);

} // namespace krn::ir
