// From OpenCL C 2.0, a group size need not divide the global size: the last group in each dimension is then smaller.
// Level Zero has no such launch, so it runs as up to eight parts, in each of which all groups have one size.
#pragma once

#include "ir/module.h"

namespace krn::passes {

/// What a part has to be told of the whole launch. It is passed as one `ulong16`.
struct WholeLaunch {
  ir::Size3 globalSize, offset, groupSize, groupCount;
  ir::Size3 firstGroup; ///< Of this part.
  uint64_t unused = 0;
};

/// Gives every function a last parameter with the WholeLaunch, from which it then answers its queries. The module has
/// one kernel, which stops requiring a group size.
void answerForWholeLaunch(ir::Module &module);

} // namespace krn::passes
