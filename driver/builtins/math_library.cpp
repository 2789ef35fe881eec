// Finds the `krn.math.*` primitives in SLEEF. Its `finz` functions give the same bits at every width and need FMA;
// its `cinz` functions do the same without.
#include "driver/builtins/math_library.h"

#include "driver/builtins/primitives.h"

#include <dlfcn.h>

extern "C" double Sleef_fabs(double); // <sleef.h> has thousands of declarations, of which this is the one needed.

namespace krn::driver {

namespace {

bool hasFma() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

/// SLEEF's name for the host's vectors of `bits`, or null.
const char *extension(unsigned bits) {
#ifdef __x86_64__
  if (!hasFma())
    return bits == 128 ? "sse2" : nullptr;
  if (bits == 512)
    return __builtin_cpu_supports("avx512f") ? "avx512f" : nullptr;
  return bits == 128 ? "avx2128" : bits == 256 ? "avx2" : nullptr;
#else
  return bits == 128 ? "advsimd" : nullptr;
#endif
}

/// The library that the driver is linked with, whatever its file is called.
void *sleef() {
  static void *const handle = [] {
    Dl_info info{};
    return dladdr(reinterpret_cast<void *>(&Sleef_fabs), &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                                                                : nullptr;
  }();
  return handle;
}

} // namespace

std::optional<std::string> mathSymbol(std::string_view primitive, unsigned lanes) {
  bool isDouble = primitive.ends_with(".f64");
  const char *host = lanes > 1 ? extension(lanes * (isDouble ? 64 : 32)) : hasFma() ? "purecfma" : "purec";
  if (!host || !primitive.starts_with(primitive::MathPrefix))
    return std::nullopt;
  primitive.remove_prefix(primitive::MathPrefix.size());
  std::string function(primitive.substr(0, primitive.find('.')));
  std::string symbol = std::string("Sleef_") + (hasFma() ? "finz_" : "cinz_") + function + (isDouble ? "d" : "f") +
                       std::to_string(lanes) + "_u10" + host;
  return mathAddress(symbol) ? std::optional(symbol) : std::nullopt;
}

void *mathAddress(std::string_view symbol) {
  return symbol.starts_with("Sleef_") ? dlsym(sleef(), std::string(symbol).c_str()) : nullptr;
}

} // namespace krn::driver
