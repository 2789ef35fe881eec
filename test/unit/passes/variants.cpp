// Each form goes to SPIR-V here, so that the library's own policy has no say in what runs.
#include "variants.h"

#include "compiler/compiler.h"
#include "ir/clone.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace krn::test {

const char *const Prelude = R"(
#define KERNEL kernel void test(global uint *out, global uint *twin, global const uint *in, \
                                int width, int height, int count)
#define X ((int)(get_global_id(0) - get_global_offset(0)))
#define Y ((int)(get_global_id(1) - get_global_offset(1)))
#define Z ((int)(get_global_id(2) - get_global_offset(2)))
#define ITEM ((Z * (int)get_global_size(1) + Y) * (int)get_global_size(0) + X)
#define SLOT (ITEM * 4)
)";

namespace {

compiler::Options optionsFor(bool optimise) {
  compiler::Options options;
  options.language.optimise = options.pipeline.optimise = optimise;
  options.pipeline.verifyEach = true;
  return options;
}

std::unique_ptr<ir::Module> compile(const std::string &source, bool optimise) {
  Diagnostics diagnostics;
  auto module = compiler::compileToIr({{"test.krn", Prelude + source}}, optionsFor(optimise), diagnostics);
  if (!module)
    throw std::runtime_error(diagnostics.render());
  return module;
}

Size sizeOf(const ir::Size3 &size) { return {size[0], size[1], size[2]}; }

} // namespace

Variants::Variants(const std::string &source, const Shape &shape) : shape_(shape), optimised_(compile(source, true)) {
  expected_ = run(*compile(source, false), {shape.global, shape.offset, shape.group});
}

std::vector<uint32_t> Variants::run(ir::Module &module, const passes::Grid &grid) {
  Diagnostics diagnostics;
  auto words = compiler::compileToSpirv(module, optionsFor(true), diagnostics);
  if (!words)
    throw std::runtime_error(diagnostics.render());

  // The buffers lie in one allocation, with margins that catch a stray write.
  constexpr size_t Margin = 64;
  size_t slots = 4 * shape_.global[0] * shape_.global[1] * shape_.global[2], first = Margin + shape_.isMisaligned;
  Buffer<uint32_t> all = queue_.shared<uint32_t>(2 * slots + InputCount + 4 * Margin);
  std::ranges::generate(all.span(), std::mt19937());
  Buffer<uint32_t> out = all.slice(first, slots), in = all.slice(first + 2 * (slots + Margin), InputCount);
  Buffer<uint32_t> twin = shape_.isOverlapping ? out : all.slice(first + slots + Margin, slots);
  Range range(sizeOf(grid.globalSize), grid.groupSize ? sizeOf(*grid.groupSize) : Size(), sizeOf(grid.offset));
  queue_
      .launch(Program::fromSpirv(*words).kernel("test"), range, out, twin, in, shape_.width, shape_.height,
              shape_.count)
      .wait();
  return {all.begin(), all.end()};
}

void Variants::expectAgrees(ir::Module &module, const passes::Grid &grid, const std::string &what) {
  std::vector<uint32_t> actual = run(module, grid);
  auto [got, wanted] = std::ranges::mismatch(actual, expected_);
  if (got != actual.end())
    ADD_FAILURE() << what << ": word " << got - actual.begin() << " is " << *got << ", not " << *wanted;
}

void Variants::expectOptimisedAgrees() {
  expectAgrees(*ir::cloneModule(*optimised_), {shape_.global, shape_.offset, shape_.group}, "optimised");
}

ir::Size3 Variants::expectSpecialisedAgrees(passes::DeviceFacts device, std::optional<ir::Size3> coarsening) {
  return expectCandidateAgrees(device, {.coarsening = coarsening});
}

ir::Size3 Variants::expectCandidateAgrees(passes::DeviceFacts device, const passes::Candidate &candidate) {
  passes::ArgumentFacts written{.align = shape_.isMisaligned ? 4U : 16U, .noAlias = !shape_.isOverlapping};
  passes::LaunchFacts facts{.arguments = {written,
                                          written,
                                          {.align = written.align, .noAlias = true},
                                          {uint32_t(shape_.width)},
                                          {uint32_t(shape_.height)},
                                          {uint32_t(shape_.count)}},
                            .dimensions = 3,
                            .globalSize = shape_.global,
                            .offset = shape_.offset,
                            .groupSize = shape_.group,
                            .device = device,
                            .candidate = candidate};
  passes::Specialisation variant =
      passes::specialise(*optimised_->findFunction("test"), facts, optionsFor(true).pipeline);
  expectAgrees(*variant.module, *variant.grid, facts.key());
  applied = variant.candidate;
  return applied.coarsening.value_or(ir::Size3{1, 1, 1});
}

} // namespace krn::test
