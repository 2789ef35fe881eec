// A host that starts Level Zero before it uses the library.

#include <krn/krn.h>

#include <level_zero/ze_api.h>

#include <cstdio>

int main() try {
  zeInit(0);
  krn::Queue queue(krn::Device::host());
  std::array<int, 1> answer{};
  queue.forEach(1, "answer[i] = 42", {{"answer", answer}}).wait();
  std::printf("%d\n", answer[0]);
} catch (const krn::Error &error) {
  std::puts(error.what());
}
