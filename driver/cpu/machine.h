// The processor that code is made for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace krn::driver::cpu {

constexpr int64_t LineBytes = 64; ///< Of the caches.

struct Machine {
  std::string triple, cpu, features;
  bool isX86 = false;
  unsigned lanes = 4;             ///< The 32-bit values in a vector register.
  unsigned registers = 16;        ///< Vector registers.
  bool hasMaskRegisters = false;  ///< If so, any access can be masked at no cost, gathered and scattered.
  bool hasMaskedAccess = false;   ///< Of 32- and 64-bit elements at least.
  bool hasFastGather = false;     ///< Of words at least, by indices that are words.
  bool hasPermutation = false;    ///< Of eight words, by a vector of indices.
  bool hasByteDotProduct = false; ///< VNNI, for its widest registers.
  std::optional<unsigned> forcedWidth;
  bool forcesDrafts = false, keepsCalls = false;

  /// This processor, as far as the variables in docs/cpu.md do not say otherwise.
  static Machine host();

  /// Equal for machines that get the same code.
  std::string key() const;
};

} // namespace krn::driver::cpu
