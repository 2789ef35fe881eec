// IR to text.
#include "ir/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/raw_ostream.h>

#include <charconv>
#include <cmath>

namespace krn::ir {
namespace {

bool isPlainName(llvm::StringRef name) {
  return !name.empty() && !llvm::isDigit(name[0]) && llvm::all_of(name, isNameCharacter);
}

class Printer {
public:
  Printer(std::string &text, bool locations) : out_(text), locations_(locations) {}

  void print(const Module &module) {
    out_ << "kir " << TextVersion << '\n';
    if (locations_)
      for (const std::string &file : module.files)
        out_ << "file " << quoted(file) << '\n';
    for (const Record &record : module.records)
      print(record);
    for (const auto &global : module.globals())
      print(*global);
    for (const auto &function : module.functions())
      print(*function);
  }

private:
  static std::string quoted(llvm::StringRef text) {
    std::string result = "\"";
    for (char c : text)
      if (llvm::isPrint(c) && c != '"' && c != '\\')
        result += c;
      else
        result += {'\\', llvm::hexdigit(uint8_t(c) >> 4), llvm::hexdigit(c & 15)};
    return result + '"';
  }

  static std::string symbol(const std::string &name) { return '@' + (isPlainName(name) ? name : quoted(name)); }

  void flag(bool isSet, llvm::StringRef word) {
    if (isSet)
      out_ << ' ' << word;
  }

  void number(llvm::StringRef word, uint64_t value) {
    if (value)
      out_ << ' ' << word << ' ' << value;
  }

  void print(Location location) {
    if (locations_ && location)
      out_ << " at " << location.file << ':' << location.line << ':' << location.column;
  }

  void print(Linkage linkage) {
    flag(linkage == Linkage::Internal, "internal");
    flag(linkage == Linkage::Inline, "inline");
  }

  void print(const Record &record) {
    out_ << (record.isUnion ? "union " : "struct ") << quoted(record.name) << " bytes " << record.bytes << " align "
         << record.align << " {\n";
    for (const Record::Field &field : record.fields) {
      out_ << "  " << field.offset << ' ' << quoted(field.typeName) << ' ' << quoted(field.name);
      for (uint64_t extent : field.extents)
        out_ << ' ' << extent;
      out_ << '\n';
    }
    out_ << "}\n";
  }

  void print(const Global &global) {
    out_ << spaceName(global.type().space()) << ' ' << symbol(global.name) << " of " << global.element.str()
         << " bytes " << global.bytes << " align " << global.align;
    print(global.linkage);
    flag(global.isDeclaration, "declared");
    if (!global.contents.empty())
      out_ << " data " << quoted(llvm::toStringRef(global.contents));
    for (const Global::Relocation &relocation : global.relocations)
      out_ << " pointer " << relocation.offset << ' ' << symbol(relocation.target->name) << ' ' << relocation.addend;
    print(global.location);
    out_ << '\n';
  }

  void nameValues(const Function &function) {
    names_.assign(function.valueCount(), "<erased>");
    labels_.assign(function.blockCount(), ~0U);
    unsigned values = 0, blocks = 0;
    llvm::StringSet<> taken;
    for (Parameter *parameter : function.parameters()) {
      bool keepsName = isPlainName(parameter->name) && taken.insert(parameter->name).second;
      names_[parameter->id()] = keepsName ? parameter->name : std::to_string(values++);
    }
    for (Block &block : function) {
      labels_[block.id()] = blocks++;
      for (Instruction &instruction : block)
        if (!instruction.type().isVoid())
          names_[instruction.id()] = std::to_string(values++);
    }
  }

  void print(const Parameter &parameter) {
    out_ << '%' << names_[parameter.id()] << ": " << parameter.type().str();
    if (!parameter.name.empty() && parameter.name != names_[parameter.id()])
      out_ << " name " << quoted(parameter.name);
    if (!parameter.typeName.empty())
      out_ << " type " << quoted(parameter.typeName);
    flag(parameter.isConst, "const");
    flag(parameter.isRestrict, "restrict");
    flag(parameter.isVolatile, "volatile");
    flag(parameter.noAlias, "noalias");
    number("align", parameter.align);
    number("bytes", parameter.structBytes);
    if (!parameter.declaredTypeName.empty())
      out_ << " declared " << quoted(parameter.declaredTypeName);
  }

  void print(const Function &function) {
    nameValues(function);
    out_ << (function.isKernel ? "\nkernel " : "\nfunction ") << symbol(function.name) << '(';
    llvm::interleaveComma(function.parameters(), out_, [&](Parameter *parameter) { print(*parameter); });
    out_ << ')';
    if (!function.result.isVoid())
      out_ << ": " << function.result.str();
    print(function.linkage);
    flag(function.inlining == Inlining::Always, "always_inline");
    flag(function.inlining == Inlining::Never, "noinline");
    flag(function.fastMath, "fast_math");
    if (!function.hints.empty())
      out_ << " hints " << quoted(function.hints);
    if (auto size = function.requiredGroupSize)
      out_ << " group " << (*size)[0] << ' ' << (*size)[1] << ' ' << (*size)[2];
    number("sub_group", function.requiredSubGroupSize);
    flag(function.allowsNonUniformGroups, "non_uniform");
    print(function.location);
    out_ << (function.isDeclaration() ? "\n" : " {\n");
    for (Block &block : function) {
      out_ << '^' << labels_[block.id()] << ':';
      number("unroll", block.unrollHint);
      out_ << '\n';
      for (Instruction &instruction : block)
        print(instruction);
    }
    out_ << (function.isDeclaration() ? "" : "}\n");
  }

  void printLane(const Constant &constant, unsigned lane) {
    Type type = constant.type();
    if (type.isBool()) {
      out_ << (constant.bits(lane) ? "true" : "false");
    } else if (!type.isFloat()) {
      out_ << constant.signedValue(lane);
    } else if (double value = constant.floatValue(lane); std::isfinite(value)) {
      char text[32];
      auto end = type.bits() == 64 ? std::to_chars(text, std::end(text), value)
                                   : std::to_chars(text, std::end(text), float(value));
      out_ << llvm::StringRef(text, end.ptr - text);
    } else {
      out_ << "0x" << llvm::utohexstr(constant.bits(lane));
    }
  }

  void printOperand(const Value *value) {
    const auto *constant = dyn_cast<Constant>(value);
    if (const auto *global = dyn_cast<Global>(value)) {
      out_ << symbol(global->name);
    } else if (!constant) {
      out_ << '%' << (value->id() < names_.size() ? names_[value->id()] : "<foreign>");
    } else {
      out_ << value->type().str() << (constant->isSplat() ? " " : " <");
      for (unsigned lane = 0; lane < (constant->isSplat() ? 1 : value->type().lanes()); ++lane) {
        out_ << (lane ? ", " : "");
        printLane(*constant, lane);
      }
      out_ << (constant->isSplat() ? "" : ">");
    }
  }

  void printLabel(const Block *block) { out_ << '^' << (block->id() < labels_.size() ? labels_[block->id()] : ~0U); }

  /// A phi's values and a switch's constants each stand beside their block.
  void printOperands(const Instruction &instruction) {
    llvm::ListSeparator comma;
    llvm::ArrayRef<Block *> blocks = instruction.targets();
    bool isPaired = instruction.is(Op::Phi) || instruction.is(Op::Switch);
    if (instruction.callee)
      out_ << comma << symbol(instruction.callee->name);
    for (Value *operand : instruction.operands()) {
      out_ << comma;
      printOperand(operand);
      if (isPaired && !blocks.empty()) {
        out_ << ' ';
        printLabel(blocks.front());
        blocks = blocks.drop_front();
      }
    }
    for (Block *block : blocks) {
      out_ << comma;
      printLabel(block);
    }
  }

  void print(const Instruction &instruction) {
    out_ << "  ";
    if (!instruction.type().isVoid())
      out_ << '%' << names_[instruction.id()] << ": " << instruction.type().str() << " = ";
    out_ << instruction.info().name;
    if (instruction.callee || !instruction.operands().empty() || !instruction.targets().empty())
      out_ << ' ';
    printOperands(instruction);
    if (!instruction.element.isVoid())
      out_ << " of " << instruction.element.str();
    number("bytes", instruction.bytes);
    number("align", instruction.align);
    flag(instruction.noSignedWrap, "nsw");
    flag(instruction.isVolatile, "volatile");
    flag(instruction.saturate, "sat");
    flag(instruction.rounding != Rounding::Default, roundingName(instruction.rounding));
    flag(instruction.order != MemoryOrder::Default, orderNames[unsigned(instruction.order)]);
    flag(instruction.scope != MemoryScope::Default, scopeNames[unsigned(instruction.scope)]);
    print(instruction.location);
    out_ << '\n';
  }

  llvm::raw_string_ostream out_;
  bool locations_;
  std::vector<std::string> names_;
  std::vector<unsigned> labels_;
};

} // namespace

bool isNameCharacter(char c) { return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$'; }

std::string print(const Module &module, bool locations) {
  std::string text;
  Printer(text, locations).print(module);
  return text;
}

} // namespace krn::ir
