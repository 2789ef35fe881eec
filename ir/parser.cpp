// Text to IR. Anything may be used before it is defined, so operands and targets are filled in afterwards.
#include "ir/text.h"
#include "ir/text_reader.h"
#include "ir/verifier.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

namespace krn::ir {
namespace {

/// A mention of something by name.
struct Reference {
  const char *at = nullptr;
  std::string name;
  Value *value = nullptr; // once known
};

struct PendingInstruction {
  Instruction *instruction;
  std::vector<Reference> operands, blocks;
};

template <typename T>
T *resolve(const llvm::StringMap<T *> &table, const Reference &reference, const char *what) {
  if (T *found = table.lookup(reference.name))
    return found;
  throw TextReader::Error{reference.at, std::string("there is no ") + what + " '" + reference.name + "'"};
}

template <typename T>
void define(llvm::StringMap<T *> &table, const Reference &name, T *definition) {
  if (!table.try_emplace(name.name, definition).second)
    throw TextReader::Error{name.at, "'" + name.name + "' is defined twice"};
}

class Parser {
public:
  Parser(llvm::StringRef text, Module &module) : in_(text), module_(module) {}

  // module = ["kir" number] {"file" string | record | global | function}
  void parseModule() {
    in_.skipBlankLines();
    if (const char *at = in_.position(); in_.accept("kir")) {
      if (in_.number() > TextVersion)
        throw TextReader::Error{at, "this IR was written by a newer version of krn"};
      in_.endLine();
    }
    for (; !in_.isAtEnd(); in_.endLine()) {
      llvm::StringRef keyword = in_.peekWord();
      if (in_.accept("file"))
        module_.files.push_back(in_.string());
      else if (keyword == "struct" || keyword == "union")
        parseRecord();
      else if (keyword == "constant" || keyword == "global" || keyword == "local")
        parseGlobal();
      else if (keyword == "kernel" || keyword == "function")
        parseFunction();
      else
        in_.fail("expected 'kernel', 'function', 'constant', 'global', 'local', 'struct', 'union' or 'file'");
    }
    resolveSymbols();
    if (std::optional<Violation> violation = verify(module_))
      throw TextReader::Error{placeOf(*violation), violation->message};
  }

private:
  Reference reference(char sigil) { return {in_.position(), in_.name(sigil)}; }

  const char *placeOf(const Violation &violation) const {
    if (violation.instruction)
      return places_.lookup(violation.instruction);
    return violation.global ? places_.lookup(violation.global) : places_.lookup(violation.function);
  }

  // location = "at" file ":" line ":" column
  Location parseLocation() {
    Location location;
    if (!in_.accept("at"))
      return location;
    if (module_.files.empty())
      in_.fail("a location needs a 'file' line before it");
    location.file = in_.number(module_.files.size() - 1);
    in_.expect(':');
    location.line = in_.number(UINT32_MAX);
    in_.expect(':');
    location.column = in_.number(UINT32_MAX);
    return location;
  }

  Linkage parseLinkage() {
    return in_.accept("internal") ? Linkage::Internal : in_.accept("inline") ? Linkage::Inline : Linkage::External;
  }

  bool flag(llvm::StringRef word, bool &field) { return in_.accept(word) && (field = true); }

  template <typename Number>
  bool number(llvm::StringRef word, Number &field) {
    if (!in_.accept(word))
      return false;
    field = in_.number(std::numeric_limits<Number>::max());
    return true;
  }

  template <typename Enum>
  bool choice(llvm::ArrayRef<const char *> names, Enum &field) {
    for (size_t value = 1; value < names.size(); ++value)
      if (in_.accept(names[value]))
        return field = Enum(value), true;
    return false;
  }

  // record = ("struct" | "union") string "bytes" number "align" number "{" {offset type name {extent}} "}"
  void parseRecord() {
    Record &record = module_.records.emplace_back();
    record.isUnion = in_.word("a keyword") == "union";
    record.name = in_.string();
    while (number("bytes", record.bytes) || number("align", record.align)) {
    }
    in_.expect('{');
    for (in_.endLine(); !in_.accept('}'); in_.endLine()) {
      Record::Field &field = record.fields.emplace_back();
      field.offset = in_.number();
      field.typeName = in_.string();
      field.name = in_.string();
      while (!in_.isAtLineEnd())
        field.extents.push_back(in_.number());
    }
  }

  // global = ("constant" | "global" | "local") @name "of" type "bytes" number "align" number [linkage] ["declared"]
  //          ["data" string] {"pointer" offset @name addend} [location]
  void parseGlobal() {
    const char *start = in_.position();
    Space space = *llvm::find_if(allSpaces, [&](Space each) { return in_.accept(spaceName(each)); });
    Reference name = reference('@');
    Global *global = module_.addGlobal(name.name, space);
    places_[global] = start;
    define(globals_, name, global);
    in_.expect("of");
    global->element = in_.type();
    while (number("bytes", global->bytes) || number("align", global->align)) {
    }
    global->linkage = parseLinkage();
    global->isDeclaration = in_.accept("declared");
    if (in_.accept("data")) {
      std::string data = in_.string();
      global->contents.assign(data.begin(), data.end());
    }
    while (in_.accept("pointer")) {
      uint64_t offset = in_.number();
      relocationTargets_.push_back(reference('@'));
      global->relocations.push_back({offset, nullptr, int64_t(in_.integer(64))});
    }
    global->location = parseLocation();
  }

  // parameter = %name ":" type ["name" string] ["type" string] {attribute}
  void parseParameter(Function &function) {
    Reference name = reference('%');
    in_.expect(':');
    Parameter *parameter = function.addParameter(in_.type());
    define<Value>(locals_, name, parameter);
    if (in_.accept("name"))
      parameter->name = in_.string();
    else if (!llvm::all_of(name.name, llvm::isDigit))
      parameter->name = name.name;
    if (in_.accept("type"))
      parameter->typeName = in_.string();
    while (flag("const", parameter->isConst) || flag("restrict", parameter->isRestrict) ||
           flag("volatile", parameter->isVolatile) || flag("noalias", parameter->noAlias) ||
           number("align", parameter->align) || number("bytes", parameter->structBytes)) {
    }
    if (in_.accept("declared"))
      parameter->declaredTypeName = in_.string();
  }

  // function = ("kernel" | "function") @name "(" parameters ")" [":" type] [linkage] ["always_inline" | "noinline"]
  //            ["fast_math"] ["group" x y z] ["sub_group" size] [location] ["{" {block} "}"]
  void parseFunction() {
    const char *start = in_.position();
    bool isKernel = in_.word("a keyword") == "kernel";
    Reference name = reference('@');
    Function &function = *module_.addFunction(name.name, Void);
    function.isKernel = isKernel;
    places_[&function] = start;
    define(functions_, name, &function);

    locals_.clear();
    in_.expect('(');
    for (bool isFirst = true; !in_.accept(')'); isFirst = false) {
      if (!isFirst)
        in_.expect(',');
      in_.skipBlankLines();
      parseParameter(function);
    }
    if (in_.accept(':'))
      function.result = in_.type();
    function.linkage = parseLinkage();
    if (in_.accept("always_inline"))
      function.inlining = Inlining::Always;
    else if (in_.accept("noinline"))
      function.inlining = Inlining::Never;
    function.fastMath = in_.accept("fast_math");
    if (in_.accept("hints"))
      function.hints = in_.string();
    if (in_.accept("group"))
      function.requiredGroupSize = Size3{in_.number(), in_.number(), in_.number()};
    number("sub_group", function.requiredSubGroupSize);
    function.allowsNonUniformGroups = in_.accept("non_uniform");
    function.location = parseLocation();
    if (in_.accept('{'))
      parseBody(function);
  }

  // block = ^name ":" ["unroll" number] {instruction}
  void parseBody(Function &function) {
    size_t firstPending = pending_.size();
    llvm::StringMap<Block *> labels;
    Block *block = nullptr;
    for (in_.endLine(); !block || !in_.accept('}'); in_.endLine()) {
      if (block && in_.peek() != '^') {
        parseInstruction(*block);
        continue;
      }
      define(labels, reference('^'), block = function.addBlock());
      in_.expect(':');
      number("unroll", block->unrollHint);
    }
    for (PendingInstruction &pending : llvm::drop_begin(pending_, firstPending)) {
      for (Reference &operand : pending.operands)
        if (*operand.at == '%')
          operand.value = resolve(locals_, operand, "value");
      for (const Reference &label : pending.blocks)
        blocks_.push_back(resolve(labels, label, "block"));
    }
  }

  // instruction = [%name ":" type "="] operation {(%name | @name | ^name | type constant) [","]} {attribute} [location]
  void parseInstruction(Block &block) {
    const char *start = in_.position();
    std::optional<Reference> name;
    Type type;
    if (in_.peek() == '%') {
      name = reference('%');
      in_.expect(':');
      type = in_.type();
      in_.expect('=');
    }
    std::optional<Op> op = opNamed(in_.peekWord());
    if (!op)
      in_.fail(in_.peekWord().empty() ? "expected an operation" : "unknown operation '" + in_.peekWord().str() + "'");
    in_.word("an operation");

    Instruction *instruction = block.function().create(*op, type);
    instruction->moveToEnd(&block);
    places_[instruction] = start;
    if (name)
      define<Value>(locals_, *name, instruction);
    PendingInstruction &pending = pending_.emplace_back(PendingInstruction{instruction});
    for (;; in_.accept(',')) {
      const char *at = in_.position();
      if (char sigil = in_.peek(); sigil == '%' || sigil == '@' || sigil == '^')
        (sigil == '^' ? pending.blocks : pending.operands).push_back(reference(sigil));
      else if (std::optional<Type> constantType = in_.acceptType())
        pending.operands.push_back({at, {}, in_.constant(*constantType, module_)});
      else
        break;
    }
    bool takesBlocks = instruction->isTerminator() || instruction->is(Op::Phi);
    if (instruction->is(Op::Phi) ? pending.blocks.size() != pending.operands.size()
                                 : !takesBlocks && !pending.blocks.empty())
      throw TextReader::Error{start, "wrong number of blocks"};
    while (parseAttribute(*instruction)) {
    }
    instruction->location = parseLocation();
  }

  bool parseAttribute(Instruction &instruction) {
    if (in_.accept("of")) {
      instruction.element = in_.type();
      return true;
    }
    return number("bytes", instruction.bytes) || number("align", instruction.align) ||
           flag("nsw", instruction.noSignedWrap) || flag("volatile", instruction.isVolatile) ||
           flag("sat", instruction.saturate) || choice(roundingNames, instruction.rounding) ||
           choice(orderNames, instruction.order) || choice(scopeNames, instruction.scope);
  }

  void resolveSymbols() {
    auto target = relocationTargets_.begin();
    for (const auto &global : module_.globals())
      for (Global::Relocation &relocation : global->relocations)
        relocation.target = resolve(globals_, *target++, "global");

    auto block = blocks_.begin();
    for (auto &[instruction, operands, blocks] : pending_) {
      for (const Reference &operand : operands) {
        if (instruction->is(Op::Call) && !instruction->callee) {
          instruction->callee = resolve(functions_, operand, "function");
          continue;
        }
        Value *value = operand.value ? operand.value : resolve(globals_, operand, "global");
        if (instruction->is(Op::Phi))
          instruction->addIncoming(*block++, value);
        else
          instruction->addOperand(value);
      }
      for (size_t count = instruction->isTerminator() ? blocks.size() : 0; count > 0; --count)
        instruction->addTarget(*block++);
    }
  }

  TextReader in_;
  Module &module_;
  llvm::StringMap<Global *> globals_;
  llvm::StringMap<Function *> functions_;
  llvm::StringMap<Value *> locals_;
  llvm::DenseMap<const void *, const char *> places_;
  // These three are in the order of the text.
  std::vector<PendingInstruction> pending_;
  std::vector<Block *> blocks_;
  std::vector<Reference> relocationTargets_;
};

Diagnostic locate(llvm::StringRef text, llvm::StringRef fileName, const TextReader::Error &error) {
  llvm::StringRef before = text.take_front(error.at ? error.at - text.data() : 0);
  size_t lineStart = before.rfind('\n') + 1;
  return {.file = fileName.str(),
          .line = unsigned(before.count('\n') + 1),
          .column = unsigned(before.size() - lineStart + 1),
          .message = error.message,
          .sourceLine = text.drop_front(lineStart).split('\n').first.rtrim('\r').str()};
}

} // namespace

std::unique_ptr<Module> parse(llvm::StringRef text, llvm::StringRef fileName, Diagnostics &diagnostics) {
  text.consume_front("\xEF\xBB\xBF");
  auto module = std::make_unique<Module>();
  try {
    Parser(text, *module).parseModule();
    return module;
  } catch (const TextReader::Error &error) {
    diagnostics.report(locate(text, fileName, error));
    return nullptr;
  }
}

} // namespace krn::ir
