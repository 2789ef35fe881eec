#include "ir/text_reader.h"

#include "ir/text.h"

#include <llvm/ADT/StringExtras.h>

#include <bit>
#include <charconv>

namespace krn::ir {
namespace {

std::optional<Type> typeNamed(llvm::StringRef name) {
  if (name.empty())
    return std::nullopt;
  auto [scalarName, lanesText] = name.split('x');
  unsigned lanes = 1, bits = 0;
  if (!lanesText.empty() && (lanesText.getAsInteger(10, lanes) || lanes > 16))
    return std::nullopt;
  llvm::SmallVector<Type, 24> candidates;
  if (!scalarName.empty() && !scalarName.drop_front().getAsInteger(10, bits) && bits <= 64) {
    candidates = {Type::integer(bits), Type::floating(bits)};
  } else {
    candidates = {Bool, Type::sampler(), Type::event()};
    for (Space space : allSpaces)
      candidates.push_back(Type::pointer(space));
    for (unsigned shape = 0; shape <= unsigned(ImageShape::Volume); ++shape)
      for (ImageAccess access : allAccesses)
        candidates.push_back(Type::image(ImageShape(shape), access));
  }
  for (Type candidate : candidates)
    if (Type type = candidate.withLanes(lanes); type.isValid() && type.str() == name)
      return type;
  return std::nullopt;
}

template <typename Float>
bool parseFloat(llvm::StringRef text, Float &value) {
  auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end();
}

} // namespace

void TextReader::skipSpace() {
  rest_ = rest_.ltrim(" \t\r");
  if (peek() == ';')
    rest_ = rest_.drop_until([](char c) { return c == '\n'; });
}

void TextReader::advance(size_t count) {
  rest_ = rest_.drop_front(count);
  skipSpace();
}

void TextReader::skipBlankLines() {
  while (accept('\n')) {
  }
}

void TextReader::endLine() {
  if (!isAtLineEnd())
    fail(peekWord().empty() ? "expected the end of the line" : "unexpected '" + peekWord().str() + "'");
  skipBlankLines();
}

bool TextReader::accept(char punctuation) {
  if (isAtEnd() || peek() != punctuation)
    return false;
  advance(1);
  return true;
}

void TextReader::expect(char punctuation) {
  if (!accept(punctuation))
    fail(std::string("expected '") + punctuation + "'");
}

bool TextReader::accept(llvm::StringRef keyword) {
  if (peekWord() != keyword)
    return false;
  advance(keyword.size());
  return true;
}

void TextReader::expect(llvm::StringRef keyword) {
  if (!accept(keyword))
    fail("expected '" + keyword.str() + "'");
}

llvm::StringRef TextReader::peekWord() const {
  return rest_.take_while([](char c) { return isNameCharacter(c) || c == '-' || c == '+'; });
}

llvm::StringRef TextReader::word(const char *what) {
  llvm::StringRef word = peekWord();
  if (word.empty())
    fail(std::string("expected ") + what);
  advance(word.size());
  return word;
}

std::string TextReader::string() {
  if (peek() != '"')
    fail("expected a string");
  std::string text;
  for (rest_ = rest_.drop_front(); peek() != '"';) {
    if (isAtLineEnd())
      fail("the string has no closing quote");
    bool isEscape = peek() == '\\';
    if (isEscape && (rest_.size() < 3 || !llvm::isHexDigit(rest_[1]) || !llvm::isHexDigit(rest_[2])))
      fail("expected two hexadecimal digits after '\\'");
    text += isEscape ? char(llvm::hexFromNibbles(rest_[1], rest_[2])) : peek();
    rest_ = rest_.drop_front(isEscape ? 3 : 1);
  }
  advance(1);
  return text;
}

std::string TextReader::name(char sigil) {
  expect(sigil);
  return peek() == '"' ? string() : word("a name").str();
}

uint64_t TextReader::number(uint64_t limit) {
  uint64_t value = 0;
  if (peekWord().getAsInteger(10, value) || value > limit)
    fail("expected a number from 0 to " + std::to_string(limit));
  word("a number");
  return value;
}

uint64_t TextReader::integer(unsigned bits) {
  llvm::StringRef text = peekWord();
  uint64_t magnitude = 0;
  bool isNegative = text.consume_front("-");
  unsigned radix = text.consume_front("0x") ? 16 : 10;
  if (text.getAsInteger(radix, magnitude) || magnitude > (isNegative ? 1ULL << (bits - 1) : llvm::maxUIntN(bits)))
    fail("expected an integer of " + std::to_string(bits) + " bits");
  word("an integer");
  return isNegative ? -magnitude : magnitude;
}

std::optional<Type> TextReader::acceptType() {
  std::optional<Type> type = typeNamed(peekWord());
  if (type)
    word("a type");
  return type;
}

Type TextReader::type() {
  if (std::optional<Type> type = acceptType())
    return *type;
  fail("expected a type");
}

uint64_t TextReader::lane(Type type, Module &module) {
  if (type.isBool()) {
    bool isTrue = accept("true");
    if (!isTrue && !accept("false"))
      fail("expected 'true' or 'false'");
    return isTrue;
  }
  if (!type.isFloat() || peekWord().take_front(2) == "0x")
    return integer(type.bits());
  float single = 0;
  double wide = 0;
  if (type.bits() == 32 ? !parseFloat(peekWord(), single) : !parseFloat(peekWord(), wide))
    fail("expected a number of type " + type.scalar().str());
  word("a number");
  return type.bits() == 32 ? std::bit_cast<uint32_t>(single) : module.floatConstant(type, wide)->bits();
}

Constant *TextReader::constant(Type type, Module &module) {
  if (!accept('<'))
    return module.constant(type, lane(type, module));
  llvm::SmallVector<uint64_t, 16> lanes = {lane(type, module)};
  while (lanes.size() < type.lanes()) {
    expect(',');
    lanes.push_back(lane(type, module));
  }
  expect('>');
  return module.constantLanes(type, lanes);
}

} // namespace krn::ir
