// Damages SPIR-V modules. Most kinds keep the instructions well formed, so as to get past the parser.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

class Damage {
public:
  using Words = std::vector<uint32_t>;

  Damage(const Words &module, uint64_t seed) : random_(seed), header_(module.begin(), module.begin() + 5) {
    for (auto word = module.begin() + 5; word != module.end(); word += *word >> 16)
      instructions_.emplace_back(word, word + (*word >> 16));
  }

  Words run() {
    do
      damageInstruction(below(instructions_.size()));
    while (below(4) == 0);
    Words module = header_;
    for (Words &instruction : instructions_) {
      instruction[0] = instruction.size() << 16 | (instruction[0] & 0xFFFF);
      module.insert(module.end(), instruction.begin(), instruction.end());
    }
    if (below(30) == 0)
      module[below(module.size())] ^= 1U << below(32);
    if (below(50) == 0)
      module.resize(1 + below(module.size()));
    return module;
  }

private:
  size_t below(size_t limit) { return random_() % limit; }

  /// Another instruction, with the same opcode or length if one turns up.
  const Words &similarTo(const Words &instruction) {
    const uint32_t mask = below(2) ? 0xFFFF : 0xFFFF0000;
    const Words *other = &instruction;
    for (int tries = 0; tries < 30 && (other == &instruction || ((*other)[0] ^ instruction[0]) & mask); ++tries)
      other = &instructions_[below(instructions_.size())];
    return *other;
  }

  void damageInstruction(size_t index) {
    static constexpr uint32_t Extremes[] = {0, 1, 3, 5, 64, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF};
    Words &instruction = instructions_[index];
    const Words other = similarTo(instruction);
    const size_t operand = instruction.size() > 1 ? 1 + below(instruction.size() - 1) : 0;
    switch (below(13)) {
    case 0: instruction[operand] = 1 + below(header_[3]); break;
    case 1: instruction[operand] += below(7) - 3; break;
    case 2: instruction[operand] = below(16); break;
    case 3: instruction[operand] = Extremes[below(std::size(Extremes))]; break;
    case 4: instruction[operand] ^= 1U << below(32); break;
    case 5: instruction[operand] = other[std::min(operand, other.size() - 1)]; break;
    case 6: std::swap(instruction[operand], instruction.back()); break;
    case 7: instruction[0] += below(9) - 4; break;
    case 8: instruction[0] = below(2) ? other[0] : below(404); break;
    case 9: instruction.resize(below(2) ? instruction.size() + 1 : std::max<size_t>(operand, 1), other.back()); break;
    case 10: instructions_.erase(instructions_.begin() + index); break;
    case 11: std::swap(instruction, instructions_[std::min(index + 1 + below(8), instructions_.size() - 1)]); break;
    default: insertVariant(index, other);
    }
  }

  /// With a new result and one other operand. Nothing uses it, so little is checked of it.
  void insertVariant(size_t index, const Words &other) {
    Words variant = instructions_[index];
    const bool isType = (variant[0] & 0xFFFF) >= 19 && (variant[0] & 0xFFFF) <= 38;
    if (variant.size() < 3)
      return;
    variant[1 + below(variant.size() - 1)] = below(2) ? other.back() : 1 + below(header_[3]);
    if (below(2))
      variant[0] = below(404);
    variant[isType ? 1 : 2] = header_[3]++;
    instructions_.insert(instructions_.begin() + index + 1, variant);
  }

  std::mt19937_64 random_;
  Words header_;
  std::vector<Words> instructions_;
};
