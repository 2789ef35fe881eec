// The host's side of printf. A kernel can overwrite the buffer, and its arguments need not suit its format, so every
// size is checked and the C library only sees conversions that match what it is given.
#include "driver/builtins/printf_buffer.h"

#include "driver/builtins/printf_format.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cinttypes>
#include <clocale>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string>

namespace krn::driver {

using builtins::Conversion;
using builtins::PrintfItem;
using Kind = PrintfItem::Kind;

namespace {

/// Removes up to `count` characters from the front of `text`.
std::string_view take(std::string_view &text, size_t count) {
  std::string_view front = text.substr(0, count);
  text.remove_prefix(front.size());
  return front;
}

std::string_view takeAny(std::string_view &text, std::string_view characters) {
  return take(text, text.find_first_not_of(characters));
}

bool isOneOf(char character, std::string_view set) { return set.find(character) != std::string_view::npos; }

template <typename T>
T takeValue(std::string_view &bytes, size_t size = sizeof(T)) {
  T value{};
  std::string_view front = take(bytes, std::min(size, sizeof(T)));
  std::memcpy(&value, front.data(), front.size());
  return value;
}

struct Argument : PrintfItem {
  std::string_view elements;
};

std::optional<Argument> takeArgument(std::string_view &record) {
  auto item = takeValue<PrintfItem>(record);
  uint64_t bytes = uint64_t{item.elementBytes} * item.count;
  if (item.elementBytes == 0 || item.elementBytes > 8 || bytes > record.size())
    return std::nullopt;
  return Argument{item, take(record, llvm::alignTo(bytes, 8)).substr(0, bytes)};
}

template <typename T>
void append(std::string &out, const Conversion &conversion, std::string_view ending, T value) {
  std::string format = "%" + std::string(conversion.options) + std::string(ending);
  int length = std::snprintf(nullptr, 0, format.c_str(), value);
  if (length <= 0)
    return;
  out.resize(out.size() + length);
  std::snprintf(out.data() + out.size() - length, length + 1, format.c_str(), value);
}

double toDouble(uint64_t bits, unsigned bytes) {
  using llvm::APFloat;
  const llvm::fltSemantics &format = bytes == 2   ? APFloat::IEEEhalf()
                                     : bytes == 4 ? APFloat::IEEEsingle()
                                                  : APFloat::IEEEdouble();
  return APFloat(format, llvm::APInt(APFloat::getSizeInBits(format), bits)).convertToDouble();
}

void appendElement(std::string &out, const Conversion &conversion, const Argument &argument, uint64_t bits) {
  char specifier = conversion.specifier;
  unsigned asked = conversion.length == "hh" ? 8 : conversion.length == "h" ? 16 : 64;
  unsigned width = std::min(asked, 8U * argument.elementBytes);
  if (argument.kind == Kind::Float)
    append(out, conversion, {&specifier, 1}, toDouble(bits, argument.elementBytes));
  else if (specifier == 'c')
    append(out, conversion, "c", int(bits));
  else if (specifier == 'p')
    append(out, conversion, "p", reinterpret_cast<void *>(bits));
  else if (isOneOf(specifier, "di"))
    append(out, conversion, "lld", static_cast<long long>(llvm::SignExtend64(bits, width)));
  else
    append(out, conversion, std::string("ll") + specifier, bits & llvm::maskTrailingOnes<unsigned long long>(width));
}

/// A conversion whose argument is missing, or of another kind, is shown as it was written.
void appendConversion(std::string &out, const Conversion &conversion, std::optional<Argument> argument) {
  char specifier = conversion.specifier;
  Kind wanted = specifier == 's' ? Kind::String : isOneOf(specifier, "diouxXcp") ? Kind::Integer : Kind::Float;
  if (!argument || argument->kind != wanted) {
    out += conversion.text;
  } else if (wanted == Kind::String) {
    append(out, conversion, "s", std::string(argument->elements).c_str());
  } else {
    for (uint32_t lane = 0; lane < argument->count; ++lane) {
      out += lane ? "," : "";
      appendElement(out, conversion, *argument, takeValue<uint64_t>(argument->elements, argument->elementBytes));
    }
  }
}

void appendRecord(std::string &out, std::string_view record) {
  std::optional<Argument> format = takeArgument(record);
  if (!format || format->kind != Kind::String)
    return;
  for (const Conversion &conversion : builtins::parseFormat(format->elements)) {
    out += conversion.before;
    if (conversion.specifier)
      appendConversion(out, conversion, takeArgument(record));
  }
}

/// Keeps the host's locale, with its decimal comma, from the calling thread.
class CLocale {
public:
  CLocale() = default;
  CLocale(const CLocale &) = delete;
  CLocale &operator=(const CLocale &) = delete;
  ~CLocale() {
    uselocale(hosts_);
    freelocale(own_);
  }

private:
  locale_t own_ = newlocale(LC_ALL_MASK, "C", nullptr), hosts_ = uselocale(own_);
};

} // namespace

std::vector<Conversion> builtins::parseFormat(std::string_view format) {
  constexpr std::string_view Digits = "0123456789";
  std::vector<Conversion> conversions;
  while (!format.empty()) {
    Conversion &conversion = conversions.emplace_back(Conversion{take(format, format.find('%'))});
    std::string_view start = format;
    take(format, 1);
    takeAny(format, "-+ #0");
    takeAny(format, Digits);
    if (format.starts_with('.') && !take(format, 1).empty())
      takeAny(format, Digits);
    std::string_view options = start.substr(0, start.size() - format.size());
    if (format.starts_with('v') && !take(format, 1).empty())
      takeAny(format, Digits);
    conversion.length = takeAny(format, "hl");
    std::string_view specifier = take(format, 1);
    conversion.text = start.substr(0, start.size() - format.size());
    if (!specifier.empty() && isOneOf(specifier[0], "diouxXfFeEgGaAcsp")) {
      conversion.options = options.substr(1);
      conversion.specifier = specifier[0];
    } else {
      conversions.push_back({specifier == "%" ? specifier : conversion.text});
    }
  }
  return conversions;
}

void print(const PrintfBuffer &buffer) {
  constexpr size_t PieceBytes = 1 << 20; // The text is written in pieces, since all of it may not fit in memory.
  const CLocale locale;
  std::string_view records(reinterpret_cast<const char *>(buffer.records), std::min(buffer.used, buffer.capacity));
  for (std::string text; !records.empty();) {
    if (const auto size = takeValue<uint64_t>(records); size > sizeof size)
      appendRecord(text, take(records, size - sizeof size));
    else
      records = {};
    if (text.size() >= PieceBytes || records.empty()) {
      std::fwrite(text.data(), 1, text.size(), stdout);
      text.clear();
    }
  }
  std::fflush(stdout);
  if (buffer.lostCalls != 0)
    std::fprintf(stderr,
                 "krn: the output of %" PRIu64 " calls of printf was lost: this device keeps %" PRIu64
                 " KiB for a launch\n",
                 buffer.lostCalls, buffer.capacity >> 10);
}

} // namespace krn::driver
