// From a file as somebody saved it to the one form that the lexer reads.
#pragma once

#include "frontend/lex/source_map.h"

#include <optional>

namespace krn::frontend {

/// A file with the byte-order mark of UTF-16 or UTF-32 becomes UTF-8, and any other keeps its bytes. Nothing if the
/// bytes are not text.
std::optional<Text> decodeText(std::string saved);

/// The first character and its length. A byte that is not UTF-8 gives U+FFFD.
std::pair<char32_t, unsigned> firstCharacter(const char *text);
void appendUtf8(std::string &text, char32_t character);

/// Whether a character beyond ASCII may be part of a name.
bool isLetter(char32_t character);

/// What to tell somebody whose code has this token of kind Other in it.
std::string describeStray(std::string_view token);

} // namespace krn::frontend
