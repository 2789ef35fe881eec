// krn-run-generated FLAGS X Y GROUP_X GROUP_Y OFFSET COUNT ALIASED < SOURCE launches a kernel of generator.py and
// prints its two results. A GROUP_X of 0 leaves the groups to the library. Unlike `krn run`, it can pass one buffer
// twice.
#include <krn/krn.h>

#include <algorithm>
#include <iostream>
#include <sstream>

namespace {

constexpr size_t InputWords = 1024, WordsPerItem = 10, Counters = 8;

void run(std::span<char *> arguments) {
  if (arguments.size() != 8)
    throw std::invalid_argument("usage: krn-run-generated FLAGS X Y GROUP_X GROUP_Y OFFSET COUNT ALIASED < SOURCE");
  const auto number = [&](size_t index) { return std::stoi(arguments[index]); };
  krn::Range range = krn::Range{number(1), number(2)}.from({number(5), 0});
  if (number(3) != 0)
    range = range.inGroupsOf({number(3), number(4)});

  const krn::Queue queue;
  const auto in = queue.shared<uint32_t>(InputWords);
  std::ranges::generate(in, [index = 0U]() mutable { return index++ * 2654435761U >> 3; });
  const auto out = queue.shared<uint32_t>(size_t(number(1)) * number(2) * WordsPerItem + Counters);
  const auto twin = number(7) ? out : queue.shared<uint32_t>(out.size());
  for (const auto &result : {out, twin})
    std::ranges::fill(result, 0);

  std::stringstream source;
  source << std::cin.rdbuf();
  const krn::Kernel kernel = queue.compile(source.str(), {.flags = arguments[0]}).kernel("generated");
  queue.launch(kernel, range, out, twin, in, number(1), number(6)).wait();
  for (const auto &result : {out, twin})
    for (uint32_t word : result)
      std::cout << word << '\n';
}

} // namespace

int main(int argc, char **argv) {
  try {
    run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
