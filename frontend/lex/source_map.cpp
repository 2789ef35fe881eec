// Locations are offsets in one space, in which every inclusion of a file and every use of a macro has a range.
#include "frontend/lex/source_map.h"

#include <algorithm>
#include <utility>

namespace krn::frontend {
namespace {

/// The last of `ranges` that starts at or before `offset`. `hint` is the previous answer.
template <typename Range>
const Range &rangeAt(const std::vector<Range> &ranges, uint32_t offset, size_t &hint) {
  if (offset < ranges[hint].start || (hint + 1 < ranges.size() && offset >= ranges[hint + 1].start))
    hint = std::ranges::upper_bound(ranges, offset, {}, &Range::start) - ranges.begin() - 1;
  return ranges[hint];
}

} // namespace

std::vector<uint32_t> Text::findLineStarts() const {
  std::vector<uint32_t> starts{0};
  for (size_t at = characters.find('\n'); at != std::string::npos; at = characters.find('\n', at + 1))
    starts.push_back(at + 1);
  auto firstSplice = starts.insert(starts.end(), splices.begin(), splices.end());
  std::inplace_merge(starts.begin(), firstSplice, starts.end());
  starts.push_back(characters.size() + 1);
  return starts;
}

std::string_view Text::line(const std::vector<uint32_t> &lineStarts, unsigned number) const {
  if (number == 0 || number >= lineStarts.size())
    return {};
  std::string_view text = std::string_view(characters).substr(0, lineStarts[number]).substr(lineStarts[number - 1]);
  return text.substr(0, text.find('\n'));
}

const Identifier *SourceMap::intern(std::string_view name) {
  size_t hash = name.size();
  if (!name.empty())
    for (char character : {name.front(), name[name.size() / 2], name.back()})
      hash = hash * 37 + uint8_t(character);
  const Identifier *&recent = recentNames_[hash % recentNames_.size()];
  if (recent && recent->text == name)
    return recent;
  auto [entry, isNew] = identifiers_.try_emplace(llvm::StringRef(name.data(), name.size()));
  if (isNew)
    entry->second = {{entry->getKeyData(), name.size()}, identifiers_.size() - 1};
  return recent = &entry->second;
}

std::string_view SourceMap::keep(std::string_view text) {
  char *copy = identifiers_.getAllocator().Allocate<char>(text.size() + 1);
  copy[text.copy(copy, text.size())] = 0;
  return {copy, text.size()};
}

SourceLocation SourceMap::addFile(std::string_view path, std::string_view shortName, const Text &text,
                                  SourceLocation includedAt) {
  uint32_t start = nextFileLocation_;
  invariant(text.characters.size() < firstExpansionLocation - start, "the preprocessor limits how much it reads");
  nextFileLocation_ += text.characters.size() + 1;
  files_.push_back({start, intern(path), intern(options_.omitFolders ? shortName : path), &text, includedAt});
  return SourceLocation(start);
}

SourceLocation SourceMap::addExpansion(const Identifier *macro, SourceLocation body, uint32_t length,
                                       SourceLocation usedAt) {
  uint32_t start = nextExpansionLocation_;
  if (length > UINT32_MAX - start) {
    fatal(usedAt, "macros expand to more than 3 GiB of text");
    return body;
  }
  nextExpansionLocation_ += length;
  expansions_.push_back({start, body, usedAt, outermost(usedAt), macro});
  return SourceLocation(start);
}

void SourceMap::renumber(SourceLocation location, unsigned line, const Identifier *file) {
  if (!file)
    file = position(location).file;
  File &current = files_[&fileAt(location) - files_.data()];
  current.renumberings.push_back({lineAt(current, uint32_t(location) - current.start) + 1, line, file});
}

const SourceMap::File &SourceMap::fileAt(SourceLocation location) const {
  return rangeAt(files_, uint32_t(location), lastFile_);
}

const SourceMap::Expansion &SourceMap::expansionAt(SourceLocation location) const {
  return rangeAt(expansions_, uint32_t(location), lastExpansion_);
}

SourceLocation SourceMap::outermost(SourceLocation location) const {
  return isInMacro(location) ? expansionAt(location).outermostUse : location;
}

unsigned SourceMap::lineAt(const File &file, uint32_t offset) {
  std::vector<uint32_t> &starts = file.lineStarts;
  if (starts.empty())
    starts = file.text->findLineStarts();
  if (offset < starts[file.lastLine - 1] || offset >= starts[file.lastLine])
    file.lastLine = std::ranges::upper_bound(starts, offset) - starts.begin();
  return file.lastLine;
}

Position SourceMap::position(SourceLocation location) const {
  location = outermost(location);
  if (location == SourceLocation{})
    return {};
  const File &file = fileAt(location);
  uint32_t offset = uint32_t(location) - file.start;
  unsigned line = lineAt(file, offset), column = offset - file.lineStarts[line - 1] + 1;
  auto after = std::ranges::upper_bound(file.renumberings, line, {}, &Renumbering::firstLine);
  if (after == file.renumberings.begin())
    return {file.name, line, column};
  const Renumbering &renumbering = after[-1];
  return {renumbering.file, renumbering.line + (line - renumbering.firstLine), column};
}

void SourceMap::report(Severity severity, SourceLocation location, std::string message) {
  Diagnostic diagnostic{.severity = severity, .message = std::move(message)};
  if (Position place = position(location); place.file) {
    const File &file = fileAt(outermost(location));
    diagnostic.file = (place.file == file.name ? file.path : place.file)->text;
    diagnostic.line = place.line;
    diagnostic.column = place.column;
    diagnostic.sourceLine = file.text->line(file.lineStarts, file.lastLine);
  }
  diagnostics_.report(std::move(diagnostic));
}

void SourceMap::reportWithChain(Severity severity, SourceLocation location, std::string message) {
  constexpr size_t shownAtEachEnd = 4;
  auto noteChain = [&](const std::vector<std::pair<SourceLocation, std::string>> &chain, const char *links) {
    for (size_t at = 0; at < chain.size(); ++at)
      if (at < shownAtEachEnd || chain.size() - at <= shownAtEachEnd)
        report(Severity::Note, chain[at].first, chain[at].second);
      else if (at == shownAtEachEnd)
        report(Severity::Note, {}, std::to_string(chain.size() - 2 * shownAtEachEnd) + " more " + links + " not shown");
  };
  report(severity, location, std::move(message));

  std::vector<std::pair<SourceLocation, std::string>> chain;
  while (isInMacro(location)) {
    const Expansion &expansion = expansionAt(location);
    chain.emplace_back(SourceLocation(uint32_t(expansion.body) + (uint32_t(location) - expansion.start)),
                       "expanded from macro '" + std::string(expansion.macro->text) + "'");
    location = expansion.usedAt;
  }
  std::ranges::reverse(chain);
  noteChain(chain, "macros");

  if (location == SourceLocation{} || std::exchange(lastExplained_, fileAt(location).text) == fileAt(location).text)
    return;
  chain.clear();
  while ((location = fileAt(location).includedAt) != SourceLocation{})
    chain.emplace_back(location, "in the file included here");
  noteChain(chain, "includes");
}

void SourceMap::error(SourceLocation location, std::string message) {
  if (!hasStopped_ && errorCount_ == maxErrors) {
    report(Severity::Error, {}, "too many errors; stopping");
    hasStopped_ = true;
  }
  isDroppingNotes_ = hasStopped_;
  if (hasStopped_)
    return;
  ++errorCount_;
  reportWithChain(Severity::Error, location, std::move(message));
}

void SourceMap::warning(SourceLocation location, std::string message) {
  if (options_.warningsAreErrors && !options_.suppressWarnings)
    return error(location, std::move(message) + " [-Werror]");
  isDroppingNotes_ = hasStopped_ || options_.suppressWarnings || warningCount_++ >= maxWarnings;
  if (!isDroppingNotes_)
    reportWithChain(Severity::Warning, location, std::move(message));
  else if (!hasStopped_ && warningCount_ == maxWarnings + 1)
    report(Severity::Note, {}, "further warnings are not shown");
}

void SourceMap::note(SourceLocation location, std::string message) {
  if (!isDroppingNotes_)
    report(Severity::Note, location, std::move(message));
}

void SourceMap::fatal(SourceLocation location, std::string message) {
  error(location, std::move(message));
  hasStopped_ = true;
}

} // namespace krn::frontend
