// Flattens an initialiser into values at offsets, following C99's designators and its elision of braces.
#include "frontend/check/checker.h"
#include "frontend/check/constants.h"
#include "frontend/check/limits.h"

namespace krn::frontend {

class InitialiserBuilder {
public:
  explicit InitialiserBuilder(Checker &checker) : checker_(checker) {}

  /// Initialises one whole object. For an array, returns how many elements that reached.
  uint64_t object(const Type *type, uint64_t offset, const InitialiserSyntax &syntax) {
    if (!syntax.value)
      return braced(type, offset, syntax);
    if (const Variable *string = stringFor(type, syntax.value))
      return characters(type, offset, *string->text, syntax.location);
    if (type->isArray() && !syntax.value->type->isError())
      checker_.error(syntax.location, "an array must be initialised with a list in braces");
    else
      single(type, offset, syntax.value);
    return 1;
  }

  std::vector<Initial> steps;

private:
  using Items = ArrayRef<InitialiserSyntax>;

  /// A place within an aggregate. A stack of these leads from the innermost braces to the next object.
  struct Cursor {
    const Type *type;
    uint64_t offset, index = 0;
    uint64_t further = 0; ///< How many more elements a range designator names.

    uint64_t count() const {
      if (!type->isArray())
        return type->fields.size();
      return type->isComplete ? type->length : maxTypeBytes / std::max<uint64_t>(type->element->size, 1);
    }
    bool isAtEnd() const { return index >= count(); }
    const Type *nextType() const { return type->isArray() ? type->element : type->fields[index].type.type; }
    uint64_t nextOffset() const {
      return offset + (type->isArray() ? index * type->element->size : type->fields[index].offset);
    }
    void advance() { index = type->is(Type::Kind::Union) ? count() : index + 1; }
  };
  using Cursors = llvm::SmallVector<Cursor, 4>;

  static const Variable *stringFor(const Type *type, const Expression *value) {
    bool holdsCharacters = type->isArray() && type->element->isScalar() && type->element->bits() == 8;
    const auto *use = value && holdsCharacters ? value->ifIs<VariableUse>() : nullptr;
    return use && use->variable->text ? use->variable : nullptr;
  }

  void add(uint64_t offset, const Type *type, const Expression *value) {
    steps.push_back({offset, type, value});
    reached_ = std::max(reached_, offset + type->size);
  }

  /// An object that is initialised as a whole forgets what earlier designators put in it.
  void reset(const Type *type, uint64_t offset) {
    if (offset < reached_ && type->isComplete)
      add(offset, type, nullptr);
  }

  void single(const Type *type, uint64_t offset, const Expression *value) {
    // The parts of a compound literal or of another constant may be constants, though the whole is not.
    std::optional<std::vector<Initial>> parts;
    if (const auto *literal = value->ifIs<CompoundLiteral>(); literal && value->type == type)
      parts = literal->variable->initialiser.vec();
    else if (const auto *use = value->ifIs<VariableUse>(); use && !use->variable->name && value->type == type)
      parts = use->variable->initialiser.vec();
    else if (value->type == type && type->isRecord() && checker_.isInStaticInitialiser_)
      parts = initialSteps(value);
    if (!parts)
      return add(offset, type, checker_.convertImplicitly(value, type, "in an initialiser"));
    reset(type, offset);
    for (const Initial &step : *parts) {
      add(offset + step.offset, step.type, step.value);
      steps.back().repeats = step.repeats;
    }
  }

  uint64_t characters(const Type *array, uint64_t offset, std::string_view text, SourceLocation location) {
    reset(array, offset);
    if (array->isComplete && text.size() > array->length) {
      checker_.sourceMap_.warning(location, "string is too long for " + quote(array));
      text = text.substr(0, array->length);
    }
    for (char character : text)
      add(offset++, array->element, checker_.constant(array->element, character, location));
    return text.size() + 1;
  }

  uint64_t braced(const Type *type, uint64_t offset, const InitialiserSyntax &list) {
    Items items = list.items;
    bool startsPlainly = !items.empty() && items.front().designators.empty();
    if (items.size() == 1 && startsPlainly && stringFor(type, items.front().value))
      return object(type, offset, items.front());
    if (type->isAggregate()) {
      reset(type, offset);
      return aggregate(type, offset, items);
    }
    if (items.empty()) {
      add(offset, type, checker_.constant(type, 0, list.location));
    } else if (!startsPlainly) {
      checker_.error(items.front().location, "a designator cannot be used in the initialiser of " + quote(type));
    } else {
      if (type->isVector() && items.front().value && items.front().value->type != type)
        components(type, offset, items);
      else
        leaf(type, offset, items);
      warnOfExcess(items, type);
    }
    return 1;
  }

  uint64_t aggregate(const Type *type, uint64_t offset, Items items) {
    Cursors cursors{{type, offset}};
    uint64_t length = 0;
    while (!items.empty()) {
      if (!items.front().designators.empty() && !designate(cursors, items.front().designators))
        break;
      if (!descend(cursors, items.front().value)) {
        warnOfExcess(items, type);
        items = items.drop_front().drop_while([](const InitialiserSyntax &item) { return item.designators.empty(); });
        continue;
      }
      size_t firstStep = steps.size();
      SourceLocation location = items.front().location;
      leaf(cursors.back().nextType(), cursors.back().nextOffset(), items);
      repeatOverRanges(cursors, firstStep, location);
      length = std::max(length, cursors.front().index + 1);
      cursors.back().advance();
    }
    return length;
  }

  /// Repeats the steps from `first` on for the rest of each range, and moves the cursors to the last element.
  void repeatOverRanges(Cursors &cursors, size_t first, SourceLocation location) {
    for (Cursor &range : llvm::reverse(cursors)) {
      uint64_t further = std::exchange(range.further, 0), count = steps.size() - first;
      if (further == 0)
        continue;
      if (further > maxRepeatedSteps / std::max<uint64_t>(count, 1) || steps.size() > maxRepeatedSteps)
        return void(checker_.error(location, "ranges give more than " + std::to_string(maxRepeatedSteps) + " values"));
      uint64_t stride = range.type->element->size;
      reached_ = std::max(reached_, range.nextOffset() + (further + 1) * stride);
      for (size_t at = first; at < first + further * count; ++at)
        steps.push_back({steps[at].offset + stride, steps[at].type, steps[at].value, stride});
      range.index += further;
      for (Cursor *inner = &range + 1; inner != cursors.end(); ++inner)
        inner->offset += further * stride;
    }
  }

  /// Moves to the next object that an item can initialise, entering aggregates whose braces were left out.
  bool descend(Cursors &cursors, const Expression *value) {
    while (true) {
      if (cursors.back().isAtEnd()) {
        if (cursors.size() == 1)
          return false;
        cursors.pop_back();
        cursors.back().advance();
        continue;
      }
      const Type *next = cursors.back().nextType();
      if (!value || !next->isAggregate() || next->size == 0 || value->type->isError() ||
          (next->isRecord() && value->type == next) || stringFor(next, value))
        return true;
      cursors.push_back({next, cursors.back().nextOffset()});
    }
  }

  /// Takes one item. As in clang, a scalar fills a whole vector, and only a shorter vector starts a list of components.
  void leaf(const Type *type, uint64_t offset, Items &items) {
    const Expression *value = items.front().value;
    if (type->isVector() && value && value->type->isVector() && value->type != type)
      return components(type, offset, items);
    object(type, offset, items.front());
    items = items.drop_front();
  }

  /// Takes as many items as fill a vector.
  void components(const Type *type, uint64_t offset, Items &items) {
    const InitialiserSyntax &first = items.front();
    llvm::SmallVector<const Expression *, 16> parts;
    unsigned lanes = 0;
    do {
      parts.push_back(checker_.value(items.front().value));
      lanes += parts.back()->type->lanes;
      items = items.drop_front();
    } while (lanes < type->lanes && !items.empty() && items.front().value && items.front().designators.empty());
    // `{0}` zeroes anything. Any other lone scalar in braces might mean one lane or all.
    const auto *lone = parts.front()->ifIs<Constant>();
    if (lanes == 1 && !parts.front()->type->isError() && !(lone && lone->bits() == 0))
      checker_.error(first.location, quote(type) + " needs " + std::to_string(type->lanes) + " components, not 1");
    else
      add(offset, type, checker_.vectorLiteral(type, parts, first.location));
  }

  bool designate(Cursors &cursors, ArrayRef<InitialiserSyntax::Designator> designators) {
    cursors.truncate(1);
    for (const auto &designator : designators) {
      if (&designator != designators.begin())
        cursors.push_back({cursors.back().nextType(), cursors.back().nextOffset()});
      const Type *type = cursors.back().type;
      if (designator.field ? !type->isRecord() : !type->isArray()) {
        if (!type->isError())
          checker_.error(designator.location, "this designator cannot be used in the initialiser of " + quote(type));
        return false;
      }
      if (!(designator.field ? designateField(cursors, designator) : designateElement(cursors.back(), designator)))
        return false;
    }
    return true;
  }

  bool designateField(Cursors &cursors, const InitialiserSyntax::Designator &designator) {
    while (const Field *field = checker_.findField(cursors.back().type, designator.field, designator.location)) {
      cursors.back().index = field - cursors.back().type->fields.data();
      if (field->name)
        return true;
      cursors.push_back({field->type.type, cursors.back().nextOffset()});
    }
    return false;
  }

  bool designateElement(Cursor &cursor, const InitialiserSyntax::Designator &designator) {
    auto moveTo = [&](const Expression *written) {
      std::optional<int64_t> index = checker_.integerConstant(written, "a designator's index");
      cursor.index = index.value_or(0);
      if (index && cursor.isAtEnd())
        checker_.error(designator.location, "index " + std::to_string(*index) + " is outside " + quote(cursor.type));
      return index && !cursor.isAtEnd();
    };
    if (!designator.last)
      return moveTo(designator.index);
    bool isValid = moveTo(designator.last);
    uint64_t last = cursor.index;
    if (!isValid || !moveTo(designator.index))
      return false;
    if (last < cursor.index)
      checker_.error(designator.location, "this range is empty");
    cursor.further = last - std::min(last, cursor.index);
    return true;
  }

  void warnOfExcess(Items items, const Type *type) {
    if (!items.empty() && !type->isError())
      checker_.sourceMap_.warning(items.front().location, "too many initialisers for " + quote(type));
  }

  Checker &checker_;
  uint64_t reached_ = 0;
};

ArrayRef<Initial> Checker::flatten(const Type *&type, const InitialiserSyntax &initialiser) {
  InitialiserBuilder builder(*this);
  uint64_t length = builder.object(type, 0, initialiser);
  if (type->isArray() && !type->isComplete)
    type = types.array(type->element, length);
  return keep<Initial>(builder.steps);
}

} // namespace krn::frontend
