#include "support/own_driver.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

namespace krn {

namespace fs = std::filesystem;

/// Of the library or the executable that this code is part of.
static fs::path ownFolder() {
  Dl_info symbol;
  link_map *object = nullptr;
  dladdr1(reinterpret_cast<void *>(&ownFolder), &symbol, reinterpret_cast<void **>(&object), RTLD_DL_LINKMAP);
  std::error_code ignored;
  return fs::canonical(object && *object->l_name ? object->l_name : "/proc/self/exe", ignored).parent_path();
}

std::string ownDriverPath() {
  fs::path folder = ownFolder();
  std::error_code ignored;
  for (const char *relative : {".", KRN_BIN_TO_LIB, "../lib"})
    if (fs::exists(folder / relative / OwnDriver, ignored))
      return (folder / relative / OwnDriver).lexically_normal();
  return OwnDriver; // the dynamic linker may yet know it
}

} // namespace krn
