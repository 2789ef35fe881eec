#include "support/build_options.h"

namespace krn {

std::vector<std::string> splitOptions(std::string_view text) {
  std::vector<std::string> words;
  bool isInWord = false;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char character = text[at], following = at + 1 < text.size() ? text[at + 1] : '\0';
    if (!quote && std::string_view(" \t\n\r").find(character) != std::string_view::npos) {
      isInWord = false;
      continue;
    }
    if (!isInWord)
      words.emplace_back();
    isInWord = true;
    if (character == '\\' && following && (!quote || (quote == '"' && (following == '"' || following == '\\'))))
      words.back() += text[++at];
    else if (quote ? character == quote : character == '"' || character == '\'')
      quote = quote ? '\0' : character;
    else
      words.back() += character;
  }
  return words;
}

} // namespace krn
