// Merges the accesses that one work-item makes of neighbouring elements, so that the widener moves them together and
// transposes them in registers.
//
//   r = p[3*i]; g = p[3*i+1]; b = p[3*i+2];      becomes      (r, g, b) = vload3(i, p);
#include "driver/cpu/vectoriser/normalise.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/shapes.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>

#include <map>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

constexpr size_t MostElements = 4, MostOpenGroups = 32;

/// An address as a sum of scaled values and a constant.
struct Sum {
  enum Extension : uint8_t { None, Signed, Unsigned };
  std::map<std::pair<const Value *, Extension>, uint64_t>
      terms; ///< Only ever compared, so their order is of no account.
  uint64_t constant = 0;

  void add(const Value *value, uint64_t scale, Extension extension, unsigned depth) {
    auto numberIn = [&](const ConstantInt *number) {
      return extension == Unsigned ? number->getZExtValue() : number->getSExtValue();
    };
    if (const auto *number = dyn_cast<ConstantInt>(value); number && number->getBitWidth() <= 64) {
      constant += scale * numberIn(number);
      return;
    }
    const auto *operation = dyn_cast<Instruction>(value);
    if (operation && depth < 12 && (extension == None || Shapes::distributes(value, extension == Signed))) {
      auto addOperand = [&](unsigned index, uint64_t factor, Extension how) {
        add(operation->getOperand(index), scale * factor, how, depth + 1);
      };
      const auto *number = isa<BinaryOperator>(value) ? dyn_cast<ConstantInt>(operation->getOperand(1)) : nullptr;
      const unsigned opcode = operation->getOpcode();
      if (opcode == Instruction::SExt || opcode == Instruction::ZExt)
        return addOperand(0, 1, opcode == Instruction::SExt ? Signed : Unsigned);
      if (opcode == Instruction::Mul && number)
        return addOperand(0, numberIn(number), extension);
      if (opcode == Instruction::Shl && number && number->getZExtValue() < 31)
        return addOperand(0, 1 << number->getZExtValue(), extension);
      if (opcode == Instruction::Add || (opcode == Instruction::GetElementPtr && operation->getNumOperands() == 2)) {
        addOperand(0, 1, extension);
        if (opcode == Instruction::Add)
          return addOperand(1, 1, extension);
        return addOperand(1, scaleOf(*operation), operation->getOperand(1)->getType()->isIntegerTy(64) ? None : Signed);
      }
    }
    terms[{value, extension}] += scale;
  }
};

/// Loads, or stores, of one type whose addresses differ by constants, with nothing between them that interferes.
struct Group {
  Sum address;
  Type *type;
  const Value *object;
  bool isStore;
  size_t room; ///< How many elements lie between one lane's address and the next's.
  std::map<int64_t, Instruction *> members;
};

void merge(ArrayRef<Instruction *> run, int64_t elementBytes) {
  const bool isStore = isa<StoreInst>(run[0]);
  const auto *anchor = std::min_element(run.begin(), run.end(), [&](const Instruction *left, const Instruction *right) {
    return isStore ? right->comesBefore(left) : left->comesBefore(right);
  });
  IRBuilder<> builder(*anchor);
  Value *address = getLoadStorePointerOperand(*anchor);
  if (anchor != run.begin())
    address = builder.CreateConstGEP1_64(builder.getInt8Ty(), address, (run.begin() - anchor) * elementBytes);
  auto *type = FixedVectorType::get(getLoadStoreType(run[0]), run.size());
  const Align align = getLoadStoreAlignment(run[0]);

  Value *vector =
      isStore ? static_cast<Value *>(PoisonValue::get(type)) : builder.CreateAlignedLoad(type, address, align);
  for (unsigned index = 0; index < run.size(); ++index) {
    if (isStore)
      vector = builder.CreateInsertElement(vector, run[index]->getOperand(0), index);
    else
      run[index]->replaceAllUsesWith(builder.CreateExtractElement(vector, index));
  }
  if (isStore)
    builder.CreateAlignedStore(vector, address, align);
  for (Instruction *access : run)
    access->eraseFromParent();
}

void mergeRuns(const Group &group) {
  const int64_t bytes = group.type->getScalarSizeInBits() / 8;
  SmallVector<Instruction *> run;
  for (auto [offset, access] : group.members) {
    run.push_back(access);
    if (run.size() < std::min(group.room, MostElements) && group.members.contains(offset + bytes))
      continue;
    if (run.size() > 1)
      merge(run, bytes);
    run.clear();
  }
}

/// The group of `access` alone, if it could be merged with others.
std::optional<Group> groupOf(Instruction &access, const Shapes &shapes) {
  Value *pointer = getLoadStorePointerOperand(&access);
  if (!pointer || access.isVolatile() || access.isAtomic())
    return std::nullopt;
  Type *type = getLoadStoreType(&access);
  const unsigned bits = type->getScalarSizeInBits();
  if (type->isVectorTy() || bits < 8 || !isPowerOf2_32(bits))
    return std::nullopt;
  const Shape shape = shapes.of(pointer);
  const size_t room = shape.hasStride() ? std::abs(shape.stride) / (bits / 8) : MostElements;
  Group group{{}, type, getUnderlyingObject(pointer), isa<StoreInst>(access), room};
  if (room < 2 || isa<AllocaInst>(group.object))
    return std::nullopt;
  group.address.add(pointer, 1, Sum::None, 0);
  group.members[static_cast<int64_t>(group.address.constant)] = &access;
  return group;
}

bool interferes(const Instruction &instruction, const Group &group) {
  if (!instruction.mayWriteToMemory() && !(group.isStore && instruction.mayReadFromMemory()))
    return false;
  const Value *pointer = getLoadStorePointerOperand(&instruction);
  if (!pointer || instruction.isAtomic())
    return true;
  const Value *object = getUnderlyingObject(pointer);
  auto isWhole = [](const Value *value) { return isIdentifiedObject(value) || isa<Argument>(value); };
  const bool areApart = isWhole(object) && isWhole(group.object) && object != group.object &&
                        (isIdentifiedFunctionLocal(object) || isIdentifiedFunctionLocal(group.object));
  return !areApart;
}

/// Whether `single`'s access is now a member of `group`.
bool join(Group &group, const Group &single) {
  const auto [offset, access] = *single.members.begin();
  return group.type == single.type && group.isStore == single.isStore && group.address.terms == single.address.terms &&
         (single.address.constant - group.address.constant) % (group.type->getScalarSizeInBits() / 8) == 0 &&
         group.members.emplace(offset, access).second;
}

} // namespace

void mergeAccesses(Function &kernel, const Shapes &shapes) {
  std::vector<Group> closed;
  for (BasicBlock &block : kernel) {
    std::vector<Group> open;
    for (Instruction &instruction : block) {
      if (!instruction.mayReadOrWriteMemory())
        continue;
      std::optional<Group> single = groupOf(instruction, shapes);
      std::vector<Group> stillOpen;
      for (Group &group : open) {
        const bool hasJoined = single && join(group, *single);
        if (hasJoined)
          single.reset();
        const bool isClosed = !hasJoined && (interferes(instruction, group) || open.size() > MostOpenGroups);
        (isClosed ? closed : stillOpen).push_back(std::move(group));
      }
      open = std::move(stillOpen);
      if (single)
        open.push_back(std::move(*single));
    }
    std::ranges::move(open, std::back_inserter(closed));
  }
  for (const Group &group : closed)
    mergeRuns(group);
}

} // namespace krn::driver::cpu
