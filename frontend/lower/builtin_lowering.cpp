// The builtins that touch memory or images, and the choice of a lowering for all.
#include "frontend/lower/builtin_lowering.h"

#include "frontend/lower/operations.h"
#include "ir/trap.h"

namespace krn::frontend {
namespace {

using namespace lowering;

Value *workItemQuery(Builder &builder, const Builtin &builtin, Value *dimension) {
  Value *result = builder.constant(ir::I64, *builtin.immediate);
  if (std::optional<uint64_t> known = ir::constantBits(dimension))
    return *known < 3 ? builder.query(builtin.op, *known) : result;
  for (unsigned each = 0; each < 3; ++each) {
    Value *isThis = builder.apply(Op::Eq, {dimension, builder.constant(ir::I32, each)});
    result = builder.apply(Op::Select, {isThis, builder.query(builtin.op, each), result});
  }
  return result;
}

/// Where vload and vstore find the vector at `offset`.
Value *vectorAddress(Builder &builder, const BuiltinCall &call, Values arguments) {
  uint64_t stride = *call.builtin->immediate * call.arguments.back()->type->element->size;
  return builder.ptrAdd(arguments.back(), arguments[arguments.size() - 2], stride);
}

Value *loadHalves(Builder &builder, Value *address, unsigned count) {
  llvm::SmallVector<Value *, 16> lanes;
  for (unsigned lane = 0; lane < count; ++lane)
    lanes.push_back(builder.create(Op::LoadHalf, ir::F32, builder.offset(address, 2 * lane)));
  return builder.vector(lanes);
}

Value *storeHalves(Builder &builder, Value *address, Value *vector, ir::Rounding rounding) {
  auto lanes = lanesOf(builder, vector);
  for (unsigned lane = 0; lane < lanes.size(); ++lane)
    builder.create(Op::StoreHalf, ir::Void, {builder.offset(address, 2 * lane), lanes[lane]}, {.rounding = rounding});
  return nullptr;
}

/// The work-items share the elements out, and `wait_group_events` is the barrier after which all can see them.
Value *groupCopy(Builder &builder, const BuiltinCall &call, Values arguments) {
  Value *first = builder.constant(ir::I64, 0), *groupSize = builder.constant(ir::I64, 1);
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    Value *distance = builder.apply(Op::Mul, {builder.query(Op::LocalId, dimension), groupSize});
    first = builder.apply(Op::Add, {first, distance});
    groupSize = builder.apply(Op::Mul, {groupSize, builder.query(Op::LocalSize, dimension)});
  }
  ir::Block *before = builder.block(), *header = builder.function().addBlock(before),
            *body = builder.function().addBlock(header), *end = builder.function().addBlock(body);
  builder.jump(header);
  builder.moveToEnd(header);
  ir::Instruction *index = builder.phi(ir::I64);
  index->addIncoming(before, first);
  builder.branch(builder.apply(Op::ULt, {index, arguments[2]}), body, end);

  builder.moveToEnd(body);
  const Type *type = call.arguments[0]->type->element;
  auto element = [&](Value *array) {
    bool isStrided = arguments.size() == 5 && array->type().space() == ir::Space::Global;
    return builder.ptrAdd(array, isStrided ? builder.apply(Op::Mul, {index, arguments[3]}) : index, type->size);
  };
  ir::Type whole = type->lanes == 3 ? type->ir.withLanes(4) : type->ir;
  Value *value = builder.load(whole, element(arguments[1]), type->align);
  builder.store(element(arguments[0]), value, type->align);
  index->addIncoming(body, builder.apply(Op::Add, {index, groupSize}));
  builder.jump(header);
  builder.moveToEnd(end);
  return arguments.back();
}

Value *imageSize(Builder &builder, Value *image, unsigned dimension) {
  return builder.create(Op::ImageSize, ir::I32, {image, builder.constant(ir::I32, dimension)});
}

Value *imageDimensions(Builder &builder, Value *image) {
  llvm::SmallVector<Value *, 4> lanes{imageSize(builder, image, 0), imageSize(builder, image, 1)};
  if (image->type().imageShape() == ir::ImageShape::Volume)
    lanes.append({imageSize(builder, image, 2), builder.constant(ir::I32, 0)});
  return builder.vector(lanes);
}

Value *imageLayers(Builder &builder, Value *image) {
  unsigned dimension = image->type().imageShape() == ir::ImageShape::LineArray ? 1 : 2;
  return builder.resize(imageSize(builder, image, dimension), ir::I64, ir::Sign::Unsigned);
}

Value *assertion(Builder &builder, Value *holds, Value *message, uint64_t detail) {
  if (ir::constantBits(holds) == 1)
    return nullptr;
  ir::Block *passed = builder.function().addBlock(builder.block()), *failed = builder.function().addBlock();
  builder.branch(holds, passed, failed);
  builder.moveToEnd(failed);
  builder.create(Op::Fail, ir::Void, {message, builder.constant(ir::I64, detail), builder.constant(ir::I64, 0)});
  builder.moveToEnd(passed);
  return nullptr;
}

} // namespace

Value *lowerBuiltin(Builder &builder, const BuiltinCall &call, Values arguments) {
  const Builtin &builtin = *call.builtin;
  ir::Type type = call.type->ir;
  switch (builtin.form) {
  case Form::FirstArgument: return arguments[0];
  case Form::Nothing: return nullptr;
  case Form::WorkItem: return workItemQuery(builder, builtin, arguments[0]);
  case Form::SpaceCast: return builder.create(builtin.op, type, arguments);
  case Form::Copy:
    builder.create(Op::Copy, ir::Void, arguments.drop_back(), {.bytes = *ir::constantBits(arguments[2]), .align = 1});
    return arguments[0];
  case Form::VectorLoad: return builder.load(type, vectorAddress(builder, call, arguments), type.scalar().size());
  case Form::VectorStore:
    return builder.store(vectorAddress(builder, call, arguments), arguments[0], arguments[0]->type().scalar().size());
  case Form::HalfLoad: return loadHalves(builder, vectorAddress(builder, call, arguments), type.lanes());
  case Form::HalfStore:
    return storeHalves(builder, vectorAddress(builder, call, arguments), arguments[0], builtin.rounding);
  case Form::GroupCopy: return groupCopy(builder, call, arguments);
  case Form::ImageLayers: return imageLayers(builder, arguments[0]);
  case Form::ImageDimensions: return imageDimensions(builder, arguments[0]);
  case Form::Printf: return builder.create(Op::Printf, type, arguments);
  case Form::Trap: return assertion(builder, arguments[0], arguments[1], ir::TrapDetail);
  case Form::Assert: return assertion(builder, arguments[0], arguments[1], 0);
  case Form::Direct:
  case Form::EachLane:
  case Form::Barrier:
  case Form::AtomicExchange:
  case Form::AtomicSubtract:
  case Form::AtomicStep:
  case Form::AtomicCompare:
  case Form::TestAndSet:
  case Form::Collective:
  case Form::LogicalCollective:
  case Form::SubGroupRelative: return lowerOperation(builder, call, arguments);
  default: return lowerComputation(builder, call, arguments);
  }
}

} // namespace krn::frontend
