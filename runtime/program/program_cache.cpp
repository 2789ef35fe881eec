// A program is keyed on its source, its options and the compiler's build. Which files it includes is known only after
// compiling it, so an entry lists them, each with a digest, and counts only while they are unchanged.

#include "runtime/program/program_cache.h"

#include "compiler/source_lines.h"
#include "ir/text.h"
#include "runtime/cache/disk_cache.h"
#include "runtime/device/access.h"
#include "support/build_id.h"
#include "support/exit.h"
#include "support/fields.h"

#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <list>

namespace krn::runtime {
namespace {

constexpr const char *Kind = "program";

struct Include {
  std::string path;
  std::string digest; ///< Empty if the file was looked for and missing.

  bool isUnchanged() const {
    auto file = llvm::MemoryBuffer::getFile(path, false, false, /*IsVolatile=*/true);
    return digest == (file ? runtime::digest((*file)->getBuffer()) : "");
  }
};

struct Entry {
  std::string key;
  std::vector<Include> includes;
  std::shared_ptr<ProgramState> program;

  bool isCurrent() const { return std::ranges::all_of(includes, &Include::isUnchanged); }
};

class RecentPrograms {
public:
  /// Never destroyed, so that it serves the host's static destructors.
  static RecentPrograms &instance() {
    static auto &programs = *new RecentPrograms;
    return programs;
  }

  std::optional<Entry> find(const std::string &key) {
    std::lock_guard lock(mutex_);
    auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found == entries_.end())
      return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found);
    return *found;
  }

  void add(const Entry &entry) {
    std::lock_guard lock(mutex_);
    entries_.remove_if([&](const Entry &old) { return old.key == entry.key; });
    entries_.push_front(entry);
    if (entries_.size() > Capacity)
      entries_.pop_back();
  }

  void remove(const ProgramState &program) {
    std::lock_guard lock(mutex_);
    entries_.remove_if([&](const Entry &entry) { return entry.program.get() == &program; });
  }

private:
  static constexpr size_t Capacity = 32;
  ForkSafeMutex mutex_;
  std::list<Entry> entries_; // the latest first
};

std::string keyOf(const frontend::Source &source, const CompileOptions &options, const ProgramParts &parts) {
  FieldWriter fields;
  fields << compilerBuildId() << source.name << source.text << options.flags << options.check
         << parts.options.language.device.key();
  for (const auto *list : {&options.defines, &options.includeFolders}) {
    fields << list->size();
    for (const std::string &item : *list)
      fields << item;
  }
  for (const auto &[name, text] : options.headers)
    fields << name << text;
  return digest(fields.bytes());
}

std::string encode(const std::vector<Include> &includes, const ProgramParts &parts) {
  FieldWriter fields;
  fields << includes.size();
  for (const Include &include : includes)
    fields << include.path << include.digest;
  return (fields << parts.warnings << ir::print(*parts.ir, /*locations=*/true)).bytes();
}

/// Sets `parts.ir` only if the entry is sound and its includes are unchanged.
void decode(llvm::StringRef bytes, Entry &entry, ProgramParts &parts) {
  FieldReader fields(bytes);
  for (uint64_t count = fields.number(); count && fields.isIntact(); --count)
    entry.includes.push_back({fields.text().str(), fields.text().str()});
  parts.warnings = fields.text();
  llvm::StringRef text = fields.text();
  Diagnostics ignored;
  if (fields.isFinished() && !text.empty() && entry.isCurrent())
    parts.ir = ir::parse(text, Kind, ignored);
}

void compile(const frontend::Source &source, Entry &entry, ProgramParts &parts) {
  Diagnostics diagnostics;
  std::vector<frontend::Dependency> dependencies;
  parts.timings->measure("frontend", [&] {
    parts.ir = compiler::compileToIr(source, parts.timings->watching(parts.options), diagnostics, &dependencies);
  });
  diagnostics = compiler::withSourceLines(diagnostics, source, dependencies);
  throwIfErrors(diagnostics);
  parts.warnings = diagnostics.render();
  entry.includes.clear();
  for (const auto &[path, contents] : dependencies)
    entry.includes.push_back({path, contents ? digest(*contents) : ""});
}

} // namespace

std::shared_ptr<ProgramState> findOrCompile(const frontend::Source &source, const CompileOptions &options,
                                            Sharing sharing) {
  const Compiling compiling;
  ProgramParts parts = partsFor(options);
  std::string key = keyOf(source, options, parts);
  // A program in memory also holds its variants, and knows for which devices it has to be compiled again.
  Entry entry{key + char('0' + int(parts.specialise))};
  for (std::string_view extension : parts.missingExtensions)
    entry.key += extension;
  if (auto recent = RecentPrograms::instance().find(entry.key);
      sharing == Sharing::Shared && recent && recent->isCurrent())
    return recent->program;

  auto disk = DiskCache::fromEnvironment();
  if (disk)
    parts.timings->measure("cache", [&] {
      if (auto bytes = disk->load(Kind, key))
        decode(*bytes, entry, parts);
    });
  if (!parts.ir) {
    compile(source, entry, parts);
    if (disk)
      parts.timings->measure("cache", [&] { disk->store(Kind, key, encode(entry.includes, parts)); });
  }
  parts.recompile = [source, options = withDevice(options, {})](const Device &device) {
    return Access::make<Program>(findOrCompile(source, withDevice(options, device), Sharing::Private));
  };
  entry.program = std::make_shared<ProgramState>(std::move(parts));
  if (sharing == Sharing::Shared && !entry.program->hasVariables) // Each compilation has variables of its own.
    RecentPrograms::instance().add(entry);
  return entry.program;
}

void forgetProgram(const ProgramState &program) { RecentPrograms::instance().remove(program); }

} // namespace krn::runtime
