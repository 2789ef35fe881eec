// Small pieces of text that several subcommands print or read.
#pragma once

#include <krn/device.h>
#include <krn/range.h>

#include <llvm/ADT/StringRef.h>

#include <string>

namespace krn::tool {

/// `cpu`, `gpu` or `other`.
const char *typeName(DeviceType type);

/// `48 KiB`, `1.5 GiB`.
std::string describeBytes(uint64_t bytes);

/// `X[,Y[,Z]]`, or with `x` for the commas. No text gives no size. `what` is for the error.
Size parseSize(llvm::StringRef text, const std::string &what);
uint64_t parseCount(llvm::StringRef text, const std::string &what);

} // namespace krn::tool
