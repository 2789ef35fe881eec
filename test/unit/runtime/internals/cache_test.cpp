// The parts of the cache that no command line reaches on purpose.

#include "runtime/cache/disk_cache.h"
#include "runtime/device/access.h"
#include "runtime/launch/tuning.h"
#include "runtime/program/program_cache.h"

#include <gtest/gtest.h>

#include <unistd.h>

using namespace krn;
using namespace krn::runtime;
namespace fs = std::filesystem;

namespace {

struct Cache : testing::Test {
  ~Cache() override { fs::remove_all(folder); }
  fs::path folder = fs::path(testing::TempDir()) / ("krn-cache-test-" + std::to_string(getpid()));
};

TEST_F(Cache, KeepsWhatWasUsedLatelyWithinItsLimit) {
  DiskCache cache(folder, 3500);
  std::string contents(1000, 'x');
  for (const char *name : {"a", "b", "c"})
    ASSERT_TRUE(cache.store("test", digest(name), contents));
  for (const DiskCache::File &file : cache.files())
    fs::last_write_time(file.path, file.lastUse - std::chrono::hours(1));
  cache.load("test", digest("a"));
  cache.load("test", digest("c"));
  cache.store("test", digest("d"), contents);
  for (const char *name : {"a", "c", "d"})
    EXPECT_EQ(cache.load("test", digest(name)), contents);
  EXPECT_FALSE(cache.load("test", digest("b")));
  EXPECT_FALSE(cache.store("test", digest("e"), std::string(4000, 'x')));
}

TEST_F(Cache, RefusesAnEntryUnderAnotherName) {
  DiskCache cache(folder, 1000);
  cache.store("test", digest("a"), "contents");
  fs::rename(cache.files().at(0).path, folder / ("krn-" + digest("b") + ".test"));
  EXPECT_FALSE(cache.load("test", digest("b")));
}

TEST_F(Cache, RecompilesOverZeroesWithARightChecksum) {
  setenv("KRN_CACHE", folder.c_str(), 1);
  const frontend::Source source{"zeroes.krn", "kernel void k(global int *p) { *p = 1; }"};
  forgetProgram(*findOrCompile(source, {}));
  DiskCache cache(folder, 1000);
  std::string stem = cache.files().at(0).path.stem();
  for (size_t bytes : {24, 100}) {
    ASSERT_TRUE(cache.store("program", stem.substr(stem.find('-') + 1), std::string(bytes, 0)));
    std::shared_ptr<ProgramState> program = findOrCompile(source, {});
    EXPECT_NE(program->parts.ir->findFunction("k"), nullptr);
    forgetProgram(*program);
  }
  setenv("KRN_CACHE", "off", 1);
}

TEST_F(Cache, AStoredTuningIsUsedForTheSameKernelUnderAnyFileName) {
  setenv("KRN_CACHE", folder.c_str(), 1);
  const char *source = "kernel void ramp(global int *out) { out[get_global_id(0)] = get_global_id(0); }";
  Queue queue;
  Kernel tuned = queue.compile(source, {.name = "tuned.krn"}).kernel("ramp");
  ASSERT_TRUE(storeTuning(*Access::state(tuned), *Access::state(queue.device()), {1024, 1, 1},
                          {{.coarsening = ir::Size3{4, 1, 1}}, ir::Size3{16, 1, 1}}));

  Kernel kernel = queue.compile(source, {.specialise = Specialise::EveryLaunch}).kernel("ramp");
  std::vector<int> out(1024);
  EXPECT_EQ(queue.prepare(kernel, {1024}, {{out}}), Size(16, 1, 1));
  queue.launch(kernel, {1024}, out).wait();
  EXPECT_EQ(out[1023], 1023);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "coarsening by 4, from krn tune", kernel.explain());
  setenv("KRN_CACHE", "off", 1);
}

TEST_F(Cache, ATunedGroupSizeYieldsToAGivenOne) {
  setenv("KRN_CACHE", folder.c_str(), 1);
  Queue queue;
  Kernel kernel =
      queue.compile("kernel void size(global int *out) { out[get_global_id(0)] = get_local_size(0); }").kernel("size");
  ASSERT_TRUE(storeTuning(*Access::state(kernel), *Access::state(queue.device()), {64, 1, 1},
                          {.groupSize = ir::Size3{2, 1, 1}}));
  std::vector<int> out(64);
  queue.launch(kernel, {64}, out).wait();
  EXPECT_EQ(out[63], 2);
  queue.launch(kernel, Range{64}.inGroupsOf({8}), out).wait();
  EXPECT_EQ(out[63], 8);
  setenv("KRN_CACHE", "off", 1);
}

} // namespace
