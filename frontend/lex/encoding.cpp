// C's first two phases of translation, done once for a whole file so that the lexer never meets them.
#include "frontend/lex/encoding.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>
#include <cstring>

namespace krn::frontend {
namespace {

using namespace std::string_view_literals;

constexpr char32_t replacementCharacter = 0xFFFD;

/// Nothing if the file has the byte-order mark of UTF-16 or UTF-32, but is not in that encoding.
std::optional<std::string> withoutWideEncoding(std::string bytes) {
  llvm::ArrayRef<char> saved(bytes.data(), bytes.size());
  std::string text;
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv))
    return llvm::convertUTF32ToUTF8String(saved, text) ? std::optional(text) : std::nullopt;
  if (llvm::hasUTF16ByteOrderMark(saved))
    return llvm::convertUTF16ToUTF8String(saved, text) ? std::optional(text) : std::nullopt;
  return bytes;
}

/// Calls `edit(at, kept)` wherever `marker` occurs. It may append to the `kept` bytes that come before `at` in the
/// result, and returns how many bytes it replaces, which is at least as many.
template <typename Edit>
void shrink(std::string &text, char marker, Edit edit) {
  size_t read = 0, kept = 0;
  while (true) {
    size_t at = std::min(text.find(marker, read), text.size());
    if (kept != read)
      std::memmove(&text[kept], &text[read], at - read);
    kept += at - read;
    if (at == text.size())
      break;
    read = at + edit(at, kept);
    if (read == at)
      text[kept++] = text[read++];
  }
  text.resize(kept);
}

void unifyLineEnds(std::string &text) {
  shrink(text, '\r', [&](size_t at, size_t &kept) {
    // CR CR LF is what a CRLF file becomes when it is converted twice.
    size_t length = text[at + 1] == '\n' ? 2 : text.compare(at, 3, "\r\r\n") == 0 ? 3 : 1;
    text[kept++] = '\n';
    return length;
  });
}

void replaceTrigraphs(std::string &text) {
  shrink(text, '?', [&](size_t at, size_t &kept) -> size_t {
    size_t which = text[at + 1] == '?' ? "=(/)'<!>-"sv.find(text[at + 2]) : std::string_view::npos;
    if (which == std::string_view::npos)
      return 0;
    text[kept++] = "#[\\]^{|}~"[which];
    return 3;
  });
}

/// Blanks after the backslash are forgiven, since nobody can see them.
std::vector<uint32_t> spliceLines(std::string &text) {
  std::vector<uint32_t> splices;
  shrink(text, '\\', [&](size_t at, size_t kept) -> size_t {
    size_t end = text.find_first_not_of(" \t\f\v", at + 1);
    if (end == std::string::npos)
      return text.size() - at;
    if (text[end] != '\n')
      return 0;
    splices.push_back(kept);
    return end + 1 - at;
  });
  return splices;
}

struct Lookalike {
  char32_t first, last;
  const char *name, *remedy;
};
constexpr const char *useSpace = "use an ordinary space", *deleteIt = "delete it";
constexpr Lookalike lookalikes[] = {
    {0x00A0, 0x00A0, "no-break space", useSpace},
    {0x00AD, 0x00AD, "soft hyphen", deleteIt},
    {0x00B4, 0x00B4, "acute accent", "use a straight '"},
    {0x00D7, 0x00D7, "multiplication sign", "use *"},
    {0x00F7, 0x00F7, "division sign", "use /"},
    {0x037E, 0x037E, "Greek question mark", "use ;"},
    {0x2000, 0x200A, "typographic space", useSpace},
    {0x200B, 0x200D, "zero-width space or joiner", deleteIt},
    {0x200E, 0x200F, "text direction mark", deleteIt},
    {0x2010, 0x2015, "typographic dash", "use -"},
    {0x2018, 0x201B, "curly quote", "use a straight '"},
    {0x201C, 0x201F, "curly quote", "use a straight \""},
    {0x2026, 0x2026, "ellipsis character", "use ..."},
    {0x2028, 0x2029, "line separator", "use an ordinary line end"},
    {0x202A, 0x202E, "text direction mark", deleteIt},
    {0x202F, 0x202F, "narrow no-break space", useSpace},
    {0x2060, 0x2069, "invisible formatting character", deleteIt},
    {0x2212, 0x2212, "typographic minus sign", "use -"},
    {0x2217, 0x2217, "typographic asterisk", "use *"},
    {0x2260, 0x2260, "not-equal sign", "use !="},
    {0x2264, 0x2264, "less-or-equal sign", "use <="},
    {0x2265, 0x2265, "greater-or-equal sign", "use >="},
    {0x3000, 0x3000, "ideographic space", useSpace},
    {0xFF01, 0xFF5E, "full-width character", "use its ASCII form"},
};

const Lookalike *findLookalike(char32_t character) {
  for (const Lookalike &entry : lookalikes)
    if (character >= entry.first && character <= entry.last)
      return &entry;
  return nullptr;
}

} // namespace

std::optional<Text> decodeText(std::string saved) {
  std::optional<std::string> narrow = withoutWideEncoding(std::move(saved));
  if (!narrow)
    return std::nullopt;
  std::string &bytes = *narrow;
  if (bytes.starts_with("\xEF\xBB\xBF"))
    bytes.erase(0, 3);
  // A C string's terminator, or the end-of-file mark of DOS.
  bytes.resize(bytes.find_last_not_of("\0\x1A"sv) + 1);
  if (bytes.find('\0') != std::string::npos)
    return std::nullopt;
  unifyLineEnds(bytes);
  replaceTrigraphs(bytes);
  std::vector<uint32_t> splices = spliceLines(bytes);
  return Text{std::move(bytes), std::move(splices)};
}

std::pair<char32_t, unsigned> firstCharacter(const char *text) {
  const auto *start = reinterpret_cast<const llvm::UTF8 *>(text), *at = start;
  llvm::UTF32 character = 0;
  if (llvm::convertUTF8Sequence(&at, start + strnlen(text, 4), &character, llvm::strictConversion) !=
      llvm::conversionOK)
    return {replacementCharacter, 1};
  return {character, at - start};
}

void appendUtf8(std::string &text, char32_t character) {
  char bytes[UNI_MAX_UTF8_BYTES_PER_CODE_POINT], *end = bytes;
  if (llvm::ConvertCodePointToUTF8(character, end))
    text.append(bytes, end);
  else
    text += "\uFFFD";
}

bool isLetter(char32_t character) {
  bool isInAlphabets = character == U'µ' || (character >= 0xC0 && character < 0x2000) ||
                       (character >= 0x3040 && character < 0xD800) || (character >= 0x1D400 && character < 0x1D800);
  return isInAlphabets && !findLookalike(character);
}

std::string describeStray(std::string_view token) {
  if (token[0] == '"' || token[0] == '\'')
    return std::string("missing terminating ") + token[0] + " character";
  auto [character, length] = firstCharacter(token.data());
  if (character > ' ' && character < 0x7F)
    return "stray '" + std::string(token) + "' in the program";
  if (character == replacementCharacter && length == 1)
    return "the byte 0x" + llvm::utohexstr(uint8_t(token[0])) +
           " in code is not UTF-8; retype it, or save the file as UTF-8";
  std::string digits = llvm::utohexstr(character);
  std::string code = "U+" + std::string(4 - std::min<size_t>(digits.size(), 4), '0') + digits;
  if (const Lookalike *entry = findLookalike(character))
    return std::string(entry->name) + " (" + code + ") in code; " + entry->remedy;
  if (character < 0xA0)
    return "stray control character " + code + " in the program";
  return "stray '" + std::string(token.substr(0, length)) + "' (" + code + ") in the program";
}

} // namespace krn::frontend
