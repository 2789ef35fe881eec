// What one instruction of a normalised kernel costs when a vector of work-items runs it. The figures are cycles of a
// recent x86 core, and need only be right enough to rank the ways of running one kernel.
#pragma once

#include "driver/cpu/machine.h"
#include "driver/cpu/vectoriser/shapes.h"

namespace llvm {
class Type;
}

namespace krn::driver::cpu {

/// Whether it needs the divider, as a square root does too.
bool divides(const llvm::Instruction &instruction);

class Prices {
public:
  /// At a width of 1, a work-item's own short vectors are what fills the registers.
  Prices(const Shapes &shapes, const Machine &machine, unsigned width)
      : shapes_(shapes), machine_(machine), width_(width) {}

  /// The time for which it keeps the processor busy.
  double throughput(const llvm::Instruction &instruction) const;
  /// The time until its result can be used.
  double latency(const llvm::Instruction &instruction) const;
  /// How many trips of its loop share that time, and that latency.
  double tripsAtOnce(const llvm::Instruction &instruction) const;
  /// The vector registers that hold a value; none for one that is kept in a scalar register.
  unsigned registers(const llvm::Value &value) const;
  /// Of a pointer. A private variable counts as it will be once the lanes' copies are interleaved.
  Shape shapeOfAddress(const llvm::Instruction &access) const;

private:
  unsigned registersFor(const llvm::Type *type, unsigned lanes) const;
  double ofScalar(const llvm::Instruction &instruction) const;
  double ofVector(const llvm::Instruction &instruction, unsigned lanes) const;
  double ofAccess(const llvm::Instruction &access) const;

  const Shapes &shapes_;
  const Machine &machine_;
  unsigned width_;
};

} // namespace krn::driver::cpu
