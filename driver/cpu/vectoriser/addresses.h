// Reaching memory lane by lane.
#pragma once

#include "driver/cpu/vectoriser/lanes.h"

namespace krn::driver::cpu {

constexpr uint64_t PageBytes = 4096; ///< The smallest that any processor has.

/// The addresses of all lanes, as `base + index * scale` with indices as narrow as can be.
struct Addresses {
  llvm::Value *base; ///< Null if the indices are the addresses.
  llvm::Value *indices;
  int64_t scale = 1;
  bool isSigned = true;
  llvm::Type *pointerType;
  llvm::Value *stored = nullptr; ///< A copy of the indices on the stack, if there is one.
  bool isSteady = false;         ///< Whether the indices are the same in each trip of the loop around the access.

  /// Of a pointer of the scalar code.
  static Addresses of(Lanes &lanes, llvm::Value *pointer);
  static Addresses strided(Lanes &lanes, llvm::Value *first, int64_t stride);

  /// Of one index, or of a vector of them.
  llvm::Value *at(llvm::IRBuilderBase &builder, llvm::Value *index) const;
  llvm::Value *ofLane(Lanes &lanes, unsigned lane) const;

  /// The width of indices that are extended bytes or shorts and fill whole words; otherwise 0.
  unsigned narrowBits(const Lanes &lanes) const;
  /// Whether AVX2's gather takes the indices as they are. Those that stay the same are better off in scalar registers.
  bool suitsWordGather() const;
  /// The low 32 bits of each address.
  llvm::Value *lowBits(Lanes &lanes) const;

  /// Gives the inactive lanes the address of an active one, so that all may be read.
  void makeSafe(Lanes &lanes);

  /// Has `ofLane` read the indices from the stack, where that is faster than taking each out of its register.
  void prepareLanes(Lanes &lanes);

  /// Copies `bytes` for each active lane between its address and its place in `buffer`, where the lanes are `spacing`
  /// apart. This is a call that keeps all registers, and so costs the code around it little.
  enum Direction : uint8_t { ToBuffer, FromBuffer };
  void copy(Lanes &lanes, llvm::Value *buffer, uint64_t bytes, uint64_t spacing, Direction direction);
  void store(Lanes &lanes);
};

} // namespace krn::driver::cpu
