// Times source to validated SPIR-V in a running process, beside a shell command that does the same job.
#include "timing.h"

#include <krn/krn.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

int main(int argc, char **argv) try {
  if (argc != 3)
    throw std::runtime_error("usage: compile_latency FILE PEER_COMMAND");
  setenv("KRN_CACHE", "off", 1);

  int serial = 0; // A new macro each time, so that no cache can answer.
  double ours = medianMicroseconds(200, [&] {
    if (krn::Program::compileFile(argv[1], {.defines = {"SERIAL=" + std::to_string(++serial)}}).spirv().empty())
      throw std::runtime_error("no SPIR-V");
  });
  double theirs = medianMicroseconds(10, [&] {
    if (std::system(argv[2]) != 0)
      throw std::runtime_error("the peer failed");
  });
  std::printf("krn %.2f ms, peer %.1f ms: %.1fx\n", ours / 1000, theirs / 1000, theirs / ours);
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
