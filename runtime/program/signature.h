// A kernel's parameters as the library shows them, from its IR or from its SPIR-V.
#pragma once

#include <krn/program.h>

#include <llvm/ADT/StringRef.h>

#include <optional>

namespace krn::ir {
class Function;
}
namespace krn::codegen {
struct KernelDescription;
}

namespace krn::runtime {

KernelInfo signatureOf(const ir::Function &kernel);
/// Leaves out the hidden parameter of a kernel that can fail.
KernelInfo signatureOf(const codegen::KernelDescription &kernel);

/// The scalar or vector type of that name in OpenCL C, if it is one.
std::optional<ElementType> numberType(llvm::StringRef name);
/// As in OpenCL C: `uint`, `float4`. A struct is described by its size.
std::string typeName(ElementType type);

bool isInteger(Scalar scalar);
bool isSigned(Scalar scalar);
/// Whether the two are the same or, when the sign is not known, differ only in that.
bool matches(Scalar given, const ParameterInfo &parameter);

/// How messages refer to it: `kernel 'scale', parameter 1 (float gain)`.
std::string describeParameter(const KernelInfo &kernel, size_t index);

} // namespace krn::runtime
