#include "ir/typing.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace krn::ir {
namespace {

bool fitsLetter(char letter, Type generic, Type type, const Value *value) {
  if (letter == 'd' && constantBits(value).value_or(3) > 2)
    return false;
  if (std::optional<Type> wanted = typeOfLetter(letter, generic))
    return type == *wanted;
  if (letter == 'm')
    return type.isImage();
  return letter == '?' || (type.isPointer() && (letter == 'p' || type.space() != Space::Constant));
}

std::string signatureError(const Instruction &instruction) {
  const OpInfo &info = instruction.info();
  std::string_view letters = info.operands();
  bool isVariadic = letters.ends_with('*');
  letters.remove_suffix(isVariadic);
  size_t count = instruction.operands().size();
  if (count < letters.size() || (count > letters.size() && !isVariadic))
    return "wrong number of operands";

  size_t genericAt = letters.find('T');
  Type generic = genericAt < count ? instruction.operand(genericAt)->type() : instruction.type();
  if (info.signature.find('T') != std::string_view::npos && !isInDomain(generic, info.domain))
    return "not defined on " + generic.str();
  for (size_t index = 0; index < letters.size(); ++index)
    if (Value *operand = instruction.operand(index); !fitsLetter(letters[index], generic, operand->type(), operand))
      return "operand " + std::to_string(index + 1) +
             (letters[index] == 'd' ? " must be i32 0, 1 or 2" : " cannot be " + operand->type().str());
  if (!instruction.type().isValid() || !fitsLetter(info.result(), generic, instruction.type(), &instruction))
    return "the result cannot be " + instruction.type().str();
  return {};
}

bool isValidConversion(Op op, Type from, Type to) {
  if (op == Op::Bitcast)
    return from.isNumber() && to.isNumber() && from.storeSize() == to.storeSize();
  if (op == Op::SpaceCast || op == Op::TrySpaceCast) {
    auto isNamed = [](Type type) { return type.space() != Space::Generic && type.space() != Space::Constant; };
    return from.space() == Space::Generic ? isNamed(to)
                                          : isNamed(from) && to.space() == Space::Generic && op == Op::SpaceCast;
  }
  if (from.lanes() != to.lanes())
    return false;
  switch (op) {
  case Op::Narrow: return from.isInt() && to.isInt() && to.bits() < from.bits();
  case Op::ZExt:
  case Op::SExt: return (from.isInt() || from.isBool()) && to.isInt() && to.bits() > from.bits();
  case Op::FPTrunc: return from.isFloat() && to.isFloat() && to.bits() < from.bits();
  case Op::FPExt: return from.isFloat() && to.isFloat() && to.bits() > from.bits();
  case Op::FPToSI:
  case Op::FPToUI: return from.isFloat() && to.isInt();
  case Op::SIToFP:
  case Op::UIToFP: return from.isInt() && to.isFloat();
  default: return true;
  }
}

bool allAre(llvm::ArrayRef<Value *> values, Type type) {
  return llvm::all_of(values, [&](Value *value) { return value->type() == type; });
}

const char *unless(bool holds, const char *message) { return holds ? "" : message; }

const char *accessError(const Instruction &instruction) {
  if (!llvm::isPowerOf2_32(instruction.align))
    return "the alignment must be a power of two";
  if (instruction.is(Op::Alloca)) {
    Type element = instruction.element;
    if (instruction.type().space() != Space::Private)
      return "the result must be a private pointer";
    return unless(element.isValid() && element.size() && instruction.bytes % element.size() == 0,
                  "the size must be a whole number of elements");
  }
  if (!instruction.is(Op::Load) && instruction.operand(0)->type().space() == Space::Constant)
    return "constant memory cannot be written";
  Type accessed = instruction.is(Op::Store) ? instruction.operand(1)->type() : instruction.type();
  return unless(!accessed.isBool(), "memory holds no bools");
}

const char *atomicError(const Instruction &instruction) {
  bool isStore = instruction.is(Op::AtomicStore);
  Type type = isStore ? instruction.operand(1)->type() : instruction.type();
  MemoryOrder order = instruction.order, senseless = isStore ? MemoryOrder::Acquire : MemoryOrder::Release;
  if ((isStore || instruction.is(Op::AtomicLoad)) && (order == senseless || order == MemoryOrder::AcquireRelease))
    return "a load cannot release, and a store cannot acquire";
  return unless(!type.isVector() && type.bits() >= 32 && instruction.operand(0)->type().space() != Space::Private,
                "an atomic works on a 32- or 64-bit scalar in global or local memory");
}

const char *collectiveError(const Instruction &instruction) {
  if (instruction.is(Op::Ballot))
    return unless(instruction.type() == I32.withLanes(4), "a ballot is i32x4");
  if (instruction.has(NonUniform)) {
    uint64_t cluster = constantBits(instruction.operand(2)).value_or(3);
    if (cluster != 0 && (!llvm::isPowerOf2_64(cluster) || constantBits(instruction.operand(1)) != 0))
      return "only a reduction has clusters, and their size is a constant power of two";
  }
  return unless(!instruction.type().isVector(), "the value must be a scalar");
}

const char *imageError(const Instruction &instruction) {
  bool isWrite = instruction.has(Writes), isSampled = instruction.is(Op::ImageSample);
  Type image = instruction.operand(0)->type(), coordinate = instruction.operand(isSampled ? 2 : 1)->type();
  Type pixel = isWrite ? instruction.operand(2)->type() : instruction.type();
  constexpr unsigned coordinateLanes[] = {1, 2, 1, 2, 4, 4};
  if (image.imageAccess() == (isWrite ? ImageAccess::Read : ImageAccess::Write) ||
      (isSampled && (image.imageShape() == ImageShape::LineBuffer || image.imageAccess() != ImageAccess::Read)))
    return "the image does not allow this access";
  if (coordinate.lanes() != coordinateLanes[unsigned(image.imageShape())] ||
      (coordinate.scalar() != I32 && (!isSampled || coordinate.scalar() != F32)))
    return "the coordinate does not suit the image";
  if (instruction.has(Convergent))
    return unless(image.imageShape() == ImageShape::Plane && pixel.scalar() == I32 && 8 % pixel.lanes() == 0,
                  "a block is 1, 2, 4 or 8 words of a 2D image");
  return unless(pixel.lanes() == 4 && (pixel.scalar() == F32 || pixel.scalar() == F16 || pixel.scalar() == I32),
                "a pixel is f32x4, f16x4 or i32x4");
}

const char *callError(const Instruction &instruction) {
  const Function *callee = instruction.callee;
  auto isSameType = [](Value *argument, Parameter *parameter) { return argument->type() == parameter->type(); };
  llvm::ArrayRef<Value *> arguments = instruction.operands();
  return unless(callee && callee->result == instruction.type() &&
                    std::equal(arguments.begin(), arguments.end(), callee->parameters().begin(),
                               callee->parameters().end(), isSameType),
                "the types differ from the callee's");
}

const char *switchError(const Instruction &instruction) {
  llvm::DenseSet<Value *> seen;
  for (Value *label : instruction.operands().drop_front())
    if (!isa<Constant>(label) || !seen.insert(label).second)
      return "the cases must be distinct constants";
  Type type = instruction.operand(0)->type();
  return unless(!type.isVector() && allAre(instruction.operands(), type),
                "the value and cases must be of one scalar type");
}

const char *returnError(const Instruction &instruction) {
  Type result = instruction.block()->function().result;
  return unless(instruction.operands().size() == !result.isVoid() && allAre(instruction.operands(), result),
                "the value does not have the function's result type");
}

/// The rules that a signature cannot state.
const char *specialError(const Instruction &instruction) {
  Type type = instruction.type();
  llvm::ArrayRef<Value *> operands = instruction.operands();
  Op op = instruction.op();
  if (instruction.has(Conversion))
    return unless(isValidConversion(op, operands[0]->type(), type), "cannot convert between these types");
  if (instruction.has(Atomic))
    return atomicError(instruction);
  if (instruction.has(Geometric))
    return unless(operands[0]->type().lanes() <= 4, "a geometric function takes at most four lanes");
  if (instruction.has(Fences))
    return unless(constantBits(operands[0]).value_or(8) <= 7, "the flags must be a constant up to 7");
  if (instruction.has(Pixel))
    return imageError(instruction);
  if (instruction.has(Convergent) && !instruction.is(Op::Call))
    return collectiveError(instruction);
  if (instruction.has(Product24))
    return unless(type.bits() == 32, "the operands must have 32 bits");
  switch (op) {
  case Op::Select:
    return unless(operands[0]->type() == Bool || operands[0]->type() == Bool.withLanes(type.lanes()),
                  "the condition must be one bool, or one for each lane");
  case Op::Vector:
    return unless(type.isVector() && operands.size() == type.lanes() && allAre(operands, type.scalar()),
                  "there must be one scalar for each lane");
  case Op::Extract:
  case Op::Insert: return unless(operands[0]->type().isVector(), "the first operand must be a vector");
  case Op::Phi: return unless(allAre(operands, type), "every value must have the phi's type");
  case Op::PtrAdd: return unless(type.isPointer(), "the first operand must be a pointer");
  case Op::Alloca:
  case Op::Load:
  case Op::Store:
  case Op::Copy:
  case Op::Clear: return accessError(instruction);
  case Op::StoreHalf:
    return unless((operands[1]->type() == F32 || operands[1]->type() == F64) &&
                      operands[0]->type().space() != Space::Constant,
                  "the value must be f32 or f64, and the memory writable");
  case Op::Printf:
    return unless(
        llvm::all_of(operands, [](Value *value) { return value->type().isNumber() || value->type().isPointer(); }),
        "an argument must be a number or a pointer");
  case Op::Call: return callError(instruction);
  case Op::Switch: return switchError(instruction);
  case Op::Return: return returnError(instruction);
  default: return "";
  }
}

const char *attributeError(const Instruction &instruction) {
  auto isAnyOf = [&](std::initializer_list<Op> ops) { return llvm::is_contained(ops, instruction.op()); };
  bool isStray =
      (instruction.callee && !instruction.is(Op::Call)) ||
      (instruction.noSignedWrap && !isAnyOf({Op::Add, Op::Sub, Op::Mul, Op::Shl})) ||
      (instruction.order != MemoryOrder::Default && !instruction.has(Atomic) && !instruction.is(Op::Fence)) ||
      (instruction.scope != MemoryScope::Default && !instruction.has(Atomic | Fences)) ||
      (instruction.saturate && !isAnyOf({Op::FPToSI, Op::FPToUI})) ||
      (instruction.rounding != Rounding::Default && !isAnyOf({Op::SIToFP, Op::UIToFP, Op::FPTrunc, Op::StoreHalf}));
  return unless(!isStray, "an attribute does not apply to this operation");
}

size_t wantedTargets(const Instruction &instruction) {
  switch (instruction.op()) {
  case Op::Jump: return 1;
  case Op::Branch: return 2;
  case Op::Switch:
  case Op::Phi: return instruction.operands().size();
  default: return 0;
  }
}

} // namespace

std::string typeError(const Instruction &instruction) {
  std::string error = signatureError(instruction);
  if (error.empty())
    error = specialError(instruction);
  if (error.empty())
    error = attributeError(instruction);
  if (error.empty() && instruction.targets().size() != wantedTargets(instruction))
    error = "wrong number of blocks";
  return error;
}

} // namespace krn::ir
