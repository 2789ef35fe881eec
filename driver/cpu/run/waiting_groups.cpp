// Each thread gives its groups a turn each, round after round.
#include "driver/cpu/run/waiting_groups.h"

#include "driver/cpu/run/pages.h"

#include <sched.h>

#include <algorithm>
#include <utility>

namespace krn::driver::cpu {
namespace {

/// After this many rounds in which no group has ended, a thread asks whether more groups are needed. That is long
/// enough for a lock that another running thread holds to come free.
constexpr unsigned Patience = 1024;
/// The scratch memory of all groups that have begun and not ended. A long loop that only looks like a wait would
/// otherwise start them all.
constexpr uint64_t MaxScratchBytes = 1 << 30;

struct Group {
  std::byte *scratch;
  Pages ownScratch;
  uint64_t number = 0;
  GroupPhase phase = GroupPhase::Ended;
};

/// More groups can help only if all threads wait. One that has merely lost its core will get on, and groups that were
/// started meanwhile would all queue up behind it, and slow down every round.
class Standstill {
public:
  explicit Standstill(unsigned threads) : waitsAt_(threads) {}

  void enter(unsigned thread) { waitsAt_[thread] = Working; }
  void leave(unsigned thread) { waitsAt_[thread] = Absent; }
  /// The thread has waited for long, with `begun` groups begun all that time. Gives whether all others have too.
  bool report(unsigned thread, uint64_t begun) {
    waitsAt_[thread] = begun;
    return std::ranges::all_of(waitsAt_, [&](uint64_t at) { return at == begun || at == Absent; });
  }

private:
  static constexpr uint64_t Absent = 0, Working = UINT64_MAX;
  std::vector<std::atomic<uint64_t>> waitsAt_;
};

void doubleGroups(std::vector<Group> &groups, uint64_t scratchBytes, uint64_t limit) {
  try {
    for (const uint64_t wanted = std::min<uint64_t>(2 * groups.size(), limit); groups.size() < wanted;) {
      Pages pages(scratchBytes);
      std::byte *scratch = pages.data();
      groups.push_back({scratch, std::move(pages)});
    }
  } catch (const std::exception &) {
    return; // With no memory for more, the groups that there are go on.
  }
}

} // namespace

void runWaitingGroups(ThreadPool &pool, uint64_t count, std::byte *scratch, uint64_t scratchBytes, GroupRunner run) {
  std::atomic<uint64_t> next = 0;
  Standstill standstill(pool.size());
  pool.run(std::min<uint64_t>(count, pool.size()), [&](unsigned thread, uint64_t, uint64_t) {
    std::vector<Group> groups;
    groups.push_back({scratch + thread * scratchBytes});
    auto start = [&](Group &group) {
      if (group.phase != GroupPhase::Ended || next >= count)
        return;
      group.number = next++;
      if (group.number < count)
        group.phase = GroupPhase::Start;
    };
    standstill.enter(thread);
    start(groups[0]);
    uint64_t begun = next;
    for (unsigned idleRounds = 0, running = 1; running != 0;) {
      running = 0;
      for (Group &group : groups) {
        if (group.phase == GroupPhase::Ended)
          continue;
        group.phase = run(group.number, group.phase, group.scratch);
        if (group.phase == GroupPhase::Ended)
          idleRounds = 0;
        else
          ++running;
      }
      if (running == 0) {
        start(groups[0]);
        running = groups[0].phase == GroupPhase::Start;
      } else if (++idleRounds % Patience == 0) {
        sched_yield(); // The thread that we wait for may need this very core.
        const uint64_t before = std::exchange(begun, next);
        if (before == begun && standstill.report(thread, begun) && running == groups.size() && begun < count)
          doubleGroups(groups, scratchBytes, MaxScratchBytes / pool.size() / scratchBytes);
        std::ranges::for_each(groups, start);
      }
    }
    standstill.leave(thread);
  });
}

} // namespace krn::driver::cpu
