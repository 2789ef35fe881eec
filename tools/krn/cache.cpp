// krn cache

#include "commands.h"
#include "format.h"
#include "runtime/cache/disk_cache.h"

#include <krn/error.h>

#include <cstdio>
#include <map>

namespace krn::tool {

static void show(const runtime::DiskCache &cache) {
  std::map<std::string, size_t> counts{{"program", 0}, {"kernel", 0}, {"tuning", 0}};
  uint64_t bytes = 0;
  for (const auto &file : cache.files()) {
    ++counts[file.kind];
    bytes += file.bytes;
  }
  std::printf("folder: %s\n", cache.folder().c_str());
  std::printf("size: %s of %s\n", describeBytes(bytes).c_str(), describeBytes(cache.limit()).c_str());
  for (const auto &[kind, count] : counts)
    std::printf("%s entries: %zu\n", kind.c_str(), count);
}

Action cacheCommand(CommandLine &line) {
  auto verb = std::make_shared<std::string>("show");
  line.add("ACTION", *verb, "show|clear", "What to do; show by default");
  line.footer("KRN_CACHE is the folder, or off; by default ~/.cache/krn. KRN_CACHE_LIMIT is its size, such as 1G; by "
              "default 256M.");
  return [verb] {
    if (*verb != "show" && *verb != "clear")
      throw Error("'" + *verb + "' is neither show nor clear");
    auto cache = runtime::DiskCache::fromEnvironment();
    if (!cache) {
      std::puts("the cache is off");
      return 0;
    }
    if (*verb == "clear") {
      cache->shrinkTo(0);
      if (!cache->files().empty())
        throw Error("could not remove every entry from " + cache->folder().string());
    }
    show(*cache);
    return 0;
  };
}

} // namespace krn::tool
