// What the driver knows of a kernel before any back end compiles it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace krn::driver {

using Size3 = std::array<uint32_t, 3>;

/// LLVM's address spaces, as the translator numbers them.
enum AddressSpace : unsigned { PrivateSpace, GlobalSpace, ConstantSpace, LocalSpace, GenericSpace };

inline constexpr uint32_t MaxArgumentBytes = 4096, MaxAlignment = 65536;
/// The local memory that work-group functions take: 8 bytes for each sub-group of 8 in a GPU's largest group.
inline constexpr uint64_t GroupScratchBytes = 1024;
/// The sizes of sub-group that a kernel may require, on every device.
inline constexpr std::array<uint32_t, 3> SubGroupSizes{8, 16, 32};

/// A parameter, and its place in the block of bytes that holds a launch's arguments.
struct ParameterInfo {
  enum class Kind : uint8_t {
    Value,   ///< A scalar, a vector or a struct (`byval`), as its bytes.
    Pointer, ///< A global or constant address, in 8 bytes.
    Local,   ///< The offset of its array in the launch's local memory, in 8 bytes: a multiple of 128.
    Image,   ///< The address of an ImageDescriptor that the device can read, in 8 bytes.
    Sampler, ///< Its SamplerBits, in 8 bytes.
  };
  Kind kind = Kind::Value;
  uint32_t offset = 0, size = 0, align = 1;
};

struct KernelInfo {
  std::string name;
  std::vector<ParameterInfo> parameters;
  uint32_t argumentBytes = 0;
  std::optional<Size3> requiredGroupSize;
  uint64_t localBytes = 0; ///< Of its local variables; those of a launch's arguments come on top.
  bool usesPrintf = false;
  bool usesVariables = false;        ///< Those that the program's kernels share.
  uint32_t requiredSubGroupSize = 0; ///< 0 if it asks for none, or cannot tell the difference.
  // From support/driver_hints.h. A native binary does not keep them.
  bool hasLongRows = false, hasEdgesApart = false, hasBands = false, isDraft = false, flushesDenormals = false;
  uint32_t hintedWidth = 0, hintedRegisters = 0;
};

} // namespace krn::driver
