// krn-run-generated FLAGS < SOURCES launches kernels of generator.py, which NUL bytes separate, and prints a line for
// each with the words of its two results, a tab and the compiler's remarks. A source's first line describes its launch.
// Unlike `krn run`, this can pass one buffer twice, and under KRN_SPECIALISE=always force a candidate. With --as-nvidia
// after the flags, it runs the variant that an NVIDIA GPU would get, on any device.
#include "compiler/compiler.h"
#include "runtime/device/access.h"
#include "runtime/launch/dispatcher.h"

#include <krn/krn.h>

#include <algorithm>
#include <iostream>
#include <sstream>

namespace {

constexpr size_t InputWords = 1 << 17, Counters = 8;

void impose(const krn::Kernel &kernel, const krn::Device &device, const krn::passes::Candidate &candidate) {
  using krn::runtime::Access;
  krn::runtime::KernelState &state = *Access::state(kernel);
  if (state.program.parts.specialise == krn::Specialise::EveryLaunch)
    krn::runtime::Dispatcher::of(state, Access::state(device)).impose({.candidate = candidate});
}

/// Specialises for a GPU so small that even these grids fill it, and changes `range` to suit the result.
krn::Kernel plannedForNvidia(const std::string &source, const char *flags, krn::passes::LaunchFacts facts,
                             krn::Range &range, std::string &remarks) {
  using namespace krn;
  Diagnostics diagnostics;
  compiler::Options options;
  frontend::parseOptions(splitOptions(flags), options.language, diagnostics);
  auto module = compiler::compileToIr({{"generated.cl", source}}, options, diagnostics);
  if (!module)
    throw std::runtime_error(diagnostics.render());
  facts.device = {passes::DeviceFacts::Kind::Nvidia, 32, 1};
  auto variant = passes::specialise(*module->findFunction("generated"), facts, compiler::pipelineOptions(options));
  for (const passes::Remark &remark : variant.remarks)
    remarks += remark.text;
  auto sizeOf = [](const ir::Size3 &size) { return Size{size[0], size[1], size[2]}; };
  const passes::Grid &grid = *variant.grid;
  range = Range(sizeOf(grid.globalSize), grid.groupSize ? sizeOf(*grid.groupSize) : Size(), sizeOf(grid.offset));
  return Program::fromSpirv(compiler::compileToSpirv(*variant.module, options, diagnostics).value())
      .kernel("generated");
}

/// As `Launch` in generator.py writes it, where a zero leaves a part open.
krn::passes::Candidate readCandidate(std::istream &fields) {
  auto size = [&] {
    krn::ir::Size3 sizes{0, 0, 1};
    fields >> sizes[0] >> sizes[1];
    return sizes[0] != 0 ? std::optional(sizes) : std::nullopt;
  };
  auto number = [&] {
    unsigned value = 0;
    fields >> value;
    return value;
  };
  auto unlessZero = [](unsigned value) { return value != 0 ? std::optional(value) : std::nullopt; };
  krn::passes::Candidate candidate{.coarsening = size()};
  candidate.lanes = number();
  candidate.bandTrips = number();
  candidate.width = number();
  candidate.group = size();
  candidate.mergedGroups = size();
  candidate.stagedTrips = number();
  candidate.batchTrips = unlessZero(number());
  candidate.summedWords = unlessZero(number());
  if (number() != 0)
    candidate.forwards = true;
  candidate.block = number();
  return candidate.coarsening ? candidate : krn::passes::Candidate();
}

void run(const krn::Queue &queue, const std::string &source, const char *flags, std::string_view mode) {
  std::string comment, remarks;
  int x = 0, y = 0, groupX = 0, groupY = 0, offset = 0, count = 0, isAliased = 0, wordsPerItem = 0;
  std::istringstream fields(source);
  fields >> comment >> x >> y >> groupX >> groupY >> offset >> count >> isAliased >> wordsPerItem;
  const krn::passes::Candidate candidate = readCandidate(fields);
  if (!fields)
    throw std::invalid_argument("the source does not start with its launch");
  krn::Range range = krn::Range{x, y}.from({offset, 0});
  if (groupX != 0)
    range = range.inGroupsOf({groupX, groupY});

  const auto in = queue.shared<uint32_t>(InputWords);
  std::ranges::generate(in, [index = 0U]() mutable { return index++ * 2654435761U >> 3; });
  const auto out = queue.shared<uint32_t>(size_t(x) * y * wordsPerItem + Counters);
  const auto twin = isAliased ? out : queue.shared<uint32_t>(out.size());
  for (const auto &result : {out, twin})
    std::ranges::fill(result, 0);

  const krn::passes::ArgumentFacts written{.align = 16, .noAlias = !isAliased};
  const krn::passes::LaunchFacts facts{
      .arguments = {written, written, {.align = 16, .noAlias = true}, {uint32_t(x)}, {uint32_t(count)}},
      .dimensions = 2,
      .globalSize = {{uint64_t(x), uint64_t(y), 1}},
      .offset = {uint64_t(offset), 0, 0},
      .groupSize = groupX ? std::optional(krn::ir::Size3{uint64_t(groupX), uint64_t(groupY), 1}) : std::nullopt,
      .candidate = candidate};
  const krn::Kernel kernel = mode == "--as-nvidia" ? plannedForNvidia(source, flags, facts, range, remarks)
                                                   : queue.compile(source, {.flags = flags}).kernel("generated");
  if (facts.candidate.coarsening)
    impose(kernel, queue.device(), facts.candidate);
  queue.launch(kernel, range, out, twin, in, x, count).wait();
  for (const auto &result : {out, twin})
    for (uint32_t word : result)
      std::cout << word << ' ';
  remarks += kernel.explain();
  std::erase(remarks, '\n');
  std::cout << '\t' << remarks << '\n' << std::flush;
}

} // namespace

int main(int argc, char **argv) {
  try {
    if (argc != 2 && argc != 3)
      throw std::invalid_argument("usage: krn-run-generated FLAGS [--as-nvidia] < SOURCES");
    std::ios::sync_with_stdio(false);
    const krn::Queue queue;
    for (std::string source; std::getline(std::cin, source, '\0');)
      run(queue, source, argv[1], argc == 3 ? argv[2] : "");
    return 0;
  } catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
