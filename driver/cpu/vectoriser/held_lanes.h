// Whether the lanes of one vector might wait for each other.
#pragma once

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace krn::driver::cpu {

/// While some lanes go round a loop, the vector holds up those that have left it or gone another way. This gives the
/// Yield of a loop that might be waiting for one of them, or null. The kernel must be normalised.
const llvm::Instruction *findWaitForHeldLane(llvm::Function &kernel);

} // namespace krn::driver::cpu
