// A name that files share belongs to its one external definition, or else to its first inline one. Every other
// definition keeps its own body under a fresh name, so a file's static and inline functions are always its own.
#include "ir/link.h"

#include "ir/clone.h"

#include <llvm/ADT/StringMap.h>

#include <algorithm>

namespace krn::ir {
namespace {

using namespace ir;

/// A function or a global of one unit.
struct Symbol {
  const Module *unit = nullptr;
  const Function *function = nullptr;
  const Global *global = nullptr;

  const void *identity() const { return function ? static_cast<const void *>(function) : global; }
  const std::string &name() const { return function ? function->name : global->name; }
  Linkage linkage() const { return function ? function->linkage : global->linkage; }
  bool isDeclaration() const { return function ? function->isDeclaration() : global->isDeclaration; }
  /// Of those that claim a name, the strongest gets it.
  int strength() const { return isDeclaration() ? 0 : linkage() == Linkage::Inline ? 1 : 2; }
  Diagnostic say(std::string message, Severity severity = Severity::Error) const {
    return unit->diagnostic(function ? function->location : global->location, std::move(message), severity);
  }
};

bool suits(const Symbol &declaration, const Symbol &definition) {
  if (declaration.function && definition.function)
    return declaration.function->result == definition.function->result &&
           std::ranges::equal(declaration.function->parameters(), definition.function->parameters(), {},
                              &Parameter::type, &Parameter::type);
  return declaration.global && definition.global && declaration.global->type() == definition.global->type() &&
         (declaration.global->bytes <= definition.global->bytes || definition.isDeclaration());
}

bool isSameLayout(const Record &a, const Record &b) {
  return a.isUnion == b.isUnion && a.bytes == b.bytes && a.align == b.align &&
         std::ranges::equal(a.fields, b.fields, [](const Record::Field &x, const Record::Field &y) {
           return x.name == y.name && x.typeName == y.typeName && x.offset == y.offset && x.extents == y.extents;
         });
}

void applyRenames(const llvm::StringMap<std::string> &renames, std::string &typeName) {
  size_t length = std::min(typeName.find('*'), typeName.size());
  if (auto found = renames.find(typeName.substr(0, length)); found != renames.end())
    typeName.replace(0, length, found->second);
}

class Linker {
public:
  Linker(llvm::ArrayRef<std::unique_ptr<Module>> units, Diagnostics &diagnostics)
      : units_(units), diagnostics_(diagnostics) {
    for (const auto &unit : units) {
      for (const auto &global : unit->globals())
        symbols_.push_back({unit.get(), nullptr, global.get()});
      for (const auto &function : unit->functions())
        symbols_.push_back({unit.get(), function.get(), nullptr});
    }
  }

  std::unique_ptr<Module> link() {
    if (!chooseOwners())
      return nullptr;
    // Shared names come first, so that no fresh name can take one.
    for (const Symbol &symbol : symbols_)
      if (isOwner(symbol))
        add(symbol, symbol.name());
    for (const Symbol &symbol : symbols_)
      if (!isOwner(symbol) && isReference(symbol))
        alias(symbol, owners_[symbol.name()]);
      else if (!isOwner(symbol))
        add(symbol, result_->uniqueName(symbol.name()));
    for (const Symbol &symbol : symbols_)
      if (isOwner(symbol) || !isReference(symbol))
        copyBody(symbol);
    for (const auto &unit : units_)
      mergeRecords(*unit);
    return std::move(result_);
  }

private:
  static bool isReference(const Symbol &symbol) {
    return symbol.isDeclaration() && symbol.linkage() != Linkage::Internal;
  }
  bool isOwner(const Symbol &symbol) const { return owners_.lookup(symbol.name()).identity() == symbol.identity(); }

  bool chooseOwners() {
    unsigned errors = diagnostics_.errorCount();
    for (const Symbol &symbol : symbols_) {
      if (symbol.linkage() == Linkage::Internal)
        continue;
      Symbol &owner = owners_[symbol.name()];
      if (!owner.unit || symbol.strength() > owner.strength()) {
        owner = symbol;
      } else if (symbol.strength() == 2) {
        diagnostics_.report(symbol.say("'" + symbol.name() + "' is defined in more than one file"));
        diagnostics_.report(
            owner.say("the first definition is here; 'static' gives each file its own", Severity::Note));
      }
    }
    for (const Symbol &symbol : symbols_)
      if (Symbol owner = owners_.lookup(symbol.name()); isReference(symbol) && !suits(symbol, owner)) {
        diagnostics_.report(symbol.say("'" + symbol.name() + "' has another type in another file"));
        diagnostics_.report(
            owner.say(owner.isDeclaration() ? "it is also declared here" : "it is defined here", Severity::Note));
      }
    return diagnostics_.errorCount() == errors;
  }

  void add(const Symbol &symbol, std::string name) {
    if (symbol.function)
      map_.functions[symbol.function] = result_->addFunction(std::move(name), symbol.function->result);
    else
      map_.values[symbol.global] = result_->addGlobal(std::move(name), symbol.global->type().space());
  }

  void alias(const Symbol &symbol, const Symbol &owner) {
    if (symbol.function)
      map_.functions.try_emplace(symbol.function, map_.functions.lookup(owner.function));
    else
      map_.values.try_emplace(symbol.global, map_.values.lookup(owner.global));
  }

  void copyBody(const Symbol &symbol) {
    Linkage linkage = isOwner(symbol) ? symbol.linkage() : Linkage::Internal;
    if (symbol.function) {
      cloneBodyInto(*symbol.function, *result_, map_);
      map_.functions.lookup(symbol.function)->linkage = linkage;
      return;
    }
    cloneBodyInto(*symbol.global, map_);
    auto *copy = cast<Global>(map_.values.lookup(symbol.global));
    copy->linkage = linkage;
    if (copy->location)
      copy->location.file = result_->fileIndex(symbol.unit->files[copy->location.file]);
  }

  /// Structs that have one name and two layouts are told apart by a number.
  void mergeRecords(const Module &unit) {
    llvm::StringMap<std::string> renames;
    for (Record record : unit.records) {
      for (Record::Field &field : record.fields)
        applyRenames(renames, field.typeName);
      std::string original = record.name;
      auto namesake = [&] { return std::ranges::find(result_->records, record.name, &Record::name); };
      for (unsigned number = 2; namesake() != result_->records.end() && !isSameLayout(*namesake(), record); ++number)
        renames[original] = record.name = original + '_' + std::to_string(number);
      if (namesake() == result_->records.end())
        result_->records.push_back(std::move(record));
    }
    for (const auto &function : unit.functions())
      if (!function->isDeclaration())
        for (Parameter *parameter : map_.functions.lookup(function.get())->parameters())
          applyRenames(renames, parameter->typeName);
  }

  llvm::ArrayRef<std::unique_ptr<Module>> units_;
  Diagnostics &diagnostics_;
  std::vector<Symbol> symbols_;
  llvm::StringMap<Symbol> owners_;
  CloneMap map_;
  std::unique_ptr<Module> result_ = std::make_unique<Module>();
};

} // namespace

std::unique_ptr<Module> link(llvm::ArrayRef<std::unique_ptr<Module>> units, Diagnostics &diagnostics) {
  return Linker(units, diagnostics).link();
}

} // namespace krn::ir
