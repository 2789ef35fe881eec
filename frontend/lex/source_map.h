// The texts of one compilation: their names, the places in them, and messages about those places.
#pragma once

#include "frontend/input/options.h"
#include "frontend/lex/token.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Allocator.h>

#include <array>
#include <deque>

namespace krn::frontend {

/// A place as a person would name it, after #line.
struct Position {
  const Identifier *file = nullptr; ///< Null for nowhere. Interned, so a change of file is cheap to notice.
  unsigned line = 0, column = 0;
};

/// A file's bytes, with `\n` for every line end and every backslash-newline taken out.
struct Text {
  std::string characters;
  std::vector<uint32_t> splices; ///< The offsets where a backslash-newline was.

  /// The offset of each line as it was saved, and then one beyond the text.
  std::vector<uint32_t> findLineStarts() const;
  /// From 1. Empty if there is no such line.
  std::string_view line(const std::vector<uint32_t> &lineStarts, unsigned number) const;
};

class SourceMap {
public:
  static constexpr unsigned maxErrors = 20, maxWarnings = 100;

  SourceMap(const Options &options, Diagnostics &diagnostics) : options_(options), diagnostics_(diagnostics) {}

  const Identifier *intern(std::string_view name);
  /// A copy that lives as long as the map.
  std::string_view keep(std::string_view text);

  /// Inside a macro, the place where the outermost macro was used. Quick, above all near the place last asked for.
  Position position(SourceLocation location) const;
  static bool isInMacro(SourceLocation location) { return uint32_t(location) >= firstExpansionLocation; }

  /// Each is followed by notes on the macros and includes that led there.
  void error(SourceLocation location, std::string message);
  /// Dropped under -w, and an error under -Werror.
  void warning(SourceLocation location, std::string message);
  /// Belongs to the last error or warning, and is dropped with it.
  void note(SourceLocation location, std::string message);
  /// An error that ends the compilation.
  void fatal(SourceLocation location, std::string message);
  bool hasErrors() const { return errorCount_ != 0; }
  /// After a fatal error or too many others, nothing more is reported and the preprocessor gives only End.
  bool hasStopped() const { return hasStopped_; }

  // For the preprocessor.

  const Text &keep(Text text) { return texts_.emplace_back(std::move(text)); }
  /// Gives locations to one inclusion of a kept text, and returns that of its first byte. `shortName` is for
  /// Options::omitFolders.
  SourceLocation addFile(std::string_view path, std::string_view shortName, const Text &text,
                         SourceLocation includedAt);
  /// Gives locations to one use of a macro whose body is the `length` bytes at `body`, and returns the first.
  SourceLocation addExpansion(const Identifier *macro, SourceLocation body, uint32_t length, SourceLocation usedAt);
  /// Makes the line after that of `location` number `line`, in `file` unless that is null.
  void renumber(SourceLocation location, unsigned line, const Identifier *file);

private:
  struct Renumbering {
    unsigned firstLine; ///< As counted in the text.
    unsigned line;
    const Identifier *file;
  };
  struct File {
    uint32_t start;
    const Identifier *path, *name; ///< For messages, and for the code.
    const Text *text;
    SourceLocation includedAt;
    std::vector<Renumbering> renumberings;
    mutable std::vector<uint32_t> lineStarts; ///< Found when first needed.
    mutable unsigned lastLine = 1;
  };
  struct Expansion {
    uint32_t start;
    SourceLocation body, usedAt, outermostUse;
    const Identifier *macro;
  };
  /// Locations from here up are in expansions; those below are in files.
  static constexpr uint32_t firstExpansionLocation = 1U << 30;

  const File &fileAt(SourceLocation location) const;
  const Expansion &expansionAt(SourceLocation location) const;
  SourceLocation outermost(SourceLocation location) const;
  static unsigned lineAt(const File &file, uint32_t offset);
  void report(Severity severity, SourceLocation location, std::string message);
  void reportWithChain(Severity severity, SourceLocation location, std::string message);

  const Options &options_;
  Diagnostics &diagnostics_;
  llvm::StringMap<Identifier, llvm::BumpPtrAllocator> identifiers_{1024};
  std::array<const Identifier *, 1024> recentNames_{}; ///< By a weak hash; spares most look-ups in the full table.
  std::deque<Text> texts_;
  std::vector<File> files_;
  std::vector<Expansion> expansions_;
  uint32_t nextFileLocation_ = 1, nextExpansionLocation_ = firstExpansionLocation;
  mutable size_t lastFile_ = 0, lastExpansion_ = 0;
  const Text *lastExplained_ = nullptr; ///< The include chain is shown once for a run of messages in one file.
  unsigned errorCount_ = 0, warningCount_ = 0;
  bool hasStopped_ = false, isDroppingNotes_ = false;
};

} // namespace krn::frontend
