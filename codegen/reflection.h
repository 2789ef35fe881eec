// What a SPIR-V module from any producer says about its kernels.
#pragma once

#include "codegen/codegen.h"

namespace krn::codegen {

struct ParameterDescription {
  enum class Kind : uint8_t { Value, Struct, Pointer, Image, Sampler };
  Kind kind = Kind::Value;
  std::string name; ///< Empty when the module has no names.
  /// As in OpenCL C: `uint`, `float4*`. Where the module does not record it, this is worked out from the SPIR-V type,
  /// in which integers have no sign, and `isTypeNameExact` is false.
  std::string typeName;
  bool isTypeNameExact = false;
  bool isConst = false;
  ir::Type type;             ///< The parameter's own; void for a struct.
  ir::Type pointee;          ///< For a pointer to a scalar or a vector; else void.
  uint64_t bytes = 0;        ///< What the host passes.
  uint64_t pointeeBytes = 0; ///< For a pointer; 0 when unknown.
};

struct KernelDescription {
  std::string name;
  std::vector<ParameterDescription> parameters; ///< With the fault record of ir/fault.h last, if it has one.
  std::optional<ir::Size3> requiredGroupSize;
  uint64_t localBytes = 0; ///< Of its local variables.
  bool usesWorkDim = false;
};

struct ModuleDescription {
  unsigned minorVersion = 0, addressBits = 64;
  std::vector<std::string> capabilities, extensions;
  std::vector<KernelDescription> kernels;
};

/// The module must be valid.
ModuleDescription describe(const Words &words);

/// A copy of a valid module in which `get_work_dim` gives `dimensions`, which no Level Zero launch can say.
Words withWorkDim(const Words &words, unsigned dimensions);

} // namespace krn::codegen
