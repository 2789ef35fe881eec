// An object file, linked into this process.
#pragma once

#include "driver/cpu/abi.h"
#include "driver/cpu/run/pages.h"

#include <string>
#include <string_view>

namespace krn::driver::cpu {

/// Owns the memory of a kernel's code, and nothing else: the linker is gone once the constructor returns.
class LoadedCode {
public:
  explicit LoadedCode(const std::string &object);

  Entry entry() const { return entry_; }
  const EntryLayout &layout() const { return layout_; }
  const char *report() const { return report_; }
  /// The object file of the kernel with dimension 1 in the lanes, or nothing.
  std::string_view turned() const { return turned_; }

private:
  Pages pages_;
  Entry entry_;
  EntryLayout layout_;
  const char *report_;
  std::string_view turned_;
};

} // namespace krn::driver::cpu
