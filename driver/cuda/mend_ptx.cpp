// Corrects single instructions in the PTX text. The IR cannot prevent them, since instruction selection makes the same
// patterns out of many others. test/driver/cuda/mend.krn exposes each fault.
#include "driver/cuda/ptx.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

namespace krn::driver::cuda {
namespace {

using llvm::formatv;
using llvm::StringRef;
using Operands = llvm::SmallVector<StringRef, 4>;

/// LLVM 15 selects `(long)x << 31` as a widening multiplication. The factor does not fit its signed operand, so the
/// product has the wrong sign. No other has this factor: one by a negated power of two becomes a shift and a negation.
std::string mendWideProduct(const Operands &operands) {
  if (operands[2] != "-2147483648")
    return {};
  return formatv("cvt.s64.s32 {0}, {1}; shl.b64 {0}, {0}, 31;", operands[0], operands[1]);
}

/// LLVM 15 selects an arithmetic shift and a mask as an unsigned bit field, even where the mask keeps copies of the
/// sign. No other field runs off the end of its register: after a logical shift, such a mask is dropped.
std::string mendBitField(const Operands &operands, unsigned bits) {
  unsigned start = 0, length = 0;
  if (operands[2].getAsInteger(10, start) || operands[3].getAsInteger(10, length) || start + length <= bits)
    return {};
  return formatv("shr.s{0} {1}, {2}, {3}; bfe.u{0} {1}, {1}, 0, {4};", bits, operands[0], operands[1], start, length);
}

/// The instructions that the assembler of CUDA 13.0 gets wrong, and others that do the same. {0} is the result.
constexpr std::pair<StringRef, const char *> Detours[] = {
    // It negates a short in 32 bits and leaves it so, which turns -32768 into 32768.
    {"neg.s16", "mul.lo.s16 {0}, {1}, -1;"},
    // It may shift first in `(-x >> n) + y`, and it loses the negation in `max(max(-x, y), z)`.
    {"neg.s32", "not.b32 {0}, {1}; add.s32 {0}, {0}, 1;"},
    // It takes the result to be positive, also for the least number.
    {"abs.s16", ".reg .b16 %sign; shr.s16 %sign, {1}, 15; xor.b16 {0}, {1}, %sign; sub.s16 {0}, {0}, %sign;"},
    {"abs.s32", ".reg .b32 %sign; shr.s32 %sign, {1}, 31; xor.b32 {0}, {1}, %sign; sub.s32 {0}, {0}, %sign;"},
    {"abs.s64", ".reg .b64 %sign; shr.s64 %sign, {1}, 63; xor.b64 {0}, {1}, %sign; sub.s64 {0}, {0}, %sign;"},
    // On Hopper it merges these with a comparison of the result, and gets that wrong.
    {"min.s16", ".reg .pred %keep; setp.lt.s16 %keep, {1}, {2}; selp.b16 {0}, {1}, {2}, %keep;"},
    {"min.u16", ".reg .pred %keep; setp.lt.u16 %keep, {1}, {2}; selp.b16 {0}, {1}, {2}, %keep;"},
    {"max.s16", ".reg .pred %keep; setp.gt.s16 %keep, {1}, {2}; selp.b16 {0}, {1}, {2}, %keep;"},
    {"max.u16", ".reg .pred %keep; setp.gt.u16 %keep, {1}, {2}; selp.b16 {0}, {1}, {2}, %keep;"},
};

/// What replaces the instruction, or nothing.
std::string mend(StringRef instruction) {
  const auto [opcode, rest] = llvm::getToken(instruction);
  auto split = [text = rest] {
    Operands operands;
    llvm::SplitString(text, operands, ",; \t");
    return operands;
  };
  if (opcode == "mul.wide.s32")
    return mendWideProduct(split());
  if (opcode == "bfe.u32" || opcode == "bfe.u64")
    return mendBitField(split(), opcode == "bfe.u32" ? 32 : 64);
  for (const auto &[faulty, detour] : Detours)
    if (opcode == faulty) {
      const Operands operands = split();
      return formatv(detour, operands[0], operands[1], operands.back());
    }
  return {};
}

} // namespace

std::string mendPtx(std::string_view ptx) {
  std::string result;
  for (StringRef rest = ptx, line; !rest.empty(); result += '\n') {
    std::tie(line, rest) = rest.split('\n');
    const std::string mended = mend(line);
    result += mended.empty() ? line.str() : "\t{ " + mended + " }";
  }
  return result;
}

} // namespace krn::driver::cuda
