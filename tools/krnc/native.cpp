// Our own targets are compiled by our driver, through its one entry point outside Level Zero; Intel's by ocloc.
#include "native.h"

#include "support/files.h"
#include "support/own_driver.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include <dlfcn.h>

namespace krn::tool {
namespace {

namespace fs = llvm::sys::fs;
using llvm::StringRef;

std::optional<std::string> askDriver(StringRef spirv, const std::string &target, KrnDriverOutput output,
                                     Diagnostics &diagnostics) {
  void *driver = dlopen(ownDriverPath().c_str(), RTLD_NOW | RTLD_LOCAL);
  auto *compile = reinterpret_cast<decltype(krnDriverCompile) *>(driver ? dlsym(driver, "krnDriverCompile") : nullptr);
  if (!compile) {
    diagnostics.error(std::string("cannot load krn's driver, which makes native code: ") + dlerror());
    return std::nullopt;
  }
  std::string result;
  auto receive = [](void *to, const char *bytes, size_t count) {
    static_cast<std::string *>(to)->append(bytes, count);
  };
  if (compile(output, spirv.data(), spirv.size(), receive, &result) == 0)
    return result;
  diagnostics.error("cannot compile for " + target + ": " + result);
  return std::nullopt;
}

std::optional<std::string> runOcloc(StringRef spirv, StringRef device, Diagnostics &diagnostics) {
  auto fail = [&](const std::string &why) {
    diagnostics.error("cannot compile for intel:" + device.str() + ": " + why);
    return std::nullopt;
  };
  llvm::ErrorOr<std::string> ocloc = llvm::sys::findProgramByName("ocloc");
  if (!ocloc)
    return fail("Intel's ocloc is not on the PATH");
  llvm::SmallString<128> folder;
  if (std::error_code error = fs::createUniqueDirectory("krn", folder))
    return fail("no temporary folder: " + error.message());
  auto cleanUp = llvm::make_scope_exit([&] { static_cast<void>(fs::remove_directories(folder)); });

  std::string input = (folder + "/input.spv").str(), log = (folder + "/log").str();
  if (!replaceFiles({OutputFile{input, spirv.str()}}, {}, diagnostics))
    return std::nullopt;
  const StringRef arguments[] = {*ocloc, "compile",  "-file", input,     "-spirv_input", "-device",
                                 device, "-out_dir", folder,  "-output", "native",       "-output_no_suffix"};
  if (llvm::sys::ExecuteAndWait(*ocloc, arguments, {}, {StringRef(), StringRef(log), StringRef(log)}) != 0)
    return fail("ocloc says:\n" + StringRef(readFile(log, diagnostics).value_or("")).rtrim().str());
  // Later releases of ocloc add an extension in spite of the last option.
  std::string binary = (folder + "/native").str();
  return readFile(fs::exists(binary) ? binary : binary + ".bin", diagnostics);
}

} // namespace

std::optional<std::string> nativeBinary(StringRef spirv, const std::string &target, Diagnostics &diagnostics) {
  if (target == "cpu" || target == "ptx")
    return askDriver(spirv, target, target == "cpu" ? KrnDriverCpuBinary : KrnDriverPtxBinary, diagnostics);
  if (StringRef device = target; device.consume_front("intel:") && !device.empty())
    return runOcloc(spirv, device, diagnostics);
  diagnostics.error("unknown native target '" + target + "'; use cpu, ptx or intel:DEVICE, such as intel:dg2");
  return std::nullopt;
}

std::optional<std::string> nativeListing(StringRef spirv, const std::string &target, Diagnostics &diagnostics) {
  return askDriver(spirv, target, target == "cpu" ? KrnDriverCpuAssembly : KrnDriverPtx, diagnostics);
}

} // namespace krn::tool
