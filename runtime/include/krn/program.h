// Compiled programs and their kernels. They belong to no device: native code is made for a device at the first launch.
#pragma once

#include <krn/api.h>
#include <krn/device.h>
#include <krn/image.h>
#include <krn/range.h>
#include <krn/types.h>

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace krn {

/// When a kernel is compiled anew for the sizes and arguments of a launch.
enum class Specialise {
  Default, ///< As the variable KRN_SPECIALISE says (`off`, `auto` or `always`), else Auto.
  Off,
  Auto,        ///< A long launch at once, and a short one once it has come often enough to pay for that.
  EveryLaunch, ///< At once however short, and with no cap on the number of variants; for testing.
};

struct CompileOptions {
  std::vector<std::string> defines; ///< `NAME`, `NAME=VALUE` or `NAME(x)=VALUE`.
  std::vector<std::string> includeFolders;
  std::map<std::string, std::string> headers; ///< Held in memory, by the name that #include gives.
  std::string flags;                          ///< OpenCL's build options, such as `-cl-fast-relaxed-math -Werror`.
  std::string name = "<source>";              ///< What messages call source that came as a string.
  bool check = false; ///< Turns accesses out of bounds and integer divisions by zero into a KernelFault.
  Specialise specialise = Specialise::Default;
  /// The device whose types and extensions the source sees; by default, one that has them all. A launch on a device
  /// that differs in these compiles the source again.
  std::optional<Device> device;
};

struct ParameterInfo {
  enum class Kind { Value, GlobalPointer, ConstantPointer, LocalPointer, Image, Sampler };
  std::string name;     ///< Empty in SPIR-V that has no names.
  std::string typeName; ///< As in OpenCL C, without qualifiers: `uint`, `float4*`, `image2d_t`.
  Kind kind = Kind::Value;
  ElementType type;                          ///< Of the value, or of what the pointer points to.
  ImageShape imageShape = ImageShape::Plane; ///< For an image.
  bool isReadOnly = false;                   ///< A pointer to const or constant memory, or a read_only image.
  bool isSignKnown = true;                   ///< Not in SPIR-V from producers that drop the names of types.
  /// As declared. `restrict` is the pointer's own, and the others are of what it points to.
  bool isRestrict = false, isVolatile = false;
  bool isWriteOnly = false;     ///< A write_only image.
  std::string declaredTypeName; ///< As `typeName`, but with the typedef or the `struct` that the source has.
};

/// Only the library makes one, and later releases may add members at the end.
struct KernelInfo {
  std::string name;
  std::vector<ParameterInfo> parameters;
  Size requiredGroupSize;
  unsigned requiredSubGroupSize = 0; ///< 0 if it requires none.
  std::string attributes;            ///< Those that OpenCL defines for kernels, with spaces between.
  /// Whether the group size need not divide the global size, as in OpenCL C 2.0 and later.
  bool allowsNonUniformGroups = false;
};

class KRN_API Kernel {
public:
  const KernelInfo &info() const;
  /// For each variant compiled so far: what was specialised, coarsened and vectorised, and what stood in the way.
  std::string explain() const;
  /// Whether the kernel may read, or change, what a pointer or an image refers to.
  bool mayRead(size_t parameter) const;
  bool mayWrite(size_t parameter) const;
  /// Whether that launch is sure to take a CPU no more than a millisecond or so, whatever its arguments.
  bool isBrief(const Range &range) const;

private:
  friend runtime::Access;
  explicit Kernel(std::shared_ptr<runtime::KernelState> state) : state_(std::move(state)) {}
  std::shared_ptr<runtime::KernelState> state_;
};

class KRN_API Program {
public:
  /// These look in the cache first, and throw CompileError.
  static Program compile(std::string_view source, const CompileOptions &options = {});
  /// The file holds source text, SPIR-V or anything else that krnc writes; `-` is standard input.
  static Program compileFile(const std::string &path, const CompileOptions &options = {});
  /// OpenCL-flavour SPIR-V from any producer. It runs as it is, without specialisation.
  static Program fromSpirv(std::span<const uint32_t> words);

  Kernel kernel(std::string_view name) const;
  std::vector<Kernel> kernels() const;
  /// As a compiler prints them; empty when there are none.
  const std::string &warnings() const;
  /// The whole program, not specialised.
  std::vector<uint32_t> spirv() const;

private:
  friend runtime::Access;
  explicit Program(std::shared_ptr<runtime::ProgramState> state) : state_(std::move(state)) {}
  std::shared_ptr<runtime::ProgramState> state_;
};

} // namespace krn
