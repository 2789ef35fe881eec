// The builtins of OpenCL C 1.2. Their rows come from ir/ops.def, from the table here, or from taking the name apart.
#include "frontend/check/builtin_rows.h"
#include "ir/text.h"

namespace krn::frontend {
namespace rows {
namespace {

// Where `immediate` is 1, a Compare swaps its operands; for a WorkItem it is the value beyond the third dimension. The
// `atom_` names share the rows of the `atomic_` names.
constexpr Builtin table[] = {
    plain("get_work_dim", "j:", Form::Direct, Op::WorkDim),
    plain("get_global_id", "z:j", Form::WorkItem, Op::GlobalId, 0),
    plain("get_local_id", "z:j", Form::WorkItem, Op::LocalId, 0),
    plain("get_group_id", "z:j", Form::WorkItem, Op::GroupId, 0),
    plain("get_global_offset", "z:j", Form::WorkItem, Op::GlobalOffset, 0),
    plain("get_global_size", "z:j", Form::WorkItem, Op::GlobalSize, 1),
    plain("get_local_size", "z:j", Form::WorkItem, Op::LocalSize, 1),
    plain("get_num_groups", "z:j", Form::WorkItem, Op::NumGroups, 1),

    plain("barrier", "v:j", Form::Barrier, Op::Barrier),
    plain("work_group_barrier", "v:j", Form::Barrier, Op::Barrier),
    plain("mem_fence", "v:j", Form::Barrier, Op::Fence),
    plain("read_mem_fence", "v:j", Form::Barrier, Op::Fence),
    plain("write_mem_fence", "v:j", Form::Barrier, Op::Fence),

    {"mad", "T:TTT", Floats, Any, Form::Direct, Op::Fma},
    {"dot", "S:TT", Floats, UpToFour, Form::Dot},
    {"cross", "T:TT", Floats, setOf(3, 4), Form::Cross},

    {"isequal", "R:TT", Floats, Any, Form::Compare, Op::FEq, 0},
    {"isnotequal", "R:TT", Floats, Any, Form::Compare, Op::FNe, 0},
    {"isless", "R:TT", Floats, Any, Form::Compare, Op::FLt, 0},
    {"islessequal", "R:TT", Floats, Any, Form::Compare, Op::FLe, 0},
    {"isgreater", "R:TT", Floats, Any, Form::Compare, Op::FLt, 1},
    {"isgreaterequal", "R:TT", Floats, Any, Form::Compare, Op::FLe, 1},
    {"islessgreater", "R:TT", Floats, Any, Form::Classify, {}, Builtin::LessOrGreater},
    {"isordered", "R:TT", Floats, Any, Form::Classify, {}, Builtin::Ordered},
    {"isunordered", "R:TT", Floats, Any, Form::Classify, {}, Builtin::Unordered},
    {"isfinite", "R:T", Floats, Any, Form::Classify, {}, Builtin::Finite},
    {"isinf", "R:T", Floats, Any, Form::Classify, {}, Builtin::Infinite},
    {"isnan", "R:T", Floats, Any, Form::Classify, {}, Builtin::NotANumber},
    {"isnormal", "R:T", Floats, Any, Form::Classify, {}, Builtin::Normal},
    {"signbit", "R:T", Floats, Any, Form::Classify, {}, Builtin::SignBit},
    {"any", "i:T", Signed, Any, Form::AnyOrAll, Op::Or},
    {"all", "i:T", Signed, Any, Form::AnyOrAll, Op::And},
    {"bitselect", "T:TTT", Numbers, Any, Form::BitSelect},
    {"select", "T:TTI", Numbers, Any, Form::Select},
    {"select", "T:TTU", Numbers, Any, Form::Select},
    {"shuffle", "X:TY", Numbers, PowersOfTwo, Form::Shuffle},
    {"shuffle2", "X:TTY", Numbers, PowersOfTwo, Form::Shuffle},

    {"async_work_group_copy", "e:LJze", Numbers, Any, Form::GroupCopy},
    {"async_work_group_copy", "e:GKze", Numbers, Any, Form::GroupCopy},
    {"async_work_group_strided_copy", "e:LJzze", Numbers, Any, Form::GroupCopy},
    {"async_work_group_strided_copy", "e:GKzze", Numbers, Any, Form::GroupCopy},
    plain("wait_group_events", "v:iE", Form::Barrier, Op::Barrier, 3),
    {"prefetch", "v:Jz", Numbers, Any, Form::Nothing},

    {"atomic_add", "T:AT", Words | Float | Double, One, Form::Direct, Op::AtomicAdd},
    {"atomic_sub", "T:AT", Words | Float | Double, One, Form::AtomicSubtract},
    {"atomic_inc", "T:A", Words, One, Form::AtomicStep, {}, 1},
    {"atomic_dec", "T:A", Words, One, Form::AtomicStep, {}, -1},
    {"atomic_xchg", "T:AT", Words | Float | Double, One, Form::AtomicExchange},
    {"atomic_cmpxchg", "T:ATT", Words, One, Form::Direct, Op::AtomicCompareExchange},
    {"atomic_min", "T:AT", SignedWords, One, Form::Direct, Op::AtomicSMin},
    {"atomic_min", "T:AT", UnsignedWords, One, Form::Direct, Op::AtomicUMin},
    {"atomic_max", "T:AT", SignedWords, One, Form::Direct, Op::AtomicSMax},
    {"atomic_max", "T:AT", UnsignedWords, One, Form::Direct, Op::AtomicUMax},
    {"atomic_and", "T:AT", Words, One, Form::Direct, Op::AtomicAnd},
    {"atomic_or", "T:AT", Words, One, Form::Direct, Op::AtomicOr},
    {"atomic_xor", "T:AT", Words, One, Form::Direct, Op::AtomicXor},

#define IMAGE_ACCESS(suffix, scalar)                                                                                   \
  {"read_image" suffix, "T:rc", scalar, Four, Form::Direct, Op::ImageRead},                                            \
      {"read_image" suffix, "T:rsc", scalar, Four, Form::Direct, Op::ImageSample},                                     \
      {"read_image" suffix, "T:rsx", scalar, Four, Form::Direct, Op::ImageSample}, {                                   \
    "write_image" suffix, "v:wcT", scalar, Four, Form::Direct, Op::ImageWrite                                          \
  }
    IMAGE_ACCESS("f", Float),
    IMAGE_ACCESS("h", Half),
    IMAGE_ACCESS("i", Int),
    IMAGE_ACCESS("ui", UInt),
#undef IMAGE_ACCESS
    plain("get_image_width", "i:m", Form::Direct, Op::ImageSize, 0),
    plain("get_image_height", "i:2", Form::Direct, Op::ImageSize, 1),
    plain("get_image_depth", "i:3", Form::Direct, Op::ImageSize, 2),
    plain("get_image_dim", "y:2", Form::ImageDimensions),
    plain("get_image_array_size", "z:a", Form::ImageLayers),
    plain("get_image_channel_order", "i:m", Form::Direct, Op::ImageOrder),
    plain("get_image_channel_data_type", "i:m", Form::Direct, Op::ImageDataType),

    plain("printf", "i:", Form::Printf),
    plain("assert", "v:", Form::Assert),
};

Builtin rowFor(const ir::OpInfo &info) {
  Builtin row{info.sourceName, info.signature, Integers, Any, Form::Direct, info.op};
  switch (info.domain) {
  case ir::Domain::Signed: row.scalars = Signed; break;
  case ir::Domain::Unsigned: row.scalars = Unsigned; break;
  case ir::Domain::Float: row.scalars = Floats; break;
  case ir::Domain::Single: row.scalars = Float; break;
  default: break;
  }
  if (row.name.ends_with("24"))
    row.scalars &= Int | UInt;
  if (info.result() == 'W')
    row.scalars &= ~setOf(Scalar::Long, Scalar::ULong);
  if (info.result() == 'S' || row.name.ends_with("normalize"))
    row.lanes = UpToFour;
  return row;
}

const Type *takeType(StringRef &rest, const Types &types) {
  for (unsigned scalar = unsigned(Scalar::Char); scalar < scalarCount; ++scalar)
    if (rest.consume_front(types.get(Scalar(scalar))->name))
      return types.get(Scalar(scalar), takeLanes(rest));
  return nullptr;
}

ir::Rounding takeRounding(StringRef &rest) {
  using ir::Rounding;
  for (Rounding rounding : {Rounding::NearestEven, Rounding::TowardZero, Rounding::Up, Rounding::Down})
    if (rest.consume_front(std::string("_") + ir::roundingName(rounding)))
      return rounding;
  return Rounding::Default;
}

/// `convert_TYPE[_sat][_ROUNDING]` and `as_TYPE`.
std::optional<Builtin> conversionRow(StringRef &rest, const Types &types) {
  if (rest.consume_front("convert_")) {
    const Type *to = takeType(rest, types);
    if (!to)
      return std::nullopt;
    Builtin row{.signature = "o:T", .scalars = Numbers, .lanes = setOf(to->lanes), .form = Form::Convert, .other = to};
    row.saturate = to->isInteger() && rest.consume_front("_sat");
    row.rounding = takeRounding(rest);
    return row;
  }
  if (!rest.consume_front("as_"))
    return std::nullopt;
  Builtin row = plain({}, "o:O", Form::Reinterpret);
  if (rest.consume_front("size_t") || rest.consume_front("uintptr_t"))
    row.other = types.sizeType;
  else if (rest.consume_front("ptrdiff_t") || rest.consume_front("intptr_t"))
    row.other = types.get(Scalar::Long);
  else
    row.other = takeType(rest, types);
  return row.other ? std::optional(row) : std::nullopt;
}

/// `vloadN`, `vstoreN`, `vload[a]_half[N]` and `vstore[a]_half[N][_ROUNDING]`. `immediate` counts the elements from
/// one vector to the next.
std::optional<Builtin> transferRow(StringRef &rest) {
  bool isLoad = rest.consume_front("vload");
  if (!isLoad && !rest.consume_front("vstore"))
    return std::nullopt;
  bool isAligned = rest.consume_front("a_half"), isHalf = isAligned || rest.consume_front("_half");
  unsigned lanes = takeLanes(rest);
  Builtin row{.lanes = setOf(lanes), .immediate = isAligned && lanes == 3 ? 4 : lanes};
  if (!isHalf && lanes == 1)
    return std::nullopt;
  if (!isHalf) {
    row.signature = isLoad ? "T:zC" : "v:TzD";
    row.scalars = Numbers;
    row.form = isLoad ? Form::VectorLoad : Form::VectorStore;
    return row;
  }
  row.signature = isLoad ? "T:zH" : "v:Tzh";
  row.scalars = isLoad ? Float : Float | Double;
  row.form = isLoad ? Form::HalfLoad : Form::HalfStore;
  if (!isLoad)
    row.rounding = takeRounding(rest);
  return row;
}

} // namespace

unsigned takeLanes(StringRef &rest) {
  for (unsigned lanes : vectorLengths)
    if (rest.consume_front(std::to_string(lanes)))
      return lanes;
  return 1;
}

Rows coreRows(std::string_view name, const Types &types) {
  Rows rows = rowsNamed(name.starts_with("atom_") ? "atomic" + std::string(name.substr(4)) : std::string(name), table);
  for (const ir::OpInfo &info : ir::allOps())
    if (info.sourceName == name)
      rows.push_back(rowFor(info));

  StringRef rest = name;
  if (auto row = name.starts_with('v') ? transferRow(rest) : conversionRow(rest, types); row && rest.empty())
    rows.push_back(*row);
  return rows;
}

} // namespace rows

std::vector<Builtin> builtinsNamed(std::string_view name, const Types &types) {
  rows::Rows found = name.starts_with("__builtin_") ? rows::clangRows(name, types) : rows::coreRows(name, types);
  llvm::append_range(found, rows::extensionRows(name));
  for (Builtin &row : found)
    row.name = name;
  return found;
}

std::string_view extensionFor(const Overload &overload) {
  const Builtin &builtin = *overload.builtin;
  if (builtin.name.starts_with("atom") && overload.generic->bits() == 64)
    return "cl_khr_int64_base_atomics";
  bool isFloatUpdate = builtin.name.starts_with("atomic_fetch_") && overload.generic->isFloat();
  if (isFloatUpdate)
    return "cl_ext_float_atomics";
  bool writesVolume =
      builtin.op == ir::Op::ImageWrite && overload.parameters[0]->ir.imageShape() == ir::ImageShape::Volume;
  return writesVolume ? "cl_khr_3d_image_writes" : "";
}

std::vector<std::string_view> builtinNames() {
  std::vector<std::string_view> names;
  for (const Builtin &row : rows::table)
    names.push_back(row.name);
  for (const ir::OpInfo &info : ir::allOps())
    if (info.isBuiltin())
      names.push_back(info.sourceName);
  return names;
}

} // namespace krn::frontend
