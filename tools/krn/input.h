// One ARG of `krn run`, read as its parameter requires.
#pragma once

#include "array.h"

#include <krn/program.h>

#include <optional>

namespace krn::tool {

struct Input {
  Array array; ///< A value, or the first contents of a buffer or an image.
  uint64_t localBytes = 0;
  Sampler sampler;
  ImageFormat format;
  Size imageSize;
};

/// One for each parameter, from words that are in order or start with `name=`.
std::vector<Input> parseInputs(const Kernel &kernel, const std::vector<std::string> &words);

/// `key` is a parameter's name, or its index.
size_t findParameter(const KernelInfo &kernel, llvm::StringRef key);

/// `@file.npy`.
Array readArray(llvm::StringRef word);
/// Sets the elements of `array` from `1,2,3`, which must give them all. With three lanes, each fourth is left out.
void parseValues(Array &array, llvm::StringRef list, unsigned lanes = 1);

/// How a kernel reads or writes an image. With floats, an array of 8- or 16-bit integers becomes a normalised image.
enum class PixelUse : uint8_t { Integers, Floats };
Input parseImage(llvm::StringRef word, ImageShape shape, PixelUse use);
Sampler parseSampler(llvm::StringRef word);

/// The forms of an ARG, for --help.
extern const char *const InputHelp;

} // namespace krn::tool
