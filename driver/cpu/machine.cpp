// Finds out what the host's processor can do.
#include "driver/cpu/machine.h"

#include "driver/cpu/abi.h"
#include "driver/llvm/versions.h"
#include "support/variables.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/xxhash.h>

#include <vector>

namespace krn::driver::cpu {
namespace {

constexpr const char *X86Triple = "x86_64-unknown-linux-gnu", *ArmTriple = "aarch64-unknown-linux-gnu";

/// What KRN_CPU_TARGET can name, in order to test one machine's code on another.
struct NamedTarget {
  const char *name, *triple, *cpu, *features;
};
constexpr NamedTarget NamedTargets[] = {
    {"sse2", X86Triple, "x86-64", ""},         {"sse4", X86Triple, "x86-64-v2", ""},
    {"avx2", X86Triple, "x86-64-v3", "+avx2"}, {"avx512", X86Triple, "x86-64-v4", "+avx2,+avx512bw"},
    {"neon", ArmTriple, "generic", "+neon"},
};

std::string hostFeatures() {
  std::vector<std::string> list;
  for (const auto &feature : hostCpuFeatures())
    list.push_back((feature.second ? "+" : "-") + feature.first().str());
  llvm::sort(list);
  return llvm::join(list, ",");
}

} // namespace

Machine Machine::host() {
  Machine machine{llvm::sys::getProcessTriple(), llvm::sys::getHostCPUName().str(), hostFeatures()};
  for (const NamedTarget &target : NamedTargets)
    if (variables::word("KRN_CPU_TARGET") == target.name)
      machine = {target.triple, target.cpu, target.features};
  auto has = [&](llvm::StringRef feature) { return llvm::is_contained(llvm::split(machine.features, ','), feature); };

  machine.isX86 = machine.triple.starts_with("x86_64");
  machine.hasMaskRegisters = has("+avx512bw");
  // VAES marks Zen 3 and Alder Lake. Earlier processors gather slowly, by design or since a fix to their microcode.
  machine.hasFastGather = machine.hasMaskRegisters || (has("+avx2") && has("+vaes"));
  machine.hasMaskedAccess = machine.hasPermutation = has("+avx2");
  machine.hasByteDotProduct = has(has("+avx512bw") ? "+avx512vnni" : "+avxvnni");
  machine.lanes = has("+avx512bw") ? 16 : has("+avx2") ? 8 : 4;
  machine.registers = machine.isX86 && !has("+avx512bw") ? 16 : 32;
  if (machine.hasFastGather)
    machine.features += ",+fast-gather";
  // LLVM 15 calls a processor that is newer than itself "generic", and tunes for no model of x86-64 at all.
  if (machine.isX86 && machine.cpu == "generic")
    machine.cpu = "x86-64";

  if (const uint64_t width = variables::number("KRN_CPU_WIDTH").value_or(0);
      llvm::isPowerOf2_64(width) && width <= MaxWidth)
    machine.forcedWidth = width;
  machine.forcesDrafts = variables::isOn("KRN_CPU_DRAFT");
  machine.keepsCalls = variables::isOn("KRN_CPU_CALLS");
  return machine;
}

std::string Machine::key() const {
  std::string key = triple + "/" + cpu + "/" + llvm::utohexstr(llvm::xxHash64(features)) +
                    (forcesDrafts ? "/draft" : "") + (keepsCalls ? "/calls" : "");
  return forcedWidth ? key + "/width" + std::to_string(*forcedWidth) : key;
}

} // namespace krn::driver::cpu
