// What a device offers to a program. It decides the predefined macros, the types and the builtins.
#pragma once

#include <bitset>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace krn::frontend {

/// An extension such as `cl_khr_fp64`, or an optional feature of OpenCL C 3.0 such as `__opencl_c_images`. Its name is
/// also its macro.
struct Extension {
  std::string_view name;
  std::string_view needs{}; ///< A device that lacks that one lacks this one too.
  unsigned since = 100;     ///< The first language version in which a program can see it.
  std::string_view alsoNeeds{};
  unsigned major = 1; ///< Of its own version, as OpenCL's queries report it.

  bool isFeature() const { return name.starts_with("__opencl_c_"); }
};

/// Everything that the compiler supports.
std::span<const Extension> allExtensions();
/// Null for an unknown name.
const Extension *findExtension(std::string_view name);

/// Starts with everything that the compiler supports.
class Device {
public:
  bool has(std::string_view extension) const;
  /// Also removes what needs it. An unknown name changes nothing.
  void remove(std::string_view extension);
  /// Also adds what it needs.
  void add(std::string_view extension);

  /// Text that differs between devices that may compile a program differently, for the key of a cache.
  std::string key() const;
  bool operator==(const Device &) const = default;

  std::vector<unsigned> subGroupSizes{8, 16, 32}; ///< Those that a kernel may require.

private:
  std::bitset<64> lacks_; ///< By position in allExtensions().
};

} // namespace krn::frontend
