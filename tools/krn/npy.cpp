// A file is a magic string, a version, the length of a header, the header, and the data. The header is a Python
// literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }

#include "npy.h"

#include <krn/error.h>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cstring>

namespace krn::tool {
namespace {

constexpr llvm::StringLiteral Magic = "\x93NUMPY";

constexpr std::pair<const char *, ElementType> Types[] = {
    {"i1", elementTypeOf<int8_t>},   {"u1", elementTypeOf<uint8_t>},  {"b1", elementTypeOf<uint8_t>},
    {"i2", elementTypeOf<int16_t>},  {"u2", elementTypeOf<uint16_t>}, {"i4", elementTypeOf<int32_t>},
    {"u4", elementTypeOf<uint32_t>}, {"i8", elementTypeOf<int64_t>},  {"u8", elementTypeOf<uint64_t>},
    {"f2", elementTypeOf<Half>},     {"f4", elementTypeOf<float>},    {"f8", elementTypeOf<double>},
};

[[noreturn]] void refuseHeader() { throw Error("its .npy header is damaged"); }

/// Takes one literal from the front of `text`: all up to a comma, a colon or a bracket that is not nested or quoted.
llvm::StringRef takeLiteral(llvm::StringRef &text) {
  size_t depth = 0;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char character = text[at];
    if (quote) {
      at += character == '\\';
      quote = character == quote ? 0 : quote;
    } else if (character == '\'' || character == '"') {
      quote = character;
    } else if (depth == 0 && llvm::StringRef(",:)]}").contains(character)) {
      llvm::StringRef literal = text.take_front(at).trim();
      text = text.drop_front(at + 1);
      return literal;
    } else {
      depth += llvm::StringRef("([{").contains(character) - llvm::StringRef(")]}").contains(character);
    }
  }
  refuseHeader();
}

struct Header {
  llvm::StringRef description;
  bool isFortranOrder = false;
  std::vector<uint64_t> shape;
};

Header parseHeader(llvm::StringRef text) {
  Header header;
  llvm::StringRef shape;
  if (!text.consume_front("{"))
    refuseHeader();
  for (int entry = 0; entry < 3; ++entry) {
    llvm::StringRef key = takeLiteral(text).trim("'\""), value = takeLiteral(text);
    if (key == "descr")
      header.description = value.trim("'\"");
    else if (key == "shape")
      shape = value;
    else if (key == "fortran_order")
      header.isFortranOrder = value == "True";
  }
  if (header.description.empty() || !shape.consume_front("(") || !shape.consume_back(")"))
    refuseHeader();
  for (llvm::StringRef extent : llvm::split(shape, ','))
    if (!extent.trim().empty() && extent.trim().getAsInteger(10, header.shape.emplace_back()))
      refuseHeader();
  return header;
}

/// The size of a struct is not worked out from its fields, but from the size of the data.
ElementType typeOf(llvm::StringRef description, uint64_t count, size_t dataBytes) {
  if (description.front() == '[' || description.drop_front().front() == 'V') {
    if (description.contains("'>") || description.contains("|O"))
      throw Error("its structs hold big-endian numbers or Python objects");
    if (count == 0 || dataBytes < count || dataBytes / count > UINT32_MAX)
      throw Error("it holds no structs");
    return {Scalar::Struct, 1, uint32_t(dataBytes / count)};
  }
  for (const auto &[name, type] : Types)
    if (description.drop_front() == name)
      return type;
  throw Error("OpenCL C has no type like its dtype '" + description.str() + "'");
}

void copyFromFortranOrder(Array &array, llvm::StringRef data) {
  for (size_t from = 0; from < array.size(); ++from) {
    size_t to = 0, rest = from;
    for (uint64_t extent : array.shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&array.bytes[to * array.type.bytes], data.data() + from * array.type.bytes, array.type.bytes);
  }
}

} // namespace

Array decodeNpy(llvm::StringRef file) {
  if (!file.consume_front(Magic) || file.size() < 6)
    throw Error("it is not a .npy file");
  if (file[0] < 1 || file[0] > 3)
    throw Error("it is of .npy version " + std::to_string(uint8_t(file[0])) + ", not 1, 2 or 3");
  bool isShort = file[0] == 1;
  size_t length =
      isShort ? llvm::support::endian::read16le(file.data() + 2) : llvm::support::endian::read32le(file.data() + 2);
  file = file.drop_front(isShort ? 4 : 6);
  if (length > file.size())
    refuseHeader();
  Header header = parseHeader(file.take_front(length));
  llvm::StringRef data = file.drop_front(length);

  uint64_t count = 1;
  for (uint64_t extent : header.shape)
    count = llvm::SaturatingMultiply(count, extent);
  if (header.description.size() < 2 || header.shape.size() > 64)
    refuseHeader();
  ElementType type = typeOf(header.description, count, data.size());
  if (llvm::SaturatingMultiply<uint64_t>(count, type.bytes) != data.size())
    throw Error("it has " + std::to_string(data.size()) + " bytes of data, which does not fit its shape");

  auto bytes = std::as_bytes(std::span(data.data(), data.size()));
  Array array{type, {}, header.shape, {bytes.begin(), bytes.end()}};
  if (header.isFortranOrder)
    copyFromFortranOrder(array, data);
  if (type.scalar == Scalar::Struct)
    array.structFields = header.description;
  else if (header.description.front() == '>')
    for (auto element = array.bytes.begin(); element != array.bytes.end(); element += type.bytes)
      std::reverse(element, element + type.bytes);
  return array;
}

std::string encodeNpy(const Array &array) {
  std::string description = array.structFields;
  if (array.type.scalar != Scalar::Struct)
    description = (array.type.bytes == 1 ? "|" : "<") +
                  std::string(std::ranges::find(Types, array.type, [](const auto &row) { return row.second; })->first);
  std::string header = "{'descr': " + (description.front() == '[' ? description : "'" + description + "'") +
                       ", 'fortran_order': False, 'shape': (";
  for (uint64_t extent : array.shape)
    header += std::to_string(extent) + ", ";
  header += "), }";

  // Version 1 is the one that every reader knows; 3 has a longer length, and field names in UTF-8.
  bool isShort = header.size() < 65000 && llvm::isASCII(header);
  std::string file = Magic.str() + char(isShort ? 1 : 3) + '\0';
  size_t lengthBytes = isShort ? 2 : 4;
  header += std::string(63 - (file.size() + lengthBytes + header.size()) % 64, ' ') + '\n';
  for (size_t byte = 0; byte < lengthBytes; ++byte)
    file += char(header.size() >> 8 * byte);
  return (file + header).append(reinterpret_cast<const char *>(array.bytes.data()), array.bytes.size());
}

} // namespace krn::tool
