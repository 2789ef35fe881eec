// The one reader of krn's environment variables. Words may be in either case, with spaces around them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace krn::variables {

/// As it is written; empty if it is not set.
std::string text(const char *name);
/// In lower case, and without the spaces around it.
std::string word(const char *name);
/// True for 1, on, yes and true, and false for 0, off, no, false and none. Otherwise nothing.
std::optional<bool> flag(const char *name);
inline bool isOn(const char *name) { return flag(name).value_or(false); }
/// A number, which may have a unit such as K, MB or GiB, each a power of 1,024. Otherwise nothing.
std::optional<uint64_t> number(const char *name);

/// Names a variable of ours that is set to something that it cannot be, and says what it can. The functions above take
/// such a variable for unset, so each way into krn reports this first.
std::optional<std::string> objection();

} // namespace krn::variables
