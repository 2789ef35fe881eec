// The state that the parts of the widener share.
#pragma once

#include "driver/cpu/machine.h"
#include "driver/cpu/vectoriser/shapes.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IRBuilder.h>

namespace krn::driver::cpu {

class ScalarEdges;

llvm::Type *wideType(llvm::Type *type, unsigned width);

/// A builder that knows what has become of each value of the scalar code.
///
/// The *wide* form of a scalar is a vector with an element for each lane. That of a short vector or an aggregate is an
/// aggregate of the wide forms of its fields. A strided value is kept as its first lane alone, and a likely one both
/// ways.
class Lanes : public llvm::IRBuilder<> {
public:
  using Value = llvm::Value;

  /// The first lane of a value, and whether the others follow it at its stride.
  struct Line {
    Value *first, *holds;
  };

  Lanes(llvm::Function &kernel, const Shapes &shapes, const Machine &machine, unsigned width);

  llvm::Type *wideType(llvm::Type *type) const { return cpu::wideType(type, width); }
  Value *wide(Value *value);
  Line line(Value *value);
  void setWide(const Value *value, Value *form) { wide_[value] = form; }
  void setLine(const Value *value, Line form) { lines_[value] = form; }

  /// The constant `<0, step, 2 * step, ...>`.
  llvm::Constant *ramp(llvm::Type *element, int64_t step = 1) const;
  Value *both(Value *left, Value *right);

  /// Whether a value of the scalar code is computed outside the innermost loop that holds `other`.
  bool isOutsideLoop(const Value *value, const Value *other) const;

  /// A null mask stands for all lanes.
  Value *bits(Value *mask);
  Value *all(Value *mask);
  Value *any(Value *mask);
  Value *firstActive();
  Value *lastActive();

  /// Applies `operation` to each scalar field of values of one type, which is scalar or wide, and puts the results
  /// together as `type`.
  Value *mapFields(llvm::Type *type, llvm::ArrayRef<Value *> values,
                   llvm::function_ref<Value *(llvm::ArrayRef<Value *>)> operation);
  Value *slice(Value *vector, unsigned begin, unsigned count);
  Value *concatenate(llvm::ArrayRef<Value *> parts);
  /// Shuffles of such elements are written for this many lanes at a time, which LLVM lowers better and sooner than one
  /// wide shuffle.
  unsigned chunkFor(llvm::Type *element) const;

  /// Emits `condition ? usual() : rare()`, where both give null or values of one type.
  Value *choose(Value *condition, llvm::function_ref<Value *()> usual, llvm::function_ref<Value *()> rare,
                bool isCold = true);
  /// Stack memory for use within one instruction. Buffers of one size and index are the same.
  llvm::AllocaInst *buffer(uint64_t bytes, unsigned index);

  llvm::Function &kernel;
  const llvm::DataLayout &layout;
  const Shapes &shapes;
  const Machine &machine;
  const unsigned width;
  ScalarEdges *edges = nullptr;
  /// Of the instruction that is being widened. At least one lane is active, unless the instruction only computes.
  Value *mask = nullptr;
  bool isRagged = false;                         ///< Whether data decide that mask, so that it is seldom full.
  llvm::DenseMap<const Value *, Value *> packed; ///< Of the short vectors that have such a form (packed.h).

private:
  Value *splat(Value *value);

  llvm::LoopInfo loops_;
  llvm::DenseMap<const Value *, const llvm::Loop *> loopOf_; ///< Widening splits blocks, so this goes by instruction.
  llvm::DenseMap<const Value *, Value *> wide_;
  llvm::DenseMap<const Value *, Line> lines_;
  llvm::DenseMap<std::pair<uint64_t, unsigned>, llvm::AllocaInst *> buffers_;
};

/// The line of an instruction that has a stride and is not a phi.
Lanes::Line emitLine(Lanes &lanes, llvm::Instruction &instruction);

/// Whether the lanes of a vector do this update as one, if they all update the same integer.
bool areUpdatesCombined(const llvm::AtomicRMWInst &update);

/// These return the wide result, if there is one.
llvm::Value *widenLoad(Lanes &lanes, llvm::LoadInst &load);
llvm::Value *widenStore(Lanes &lanes, llvm::StoreInst &store);
llvm::Value *widenAtomic(Lanes &lanes, llvm::AtomicRMWInst &update);
/// Runs any instruction once for each active lane, in order.
llvm::Value *replicate(Lanes &lanes, llvm::Instruction &instruction);

/// Turns a linearised kernel, and the copies that it calls, into the code of one vector. The copies are replaced.
/// `edges` may be null.
void widen(llvm::MutableArrayRef<llvm::Function *> functions, const Machine &machine, unsigned width,
           ScalarEdges *edges);

} // namespace krn::driver::cpu
