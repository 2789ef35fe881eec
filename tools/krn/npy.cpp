// A file is a magic string, a version, the length of a header, the header, and the data. The header is a Python
// literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }

#include "npy.h"

#include <krn/error.h>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cstring>
#include <numeric>

namespace krn::tool {
namespace {

constexpr llvm::StringLiteral Magic = "\x93NUMPY";

constexpr std::pair<const char *, ElementType> Types[] = {
    {"i1", elementTypeOf<int8_t>},
    {"u1", elementTypeOf<uint8_t>},
    {"b1", elementTypeOf<uint8_t>},
    {"i2", elementTypeOf<int16_t>},
    {"u2", elementTypeOf<uint16_t>},
    {"i4", elementTypeOf<int32_t>},
    {"u4", elementTypeOf<uint32_t>},
    {"i8", elementTypeOf<int64_t>},
    {"u8", elementTypeOf<uint64_t>},
    {"f2", elementTypeOf<Half>},
    {"f4", elementTypeOf<float>},
    {"f8", elementTypeOf<double>},
    {"c8", elementTypeOf<Vector<float, 2>>},
    {"c16", elementTypeOf<Vector<double, 2>>},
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

std::vector<uint64_t> parseShape(llvm::StringRef text) {
  std::vector<uint64_t> shape;
  if (!text.consume_front("(") || !text.consume_back(")"))
    refuseHeader();
  for (llvm::StringRef extent : llvm::split(text, ','))
    if (!extent.trim().empty() && extent.trim().getAsInteger(10, shape.emplace_back()))
      refuseHeader();
  return shape;
}

uint64_t product(const std::vector<uint64_t> &shape) {
  return std::accumulate(shape.begin(), shape.end(), uint64_t(1),
                         [](uint64_t a, uint64_t b) { return llvm::SaturatingMultiply(a, b); });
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
  header.shape = parseShape(shape);
  return header;
}

/// The items of a Python list or tuple.
std::vector<llvm::StringRef> itemsOf(llvm::StringRef text) {
  std::vector<llvm::StringRef> items;
  for (text = text.substr(1); !text.trim().empty();)
    if (llvm::StringRef item = takeLiteral(text); !item.empty())
      items.push_back(item);
  return items;
}

/// A dtype is a code such as `<f4`, or a list of `(name, dtype)` and `(name, dtype, shape)`, in which a gap has no
/// name.
Field parseType(llvm::StringRef description, unsigned depth = 0) {
  if (description.size() < 2 || depth > 64)
    refuseHeader();
  if (description.front() != '[') {
    llvm::StringRef code = description.drop_front();
    for (const auto &[name, type] : Types)
      if (code == name && depth > 0 && description.front() == '>')
        throw Error("its structs hold big-endian numbers");
      else if (code == name)
        return {.count = type.lanes, .type = laneOf(type)};
    if (uint32_t bytes = 0;
        (code[0] == 'V' || (code[0] == 'S' && depth > 0)) && !code.substr(1).getAsInteger(10, bytes))
      return {.type = {Scalar::Untyped, 1, bytes}};
    throw Error("OpenCL C has no type like its dtype '" + description.str() + "'");
  }
  Field whole{.type = {Scalar::Struct, 1, 0}};
  for (llvm::StringRef entry : itemsOf(description)) {
    std::vector<llvm::StringRef> parts = itemsOf(entry);
    if (parts.size() < 2)
      refuseHeader();
    Field field = parseType(parts[1].trim("'\""), depth + 1);
    if (parts[0].front() == '(' && itemsOf(parts[0]).size() == 2) // a title, and then the name
      parts[0] = itemsOf(parts[0])[1];
    field.name = parts[0].trim("'\"");
    field.offset = whole.type.bytes;
    field.count = llvm::SaturatingMultiply(field.count, parts.size() > 2 ? product(parseShape(parts[2])) : 1);
    uint64_t end = llvm::SaturatingMultiplyAdd<uint64_t>(field.count, field.type.bytes, field.offset);
    if (end > UINT32_MAX)
      throw Error("its structs are too large");
    whole.type.bytes = end;
    if (!field.name.empty())
      whole.fields.push_back(std::move(field));
  }
  return whole;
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

  if (header.shape.size() > 64)
    refuseHeader();
  Field element = parseType(header.description);
  bool isStruct = element.type.scalar < Scalar::Char;
  ElementType type{isStruct ? Scalar::Struct : element.type.scalar, 1, uint32_t(element.count * element.type.bytes)};
  if (type.bytes == 0)
    throw Error("its structs are empty");
  if (llvm::SaturatingMultiply<uint64_t>(product(header.shape), type.bytes) != data.size())
    throw Error("it has " + std::to_string(data.size()) + " bytes of data, which does not fit its shape");

  auto bytes = std::as_bytes(std::span(data.data(), data.size()));
  Array array{type, {}, header.shape, {bytes.begin(), bytes.end()}};
  if (header.isFortranOrder)
    copyFromFortranOrder(array, data);
  if (isStruct) {
    array.dtype = header.description;
    return array;
  }
  array.type = element.type;
  if (element.count == 2) { // A complex number is its two parts.
    array.dtype = "<" + header.description.drop_front().str();
    array.shape.push_back(2);
  }
  if (header.description.front() == '>')
    for (auto number = array.bytes.begin(); number != array.bytes.end(); number += array.type.bytes)
      std::reverse(number, number + array.type.bytes);
  return array;
}

Field elementOf(const Array &array) { return parseType(array.dtype); }

std::string encodeNpy(const Array &array) {
  std::string description = array.dtype;
  bool isComplex = !description.empty() && array.type.scalar != Scalar::Struct;
  if (description.empty())
    description = (array.type.bytes == 1 ? "|" : "<") +
                  std::string(std::ranges::find(Types, array.type, [](const auto &row) { return row.second; })->first);
  std::string header = "{'descr': " + (description.front() == '[' ? description : "'" + description + "'") +
                       ", 'fortran_order': False, 'shape': (";
  for (uint64_t extent : std::span(array.shape).first(array.shape.size() - isComplex))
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
