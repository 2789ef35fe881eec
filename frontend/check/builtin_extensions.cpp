// The builtins that came after OpenCL C 1.2 or with an extension, in one table for each.
#include "frontend/check/builtin_rows.h"

namespace krn::frontend::rows {
namespace {

// clang-format off
constexpr Builtin version2[] = {
    plain("get_enqueued_local_size", "z:j", Form::WorkItem, Op::EnqueuedLocalSize, 1),
    written("get_local_linear_id", "z:",
            "return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);"),
    written("get_global_linear_id", "z:", R"(
        size_t x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
        return ((get_global_id(2) - get_global_offset(2)) * get_global_size(1) + y) * get_global_size(0) + x;)"),
    written("get_enqueued_num_sub_groups", "j:", R"(
        uint items = get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
        return (items + get_max_sub_group_size() - 1) / get_max_sub_group_size();)"),
    plain("work_group_barrier", "v:jZ", Form::Barrier, Op::Barrier),
    plain("atomic_work_item_fence", "v:jMZ", Form::Barrier, Op::Fence),
    {"atomic_init", "v:AT", Words | Float | Double, One, Form::Direct, Op::AtomicStore},
};

/// Each row is the longest `_explicit` form. The scope may be left out of that, and the plain form has no orders either.
constexpr Builtin c11Atomics[] = {
    {"atomic_load", "T:AMZ", Words | Float | Double, One, Form::Direct, Op::AtomicLoad},
    {"atomic_store", "v:ATMZ", Words | Float | Double, One, Form::Direct, Op::AtomicStore},
    {"atomic_exchange", "T:ATMZ", Words | Float | Double, One, Form::AtomicExchange},
    {"atomic_compare_exchange_strong", "b:APTMMZ", Words | Float | Double, One, Form::AtomicCompare},
    {"atomic_compare_exchange_weak", "b:APTMMZ", Words | Float | Double, One, Form::AtomicCompare},
    {"atomic_fetch_add", "T:ATMZ", Words | Float | Double, One, Form::Direct, Op::AtomicAdd},
    {"atomic_fetch_sub", "T:ATMZ", Words | Float | Double, One, Form::AtomicSubtract},
    {"atomic_fetch_and", "T:ATMZ", Words, One, Form::Direct, Op::AtomicAnd},
    {"atomic_fetch_or", "T:ATMZ", Words, One, Form::Direct, Op::AtomicOr},
    {"atomic_fetch_xor", "T:ATMZ", Words, One, Form::Direct, Op::AtomicXor},
    {"atomic_fetch_min", "T:ATMZ", SignedWords, One, Form::Direct, Op::AtomicSMin},
    {"atomic_fetch_min", "T:ATMZ", UnsignedWords, One, Form::Direct, Op::AtomicUMin},
    {"atomic_fetch_min", "T:ATMZ", Float | Double, One, Form::Direct, Op::AtomicFMin},
    {"atomic_fetch_max", "T:ATMZ", SignedWords, One, Form::Direct, Op::AtomicSMax},
    {"atomic_fetch_max", "T:ATMZ", UnsignedWords, One, Form::Direct, Op::AtomicUMax},
    {"atomic_fetch_max", "T:ATMZ", Float | Double, One, Form::Direct, Op::AtomicFMax},
    plain("atomic_flag_test_and_set", "b:AMZ", Form::TestAndSet),
    plain("atomic_flag_clear", "v:AMZ", Form::Direct, Op::AtomicStore, 0),
};

constexpr Builtin genericSpace[] = {
    plain("to_global", ">:<", Form::SpaceCast, Op::TrySpaceCast, int(ir::Space::Global)),
    plain("to_local", ">:<", Form::SpaceCast, Op::TrySpaceCast, int(ir::Space::Local)),
    plain("to_private", ">:<", Form::SpaceCast, Op::TrySpaceCast, int(ir::Space::Private)),
    written("get_fence", "j:q", "return to_local(a) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;"),
};

constexpr Builtin workGroups[] = {
    plain("work_group_any", "i:i", Form::LogicalCollective, Op::GroupUMax, 0),
    plain("work_group_all", "i:i", Form::LogicalCollective, Op::GroupUMin, 0),
    written("work_group_broadcast", "T:Tz", Words | Floats, One, "return work_group_broadcast(a, b, 0, 0);"),
    written("work_group_broadcast", "T:Tzz", Words | Floats, One, "return work_group_broadcast(a, b, c, 0);"),
    {"work_group_broadcast", "T:Tzzz", Words | Floats, One, Form::Direct, Op::GroupBroadcast},
};

constexpr Builtin subGroups[] = {
    plain("get_sub_group_size", "j:", Form::Direct, Op::SubGroupSize),
    plain("get_max_sub_group_size", "j:", Form::Direct, Op::MaxSubGroupSize),
    plain("get_num_sub_groups", "j:", Form::Direct, Op::NumSubGroups),
    plain("get_sub_group_id", "j:", Form::Direct, Op::SubGroupId),
    plain("get_sub_group_local_id", "j:", Form::Direct, Op::SubGroupLocalId),
    plain("sub_group_barrier", "v:j", Form::Barrier, Op::SubGroupBarrier),
    plain("sub_group_barrier", "v:jZ", Form::Barrier, Op::SubGroupBarrier),
    plain("sub_group_any", "i:i", Form::LogicalCollective, Op::SubGroupUMax, 0),
    plain("sub_group_all", "i:i", Form::LogicalCollective, Op::SubGroupUMin, 0),
    {"sub_group_broadcast", "T:Tj", Numbers, Any, Form::EachLane, Op::SubGroupBroadcast},
};

constexpr Builtin shuffles[] = {
    {"sub_group_shuffle", "T:Tj", Numbers, Any, Form::EachLane, Op::SubGroupShuffle},
    {"sub_group_shuffle_xor", "T:Tj", Numbers, Any, Form::SubGroupRelative, Op::Xor},
    {"sub_group_shuffle_up", "T:Tj", Numbers, Any, Form::SubGroupRelative, Op::Sub},
    {"sub_group_shuffle_down", "T:Tj", Numbers, Any, Form::SubGroupRelative, Op::Add},
};

constexpr Builtin ballots[] = {
    plain("sub_group_ballot", "B:i", Form::Direct, Op::Ballot),
    {"sub_group_non_uniform_broadcast", "T:Tj", Numbers, Any, Form::EachLane, Op::SubGroupShuffle},
    written("sub_group_broadcast_first", "T:T", Numbers, One,
            "return sub_group_shuffle(a, sub_group_ballot_find_lsb(sub_group_ballot(1)));"),
    written("__krn_lanes_below", "B:j",
            "return convert_uint4(((ulong4)1 << clamp((long4)a - (long4)(0, 32, 64, 96), 0L, 32L)) - 1);"),
    written("get_sub_group_lt_mask", "B:", "return __krn_lanes_below(get_sub_group_local_id());"),
    written("get_sub_group_le_mask", "B:", "return __krn_lanes_below(get_sub_group_local_id() + 1);"),
    written("get_sub_group_eq_mask", "B:", "return get_sub_group_le_mask() ^ get_sub_group_lt_mask();"),
    written("get_sub_group_gt_mask", "B:", "return __krn_lanes_below(get_sub_group_size()) ^ get_sub_group_le_mask();"),
    written("get_sub_group_ge_mask", "B:", "return __krn_lanes_below(get_sub_group_size()) ^ get_sub_group_lt_mask();"),
    written("sub_group_ballot_bit_extract", "i:Bj", "return a[b / 32] >> b & 1;"),
    written("sub_group_inverse_ballot", "i:B", "return sub_group_ballot_bit_extract(a, get_sub_group_local_id());"),
    written("sub_group_ballot_bit_count", "j:B",
            "uint4 n = popcount(a & __krn_lanes_below(get_sub_group_size())); return n.x + n.y + n.z + n.w;"),
    written("sub_group_ballot_inclusive_scan", "j:B", "return sub_group_ballot_bit_count(a & get_sub_group_le_mask());"),
    written("sub_group_ballot_exclusive_scan", "j:B", "return sub_group_ballot_bit_count(a & get_sub_group_lt_mask());"),
    written("sub_group_ballot_find_lsb", "j:B",
            "return a.x ? ctz(a.x) : a.y ? 32 + ctz(a.y) : a.z ? 64 + ctz(a.z) : 96 + ctz(a.w);"),
    written("sub_group_ballot_find_msb", "j:B", R"(
        a &= __krn_lanes_below(get_sub_group_size());
        return a.w ? 127 - clz(a.w) : a.z ? 95 - clz(a.z) : a.y ? 63 - clz(a.y) : 31 - clz(a.x);)"),
};

constexpr Builtin votes[] = {
    written("sub_group_elect", "i:",
            "return get_sub_group_local_id() == sub_group_ballot_find_lsb(sub_group_ballot(1));"),
    written("sub_group_non_uniform_any", "i:i", "return any(sub_group_ballot(a) != 0u);"),
    written("sub_group_non_uniform_all", "i:i", "return !sub_group_non_uniform_any(!a);"),
    written("sub_group_non_uniform_all_equal", "i:T", Numbers, One,
            "return sub_group_non_uniform_all(a == sub_group_broadcast_first(a));"),
};

/// The block accesses have every length here, and the end of the name chooses one.
constexpr Builtin intelSubGroups[] = {
    {"intel_sub_group_shuffle", "T:Tj", Numbers, Any, Form::EachLane, Op::SubGroupShuffle},
    {"intel_sub_group_shuffle_xor", "T:Tj", Numbers, Any, Form::SubGroupRelative, Op::Xor},
    written("intel_sub_group_shuffle_down", "T:TTj", Numbers, Any, R"(
        uint size = get_max_sub_group_size(), from = get_sub_group_local_id() + c;
        T near = intel_sub_group_shuffle(a, from % size), far = intel_sub_group_shuffle(b, from % size);
        return from < size ? near : far;)"),
    written("intel_sub_group_shuffle_up", "T:TTj", Numbers, Any,
            "return intel_sub_group_shuffle_down(a, b, get_max_sub_group_size() - c);"),
    written("intel_sub_group_block_read", "T:C", UInt, Any, R"(
        T words;
        for (int i = 0; i < vec_step(T); i++)
          ((private S *)&words)[i] = a[get_sub_group_local_id() + i * get_max_sub_group_size()];
        return words;)"),
    written("intel_sub_group_block_write", "v:DT", UInt, Any, R"(
        for (int i = 0; i < vec_step(T); i++)
          a[get_sub_group_local_id() + i * get_max_sub_group_size()] = ((private S *)&b)[i];)"),
    {"intel_sub_group_block_read", "T:rc", UInt, Any, Form::Direct, Op::ImageBlockRead},
    {"intel_sub_group_block_write", "v:wcT", UInt, Any, Form::Direct, Op::ImageBlockWrite},
};

constexpr unsigned Char = setOf(Scalar::Char), UChar = setOf(Scalar::UChar);
constexpr const char *saturatingDot = "return add_sat(dot(a, b), c);";

/// Four products of bytes cannot overflow, so only the addition of the accumulator needs to saturate.
constexpr Builtin dotProducts[] = {
    plain("dot_4x8packed_ss_int", "i:jj", Form::Direct, Op::SDot),
    plain("dot_4x8packed_uu_uint", "j:jj", Form::Direct, Op::UDot),
    plain("dot_4x8packed_su_int", "i:jj", Form::Direct, Op::SUDot),
    written("dot_4x8packed_us_int", "i:jj", "return dot_4x8packed_su_int(b, a);"),
    written("dot_acc_sat_4x8packed_ss_int", "i:jji", "return add_sat(dot_4x8packed_ss_int(a, b), c);"),
    written("dot_acc_sat_4x8packed_uu_uint", "j:jjj", "return add_sat(dot_4x8packed_uu_uint(a, b), c);"),
    written("dot_acc_sat_4x8packed_su_int", "i:jji", "return add_sat(dot_4x8packed_su_int(a, b), c);"),
    written("dot_acc_sat_4x8packed_us_int", "i:jji", "return add_sat(dot_4x8packed_su_int(b, a), c);"),
    written("dot", "i:TT", Char, Four, "return dot_4x8packed_ss_int(as_uint(a), as_uint(b));"),
    written("dot", "j:TT", UChar, Four, "return dot_4x8packed_uu_uint(as_uint(a), as_uint(b));"),
    written("dot", "i:TU", Char, Four, "return dot_4x8packed_su_int(as_uint(a), as_uint(b));"),
    written("dot", "i:TI", UChar, Four, "return dot(b, a);"),
    written("dot_acc_sat", "i:TTi", Char, Four, saturatingDot),
    written("dot_acc_sat", "j:TTj", UChar, Four, saturatingDot),
    written("dot_acc_sat", "i:TUi", Char, Four, saturatingDot),
    written("dot_acc_sat", "i:TIi", UChar, Four, saturatingDot),
};

constexpr Builtin bitFields[] = {
    written("bitfield_insert", "T:TTjj", Integers, Any,
            "return bitselect(a, (T)(b << c), (T)(d ? ULONG_MAX >> (64 - d) << c : 0));"),
    written("bitfield_extract_unsigned", "U:Tjj", Integers, Any,
            "return __builtin_astype(a, R) >> b & (R)(c ? ULONG_MAX >> (64 - c) : 0);"),
    written("bitfield_extract_signed", "I:Tjj", Integers, Any, R"(
        R atTop = __builtin_astype(a, R) << (8 * sizeof(S) - b - c);
        return c ? (R)(atTop >> (8 * sizeof(S) - c)) : (R)0;)"),
    written("bit_reverse", "T:T", Integers, Any, R"(
        U bits = __builtin_astype(a, U);
        for (uint n = 1; n < 8 * sizeof(S); n *= 2) {
          U lower = ULONG_MAX / ((1UL << n) + 1);
          bits = (bits & lower) << n | (bits >> n & lower);
        }
        return __builtin_astype(bits, T);)"),
};

/// The last word of a reduction's or a scan's name. Only the non-uniform family has those after `max`.
struct Combination {
  std::string_view name;
  unsigned scalars;
  Op nonUniform;
  std::optional<Op> subGroup{}, workGroup{};
};
constexpr Combination combinations[] = {
    {"add", Numbers, Op::NonUniformAdd, Op::SubGroupAdd, Op::GroupAdd},
    {"min", Signed | Floats, Op::NonUniformMin, Op::SubGroupMin, Op::GroupMin},
    {"min", Unsigned, Op::NonUniformUMin, Op::SubGroupUMin, Op::GroupUMin},
    {"max", Signed | Floats, Op::NonUniformMax, Op::SubGroupMax, Op::GroupMax},
    {"max", Unsigned, Op::NonUniformUMax, Op::SubGroupUMax, Op::GroupUMax},
    {"mul", Numbers, Op::NonUniformMul},
    {"and", Integers, Op::NonUniformAnd}, {"logical_and", Int, Op::NonUniformAnd},
    {"or", Integers, Op::NonUniformOr},   {"logical_or", Int, Op::NonUniformOr},
    {"xor", Integers, Op::NonUniformXor}, {"logical_xor", Int, Op::NonUniformXor},
};

struct Section {
  std::string_view extension;
  ArrayRef<Builtin> rows;
  unsigned since = 100;
};
constexpr std::string_view collectiveFunctions = "__opencl_c_work_group_collective_functions";
constexpr Section sections[] = {
    {{}, version2, 200},
    {"__opencl_c_generic_address_space", genericSpace, 200},
    {collectiveFunctions, workGroups, 200},
    {"cl_khr_subgroups", subGroups},
    {"cl_khr_subgroup_shuffle", shuffles},
    {"cl_khr_subgroup_ballot", ballots},
    {"cl_khr_subgroup_non_uniform_vote", votes},
    {"cl_intel_subgroups", intelSubGroups},
    {"cl_khr_integer_dot_product", dotProducts},
    {"cl_khr_extended_bit_ops", bitFields},
};
// clang-format on

/// `(work_group | sub_group[_non_uniform | _clustered])_(reduce | scan_inclusive | scan_exclusive)_COMBINATION`
void addCollectives(StringRef rest, Rows &rows) {
  bool isWorkGroup = rest.consume_front("work_group_");
  if (!isWorkGroup && !rest.consume_front("sub_group_"))
    return;
  bool isClustered = !isWorkGroup && rest.consume_front("clustered_");
  bool isNonUniform = isClustered || (!isWorkGroup && rest.consume_front("non_uniform_"));
  constexpr llvm::StringLiteral kindNames[] = {"reduce_", "scan_inclusive_", "scan_exclusive_"};
  int kind = llvm::find_if(kindNames, [&](StringRef name) { return rest.consume_front(name); }) - kindNames;
  if (kind > (isClustered ? 0 : 2))
    return;
  for (const Combination &combination : combinations) {
    std::optional<Op> op = isNonUniform  ? combination.nonUniform
                           : isWorkGroup ? combination.workGroup
                                         : combination.subGroup;
    if (!op || std::string_view(rest) != combination.name)
      continue;
    Builtin &row =
        rows.emplace_back(Builtin{{}, isClustered ? "T:Tk" : "T:T", combination.scalars, One, {}, *op, kind});
    row.form = combination.name.starts_with("logical") ? Form::LogicalCollective : Form::Collective;
    row.extension = isClustered    ? "cl_khr_subgroup_clustered_reduce"
                    : isNonUniform ? "cl_khr_subgroup_non_uniform_arithmetic"
                    : isWorkGroup  ? collectiveFunctions
                                   : "cl_khr_subgroups";
    if (isWorkGroup) {
      row.scalars &= Words | Floats;
      row.since = 200;
    }
  }
}

void addC11Atomics(StringRef name, Rows &rows) {
  bool isExplicit = name.consume_back("_explicit");
  for (Builtin row : rowsNamed(name, c11Atomics)) {
    row.since = 200;
    row.order = ir::MemoryOrder::Sequential;
    if (isExplicit)
      rows.push_back(row);
    row.signature = row.signature.substr(0, row.signature.find(isExplicit ? 'Z' : 'M'));
    rows.push_back(row);
  }
}

} // namespace

Rows extensionRows(std::string_view name) {
  unsigned lanes = Any;
  for (std::string_view block : {"intel_sub_group_block_read", "intel_sub_group_block_write"})
    if (StringRef rest = name; rest.consume_front(block)) {
      lanes = setOf(takeLanes(rest)) & setOf(1, 2, 4, 8);
      name = rest.empty() && lanes ? block : name;
    }
  Rows rows;
  for (const Section &section : sections)
    for (Builtin row : rowsNamed(name, section.rows)) {
      row.extension = section.extension;
      row.since = section.since;
      row.lanes &= lanes;
      rows.push_back(row);
    }
  addCollectives(name, rows);
  addC11Atomics(name, rows);
  return rows;
}

} // namespace krn::frontend::rows
