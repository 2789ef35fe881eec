// Whatever the verifier accepts must become valid SPIR-V: here is every operation, on every type that it takes.
#include "emit.h"
#include "ir/builder.h"
#include "ir/typing.h"

#include <set>

using namespace krn::ir;

namespace {

std::vector<Type> allTypes() {
  std::vector<Type> types = {Type::sampler(), Type::event()};
  for (Type scalar : {Bool, I8, I16, I32, I64, F16, F32, F64})
    for (unsigned lanes : {1, 2, 3, 4, 16})
      types.push_back(scalar.withLanes(lanes));
  for (Space space : allSpaces)
    types.push_back(Type::pointer(space));
  for (unsigned shape = 0; shape <= unsigned(ImageShape::Volume); ++shape)
    for (ImageAccess access : allAccesses)
      types.push_back(Type::image(ImageShape(shape), access));
  return types;
}

/// A function with a parameter of every type, which collects the instructions that are well typed.
class Catalogue {
public:
  explicit Catalogue(Module &module) : function_(*module.addFunction("all", Void)), builder_(function_.addBlock()) {
    for (Type type : allTypes())
      function_.addParameter(type);
  }

  void addEveryUse(const OpInfo &info) {
    bool isGeneric = info.signature.find('T') != std::string_view::npos;
    for (Type generic : isGeneric ? allTypes() : std::vector{Void})
      if (!isGeneric || isInDomain(generic, info.domain))
        choose(info, generic, {});
  }

  /// Adds a kernel that calls the function, since the translator drops unused ones.
  std::set<Op> finish() {
    builder_.ret();
    Function &kernel = *builder_.module().addFunction("k", Void);
    kernel.isKernel = true;
    std::vector<Value *> zeros;
    for (Parameter *parameter : function_.parameters())
      zeros.push_back(builder_.constant(parameter->type(), 0));
    builder_.moveToEnd(kernel.addBlock());
    builder_.call(&function_, zeros);
    builder_.ret();
    return covered_;
  }

private:
  std::vector<Value *> candidates(char letter, Type generic) {
    if (letter == 'd')
      return {builder_.constant(I32, 0), builder_.constant(I32, 1), builder_.constant(I32, 2)};
    std::vector<Value *> values;
    std::optional<Type> wanted = typeOfLetter(letter, generic);
    for (Parameter *parameter : function_.parameters())
      if (Type type = parameter->type(); wanted          ? type == *wanted
                                         : letter == 'm' ? type.isImage()
                                                         : letter == '?' || type.isPointer())
        values.push_back(parameter);
    if (letter == 'i')
      values.insert(values.end(), {builder_.constant(I32, 0), builder_.constant(I32, 2)});
    return values;
  }

  void choose(const OpInfo &info, Type generic, const std::vector<Value *> &operands) {
    if (operands.size() < info.operands().size()) {
      for (Value *value : candidates(info.operands()[operands.size()], generic)) {
        std::vector<Value *> longer = operands;
        longer.push_back(value);
        choose(info, generic, longer);
      }
      return;
    }
    std::optional<Type> result = typeOfLetter(info.result(), generic);
    for (Type type : result ? std::vector{*result} : allTypes()) {
      tryAdding(info.op, type, operands, {.bytes = 12, .align = 4});
      if (info.has(Atomic | Fences))
        tryAdding(info.op, type, operands, {.order = MemoryOrder::Sequential, .scope = MemoryScope::AllDevices});
      if (!info.has(Conversion) && info.op != Op::StoreHalf)
        continue;
      tryAdding(info.op, type, operands, {.rounding = Rounding::Up});
      tryAdding(info.op, type, operands, {.saturate = true});
    }
  }

  void tryAdding(Op op, Type type, llvm::ArrayRef<Value *> operands, const Attributes &attributes) {
    Instruction *instruction = builder_.create(op, type, operands, attributes);
    if (typeError(*instruction).empty())
      covered_.insert(op);
    else
      instruction->erase();
  }

  Function &function_;
  Builder builder_;
  std::set<Op> covered_;
};

} // namespace

TEST(Codegen, EveryOperationOnEveryTypeIsValidAndImportsNothing) {
  for (unsigned minorVersion : {0, 2, 4}) {
    Module module;
    Catalogue catalogue(module);
    std::set<Op> wanted;
    for (const OpInfo &info : allOps())
      if (!info.has(Terminator | Pinned) && !info.signature.ends_with('*') &&
          (minorVersion >= 3 || !info.has(NonUniform))) {
        wanted.insert(info.op);
        catalogue.addEveryUse(info);
      }
    EXPECT_EQ(catalogue.finish(), wanted);

    std::string text = textOf(emit(module, {.minorVersion = minorVersion}));
    EXPECT_NE(text.find("Version: 1." + std::to_string(minorVersion)), std::string::npos);
    EXPECT_NE(text.find("u_mad24"), std::string::npos);
    for (llvm::StringRef rest = text; !(rest = rest.split("LinkageAttributes \"").second).empty();) {
      auto [name, linkage] = rest.split('\n').first.split("\" ");
      EXPECT_TRUE(linkage != "Import" || name.str().starts_with("__spirv_BuiltIn")) << name.str();
    }
    std::string printed = print(module, true);
    EXPECT_EQ(print(*parse(printed), true), printed);
  }
}

TEST(Codegen, ATableLongerThanAnInstructionIsSplit) {
  auto module = parse(R"(
    constant @table of i16 bytes 2 align 2 internal data "\01\00"
    kernel @k(%out: ptr.global, %i: i64) {
    ^0:
      %at: ptr.constant = ptradd @table, %i bytes 2
      copy %out, %at bytes 2 align 2
      return
    })");
  Global &table = *module->globals().front();
  table.contents.assign(table.bytes = 200000, 7);
  EXPECT_NE(textOf(emit(*module)).find("CPacked"), std::string::npos);
}

TEST(Codegen, AnEmptyModuleIsValid) { EXPECT_NO_THROW(emit(Module())); }

TEST(Codegen, LinesFollowInstructionsIntoOtherFiles) {
  auto module = parse(R"(
    file "main.krn"
    file "header.h"
    kernel @k(%out: ptr.global) at 0:1:1 {
    ^0:
      store %out, i32 1 align 4 at 1:42:7
      return at 0:3:1
    })");
  std::string text = textOf(emit(*module, {.debugLines = true}));
  EXPECT_NE(text.find("header.h\""), std::string::npos) << text;
  EXPECT_NE(text.find(" 42 7\n"), std::string::npos) << text;
  EXPECT_EQ(textOf(emit(*module)).find("OpLine"), std::string::npos);
}
