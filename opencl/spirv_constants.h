// The values that a program gives to the specialisation constants of its SPIR-V.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace krn::opencl {

/// In the host's byte order.
std::vector<uint32_t> wordsOf(const std::string &spirv);

/// Each function takes the same valid module.
class SpirvConstants {
public:
  /// Takes the last three arguments of clSetProgramSpecializationConstant.
  void set(const std::string &spirv, uint32_t id, size_t size, const void *value);
  /// The module with those values as its defaults.
  std::string apply(const std::string &spirv) const;

private:
  std::map<size_t, uint32_t> patches_; ///< New words, by position.
};

} // namespace krn::opencl
