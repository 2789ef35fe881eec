// Questions about SPIR-V types.
#pragma once

#include "driver/kernel_info.h"
#include "driver/spirv/binary.h"

#include <bit>

namespace krn::driver::spirv {

inline bool isAlignment(uint32_t bytes) { return std::has_single_bit(bytes) && bytes <= MaxAlignment; }

class Type {
public:
  Type(const Binary &binary, Id id) : binary_(&binary), definition_(&binary.definition(id)) {}
  static Type of(const Binary &binary, Id value) { return {binary, binary.typeOf(value).result}; }

  Id id() const { return definition_->result; }
  bool operator==(const Type &other) const = default;
  bool is(spv::Op opcode) const { return definition_->opcode == opcode; }
  bool isNumeric() const { return scalar().is(spv::OpTypeInt) || scalar().is(spv::OpTypeFloat); }
  bool isAggregate() const { return is(spv::OpTypeStruct) || is(spv::OpTypeArray); }
  /// Whether values of it are plain bits, which an image, a sampler or an event is not.
  bool isData() const { return isNumeric() || isAggregate() || scalar().is(spv::OpTypeBool) || is(spv::OpTypePointer); }
  bool isValue() const {
    return isData() ||
           definition_->isAnyOf({spv::OpTypeImage, spv::OpTypeSampler, spv::OpTypeSampledImage, spv::OpTypeEvent});
  }

  Type scalar() const { return is(spv::OpTypeVector) ? part(0) : *this; }
  uint32_t lanes() const { return is(spv::OpTypeVector) ? definition_->operands[1] : 1; }
  uint32_t scalarBits() const { return isNumeric() ? scalar().definition_->operands[0] : 0; }
  bool isInteger(uint32_t bits) const { return is(spv::OpTypeInt) && scalarBits() == bits; }

  /// Of a pointer.
  spv::StorageClass storage() const { return static_cast<spv::StorageClass>(definition_->operands[0]); }
  Type pointee() const { return {*binary_, definition_->operands[1]}; }

  /// The lanes, elements or members; 0 for any other type.
  uint64_t parts() const {
    if (is(spv::OpTypeArray))
      return binary_->integer(definition_->operands[1]).value_or(0);
    return is(spv::OpTypeStruct) ? definition_->operands.size() : is(spv::OpTypeVector) ? lanes() : 0;
  }
  Type part(uint64_t index) const { return {*binary_, definition_->operands[is(spv::OpTypeStruct) ? index : 0]}; }

private:
  const Binary *binary_;
  const Instruction *definition_;
};

} // namespace krn::driver::spirv
