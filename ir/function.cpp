#include "ir/function.h"

#include "support/diagnostics.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace krn::ir {
namespace {

/// Searches from the back, where the most recent edge is.
void removeEdge(llvm::SmallVectorImpl<Instruction *> &edges, Instruction *terminator) {
  *std::find(edges.rbegin(), edges.rend(), terminator) = edges.back();
  edges.pop_back();
}

} // namespace

void Instruction::link(unsigned index) {
  Value *value = operands_[index];
  if (!value->isLocal())
    return;
  useSlots_[index] = value->uses_.size();
  value->uses_.push_back({this, index});
}

void Instruction::unlink(unsigned index) {
  Value *value = operands_[index];
  if (!value->isLocal())
    return;
  Use last = value->uses_.back();
  unsigned slot = useSlots_[index];
  value->uses_[slot] = last;
  last.user->useSlots_[last.index] = slot;
  value->uses_.pop_back();
}

void Instruction::setOperand(unsigned index, Value *value) {
  unlink(index);
  operands_[index] = value;
  link(index);
}

void Instruction::addOperand(Value *value) {
  invariant(value, "an operand is not null");
  operands_.push_back(value);
  useSlots_.push_back(0);
  link(operands_.size() - 1);
}

void Instruction::removeOperand(unsigned index) {
  setOperand(index, operands_.back());
  unlink(operands_.size() - 1);
  operands_.pop_back();
  useSlots_.pop_back();
}

void Instruction::setTarget(unsigned index, Block *block) {
  removeEdge(blocks_[index]->edges_, this);
  blocks_[index] = block;
  block->edges_.push_back(this);
}

void Instruction::addTarget(Block *block) {
  blocks_.push_back(block);
  block->edges_.push_back(this);
}

Value *Instruction::incomingFor(const Block *block) const {
  const auto *found = llvm::find(blocks_, block);
  return found == blocks_.end() ? nullptr : operands_[found - blocks_.begin()];
}

void Instruction::addIncoming(Block *block, Value *value) {
  blocks_.push_back(block);
  addOperand(value);
}

void Instruction::removeIncoming(const Block *block) {
  auto *found = llvm::find(blocks_, block);
  if (found == blocks_.end())
    return;
  removeOperand(found - blocks_.begin());
  *found = blocks_.back();
  blocks_.pop_back();
}

Instruction *Instruction::next() const {
  auto after = std::next(const_cast<Instruction *>(this)->getIterator());
  return after == block_->end() ? nullptr : &*after;
}

Instruction *Instruction::previous() const {
  auto self = const_cast<Instruction *>(this)->getIterator();
  return self == block_->begin() ? nullptr : &*--self;
}

void Instruction::moveBefore(Instruction *position) {
  if (position == this)
    return;
  if (block_)
    block_->instructions_.remove(*this);
  block_ = position->block_;
  block_->instructions_.insert(position->getIterator(), *this);
}

void Instruction::moveToEnd(Block *block) {
  if (block_)
    block_->instructions_.remove(*this);
  block_ = block;
  block->instructions_.push_back(*this);
}

void Instruction::erase() {
  for (unsigned index = 0; index < operands_.size(); ++index)
    unlink(index);
  if (isTerminator())
    for (Block *target : blocks_)
      removeEdge(target->edges_, this);
  operands_.clear();
  useSlots_.clear();
  blocks_.clear();
  if (block_)
    block_->instructions_.remove(*this);
  block_ = nullptr;
}

void Instruction::replaceAndErase(Value *replacement) {
  replaceUsesWith(replacement);
  erase();
}

Instruction *Block::terminator() const {
  return !empty() && instructions_.back().isTerminator() ? &instructions_.back() : nullptr;
}

Instruction *Block::firstNonPhi() const {
  for (Instruction &instruction : *this)
    if (!instruction.is(Op::Phi))
      return &instruction;
  return nullptr;
}

llvm::SmallVector<Instruction *> Block::phis() const {
  llvm::SmallVector<Instruction *> phis;
  for (auto at = begin(); at != end() && at->is(Op::Phi); ++at)
    phis.push_back(&*at);
  return phis;
}

llvm::ArrayRef<Block *> Block::successors() const {
  Instruction *last = terminator();
  return last ? last->targets() : llvm::ArrayRef<Block *>();
}

llvm::SmallVector<Block *, 4> Block::predecessors() const {
  llvm::SmallVector<Block *, 4> blocks;
  llvm::SmallPtrSet<Instruction *, 8> seen;
  for (Instruction *edge : edges_)
    if (edge->block() && (edge->targets().size() == 1 || seen.insert(edge).second))
      blocks.push_back(edge->block());
  return blocks;
}

Block *Block::singlePredecessor() const {
  bool isSingle = !edges_.empty() && llvm::all_of(edges_, [&](Instruction *edge) { return edge == edges_.front(); });
  return isSingle ? edges_.front()->block() : nullptr;
}

void Block::renameIncoming(const Block *from, Block *to) {
  for (Instruction *phi : phis())
    for (Block *&block : phi->blocks_)
      if (block == from)
        block = to;
}

Block *Block::splitBefore(Instruction *first) {
  Block *rest = function_->addBlock(this);
  rest->instructions_.splice(rest->end(), instructions_, first->getIterator(), end());
  for (Instruction &instruction : *rest)
    instruction.block_ = rest;
  for (Block *successor : rest->successors())
    successor->renameIncoming(this, rest);
  return rest;
}

void Block::erase() {
  for (Block *successor : successors())
    for (Instruction *phi : successor->phis())
      phi->removeIncoming(this);
  while (!empty())
    instructions_.back().erase();
  function_->blocks_.remove(*this);
  isErased_ = true;
}

Parameter *Function::addParameter(Type type, ParameterAttributes attributes) {
  Parameter &parameter = parameterStorage_.emplace_back(type, valueCount_++, parameters_.size());
  static_cast<ParameterAttributes &>(parameter) = std::move(attributes);
  return parameters_.emplace_back(&parameter);
}

Block *Function::addBlock(Block *after) {
  Block &block = blockStorage_.emplace_back(*this, blockStorage_.size());
  blocks_.insert(after ? std::next(after->getIterator()) : end(), block);
  return &block;
}

Instruction *Function::create(Op op, Type type, llvm::ArrayRef<Value *> operands) {
  Instruction &instruction = *new (instructionStorage_.Allocate()) Instruction(op, type, valueCount_++);
  createdOps_.set(size_t(op));
  for (Value *operand : operands)
    instruction.addOperand(operand);
  return &instruction;
}

std::vector<Block *> reversePostOrder(const Function &function, llvm::function_ref<void(Block *, Block *)> onEdge) {
  std::vector<Block *> order;
  if (function.isDeclaration())
    return order;
  // Successors are visited last to first, so that the order follows the source: then before else.
  std::vector<bool> seen(function.blockCount());
  std::vector<std::pair<Block *, llvm::ArrayRef<Block *>>> path;
  auto enter = [&](Block *block) {
    seen[block->id()] = true;
    path.emplace_back(block, block->successors());
  };
  enter(function.entry());
  while (!path.empty()) {
    auto &[block, waiting] = path.back();
    if (waiting.empty()) {
      order.push_back(block);
      path.pop_back();
      continue;
    }
    Block *successor = waiting.back();
    waiting = waiting.drop_back();
    if (onEdge)
      onEdge(block, successor);
    if (!seen[successor->id()])
      enter(successor);
  }
  std::reverse(order.begin(), order.end());
  return order;
}

} // namespace krn::ir
