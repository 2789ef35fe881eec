// krn-opt: text IR in, passes, text IR out. With a launch described, it shows the kernel specialised to it.
#include "ir/text.h"
#include "passes/launch/specialise.h"

#include <CLI/CLI.hpp>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <iostream>

namespace krn {
namespace {

using DeviceKind = passes::DeviceFacts::Kind;

struct Request {
  std::string input, kernel, device = "cpu";
  std::vector<std::string> passes, arguments;
  std::vector<uint64_t> global, local, offset, coarsening, group, mergedGroups;
  bool optimise = false, finalise = false, specialise = false, noAlias = false;
  bool locations = false, printEach = false;
  passes::Candidate candidate;
  unsigned align = 0;
  passes::PipelineOptions pipeline{.verifyEach = true};
};

void declareOptions(CLI::App &app, Request &request) {
  app.add_option("file", request.input, "A .kir file, or - for standard input")->required();
  app.add_option("--passes", request.passes, "Run these passes, in order")->delimiter(',')->allow_extra_args(false);
  app.add_flag("--optimise", request.optimise, "Then run the whole pipeline");
  app.add_flag("--finalise", request.finalise, "Last, do what comes before code generation");
  app.add_option("--disable", request.pipeline.disabled, "Skip these passes")->delimiter(',')->allow_extra_args(false);
  app.add_flag("--locations", request.locations, "Print places in the source");
  app.add_flag("--print-each", request.printEach, "Print the module to standard error after every pass");

  CLI::Option *specialise =
      app.add_flag("--specialise", request.specialise, "Optimise, and specialise to this launch:");
  auto launchOption = [&](const char *name, auto &value, const char *help) {
    return app.add_option(name, value, help)->delimiter(',')->allow_extra_args(false)->needs(specialise);
  };
  launchOption("--kernel", request.kernel, "The kernel, if not the first");
  launchOption("--global", request.global, "X[,Y[,Z]] work-items")->check(CLI::PositiveNumber);
  launchOption("--local", request.local, "X[,Y[,Z]] in a group")->check(CLI::PositiveNumber);
  launchOption("--offset", request.offset, "X[,Y[,Z]] as the first global id");
  launchOption("--coarsen", request.coarsening, "X[,Y[,Z]] work-items to merge")->check(CLI::PositiveNumber);
  launchOption("--forward", request.candidate.forwards, "1 to bypass local memory, or 0 to keep it")
      ->check(CLI::Range(0, 1));
  launchOption("--lanes", request.candidate.lanes, "The dimension to run in neighbouring lanes")
      ->check(CLI::Range(0, 2));
  launchOption("--bands", request.candidate.bandTrips, "The trips in a band of a long loop, or 0")
      ->check(CLI::Range(0, 1024));
  launchOption("--block", request.candidate.block, "The lanes in a block that is shifted clear of the borders, or 0")
      ->check(CLI::Range(0, 1024));
  launchOption("--group", request.group, "X[,Y[,Z]] merged work-items in a group")->check(CLI::Range(1, 1024));
  launchOption("--merge-groups", request.mergedGroups, "X[,Y[,Z]] groups to merge")->check(CLI::Range(1, 64));
  launchOption("--stages", request.candidate.stagedTrips, "The trips to stage at a time, 1 outside loops, or 0")
      ->check(CLI::Range(0, 1024));
  launchOption("--batches", request.candidate.batchTrips, "The trips whose loads start together, or 0")
      ->check(CLI::Range(0, 1024));
  launchOption("--sums", request.candidate.summedWords, "The words whose atomics a group sums, or 0")
      ->check(CLI::Range(0, 4096));
  launchOption("--fix", request.arguments, "NAME=INTEGER for an argument, or the bytes of a local one");
  launchOption("--align", request.align, "The alignment of every buffer")->check(CLI::IsMember({1, 2, 4, 8, 16}));
  launchOption("--device", request.device, "cpu (8 lanes, 2 threads), nvidia (132 multiprocessors) or other")
      ->check(CLI::IsMember({"cpu", "nvidia", "other"}));
  app.add_flag("--no-alias", request.noAlias, "No buffers overlap")->needs(specialise);
  app.footer("Passes:\n" + passes::describePasses());
}

std::optional<ir::Size3> sizeFrom(const std::vector<uint64_t> &numbers, uint64_t otherwise) {
  if (numbers.size() > 3)
    throw std::runtime_error("a launch has at most three dimensions");
  ir::Size3 size{otherwise, otherwise, otherwise};
  llvm::copy(numbers, size.begin());
  return numbers.empty() ? std::nullopt : std::optional(size);
}

passes::LaunchFacts factsFor(const ir::Function &kernel, const Request &request) {
  passes::LaunchFacts facts{
      .arguments = {kernel.parameters().size(), {.align = request.align, .noAlias = request.noAlias}},
      .dimensions = unsigned(request.global.size()),
      .globalSize = sizeFrom(request.global, 1),
      .offset = sizeFrom(request.offset, 0).value_or(ir::Size3{}),
      .groupSize = sizeFrom(request.local, 1),
      .candidate = request.candidate};
  facts.candidate.coarsening = sizeFrom(request.coarsening, 1);
  facts.candidate.group = sizeFrom(request.group, 1);
  facts.candidate.mergedGroups = sizeFrom(request.mergedGroups, 1);
  if (request.device != "other")
    facts.device = request.device == "cpu" ? passes::DeviceFacts{DeviceKind::Cpu, 8, 2}
                                           : passes::DeviceFacts{DeviceKind::Nvidia, 32, 132};
  for (unsigned dimension = 0; dimension < 3 && facts.globalSize && facts.groupSize; ++dimension)
    if ((*facts.globalSize)[dimension] % (*facts.groupSize)[dimension] != 0)
      throw std::runtime_error("--local must divide --global");
  for (llvm::StringRef argument : request.arguments) {
    auto [name, text] = argument.split('=');
    const auto *found = llvm::find_if(kernel.parameters(), [name = name](auto *entry) { return entry->name == name; });
    int64_t value = 0;
    if (found == kernel.parameters().end() ||
        !((*found)->type().isInt() || (*found)->type() == ir::Type::pointer(ir::Space::Local)) ||
        text.getAsInteger(0, value))
      throw std::runtime_error("'" + argument.str() + "' does not give an integer parameter a value");
    facts.arguments[(*found)->index()].value = value;
  }
  return facts;
}

std::string listOf(const ir::Size3 &size) {
  return std::to_string(size[0]) + "," + std::to_string(size[1]) + "," + std::to_string(size[2]);
}

/// Prints the remarks and the grid as comments.
std::unique_ptr<ir::Module> specialise(const ir::Module &module, const Request &request) {
  const auto *kernel = llvm::find_if(module.functions(), [&](const auto &function) {
    return function->isKernel && !function->isDeclaration() &&
           (request.kernel.empty() || function->name == request.kernel);
  });
  if (kernel == module.functions().end())
    throw std::runtime_error("there is no such kernel");
  passes::Specialisation result = passes::specialise(**kernel, factsFor(**kernel, request), request.pipeline);
  for (const passes::Remark &remark : result.remarks)
    std::cout << "; " << (remark.file.empty() ? "" : remark.file + ":" + std::to_string(remark.line) + ": ")
              << remark.text << '\n';
  if (!result.driverHints.empty())
    std::cout << "; driver flags " << llvm::StringRef(result.driverHints).trim().str() << '\n';
  if (const auto &grid = result.grid)
    std::cout << "; launch global " << listOf(grid->globalSize) << " offset " << listOf(grid->offset) << " group "
              << (grid->groupSize ? listOf(*grid->groupSize) : "any") << '\n';
  return std::move(result.module);
}

void run(Request &request, Diagnostics &diagnostics) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(request.input);
  if (!file)
    return diagnostics.error("cannot read '" + request.input + "': " + file.getError().message());
  std::unique_ptr<ir::Module> module = ir::parse((*file)->getBuffer(), request.input, diagnostics);
  if (!module)
    return;
  if (request.printEach)
    request.pipeline.afterPass = [&](llvm::StringRef pass, double, const ir::Module &now) {
      std::cerr << "; after " << pass.str() << '\n' << ir::print(now, request.locations);
    };
  std::erase(request.passes, "");
  passes::run(*module, request.passes, request.pipeline, diagnostics);
  if (!diagnostics.hasErrors() && (request.optimise || request.specialise))
    passes::optimise(*module, request.pipeline, diagnostics);
  if (!diagnostics.hasErrors() && request.specialise)
    module = specialise(*module, request);
  if (!diagnostics.hasErrors() && request.finalise)
    passes::finalise(*module, request.pipeline, diagnostics);
  if (!diagnostics.hasErrors() && !(std::cout << ir::print(*module, request.locations) << std::flush))
    diagnostics.error("cannot write to standard output");
}

} // namespace
} // namespace krn

int main(int argc, char **argv) {
  CLI::App app("Runs passes on krn's text IR, and prints the result.", "krn-opt");
  app.set_version_flag("--version", "krn-opt " KRN_VERSION);
  krn::Request request;
  krn::declareOptions(app, request);
  std::vector<std::string> words(std::reverse_iterator(argv + argc), std::reverse_iterator(argv + 1));
  std::erase(words, "--passes="); // CLI11 2.1 would take the next word as the value.
  krn::Diagnostics diagnostics;
  try {
    app.parse(words);
    krn::run(request, diagnostics);
  } catch (const CLI::Success &help) {
    return app.exit(help);
  } catch (const std::exception &error) {
    diagnostics.error(error.what());
  }
  std::cerr << diagnostics.render();
  return diagnostics.hasErrors() ? 1 : 0;
}
