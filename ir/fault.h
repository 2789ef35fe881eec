// How a failed `assert` or run-time check reaches the host, on any driver.
//
// The terminator `fail message, a, b` ends its work-item. `message` points to a constant string that starts with the
// place in the source. Before code generation, a kernel that can fail gains one last parameter, named
// `FaultParameterName`, which points to a zeroed FaultRecord in global memory. The first work-item to fail fills it in.
#pragma once

#include <cstdint>

namespace krn::ir {

inline constexpr const char *FaultParameterName = "__krn_fault";

struct FaultRecord {
  uint32_t failed; ///< Not 0 once a work-item has claimed the record.
  uint32_t reserved;
  uint64_t workItem[3];
  int64_t details[2]; ///< The host writes these in place of `{0}` and `{1}` in the message.
  char message[464];  ///< Ends with a zero, cut short if need be.
};

} // namespace krn::ir
