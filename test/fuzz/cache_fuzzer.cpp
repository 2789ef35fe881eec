// Any bytes as a program's cache entry, with or without a right checksum, never make a compilation fail. Native code is
// left out: behind its checksum it is trusted.
#include "runtime/cache/disk_cache.h"
#include "runtime/program/program_cache.h"

#include <cstdlib>
#include <fstream>

namespace {

using namespace krn;
using namespace krn::runtime;

std::shared_ptr<ProgramState> compileAfresh() {
  std::shared_ptr<ProgramState> program = findOrCompile({"fuzz.krn", "kernel void k(global int *p) { *p = 1; }"}, {});
  forgetProgram(*program);
  return program;
}

/// A folder with one entry in it.
struct Cache {
  Cache() {
    invariant(mkdtemp(folder.data()) != nullptr, "there is a temporary folder");
    setenv("KRN_CACHE", folder.c_str(), 1);
    compileAfresh();
    entry = DiskCache::fromEnvironment()->files().at(0).path;
  }
  ~Cache() { std::filesystem::remove_all(folder); }

  std::string folder = std::filesystem::temp_directory_path() / "krn-fuzz-XXXXXX";
  std::filesystem::path entry;
};

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  static const Cache cache;
  std::ofstream(cache.entry, std::ios::binary).write(data, std::streamsize(size));
  invariant(compileAfresh()->parts.ir->findFunction("k") != nullptr, "a damaged entry means a recompile");

  std::string stem = cache.entry.stem();
  DiskCache::fromEnvironment()->store("program", stem.substr(stem.find('-') + 1), {data, size});
  compileAfresh();
  return 0;
}
