// Shows how much the process grows over many launches, and over many programs that are compiled, run and dropped.
#include <krn/krn.h>

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

namespace {

double residentMebibytes() {
  double total = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return resident * double(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

template <typename Action>
void watch(const char *what, int count, const Action &action) {
  std::printf("%d %s; MiB after each fifth:", count, what);
  for (int done = 1; done <= count; ++done) {
    action(done);
    if (done % (count / 5) == 0)
      std::printf(" %.1f", residentMebibytes());
  }
  std::printf("\n");
}

} // namespace

int main(int argc, char **argv) try {
  if (argc != 2)
    throw std::runtime_error("usage: steady_memory cpu|gpu");
  setenv("KRN_CACHE", "off", 1);
  krn::Queue queue(krn::Device::find(argv[1]));
  auto data = queue.host<int>(64);
  auto build = [&](int scale) {
    return queue
        .compile("kernel void set(global int *data, int value) { data[get_global_id(0)] = value * SCALE; }",
                 {.defines = {"SCALE=" + std::to_string(scale)}})
        .kernel("set");
  };
  auto run = [&](const krn::Kernel &kernel, int value, int expected) {
    queue.launch(kernel, {data.size()}, data, value).wait();
    if (data[63] != expected)
      throw std::runtime_error("wrong result");
  };
  krn::Kernel kernel = build(1);
  watch("launches", 100000, [&](int serial) { run(kernel, serial, serial); });
  watch("programs", 2000, [&](int serial) { run(build(serial), 1, serial); });
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
