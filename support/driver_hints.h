// What libkrn tells our driver about a kernel, beyond its SPIR-V. Each hint is a build flag of zeModuleCreate, and
// only the last changes any result. Other drivers are never given them, and nor is code compiled ahead of time.
#pragma once

namespace krn::hints {

/// The rows of the grid are long, and end in a partial vector. The driver runs those last work-items one by one, which
/// spares every other vector a mask.
inline constexpr const char *LongRows = "-krn-long-rows";

/// The kernel's barriers order nothing. They only make a group finish one band of a matrix before it starts the next,
/// so that the band stays in the cache. Work-items at the edges of the grid skip them, which OpenCL forbids, so they
/// rely on the driver's rule that work-items at a barrier go on once no others of their group can run.
inline constexpr const char *Bands = "-krn-bands";

/// The ends of each row already run apart from the rest, so the driver need not make a scalar copy for them.
inline constexpr const char *EdgesApart = "-krn-edges-apart";

/// With a number after it: the work-items in a vector, in place of the driver's estimate. It is ignored where the
/// kernel could tell.
inline constexpr const char *Width = "-krn-width=";

/// With a number after it: the registers that a work-item may use on an NVIDIA GPU, in a kernel that requires a group
/// size. Left to itself the assembler saves registers, by putting loads off until their values are needed.
inline constexpr const char *Registers = "-krn-registers=";

/// The kernel is large and may never run for long, so compiling it quickly matters more than running it quickly.
inline constexpr const char *Draft = "-krn-draft";

/// Subnormal numbers count as zero, which spares some processors a hundred cycles for each.
inline constexpr const char *FlushDenormals = "-cl-denorms-are-zero";

} // namespace krn::hints
