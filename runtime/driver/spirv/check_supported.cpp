// Refuses what the translator or the back ends cannot take.
#include "driver/spirv/subset.h"

namespace krn::driver::spirv {

void checkSupported(const Binary &, std::span<const Instruction *const> live) {
  for (const Instruction *instruction : live)
    if (instruction->opcode == spv::OpEntryPoint && instruction->operands[0] != spv::ExecutionModelKernel)
      refuse(*instruction, "it is not a kernel");
}

} // namespace krn::driver::spirv
