// Forms of a loop that suit vectors better than the one that was written. Both need a normalised kernel.
#pragma once

namespace llvm {
class Function;
}

namespace krn::driver::cpu {

/// Where each lane walks along a row of its own, makes four trips into one. Their accesses can then be merged into
/// records, which are transposed in registers, and each lane's sums keep their order. Returns whether anything changed,
/// and the kernel must then be normalised again.
bool unrollRowWalks(llvm::Function &kernel);

/// Gives a loop a copy without the tests of its work-item's place, such as those for the border of an image. A vector
/// whose lanes all pass those tests runs the copy. Returns whether anything changed, and the kernel is then only fit to
/// be widened.
bool copyLoopsForInterior(llvm::Function &kernel);

} // namespace krn::driver::cpu
