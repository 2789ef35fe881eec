// What the passes tell our CPU driver about a specialised kernel, beyond its SPIR-V. Each hint is a build flag of
// zeModuleCreate, and changes no result. Other drivers are never given them, and nor is code compiled ahead of time.
#pragma once

namespace krn::hints {

/// The rows of the grid are long, and end in a partial vector. The driver runs those last work-items one by one, which
/// spares every other vector a mask.
inline constexpr const char *LongRows = "-krn-long-rows";

/// The kernel's barriers order nothing. They only make a group finish one band of a matrix before it starts the next,
/// so that the band stays in the cache. Work-items at the edges of the grid skip them, which OpenCL forbids, so they
/// rely on the driver's rule that work-items at a barrier go on once no others of their group can run.
inline constexpr const char *Bands = "-krn-bands";

} // namespace krn::hints
