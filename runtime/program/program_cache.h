// From source text to a program, by way of the programs used lately and of the disk cache.
#pragma once

#include "runtime/program/program.h"

namespace krn::runtime {

/// A program that another will own must be private, or the two could come to own each other.
enum class Sharing : uint8_t { Shared, Private };

std::shared_ptr<ProgramState> findOrCompile(const frontend::Source &source, const CompileOptions &options,
                                            Sharing sharing = Sharing::Shared);

/// Stops keeping `program` in memory for later compilations of the same source.
void forgetProgram(const ProgramState &program);

} // namespace krn::runtime
