#include "support/variables.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MathExtras.h>

#include <cmath>
#include <cstdlib>

namespace krn::variables {
namespace {

bool isOneOf(const char *name, llvm::StringRef words) {
  return llvm::is_contained(llvm::split(words, ' '), word(name));
}

bool isFlag(const char *name) { return flag(name).has_value(); }
bool isNumber(const char *name) { return number(name).has_value(); }
bool isBetween(const char *name, uint64_t least, uint64_t most) {
  return isNumber(name) && number(name) >= least && number(name) <= most;
}

struct Rule {
  const char *name, *expected;
  bool (*holds)(const char *name);
};

/// Those that are not here can be any text.
constexpr Rule Rules[] = {
    {"KRN_CACHE_LIMIT", "a size such as 500M or 2GB", isNumber},
    {"KRN_CPU_AS_GPU", "on or off", isFlag},
    {"KRN_CPU_CACHE", "a size such as 32M", isNumber},
    {"KRN_CPU_CALLS", "on or off", isFlag},
    {"KRN_CPU_DRAFT", "on or off", isFlag},
    {"KRN_CPU_TARGET", "sse2, sse4, avx2, avx512 or neon",
     [](const char *name) { return isOneOf(name, "sse2 sse4 avx2 avx512 neon"); }},
    {"KRN_CPU_THREADS", "a number from 1 to 4096", [](const char *name) { return isBetween(name, 1, 4096); }},
    {"KRN_CPU_WIDTH", "a power of two up to 64",
     [](const char *name) { return isBetween(name, 1, 64) && llvm::isPowerOf2_64(*number(name)); }},
    {"KRN_CHECK", "on or off", isFlag},
    {"KRN_DRIVER_DEBUG", "on or off", isFlag},
    {"KRN_DRIVER_DEVICE", "cpu or gpu", [](const char *name) { return isOneOf(name, "cpu gpu"); }},
    {"KRN_SPECIALISE", "off, auto or always",
     [](const char *name) { return isFlag(name) || isOneOf(name, "auto always"); }},
    {"KRN_VERIFY", "on or off", isFlag},
};

} // namespace

std::string text(const char *name) {
  const char *value = secure_getenv(name); // some name files to write, which a setuid program's caller must not choose
  return value ? value : "";
}

std::string word(const char *name) { return llvm::StringRef(text(name)).trim().lower(); }

std::optional<bool> flag(const char *name) {
  if (isOneOf(name, "1 on yes true"))
    return true;
  return isOneOf(name, "0 off no false none") ? std::optional(false) : std::nullopt;
}

std::optional<uint64_t> number(const char *name) {
  const std::string value = word(name);
  llvm::StringRef digits = llvm::StringRef(value).take_while([](char c) { return llvm::isDigit(c) || c == '.'; });
  llvm::StringRef unit = llvm::StringRef(value).drop_front(digits.size()).ltrim();
  int shift = 0;
  if (size_t prefix = llvm::StringRef("kmgt").find_first_of(unit.take_front()); prefix != llvm::StringRef::npos) {
    shift = 10 * int(prefix + 1);
    unit = unit.drop_front(unit.drop_front() == "ib" ? 2 : 1);
  }
  double count = 0;
  if ((!unit.empty() && unit != "b") || digits.getAsDouble(count) || (shift == 0 && count != std::floor(count)))
    return std::nullopt;
  return uint64_t(std::min(std::ldexp(count, shift), 0x1p63));
}

std::optional<std::string> objection() {
  for (const Rule &rule : Rules)
    if (!word(rule.name).empty() && !rule.holds(rule.name))
      return std::string(rule.name) + " is '" + text(rule.name) + "', but must be " + rule.expected;
  return std::nullopt;
}

} // namespace krn::variables
