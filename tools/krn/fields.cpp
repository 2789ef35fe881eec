// The two sides may nest their fields differently, as a float4 does beside four floats, so each number of the kernel's
// struct is looked up in the file's by its offset.

#include "fields.h"

#include "array.h"
#include "ir/module.h"
#include "runtime/program/signature.h"

#include <krn/error.h>

#include <llvm/ADT/STLExtras.h>

#include <set>

namespace krn::tool {
namespace {

/// Nothing is assumed of a union, a pointer or any other type that is neither a number nor a struct.
Field fieldOfType(llvm::StringRef typeName, const ir::Module &module) {
  auto record = std::ranges::find(module.records, typeName, &ir::Record::name);
  if (record == module.records.end()) {
    ElementType type = runtime::numberType(typeName).value_or(ElementType());
    return {.count = type.lanes, .type = type.scalar == Scalar::Untyped ? type : laneOf(type)};
  }
  Field whole{.type = {Scalar::Struct, 1, uint32_t(record->bytes)}};
  if (record->isUnion)
    return whole;
  for (const ir::Record::Field &member : record->fields) {
    Field field = fieldOfType(member.typeName, module);
    if (field.count > 1 && !member.extents.empty()) // an array of vectors, each of which may end in a gap
      field = {.type = {Scalar::Struct, 1, uint32_t(field.type.bytes * std::bit_ceil(field.count))}, .fields = {field}};
    for (uint64_t extent : member.extents)
      field.count *= extent;
    field.name = member.name;
    field.offset = member.offset;
    whole.fields.push_back(std::move(field));
  }
  return whole;
}

std::string joined(const std::string &path, const Field &field) {
  return path + (path.empty() || field.name.empty() ? "" : ".") + field.name;
}

void addPaths(const Field &field, const std::string &path, std::set<std::string> &paths) {
  if (!field.name.empty())
    paths.insert(path);
  for (const Field &inner : field.fields)
    addPaths(inner, joined(path, inner), paths);
}

/// A number, or untyped bytes, somewhere in a struct.
struct Leaf {
  std::string path;
  uint64_t offset;
  ElementType type;

  std::string describe() const {
    return (path.empty() ? "a " : "the field '" + path + "', a ") + runtime::typeName(type) + " at byte " +
           std::to_string(offset);
  }
};

/// What covers byte `offset`, in a field whose struct starts at `base`.
std::optional<Leaf> leafAt(uint64_t offset, const Field &field, uint64_t base, const std::string &path) {
  base += field.offset;
  if (offset < base || offset - base >= field.count * field.type.bytes)
    return std::nullopt;
  base = offset - (offset - base) % field.type.bytes;
  if (field.type.scalar != Scalar::Struct)
    return Leaf{path, base, field.type};
  for (const Field &inner : field.fields)
    if (std::optional<Leaf> leaf = leafAt(offset, inner, base, joined(path, inner)))
      return leaf;
  return std::nullopt;
}

} // namespace

Field elementOf(const ParameterInfo &parameter, const ir::Module *module) {
  if (parameter.type.scalar >= Scalar::Char)
    return {.count = parameter.type.lanes, .type = laneOf(parameter.type)};
  return module ? fieldOfType(llvm::StringRef(parameter.typeName).rtrim('*'), *module) : Field();
}

void checkFields(const Field &wanted, const Field &given) {
  std::set<std::string> wantedPaths, givenPaths;
  addPaths(wanted, "", wantedPaths);
  addPaths(given, "", givenPaths);
  for (uint64_t offset = 0; offset < wanted.count * wanted.type.bytes; ++offset) {
    std::optional<Leaf> ours = leafAt(offset, wanted, 0, "");
    if (!ours || ours->type.scalar == Scalar::Untyped)
      continue;
    std::optional<Leaf> theirs = leafAt(offset, given, 0, "");
    if (!theirs)
      throw Error("the kernel has " + ours->describe() + ", where the file has a gap");
    auto isWithin = [](const Leaf &inner, const Leaf &outer) {
      return (inner.path + '.').starts_with(outer.path + '.');
    };
    bool isMisplaced = !isWithin(*ours, *theirs) && !isWithin(*theirs, *ours) &&
                       (wantedPaths.contains(theirs->path) || givenPaths.contains(ours->path));
    if (isMisplaced ||
        (theirs->type.scalar != Scalar::Untyped && (theirs->type != ours->type || theirs->offset != offset)))
      throw Error("the kernel has " + ours->describe() + ", where the file has " + theirs->describe());
    offset += ours->type.bytes - 1;
  }
}

} // namespace krn::tool
