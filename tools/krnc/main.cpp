// krnc: the compiler as a command. Nothing is written until everything has been made.
#include "request.h"

#include "codegen/spirv_tools.h"
#include "compiler/object_file.h"
#include "compiler/source_lines.h"
#include "ir/text.h"
#include "native.h"
#include "passes/lowering/passes.h"
#include "support/files.h"
#include "support/variables.h"
#include "tools/common/host_header.h"
#include "tools/common/report.h"

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace krn::krnc {
namespace {

/// A path as make and ninja read it.
std::string escapeForMake(const std::string &path) {
  std::string escaped;
  for (char character : path) {
    if (character == ' ' || character == '#' || character == '$')
      escaped += character == '$' ? '$' : '\\';
    escaped += character;
  }
  return escaped;
}

class Job {
public:
  Job(Request request, Diagnostics &diagnostics) : request_(std::move(request)), diagnostics_(diagnostics) {
    if (!request_.timePasses)
      return;
    request_.options.target.afterStage = [this](llvm::StringRef stage, double time) { addTime(stage, time); };
    request_.options.pipeline.afterPass = [this](llvm::StringRef pass, double time, const ir::Module &) {
      addTime(pass, time);
    };
  }

  void run() {
    for (const std::string &path : request_.inputs)
      if (std::optional<std::string> text = readFile(path, diagnostics_))
        sources_.push_back({inputName(path), std::move(*text)});
    std::optional<std::string> result = diagnostics_.hasErrors() ? std::nullopt : make();
    if (request_.timePasses)
      printTimes();
    diagnostics_ = compiler::withSourceLines(diagnostics_, sources_, dependencies_);
    if (!result || diagnostics_.hasErrors())
      return;

    std::vector<std::string> read = filesRead();
    outputs_.push_back({request_.output, std::move(*result)});
    if (!request_.depfile.empty()) {
      std::string rule = escapeForMake(request_.depfileTarget) + ':';
      for (const std::string &path : read)
        rule.append(" \\\n  ").append(escapeForMake(path));
      outputs_.push_back({request_.depfile, rule + '\n'});
    }
    replaceFiles(outputs_, read, diagnostics_);
  }

private:
  using Clock = std::chrono::steady_clock;

  std::optional<std::string> make() {
    const compiler::Options &options = request_.options;
    if (request_.form == Form::Preprocessed) {
      std::string text;
      for (const frontend::Source &source : sources_)
        text += frontend::preprocess(source, options.language, diagnostics_, &dependencies_);
      return text;
    }
    module_ = compiler::compileToUnit(sources_, options, diagnostics_, &dependencies_);
    addTime("frontend", elapsed());
    if (!module_ || (!request_.isUnit && !compiler::finishProgram(*module_, options, diagnostics_)))
      return std::nullopt;
    switch (request_.form) {
    case Form::Ir: return ir::print(*module_, options.language.debugInfo || request_.isUnit);
    case Form::Llvm: return compiler::compileToLlvm(*module_, options, diagnostics_);
    case Form::Object: return makeObject();
    default: return makeFromSpirv();
    }
  }

  std::optional<std::string> makeFromSpirv() {
    if (!request_.options.pipeline.check)
      passes::printTraps(*module_);
    std::optional<Words> words = compiler::compileToSpirv(*module_, request_.options, diagnostics_);
    if (!words)
      return std::nullopt;
    if (unsigned minor = (*words)[VersionWord] >> 8 & 0xFF;
        request_.isVersionExact && minor != request_.options.target.minorVersion) {
      diagnostics_.error(minor == 1 ? "a required sub-group size needs SPIR-V 1.1"
                                    : "the non-uniform sub-group functions need SPIR-V 1.3");
      return std::nullopt;
    }
    switch (request_.form) {
    case Form::SpirvText: return codegen::disassemble(*words, sources_[0].name, diagnostics_);
    case Form::Ptx: return tool::nativeListing(codegen::bytesOf(*words), "ptx", diagnostics_);
    case Form::Assembly: return tool::nativeListing(codegen::bytesOf(*words), "cpu", diagnostics_);
    default: return codegen::bytesOf(*words).str();
    }
  }

  std::optional<std::string> makeObject() {
    if (!request_.isUnit && std::ranges::none_of(module_->functions(), &ir::Function::isKernel)) {
      diagnostics_.report({.file = sources_[0].name, .message = "there are no kernels; -c keeps functions for a link"});
      return std::nullopt;
    }
    compiler::Container container{.name = request_.name, .ir = ir::print(*module_, /*locations=*/true)};
    if (!request_.header.empty())
      outputs_.push_back({request_.header, tool::hostHeader(*module_, request_.name, diagnostics_)});
    if (!request_.isUnit) {
      std::optional<std::string> spirv = makeFromSpirv();
      if (!spirv)
        return std::nullopt;
      container.spirv = std::move(*spirv);
    }
    for (const std::string &target : request_.nativeTargets)
      if (std::optional<std::string> binary = tool::nativeBinary(container.spirv, target, diagnostics_))
        container.natives.push_back({target, std::move(*binary)});
    return compiler::writeObjectFile(container);
  }

  std::vector<std::string> filesRead() const {
    std::vector<std::string> paths = request_.inputs;
    std::erase(paths, "-");
    for (const frontend::Dependency &dependency : dependencies_)
      if (dependency.contents && std::ranges::find(paths, dependency.path) == paths.end())
        paths.push_back(dependency.path);
    return paths;
  }

  double elapsed() const { return std::chrono::duration<double, std::milli>(Clock::now() - start_).count(); }

  /// A pass that runs several times has one row.
  void addTime(llvm::StringRef stage, double milliseconds) {
    auto row = std::ranges::find_if(times_, [&](const auto &known) { return known.first == stage; });
    (row == times_.end() ? times_.emplace_back(stage, 0) : *row).second += milliseconds;
  }

  void printTimes() {
    addTime("total", elapsed());
    for (const auto &[stage, milliseconds] : times_)
      std::fprintf(stderr, "%10.3f ms  %s\n", milliseconds, stage.c_str());
  }

  Request request_;
  Diagnostics &diagnostics_;
  std::vector<frontend::Source> sources_;
  std::vector<frontend::Dependency> dependencies_;
  std::unique_ptr<ir::Module> module_;
  std::vector<OutputFile> outputs_;
  Clock::time_point start_ = Clock::now();
  std::vector<std::pair<std::string, double>> times_;
};

} // namespace
} // namespace krn::krnc

int main(int argc, char **argv) {
  krn::Diagnostics diagnostics;
  krn::krnc::Request request;
  try {
    if (auto objection = krn::variables::objection())
      diagnostics.error(*objection);
    else if (krn::krnc::parseCommandLine({argv + 1, argv + argc}, request, diagnostics))
      krn::krnc::Job(request, diagnostics).run();
  } catch (const std::exception &error) {
    diagnostics.error(error.what());
  }
  return krn::tool::printDiagnostics(diagnostics, request.colour);
}
