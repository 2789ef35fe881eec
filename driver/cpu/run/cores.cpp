// Linux keeps an affinity mask for each thread and none for the process, so its cores are pieced together.
#include "driver/cpu/run/cores.h"

#include "support/variables.h"

#include <llvm/ADT/StringExtras.h>

#include <dlfcn.h>
#include <link.h>
#include <sched.h>

#include <cmath>
#include <fstream>
#include <set>
#include <thread>

namespace krn::driver::cpu {
namespace {

namespace fs = std::filesystem;
using llvm::StringRef;

/// Room for the 8,192 processors that Linux can be built for.
using Mask = std::array<cpu_set_t, 8192 / CPU_SETSIZE>;

void addCoresOfThread(pid_t thread, std::set<unsigned> &cores) {
  if (Mask mask; sched_getaffinity(thread, sizeof mask, mask.data()) == 0)
    for (unsigned core = 0, left = CPU_COUNT_S(sizeof mask, mask.data()); left != 0; ++core)
      if (CPU_ISSET_S(core, sizeof mask, mask.data())) {
        cores.insert(core);
        --left;
      }
}

/// Under OMP_PROC_BIND, GNU's OpenMP library pins the first thread as soon as it is loaded. Only its list of places
/// then remembers the other cores. Python's packages each bring a copy, under a name such as libgomp-a34b3233.so.1.
void addOpenMpPlaces(std::set<unsigned> &cores) {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info *object, size_t, void *found) {
        if (StringRef(object->dlpi_name).contains("libgomp"))
          static_cast<std::vector<std::string> *>(found)->emplace_back(object->dlpi_name);
        return 0;
      },
      &paths);
  for (const std::string &path : paths) {
    void *library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
      continue;
    auto *places = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
    auto *sizeOf = reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
    auto *coresOf = reinterpret_cast<void (*)(int, int *)>(dlsym(library, "omp_get_place_proc_ids"));
    for (int place = 0; places && sizeOf && coresOf && place < places(); ++place) {
      std::vector<int> numbers(sizeOf(place));
      coresOf(place, numbers.data());
      cores.insert(numbers.begin(), numbers.end());
    }
    dlclose(library);
  }
}

bool listsCpu(StringRef controllers) { return llvm::is_contained(llvm::split(controllers, ','), "cpu"); }

/// Each line of /proc/self/cgroup is `number:controllers:path`, where version 2 has no controllers.
std::string groupOfProcess(const fs::path &root, StringRef fileSystem) {
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto [controllers, path] = StringRef(line).split(':').second.split(':');
    if (fileSystem == "cgroup2" ? controllers.empty() : listsCpu(controllers))
      return path.str();
  }
  return "/";
}

/// A group with no limit has "max" in version 2, and -1 in version 1.
std::optional<double> quotaIn(const fs::path &group) {
  int64_t time = 0, period = 0;
  if (!(std::ifstream(group / "cpu.max") >> time >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> time;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return time > 0 && period > 0 ? std::optional(1.0 * time / period) : std::nullopt;
}

} // namespace

std::optional<double> cpuQuota(const fs::path &root) {
  std::optional<double> least;
  std::ifstream mounts(root / "proc/self/mountinfo");
  // Each line is `id parent device shown-group mount-point options... - file-system source controllers`.
  for (std::string line; std::getline(mounts, line);) {
    llvm::SmallVector<StringRef> place, kind;
    StringRef(line).split(" - ").first.split(place, ' ');
    StringRef(line).split(" - ").second.split(kind, ' ');
    if (place.size() < 5 || kind.size() < 3 || !(kind[0] == "cgroup2" || (kind[0] == "cgroup" && listsCpu(kind[2]))))
      continue;
    fs::path group = root / place[4].drop_front().str();
    for (const fs::path &step : "." / fs::path(groupOfProcess(root, kind[0])).lexically_relative(place[3].str())) {
      if (step == "..") // The process is outside the part that is mounted here.
        break;
      if (const std::optional<double> quota = quotaIn(group /= step))
        least = std::min(*quota, least.value_or(*quota));
    }
  }
  return least;
}

Cores Cores::ofProcess() {
  std::set<unsigned> cores;
  addCoresOfThread(0, cores);
  std::error_code error;
  for (fs::directory_iterator task("/proc/self/task", error); task != fs::directory_iterator(); task.increment(error))
    if (pid_t thread = 0; llvm::to_integer(task->path().filename().string(), thread))
      addCoresOfThread(thread, cores);
  addOpenMpPlaces(cores);

  const double count = cores.empty() ? std::thread::hardware_concurrency() : cores.size();
  const double paidFor = std::max(1.0, std::min(count, std::ceil(cpuQuota().value_or(count))));
  const uint64_t asked = variables::number("KRN_CPU_THREADS").value_or(0);
  return {{cores.begin(), cores.end()}, asked != 0 ? unsigned(asked) : unsigned(paidFor)};
}

void Cores::adopt() const {
  Mask mask{};
  for (const unsigned core : numbers)
    CPU_SET_S(core, sizeof mask, mask.data());
  if (!numbers.empty())
    sched_setaffinity(0, sizeof mask, mask.data());
}

} // namespace krn::driver::cpu
