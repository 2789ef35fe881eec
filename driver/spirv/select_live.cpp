// Finds the instructions of a module that its kernels need.
#include "driver/spirv/subset.h"

#include <unordered_set>

namespace krn::driver::spirv {
namespace {

using namespace spv;

constexpr unsigned MaxCallDepth = 256; // The translator follows calls on the host's stack.

class CallGraph {
public:
  explicit CallGraph(const Binary &binary) : binary_(binary) {
    for (const Instruction &instruction : binary.instructions()) {
      if (instruction.opcode == OpLabel)
        functions_[instruction.function].isDefined = true;
      else if (instruction.opcode == OpFunctionCall)
        functions_[instruction.function].callees.push_back(instruction.operands[0]);
    }
    for (const Instruction &instruction : binary.instructions())
      if (instruction.opcode == OpEntryPoint)
        visit(instruction.operands[1], 0);
  }

  bool reaches(Id function) { return functions_[function].height != 0; }

private:
  struct Function {
    std::vector<Id> callees;
    bool isDefined = false, isOnPath = false;
    unsigned height = 0; ///< Of its longest chain of calls; 0 until it is visited.
  };

  unsigned visit(Id id, unsigned depth) {
    Function &function = functions_[id];
    if (!function.isDefined)
      refuse("the function " + nameOf(id) + " is not defined");
    if (function.isOnPath)
      refuse("the function " + nameOf(id) + " is recursive");
    if (depth + std::max(function.height, 1U) > MaxCallDepth)
      refuse("calls are nested more than " + std::to_string(MaxCallDepth) + " deep");
    if (function.height == 0) {
      function.isOnPath = true;
      unsigned below = 0;
      for (Id callee : function.callees)
        below = std::max(below, visit(callee, depth + 1));
      function.isOnPath = false;
      function.height = below + 1;
    }
    return function.height;
  }

  std::string nameOf(Id id) const {
    if (const Decoration *linkage = binary_.find(id, DecorationLinkageAttributes))
      return "'" + std::string(reinterpret_cast<const char *>(linkage->values.data())) + "'";
    for (const Instruction &name : binary_.instructions())
      if (name.opcode == OpName && name.operands[0] == id)
        return "'" + std::string(name.text(1)) + "'";
    return "%" + std::to_string(id);
  }

  const Binary &binary_;
  std::unordered_map<Id, Function> functions_;
};

bool isDebugSet(const Instruction &import) {
  if (import.opcode != OpExtInstImport)
    return false;
  const std::string_view name = import.text(0);
  return name == "OpenCL.DebugInfo.100" || name == "DebugInfo" || name.starts_with("NonSemantic.");
}

bool hasMeaning(const Binary &binary, const Instruction &instruction) {
  switch (instruction.opcode) {
    // clang-format off
  case OpNop: case OpSource: case OpSourceContinued: case OpSourceExtension: case OpString: case OpLine: case OpNoLine:
  case OpName: case OpMemberName: case OpModuleProcessed: case OpCapability:
  case OpDecorate: case OpDecorateId: case OpDecorateString: case OpMemberDecorate: case OpMemberDecorateString:
  case OpDecorationGroup: case OpGroupDecorate: case OpGroupMemberDecorate:
  case OpLifetimeStart: case OpLifetimeStop: case OpSelectionMerge: case OpLoopMerge: case OpLoopControlINTEL:
    return false;
  // clang-format on
  case OpExtInstImport: return !isDebugSet(instruction);
  case OpExtInst: return !isDebugSet(binary.definition(instruction.operands[0]));
  default: return true;
  }
}

} // namespace

std::vector<const Instruction *> selectLive(const Binary &binary) {
  CallGraph calls(binary);
  std::vector<const Instruction *> live;
  std::unordered_set<Id> dropped;
  for (const Instruction &instruction : binary.instructions()) {
    if (hasMeaning(binary, instruction) && (!instruction.function || calls.reaches(instruction.function)))
      live.push_back(&instruction);
    else if (instruction.result)
      dropped.insert(instruction.result);
  }
  for (const Instruction *instruction : live)
    for (Id use : instruction->uses)
      if (dropped.contains(use))
        refuse(*instruction, "%" + std::to_string(use) + " cannot be its operand");
  return live;
}

} // namespace krn::driver::spirv
