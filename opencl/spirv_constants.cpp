// A constant's default is part of the instruction that defines it, so setting one rewrites a word or two.
#include "opencl/spirv_constants.h"

#include "opencl/failure.h"

#include <spirv/unified1/spirv.hpp>

#include <cstring>
#include <set>

namespace krn::opencl {

std::vector<uint32_t> wordsOf(const std::string &spirv) {
  std::vector<uint32_t> words(spirv.size() / sizeof(uint32_t));
  std::memcpy(words.data(), spirv.data(), words.size() * sizeof(uint32_t));
  if (words.front() != spv::MagicNumber)
    for (uint32_t &word : words)
      word = __builtin_bswap32(word);
  return words;
}

void SpirvConstants::set(const std::string &spirv, uint32_t id, size_t size, const void *value) {
  constexpr size_t HeaderWords = 5;
  const std::vector<uint32_t> words = wordsOf(spirv);
  std::set<uint32_t> targets;
  std::map<uint32_t, size_t> bytesOfType;
  for (size_t at = HeaderWords; at < words.size(); at += words[at] >> spv::WordCountShift) {
    const uint32_t *word = &words[at], op = word[0] & spv::OpCodeMask;
    const bool isBool = op == spv::OpSpecConstantTrue || op == spv::OpSpecConstantFalse;
    if (op == spv::OpDecorate && word[2] == spv::DecorationSpecId && word[3] == id)
      targets.insert(word[1]);
    if (op == spv::OpTypeInt || op == spv::OpTypeFloat)
      bytesOfType[word[1]] = word[2] / 8;
    if (!(isBool || op == spv::OpSpecConstant) || !targets.contains(word[2]))
      continue;

    uint64_t bits = 0;
    require(value && size == (isBool ? 1 : bytesOfType[word[1]]) && size <= sizeof bits, CL_INVALID_VALUE);
    std::memcpy(&bits, value, size);
    if (isBool)
      patches_[at] = (word[0] - op) | (bits ? spv::OpSpecConstantTrue : spv::OpSpecConstantFalse);
    else
      patches_[at + 3] = bits;
    if (size == sizeof bits)
      patches_[at + 4] = bits >> 32;
  }
  require(!targets.empty(), CL_INVALID_SPEC_ID);
}

std::string SpirvConstants::apply(const std::string &spirv) const {
  std::vector<uint32_t> words = wordsOf(spirv);
  for (auto [at, word] : patches_)
    words[at] = word;
  return {reinterpret_cast<const char *>(words.data()), spirv.size()};
}

} // namespace krn::opencl
