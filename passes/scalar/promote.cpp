// Moves private variables, and the parts of structs and arrays, from memory into SSA values.
//
// An allocation is split when its address goes nowhere and every access is at a constant offset. It is cut into
// *cells*, each a variable of its own. Where accesses overlap without being the same, as in a union, the cells are
// their greatest common part, and a wider access is put together from several:
//
//     store %u, i64 %x                   %parts = bitcast %x to i32x2
//     %high = load i32 (%u + 4)    =>    %high = extract %parts, 1
//
// A copy becomes a load and a store for each cell. Types flow along copies first, so that both ends are cut alike.
#include "ir/builder.h"
#include "passes/analysis/aliases.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <map>
#include <numeric>

namespace krn::passes {
using namespace ir;
namespace {

constexpr uint64_t MaxCopiedBytes = 512;
constexpr unsigned MaxRounds = 4; ///< Promoting a pointer can free what it points to.

struct Cell {
  uint64_t offset;
  Type type;
  Instruction *variable = nullptr;
  uint64_t end() const { return offset + type.storeSize(); }
};

struct AllocationAccess {
  Instruction *instruction;
  unsigned operand;
  uint64_t offset;
};

/// Every access to the allocation, or nothing if it cannot be split.
std::optional<llvm::SmallVector<AllocationAccess>> accessesOf(Instruction &allocation) {
  llvm::SmallVector<AllocationAccess> accesses;
  llvm::SmallVector<std::pair<Value *, uint64_t>> pending{{&allocation, 0}};
  while (!pending.empty()) {
    auto [pointer, offset] = pending.pop_back_val();
    for (auto [user, operand] : pointer->uses()) {
      if (auto index = user->is(Op::PtrAdd) ? constantBits(user->operand(1)) : std::nullopt) {
        pending.emplace_back(user, offset + *index * user->bytes);
        continue;
      }
      bool isBulk = user->is(Op::Clear) || (user->is(Op::Copy) && user->bytes <= MaxCopiedBytes);
      if (isBulk ? user->isVolatile : !isPlainAccess(*user) || operand != 0)
        return std::nullopt;
      if (offset > allocation.bytes ||
          (isBulk ? user->bytes : accessedType(*user).storeSize()) > allocation.bytes - offset)
        return std::nullopt;
      if (user->is(Op::Copy) &&
          llvm::any_of(accesses, [user = user](AllocationAccess &seen) { return seen.instruction == user; }))
        return std::nullopt;
      accesses.push_back({user, operand, offset});
    }
  }
  return accesses;
}

/// The usual case: a scalar or a vector that is only loaded and stored.
bool isPlainVariable(const Instruction &allocation) {
  return llvm::all_of(allocation.uses(), [&](const Use &use) {
    return isPlainAccess(*use.user) && use.index == 0 && accessedType(*use.user).storeSize() <= allocation.bytes &&
           accessedType(*use.user) == accessedType(*allocation.uses().front().user);
  });
}

Value *reinterpret(Builder &builder, Value *value, Type type) {
  return value->type() == type ? value : builder.create(Op::Bitcast, type, {value});
}

/// Appends the cells for views that overlap each other, or fails.
bool cutCluster(llvm::ArrayRef<Cell> views, uint64_t end, std::vector<Cell> &cells) {
  uint64_t start = views.front().offset, grain = 0;
  for (const Cell &view : views)
    grain = std::gcd(std::gcd(grain, view.offset - start), uint64_t(view.type.storeSize()));
  Type type = views.front().type;
  if (llvm::any_of(views, [&](const Cell &view) { return view.type != type || view.offset != start; })) {
    grain = std::gcd(grain, uint64_t(8));
    for (const Cell &view : views) {
      if (!view.type.isNumber())
        return false;
      if (view.type.isVector())
        grain = std::gcd(grain, uint64_t(view.type.bits() / 8));
    }
    for (const Cell &view : views)
      if (uint64_t lanes = view.type.storeSize() / grain;
          lanes > 16 || (lanes != 3 && !llvm::isPowerOf2_64(lanes)) || (lanes == 3) != (view.type.lanes() == 3))
        return false;
    type = type.bits() == grain * 8 ? type.scalar() : Type::integer(grain * 8);
  }
  for (uint64_t offset = start; offset < end; offset += type.storeSize())
    cells.push_back({offset, type});
  return true;
}

class Splitter {
public:
  explicit Splitter(Function &function) : function_(function) {}

  /// Returns whether a pointer was among what it promoted.
  bool run() {
    llvm::SmallVector<Instruction *> aggregates;
    for (Instruction &allocation : *function_.entry())
      if (allocation.is(Op::Alloca) && isPlainVariable(allocation))
        variables_.push_back(&allocation);
      else if (allocation.is(Op::Alloca) && survey(allocation))
        aggregates.push_back(&allocation);
    spreadViews();
    for (Instruction *allocation : aggregates)
      split(*allocation);
    bool hasPointer = llvm::any_of(variables_, [](Instruction *variable) {
      return !variable->uses().empty() && accessedType(*variable->uses().front().user) == Type::pointer(Space::Private);
    });
    promoteVariables(function_, variables_);
    return hasPointer;
  }

private:
  /// Ordered by offset, and then by type.
  using Views = std::map<std::pair<uint64_t, uint32_t>, Type>;
  struct Aggregate {
    Views views;
    llvm::SmallVector<AllocationAccess, 0> copies;
  };

  void addView(Value *allocation, uint64_t offset, Type type) {
    if (aggregates_[allocation].views.try_emplace({offset, type.key()}, type).second)
      unspread_.push_back({allocation, {offset, type}});
  }

  bool survey(Instruction &allocation) {
    auto accesses = accessesOf(allocation);
    if (!accesses)
      return false;
    aggregates_.try_emplace(&allocation);
    for (const AllocationAccess &access : *accesses)
      if (access.instruction->is(Op::Copy))
        aggregates_[&allocation].copies.push_back(access);
      else if (!access.instruction->is(Op::Clear))
        addView(&allocation, access.offset, accessedType(*access.instruction));
    return true;
  }

  void spreadViews() {
    while (!unspread_.empty()) {
      auto [allocation, view] = unspread_.pop_back_val();
      for (const AllocationAccess &copy : aggregates_[allocation].copies) {
        Address other = addressOf(copy.instruction->operand(1 - copy.operand));
        if (aggregates_.count(other.base) && view.offset >= copy.offset &&
            view.end() <= copy.offset + copy.instruction->bytes)
          addView(other.base, other.offset + view.offset - copy.offset, view.type);
      }
    }
  }

  /// Adds views for the bytes of a copy that no view covers.
  static void coverCopy(Views &views, const AllocationAccess &copy, Type element) {
    uint64_t at = copy.offset, end = at + copy.instruction->bytes;
    llvm::SmallVector<Cell> fillers;
    auto fillTo = [&](uint64_t limit) {
      while (at < limit) {
        Type type = element.isNumber() && element.size() > 1 && element.lanes() != 3 ? element : I32;
        while (at % type.size() != 0 || at + type.size() > limit)
          type = Type::integer(std::min(type.size() * 4, 32U));
        at = fillers.emplace_back(Cell{at, type}).end();
      }
    };
    for (auto view = views.lower_bound({at, 0}); view != views.end() && view->first.first < end; ++view) {
      fillTo(view->first.first);
      at = std::max(at, view->first.first + view->second.storeSize());
    }
    fillTo(end);
    for (const Cell &filler : fillers)
      views.try_emplace({filler.offset, filler.type.key()}, filler.type);
  }

  static std::optional<std::vector<Cell>> cut(const Views &views) {
    std::vector<Cell> cells, cluster;
    uint64_t end = 0;
    for (auto [key, type] : views) {
      if (key.first >= end && !cluster.empty() && !cutCluster(std::exchange(cluster, {}), end, cells))
        return std::nullopt;
      end = std::max(end, cluster.emplace_back(Cell{key.first, type}).end());
    }
    if (!cluster.empty() && !cutCluster(cluster, end, cells))
      return std::nullopt;
    return cells;
  }

  static llvm::ArrayRef<Cell> cellsOf(llvm::ArrayRef<Cell> cells, const AllocationAccess &access) {
    const Instruction &user = *access.instruction;
    uint64_t end = access.offset + (isPlainAccess(user) ? accessedType(user).storeSize() : user.bytes);
    return {llvm::partition_point(cells, [&](const Cell &cell) { return cell.end() <= access.offset; }),
            llvm::partition_point(cells, [&](const Cell &cell) { return cell.offset < end; })};
  }

  void split(Instruction &allocation) {
    // Splitting the other end of a copy has changed the accesses since the survey.
    auto accesses = accessesOf(allocation);
    if (!accesses)
      return;
    Views &views = aggregates_[&allocation].views;
    for (const AllocationAccess &access : *accesses)
      if (Instruction &user = *access.instruction; isPlainAccess(user))
        views.try_emplace({access.offset, accessedType(user).key()}, accessedType(user));
    for (const AllocationAccess &access : *accesses)
      if (access.instruction->is(Op::Copy) && access.operand == 1)
        coverCopy(views, access, allocation.element);
    auto cells = cut(views);
    if (!cells || llvm::any_of(*accesses, [&](const AllocationAccess &access) { return tearsCell(*cells, access); }))
      return;

    Builder builder(&allocation);
    for (Cell &cell : *cells)
      cell.variable = variables_.emplace_back(builder.allocate(cell.type, cell.type.size(), 1));
    for (const AllocationAccess &access : *accesses) {
      Value *pointer = access.instruction->operand(access.operand);
      rewrite(access, cellsOf(*cells, access));
      eraseIfDead(pointer);
    }
  }

  static bool tearsCell(llvm::ArrayRef<Cell> all, const AllocationAccess &access) {
    llvm::ArrayRef<Cell> cells = cellsOf(all, access);
    return !isPlainAccess(*access.instruction) && !cells.empty() &&
           (cells.front().offset < access.offset || cells.back().end() > access.offset + access.instruction->bytes);
  }

  static void rewrite(const AllocationAccess &access, llvm::ArrayRef<Cell> cells) {
    Instruction &user = *access.instruction;
    Builder builder(&user);
    if (user.is(Op::Load)) {
      llvm::SmallVector<Value *> parts;
      for (const Cell &cell : cells)
        parts.push_back(builder.load(cell.type, cell.variable, 1));
      user.replaceUsesWith(reinterpret(builder, builder.vector(parts), user.type()));
    } else if (user.is(Op::Store)) {
      Type type = cells.size() == 1 ? cells[0].type : cells[0].type.withLanes(cells.size());
      Value *whole = reinterpret(builder, user.operand(1), type);
      for (unsigned lane = 0; lane < cells.size(); ++lane)
        builder.store(cells[lane].variable, cells.size() == 1 ? whole : builder.extract(whole, lane), 1);
    } else {
      for (const Cell &cell : cells)
        rewriteBulk(builder, access, cell);
    }
    user.erase();
  }

  static void rewriteBulk(Builder &builder, const AllocationAccess &access, const Cell &cell) {
    const Instruction &user = *access.instruction;
    if (user.is(Op::Clear)) {
      builder.store(cell.variable, builder.constant(cell.type, 0), 1);
      return;
    }
    uint64_t distance = cell.offset - access.offset;
    Value *other = builder.offset(user.operand(1 - access.operand), int64_t(distance));
    unsigned align = llvm::MinAlign(user.align, distance);
    if (access.operand == 0)
      builder.store(cell.variable, builder.load(cell.type, other, align), 1);
    else
      builder.store(other, builder.load(cell.type, cell.variable, 1), align);
  }

  Function &function_;
  std::vector<Instruction *> variables_;
  llvm::DenseMap<Value *, Aggregate> aggregates_;
  llvm::SmallVector<std::pair<Value *, Cell>> unspread_;
};

} // namespace

void promote(Function &function) {
  for (unsigned round = 0; round < MaxRounds; ++round) {
    bool hasPromotedPointer = Splitter(function).run();
    if (!inferSpaces(function) && !hasPromotedPointer)
      break;
  }
}

} // namespace krn::passes
