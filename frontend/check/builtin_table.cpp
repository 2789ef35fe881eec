// Finds the rows for a builtin's name: in ir/ops.def, in the table here, or by taking the name apart.
#include "frontend/check/builtins.h"
#include "ir/text.h"

#include <llvm/ADT/StringRef.h>

namespace krn::frontend {
namespace {

using Form = Builtin::Form;
using ir::Op;
using llvm::StringRef;

template <class... Numbers>
constexpr unsigned setOf(Numbers... numbers) {
  return ((1U << unsigned(numbers)) | ...);
}

constexpr unsigned Int = setOf(Scalar::Int), UInt = setOf(Scalar::UInt), Half = setOf(Scalar::Half),
                   Float = setOf(Scalar::Float), Double = setOf(Scalar::Double);
constexpr unsigned SignedWords = Int | setOf(Scalar::Long), UnsignedWords = UInt | setOf(Scalar::ULong),
                   Words = SignedWords | UnsignedWords;
constexpr unsigned Signed = SignedWords | setOf(Scalar::Char, Scalar::Short),
                   Unsigned = UnsignedWords | setOf(Scalar::UChar, Scalar::UShort);
constexpr unsigned Floats = Half | Float | Double, Numbers = Signed | Unsigned | Floats;
constexpr unsigned One = setOf(1), Four = setOf(4), UpToFour = setOf(1, 2, 3, 4), PowersOfTwo = setOf(2, 4, 8, 16),
                   Any = UpToFour | PowersOfTwo;

constexpr Builtin plain(std::string_view name, std::string_view signature, Form form, Op op = {},
                        std::optional<int> immediate = {}) {
  return {name, signature, Int, One, form, op, immediate};
}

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

    plain("get_sub_group_size", "j:", Form::Direct, Op::SubGroupSize),
    plain("get_max_sub_group_size", "j:", Form::Direct, Op::MaxSubGroupSize),
    plain("get_num_sub_groups", "j:", Form::Direct, Op::NumSubGroups),
    plain("get_sub_group_id", "j:", Form::Direct, Op::SubGroupId),
    plain("get_sub_group_local_id", "j:", Form::Direct, Op::SubGroupLocalId),
    plain("sub_group_barrier", "v:j", Form::Barrier, Op::SubGroupBarrier),
    plain("sub_group_any", "i:i", Form::SubGroupVote, Op::SubGroupUMax),
    plain("sub_group_all", "i:i", Form::SubGroupVote, Op::SubGroupUMin),
    {"sub_group_broadcast", "T:Tj", Words | Floats, One, Form::Direct, Op::SubGroupBroadcast},
    {"sub_group_shuffle", "T:Tj", Words | Floats, One, Form::Direct, Op::SubGroupShuffle},
    {"sub_group_shuffle_xor", "T:Tj", Words | Floats, One, Form::SubGroupRelative, Op::Xor},
    {"sub_group_shuffle_up", "T:Tj", Words | Floats, One, Form::SubGroupRelative, Op::Sub},
    {"sub_group_shuffle_down", "T:Tj", Words | Floats, One, Form::SubGroupRelative, Op::Add},
#define COLLECTIVE(name, kind)                                                                                         \
  {"sub_group_" name "_add", "T:T", Words | Floats, One, Form::Direct, Op::SubGroupAdd, kind},                         \
      {"sub_group_" name "_min", "T:T", SignedWords | Floats, One, Form::Direct, Op::SubGroupMin, kind},               \
      {"sub_group_" name "_max", "T:T", SignedWords | Floats, One, Form::Direct, Op::SubGroupMax, kind},               \
      {"sub_group_" name "_min", "T:T", UnsignedWords, One, Form::Direct, Op::SubGroupUMin, kind}, {                   \
    "sub_group_" name "_max", "T:T", UnsignedWords, One, Form::Direct, Op::SubGroupUMax, kind                          \
  }
    COLLECTIVE("reduce", 0),
    COLLECTIVE("scan_inclusive", 1),
    COLLECTIVE("scan_exclusive", 2),
#undef COLLECTIVE

    plain("printf", "i:", Form::Printf),
    plain("assert", "v:", Form::Assert),
    {"__builtin_expect", "T:TT", setOf(Scalar::Long), One, Form::FirstArgument},
    {"__builtin_inff", "T:", Float, One, Form::Literal, {}, 0},
    {"__builtin_inf", "T:", Double, One, Form::Literal, {}, 0},
    {"__builtin_huge_valf", "T:", Float, One, Form::Literal, {}, 0},
    {"__builtin_huge_val", "T:", Double, One, Form::Literal, {}, 0},
    {"__builtin_nanf", "T:", Float, One, Form::Literal, {}, 1},
    {"__builtin_nan", "T:", Double, One, Form::Literal, {}, 1},
};

Builtin rowFor(const ir::OpInfo &info) {
  Builtin row{info.sourceName, info.signature, Signed | Unsigned, Any, Form::Direct, info.op};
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

/// Takes a vector length from the front of `rest`: 1 if there is none.
unsigned takeLanes(StringRef &rest) {
  for (unsigned lanes : vectorLengths)
    if (rest.consume_front(std::to_string(lanes)))
      return lanes;
  return 1;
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

std::vector<Builtin> builtinsNamed(std::string_view name, const Types &types) {
  std::vector<Builtin> rows;
  std::string atomicName = name.starts_with("atom_") ? "atomic" + std::string(name.substr(4)) : "";
  for (const Builtin &row : table)
    if (row.name == name || row.name == atomicName)
      rows.push_back(row);
  for (const ir::OpInfo &info : ir::allOps())
    if (info.sourceName == name)
      rows.push_back(rowFor(info));

  StringRef rest = name;
  if (auto row = name.starts_with('v') ? transferRow(rest) : conversionRow(rest, types); row && rest.empty())
    rows.push_back(*row);
  for (Builtin &row : rows)
    row.name = name;
  return rows;
}

std::string_view extensionFor(std::string_view name) {
  // The first part that the name contains decides.
  constexpr std::pair<std::string_view, std::string_view> parts[] = {{"sub_group_shuffle", "cl_khr_subgroup_shuffle"},
                                                                     {"sub_group", "cl_khr_subgroups"}};
  for (auto [part, extension] : parts)
    if (name.find(part) != std::string_view::npos)
      return extension;
  return {};
}

std::string_view extensionFor(const Overload &overload) {
  const Builtin &builtin = *overload.builtin;
  if (builtin.name.starts_with("atom") && overload.generic->bits() == 64)
    return "cl_khr_int64_base_atomics";
  bool writesVolume = builtin.op == Op::ImageWrite && overload.parameters[0]->ir.imageShape() == ir::ImageShape::Volume;
  return writesVolume ? "cl_khr_3d_image_writes" : "";
}

std::vector<std::string_view> builtinNames() {
  std::vector<std::string_view> names;
  for (const Builtin &row : table)
    names.push_back(row.name);
  for (const ir::OpInfo &info : ir::allOps())
    if (info.isBuiltin())
      names.push_back(info.sourceName);
  return names;
}

} // namespace krn::frontend
