// Sizes and counts, to and from text.

#include "format.h"

#include <krn/error.h>

#include <llvm/ADT/SmallVector.h>

#include <cstdio>

namespace krn::tool {

const char *typeName(DeviceType type) {
  return type == DeviceType::Cpu ? "cpu" : type == DeviceType::Gpu ? "gpu" : "other";
}

std::string describeBytes(uint64_t bytes) {
  constexpr const char *Units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
  double amount = bytes;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < std::size(Units); ++unit)
    amount /= 1024;
  char text[32];
  std::snprintf(text, sizeof(text), "%.*f %s", amount < 100 && amount != uint64_t(amount), amount, Units[unit]);
  return text;
}

Size parseSize(llvm::StringRef text, const std::string &what) {
  if (text.empty())
    return {};
  llvm::SmallVector<llvm::StringRef> parts;
  text.split(parts, text.contains('x') ? 'x' : ',');
  uint64_t numbers[3] = {};
  for (size_t axis = 0; axis < parts.size(); ++axis)
    if (axis == 3 || parts[axis].trim().getAsInteger(10, numbers[axis]))
      throw Error(what + " must be one to three whole numbers, such as 1024,768, not '" + text.str() + "'");
  auto [x, y, z] = numbers;
  return parts.size() == 1 ? Size(x) : parts.size() == 2 ? Size(x, y) : Size(x, y, z);
}

uint64_t parseCount(llvm::StringRef text, const std::string &what) {
  uint64_t count = 0;
  if (text.getAsInteger(10, count))
    throw Error(what + " must be a whole number, not '" + text.str() + "'");
  return count;
}

} // namespace krn::tool
